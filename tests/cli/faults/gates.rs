//! The gates, and the summary that is written however a merge ends.

use serde_json::json;

use super::WITHOUT_BAD;
use crate::support::Sandbox;

/// Six sound inputs, a copy, an empty file and a README.
fn night() -> Sandbox {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("dumps/z-copy", sandbox.read("dumps/inbox-host1.memprofraw"));
    sandbox.write("dumps/z-empty", "");
    sandbox.write("dumps/z-readme", "Dumps.\n");
    sandbox
}

fn merge(output: &str, flags: &str) -> String {
    format!("memfleet merge dumps {WITHOUT_BAD} --summary summary.json -o {output} {flags}")
}

#[test]
fn a_tripped_gate_leaves_the_old_output() {
    let sandbox = night();
    for output in ["fleet.mfi", "fleet.memprofdata"] {
        for gate in ["--fail-on-skipped=12.4", "--fail-on-unattributed=0.5"] {
            sandbox.write(output, "old");
            sandbox.run(&merge(output, &format!("--all-programs {gate}"))).exits(3).says(gate);
            assert_eq!(sandbox.read(output), b"old");
            assert_eq!(sandbox.summary()["status"], "gate_tripped");
            assert_eq!(sandbox.summary()["totals"]["runs"], 6);
        }
    }
}

#[test]
fn a_share_that_equals_its_gate_passes() {
    let sandbox = night();
    sandbox.run(&merge("fleet.mfi", "--fail-on-skipped 12.5% --fail-on-unattributed 5")).succeeds();
    sandbox.run(&merge("fleet.mfi", "--fail-on-skipped 101")).exits(2);
}

#[test]
fn the_summary_has_each_fate_and_totals_and_timings() {
    let sandbox = night();
    sandbox.run(&merge("fleet.mfi", "")).succeeds();
    let summary = sandbox.summary();
    let fates: Vec<_> =
        summary["inputs"].as_array().unwrap().iter().map(|it| &it["fate"]).collect();
    assert_eq!(fates[5..], ["merged", "duplicate", "skipped", "passed_over"]);
    let empty = json!({"path": "dumps/z-empty", "kind": null, "bytes": 0, "weight": 1,
                       "fate": "skipped", "code": "invalid", "cause": "the file is empty"});
    assert_eq!(summary["inputs"][7], empty);
    let counts = ["inputs", "merged", "duplicate", "skipped", "passed_over", "runs", "programs"];
    assert_eq!(counts.map(|it| summary["totals"][it].as_u64().unwrap()), [8, 6, 1, 1, 1, 6, 2]);
    assert_eq!(summary["status"], "done");
    let checked = sandbox.run("memfleet job check summary.json --failure-mode all").json();
    assert_eq!(checked["totals"]["input_bytes"], summary["totals"]["input_bytes"]);
    sandbox.run("memfleet job check summary.json").exits(1).says("1 of 8 inputs");
    assert!(summary["timings"]["total"].as_f64().unwrap() > 0.0);
}

#[test]
fn every_failure_is_in_the_summary() {
    let sandbox = night();
    for (output, flags, code, error) in [
        ("fleet.mfi", "--failure-mode any", "bad_inputs", "1 of 8 inputs"),
        ("fleet.mfi", "-f absent.txt", "other", "absent.txt"),
        ("fleet.mfi", "-b absent", "bad_binary_path", "absent"),
        ("fleet.mfi", "--weighted-input 2,dumps", "conflict", "two weights"),
        ("absent/fleet.mfi", "", "other", "absent/fleet.mfi"),
        ("dumps", "", "other", "is a directory"),
        ("one.memprofdata", "", "other", "several"),
        ("/dev/full", "--format mfi", "other", "No space"),
    ] {
        sandbox.run(&merge(output, flags)).exits(1).says(error);
        let summary = sandbox.summary();
        assert_eq!(summary["status"], "failed");
        assert_eq!(summary["error_code"].as_str().unwrap(), code, "{summary}");
        assert!(summary["error"].as_str().unwrap().contains(error), "{summary}");
    }
}

#[test]
fn a_summary_that_cannot_be_written_stops_the_merge_before_it_starts() {
    let sandbox = night();
    sandbox.run(&merge("fleet.mfi", "--summary absent/summary.json")).exits(1).says("summary");
    sandbox.run(&merge("fleet.mfi", "--summary ./fleet.mfi")).exits(2).says("same file");
    assert!(!sandbox.path("fleet.mfi").exists());
}

#[test]
fn a_summary_can_go_to_a_pipe_or_join_a_log() {
    let sandbox = night();
    let script = format!("mkfifo pipe; {} & cat pipe; wait $!", merge("a.mfi", "--summary pipe"));
    assert_eq!(sandbox.shell(&script).json()["status"], "done");
    let script = format!("{} 2>>log; cat log", merge("a.mfi", "--summary /dev/stderr"));
    let log = sandbox.shell(&script).succeeds().stdout;
    assert!(log.contains("Wrote a.mfi") && log.contains(r#""status": "done""#), "{log}");
}
