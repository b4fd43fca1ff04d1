//! An output is the old file or a whole new one, and temporary files do not last.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::Duration;

use memfleet::Outputs;

use super::many_contexts;
use crate::support::{Ran, Sandbox};

/// With `big`, a dump that takes a while to merge, and an old file in `out`.
fn with_old(output: &str) -> Sandbox {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("big", many_contexts(50_000).to_bytes());
    sandbox.write(format!("out/{output}"), "old");
    sandbox
}

#[test]
fn a_killed_merge_leaves_the_old_file_or_the_new_and_the_next_one_tidies_up() {
    let sandbox = with_old("fleet.mfi");
    let expected = sandbox.index_of("big");
    for (signal, delay) in ["KILL", "INT", "TERM"].into_iter().cycle().zip([0, 5, 10, 20, 40, 80]) {
        sandbox.write("out/fleet.mfi", "old");
        let mut job = sandbox.start("merge big -b binaries -o out/fleet.mfi");
        while sandbox.names_in("out").len() == 1 && job.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_millis(delay));
        if job.try_wait().unwrap().is_none() {
            sandbox.shell(&format!("kill -{signal} {}", job.id())).succeeds();
        }
        job.wait().unwrap();
        let found = sandbox.read("out/fleet.mfi");
        assert!(found == b"old" || found == expected);

        sandbox.run("memfleet merge dumps -b binaries -o out/other.mfi").succeeds();
        assert_eq!(sandbox.names_in("out"), ["fleet.mfi", "other.mfi"]);
        std::fs::remove_file(sandbox.path("out/other.mfi")).unwrap();
    }
}

#[test]
fn a_second_merge_waits_and_if_killed_leaves_a_summary_that_says_so() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("summary.json", r#"{"status": "done"}"#);
    let _first = Outputs::exclusive(&sandbox.path("fleet.mfi"), || ()).unwrap();
    let mut job = sandbox.start("merge dumps -b binaries -o fleet.mfi --summary summary.json");
    let said = BufReader::new(job.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(said, "note: waiting for another merge into fleet.mfi");
    job.kill().unwrap();
    job.wait().unwrap();
    assert_eq!(sandbox.summary()["status"], "unfinished");
}

#[test]
fn temporary_files_are_never_input_and_only_a_dead_job_s_are_removed() {
    let sandbox = Sandbox::with_fleet();
    let expected = sandbox.index_of("dumps");
    let mut running = Outputs::default();
    running.create(&sandbox.path("dumps/theirs.mfi")).unwrap();
    let before = sandbox.names_in("dumps");
    sandbox.write("dumps/.memfleet-dead-0.tmp", &expected[..100]);
    let listed = "find dumps -type f | memfleet merge -f - -b binaries -o listed.mfi";
    sandbox.shell(listed).succeeds();
    assert!(sandbox.read("listed.mfi") == expected);
    // Even a merge that fails tidies up.
    sandbox.run("memfleet merge dumps -o dumps/ours.yaml").exits(1).says("no input can be used");
    assert_eq!(sandbox.names_in("dumps"), before);
    assert!(sandbox.index_of("dumps") == expected);
    running.commit().unwrap();
}

#[test]
fn a_full_disk_fails_the_merge_and_leaves_the_old_file() {
    for output in ["fleet.mfi", "fleet.mfi.zst", "p.memprofdata", "p.yaml", "p.pb.gz", "p.folded"] {
        let sandbox = Sandbox::with_fleet();
        sandbox.write("big", many_contexts(3000).to_bytes());
        sandbox.write(format!("out/{output}"), "old");
        let merge =
            format!("memfleet merge big -b binaries -o out/{output} --summary summary.json");
        sandbox
            .shell(&format!("ulimit -f 4; {merge}"))
            .exits(1)
            .says("File too large")
            .says(output);
        assert_eq!(sandbox.read(format!("out/{output}")), b"old");
        assert_eq!(sandbox.names_in("out"), [output]);
        assert_eq!(sandbox.summary()["status"], "failed");
    }
}

#[test]
fn of_several_outputs_none_is_replaced_unless_all_can_be() {
    let sandbox = with_old("atlas.yaml");
    let merge = "ulimit -f 1000; memfleet merge dumps big -b binaries -o out/{program}.yaml";
    sandbox.shell(merge).exits(1).says("out/inbox.yaml: File too large");
    assert_eq!(sandbox.read("out/atlas.yaml"), b"old");
    assert_eq!(sandbox.names_in("out"), ["atlas.yaml"]);
}

#[test]
fn two_jobs_on_one_path_leave_one_s_whole_file() {
    let sandbox = with_old("profile");
    sandbox.index_of("big");
    let export =
        |version| format!("export expected.mfi --memprof-version={version} -o out/profile");
    let alone = [3, 4].map(|version| {
        assert!(sandbox.start(&export(version)).wait().unwrap().success());
        sandbox.read("out/profile")
    });
    for mut job in [3, 4, 3, 4].map(|version| sandbox.start(&export(version))) {
        assert!(job.wait().unwrap().success());
        assert!(alone.contains(&sandbox.read("out/profile")));
    }
    assert_eq!(sandbox.names_in("out"), ["profile"]);
}

#[test]
fn a_link_stays_a_link_and_a_file_keeps_its_permissions() {
    let sandbox = Sandbox::with_fleet();
    symlink("monday.mfi", sandbox.path("latest.mfi")).unwrap();
    let merge = "memfleet merge dumps -b binaries -o latest.mfi";
    sandbox.shell(&format!("{merge}; chmod 440 monday.mfi; {merge}")).succeeds();
    assert!(sandbox.path("latest.mfi").is_symlink());
    assert_eq!(sandbox.path("monday.mfi").metadata().unwrap().permissions().mode() & 0o777, 0o440);
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_full_device_does_not() {
    let sandbox = Sandbox::with_fleet();
    sandbox.index_of("dumps");
    let export = |format| format!("export expected.mfi --program atlas -o - --format {format}");
    let report = |format| format!("report expected.mfi --by context --format {format}");
    let others = ["show expected.mfi", "scan dumps --format json", "man", "completions bash"];
    let commands = (["mfi.zst", "yaml", "memprofdata", "pprof", "folded"].map(export).into_iter())
        .chain(["table", "csv", "json", "html"].map(report))
        .chain(others.map(String::from));
    for command in commands {
        let (_, closed) = std::io::pipe().unwrap();
        let ran = Ran::of(sandbox.command("memfleet").args(command.split(' ')).stdout(closed));
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""), "{command}");
        sandbox.shell(&format!("memfleet {command} >/dev/full")).exits(1).says("No space");
    }
    sandbox.shell("memfleet merge dumps -b binaries -o fleet.mfi 2>/dev/full").succeeds();
}
