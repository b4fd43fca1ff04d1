//! Dumps to an index, a summary and a profile.

use crate::made_up::{pick, sum};
use crate::merged_fleet;
use crate::support::Sandbox;

#[test]
fn show_lists_each_program() {
    let rows = merged_fleet().run("memfleet show fleet.mfi --format csv").csv();
    assert_eq!(pick(&rows, "program runs"), ["atlas 3", "inbox 3"]);
}

#[test]
fn an_export_is_the_same_from_the_index_and_from_the_dumps() {
    let sandbox = merged_fleet();
    sandbox.run("memfleet export fleet.mfi --program inbox -o chosen.memprofdata").succeeds();
    sandbox.run("memfleet export fleet.mfi -o each/{program}.memprofdata").succeeds();
    let dumps = [1, 2, 3].map(|host| format!("dumps/inbox-host{host}.memprofraw")).join(" ");
    sandbox
        .run(&format!("memfleet merge {dumps} -profiled-binary=binaries/inbox --o direct"))
        .succeeds();
    assert_eq!(sandbox.read("chosen.memprofdata"), sandbox.read("direct"));
    assert_eq!(sandbox.read("each/inbox.memprofdata"), sandbox.read("direct"));
    assert_ne!(sandbox.read("each/atlas.memprofdata"), sandbox.read("direct"));
}

#[test]
fn programs_are_summed_only_on_request() {
    let sandbox = merged_fleet();
    sandbox.run("memfleet export fleet.mfi -o all.memprofdata").exits(1).says("atlas, inbox");
    assert!(!sandbox.path("all.memprofdata").exists());
    sandbox.run("memfleet export fleet.mfi --all-programs -o all.memprofdata").succeeds();
    sandbox.run("memfleet merge all.memprofdata -o all.mfi").succeeds();
    let bytes =
        |index| sum(&sandbox.run(&format!("memfleet show {index} --format csv")).csv(), "bytes");
    assert_eq!(bytes("all.mfi"), bytes("fleet.mfi"));
}

#[test]
fn scan_lists_runs_and_missing_binaries() {
    let scan =
        Sandbox::with_fleet().run("memfleet scan dumps -b binaries/atlas --format json").json();
    let runs: Vec<_> = scan["inputs"].as_array().unwrap().iter().map(|it| &it["runs"][0]).collect();
    assert_eq!(runs.len(), 6);
    assert_eq!(runs[0]["program"], "atlas");
    assert_eq!(scan["missing_binaries"], serde_json::json!([runs[5]["build"]]));
    let atlas =
        serde_json::json!({ "path": "binaries/atlas", "build": runs[0]["build"], "name": "atlas" });
    assert_eq!(scan["binaries"], serde_json::json!([atlas]));
}

#[test]
fn a_name_comes_from_the_flag_then_the_map_then_the_file() {
    let sandbox = Sandbox::with_fleet();
    let scan = sandbox.run("memfleet scan dumps --format csv").csv();
    sandbox
        .write("names", format!("\u{feff}# services\r\n\r\n{}  map tiles\r\n", scan[0]["build"]));
    let names = |flags: &str| {
        sandbox.run(&format!("memfleet merge dumps -b binaries -o fleet.mfi {flags}")).succeeds();
        pick(&sandbox.run("memfleet show fleet.mfi --format csv").csv(), "program")
    };
    assert_eq!(names("--program-map names"), ["inbox", "map tiles"]);
    assert_eq!(names("--program-map names --name one"), ["one"]);
}

#[test]
fn wrong_usage_has_its_own_status() {
    let sandbox = Sandbox::with_fleet();
    sandbox.run("memfleet merge -o fleet.mfi").exits(2).says("no input");
    sandbox.run("memfleet merge --weighted-input=0,dumps -o fleet.mfi").exits(2).says("positive");
    sandbox.run("memfleet merge dumps --memprof-version=2 -o profile").exits(2);
}

#[test]
fn completions_and_the_manual_cover_the_commands() {
    let sandbox = Sandbox::empty();
    assert!(sandbox.run("memfleet completions bash").succeeds().stdout.contains("--failure-mode"));
    assert!(sandbox.run("memfleet man").succeeds().stdout.contains("MEMFLEET MERGE"));
}

#[test]
fn an_indexed_profile_gets_its_names_from_the_binary() {
    let sandbox = merged_fleet();
    sandbox.run("memfleet export fleet.mfi --program inbox -o inbox.memprofdata").succeeds();
    let show =
        |line: &str| sandbox.run(&format!("memfleet show --memory --names {line}")).succeeds();
    let named = show("inbox.memprofdata -b binaries").stdout;
    assert!(named.contains("_ZN7Mailbox7archiveER4Host"));
    assert!(!named.contains("Function: 0x"));
}
