//! Files that shrink and grow while a command has them mapped. The answer is right, or there is none.

use std::fs::{self, File};
use std::io::Write;

use super::{WITHOUT_BAD, many_contexts};
use crate::support::{Ran, Sandbox};

/// With a dump `big` and its index `big.mfi`, both large enough to be mapped.
fn with_big_files() -> Sandbox {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("big", many_contexts(20_000).to_bytes());
    sandbox.write("big.mfi", sandbox.index_of("big"));
    sandbox
}

/// Runs memfleet and changes the file `name` once it is mapped: it grows by a copy of itself in
/// every fourth round, and is cut short in the others. The change can come too late, so rounds go
/// on until memfleet has reported eight of them.
fn while_changing(sandbox: &Sandbox, name: &str, arguments: &str, check: impl Fn(Ran)) {
    let whole = sandbox.read(name);
    let mut reported = 0;
    for round in 0..500 {
        let mut job = sandbox.start(arguments);
        let maps = format!("/proc/{}/maps", job.id());
        let is_mapped =
            || fs::read_to_string(&maps).is_ok_and(|it| it.contains(&format!("/{name}\n")));
        let mut file = File::options().append(true).open(sandbox.path(name)).unwrap();
        // Each round lets the command get a little further.
        for _ in 0..=round % 8 * 10 {
            while job.try_wait().unwrap().is_none() && !is_mapped() {}
        }
        match reported % 4 {
            3 => file.write_all(&whole).unwrap(),
            _ => file.set_len(whole.len() as u64 * reported / 8).unwrap(),
        }
        let ran = Ran::from(job.wait_with_output().unwrap());
        assert!(!ran.stderr.contains("panicked"), "{}", ran.stderr);
        reported += u64::from(ran.stderr.contains(&format!("{name}: ")));
        check(ran);
        sandbox.write(name, &whole);
        if reported == 8 {
            return;
        }
    }
    panic!("only {reported} changes reached `memfleet {arguments}` in time");
}

#[test]
fn a_dump_or_an_index_that_changes_is_merged_whole_or_not_at_all() {
    let sandbox = with_big_files();
    let (without, with) = (sandbox.index_of("dumps"), sandbox.index_of("dumps big"));
    for input in ["big", "big.mfi"] {
        let merge = format!("merge dumps {input} {WITHOUT_BAD} -o fleet.mfi");
        while_changing(&sandbox, input, &merge, |ran| {
            let skipped = ran.succeeds().stderr.contains(&format!("skipped {input}: "));
            assert!(&sandbox.read("fleet.mfi") == if skipped { &without } else { &with });
        });
    }
}

#[test]
fn an_index_that_changes_gives_the_right_output_or_none() {
    let sandbox = with_big_files();
    for command in ["export", "report --by site --format csv", "show --memory", "diff big.mfi"] {
        let arguments = format!("{command} big.mfi -o out");
        sandbox.run(&format!("memfleet {arguments}")).succeeds();
        let expected = sandbox.read("out");
        while_changing(&sandbox, "big.mfi", &arguments, |ran| {
            if ran.status != Some(0) {
                ran.exits(1).says("big.mfi: ");
            }
            assert!(sandbox.read("out") == expected);
        });
    }
}
