//! Every release must read `fleet.mfi`, whole. Never write these files again.
//!
//! It is the example fleet, with `inbox-host3` at weight 2^40, and `shop.yaml` as the program `shop`.

use crate::made_up::pick;
use crate::support::{Sandbox, repository};

fn with_index() -> Sandbox {
    let sandbox = Sandbox::with_fleet();
    std::os::unix::fs::symlink(repository("tests/cli/format_1"), sandbox.path("1")).unwrap();
    sandbox
}

/// Columns may be added and the prediction may improve, so only those in the file are compared.
#[track_caller]
fn assert_reports(sandbox: &Sandbox, index: &str, view: &str) {
    let expected = String::from_utf8(sandbox.read(format!("1/{view}.csv"))).unwrap();
    let columns = expected.lines().next().unwrap().replace(',', " ");
    let rows = csv::Reader::from_reader(expected.as_bytes()).into_deserialize().map(Result::unwrap);
    let found = sandbox.run(&format!("memfleet report {index} --by {view} --format csv")).csv();
    let [mut found, mut expected] = [found, rows.collect()].map(|rows| pick(&rows, &columns));
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

#[test]
fn it_gives_its_reports() {
    let sandbox = with_index();
    for view in ["program", "context", "symbol"] {
        assert_reports(&sandbox, "1/fleet.mfi", view);
    }
}

#[test]
fn it_gives_every_counter_call_site_and_callee() {
    let sandbox = with_index();
    sandbox.run("memfleet export 1/fleet.mfi --memprof-full-schema -o {program}.yaml").succeeds();
    for program in ["inbox", "shop"] {
        let expected = sandbox.read(format!("1/{program}.expected.yaml"));
        assert!(sandbox.read(format!("{program}.yaml")) == expected, "{program}");
    }
}

#[test]
fn its_runs_are_still_known() {
    let sandbox = with_index();
    let inputs = "1/fleet.mfi dumps/atlas-host1.memprofraw 1/shop.yaml";
    sandbox.run(&format!("memfleet merge {inputs} -o again.mfi")).succeeds().says("2 files known");
    assert_reports(&sandbox, "again.mfi", "context");
}
