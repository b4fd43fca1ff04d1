//! Files that shrink and grow under a command. Whichever way a race goes, the answer is right.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::{WITHOUT_BAD, many_contexts};
use crate::support::{Ran, Sandbox};

const ROUNDS: u64 = 12;

/// Runs a command again and again while `name` is cut short, after ever longer waits.
fn while_shrinking(sandbox: &Sandbox, name: &str, line: &str, mut check: impl FnMut(Ran)) {
    let whole = sandbox.read(name);
    for round in 0..ROUNDS {
        sandbox.write(name, &whole);
        let file = File::options().write(true).open(sandbox.path(name)).unwrap();
        check(thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(Duration::from_millis(2 + round * round / 2));
                file.set_len(whole.len() as u64 * round / ROUNDS).unwrap();
            });
            sandbox.run(line)
        }));
    }
    sandbox.write(name, &whole);
}

fn merge_line(input: &str) -> String {
    format!("memfleet merge dumps {input} {WITHOUT_BAD} -o fleet.mfi")
}

/// Checks that a merge has all of `input`, or names it and has none of it.
fn whole_or_absent(sandbox: &Sandbox, input: &str) -> impl FnMut(Ran) {
    let (without, with) = (sandbox.index_of("dumps"), sandbox.index_of(&format!("dumps {input}")));
    move |ran| {
        let skipped = ran.succeeds().stderr.contains(&format!("skipped {input}: "));
        assert!(&sandbox.read("fleet.mfi") == if skipped { &without } else { &with });
    }
}

#[test]
fn a_dump_or_an_index_that_shrinks_is_merged_whole_or_not_at_all() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("big", many_contexts(20_000).to_bytes());
    sandbox.write("big.mfi", sandbox.index_of("big"));
    for input in ["big", "big.mfi"] {
        while_shrinking(&sandbox, input, &merge_line(input), whole_or_absent(&sandbox, input));
    }
}

#[test]
fn an_index_that_shrinks_gives_the_right_output_or_none() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("big", many_contexts(20_000).to_bytes());
    sandbox.write("big.mfi", sandbox.index_of("big"));
    for command in [
        "export big.mfi",
        "report big.mfi --by site --format csv",
        "show --memory big.mfi",
        "diff big.mfi big.mfi",
    ] {
        let line = format!("memfleet {command} -o out");
        sandbox.run(&line).succeeds();
        let expected = sandbox.read("out");
        while_shrinking(&sandbox, "big.mfi", &line, |ran| {
            assert!(!ran.stderr.contains("panicked"), "{}", ran.stderr);
            if ran.status != Some(0) {
                ran.exits(1).says("big.mfi: ");
            }
            assert!(sandbox.read("out") == expected);
        });
    }
}

#[test]
fn a_dump_that_is_still_being_written_is_merged_whole_or_not_at_all() {
    let sandbox = Sandbox::with_fleet();
    let whole = many_contexts(20_000).to_bytes();
    sandbox.write("growing", &whole);
    let mut check = whole_or_absent(&sandbox, "growing");
    let (file, done) = (File::create(sandbox.path("growing")).unwrap(), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            for (number, page) in (0..).zip(whole.chunks(1 << 16)) {
                file.write_all_at(page, number << 16).unwrap();
                thread::sleep(Duration::from_millis(2));
            }
            done.store(true, Ordering::SeqCst);
        });
        while !done.load(Ordering::SeqCst) {
            check(sandbox.run(&merge_line("growing")));
        }
    });
    check(sandbox.run(&merge_line("growing")).says("7 runs"));
}
