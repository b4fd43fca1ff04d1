//! `diff`.

use crate::made_up::{FIRST_CONTEXT, SHOP, assert_reads, pick, profile};
use crate::support::Sandbox;

fn nights(old: &[(&str, u64)], new: &[(&str, u64)]) -> Sandbox {
    let sandbox = Sandbox::with_file("old", profile(old));
    sandbox.write("new", profile(new));
    sandbox
}

#[test]
fn changes_are_listed_largest_first() {
    let new = [(SHOP[0].0, 1002), SHOP[1], SHOP[2], ("_Z5cachev:1:1 main:9:3", 7001)];
    let sandbox = nights(&SHOP, &new);
    let rows = sandbox.run("memfleet diff old new --format csv").csv();
    let columns = "change old_bytes_per_run new_bytes_per_run old_type new_type function";
    let expected = [
        "appeared  7001  cold cache()",
        "changed-type 1001 1002 cold notcold make(int)",
        "vanished 51  cold  std::vector<int>::grow()",
    ];
    assert_eq!(pick(&rows, columns), expected);
    assert_eq!(rows[1]["context_hash"], FIRST_CONTEXT);
    assert_eq!(sandbox.run("memfleet diff old new --format csv --focus make").csv(), rows[1..2]);
    let table = sandbox.run("memfleet diff old new --top 1").succeeds().stdout;
    assert_reads(&table, &["+565.5%", "The largest 1 of 3 changed contexts"]);
}

#[test]
fn a_context_can_lose_its_hint_to_a_new_neighbour() {
    let cold = ("_Z4makei:0:32 _Z4stepv:1:1", 1001);
    let deeper = ("_Z4makei:0:32 _Z4stepv:1:1 main:1:1", 10);
    let rows = nights(&[cold], &[cold, deeper]).run("memfleet diff old new --format csv").csv();
    let expected = "changed-hint cold notcold ends-at-mixed-node";
    assert_eq!(pick(&rows, "change old_hint new_hint new_reason")[0], expected);
}

#[test]
fn a_larger_fleet_of_the_same_runs_is_no_change() {
    let sandbox = Sandbox::with_fleet();
    sandbox.run("memfleet merge dumps -b binaries -o old.mfi").succeeds();
    sandbox.run("memfleet merge --weighted-input 8,dumps -b binaries -o new.mfi").succeeds();
    let diff = sandbox.run("memfleet diff new.mfi old.mfi --format json --fail-on-drop 0").json();
    assert_eq!(diff["rows"], serde_json::json!([]));
    let inbox = &diff["programs"][1];
    assert_eq!((&inbox["old"]["processes"], &inbox["new"]["processes"]), (&24.into(), &3.into()));
    for figure in ["bytes_per_run", "hinted_cold_live_bytes"] {
        assert_eq!(inbox["old"][figure], inbox["new"][figure]);
    }
}

#[test]
fn the_gate_trips_beyond_its_percentage_and_the_report_is_still_written() {
    let sandbox = nights(&[(SHOP[3].0, 1001)], &[(SHOP[3].0, 751)]);
    sandbox.run("memfleet diff old new --fail-on-drop 25").succeeds();
    sandbox.run("memfleet diff new old --fail-on-drop 0").succeeds();
    sandbox.run("memfleet diff old new --fail-on-drop 24.9 -o out").exits(3).says("fell by 25.0%");
    assert!(!sandbox.read("out").is_empty());
}

#[test]
fn a_program_that_vanishes_trips_the_gate_unless_it_is_left_out() {
    let sandbox = Sandbox::with_fleet();
    let diff = "memfleet diff dumps dumps/inbox-host1.memprofraw -b binaries --fail-on-drop 50";
    sandbox.run(diff).exits(3).says("atlas fell by 100.0%");
    sandbox.run(&format!("{diff} --program inbox")).succeeds();
    sandbox.run(&format!("{diff} --program mail")).exits(1).says("`mail`");
}
