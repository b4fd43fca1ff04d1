//! `report --build-log` and `--format llvm`.

use crate::made_up::{FIRST_CONTEXT, MAKE_SITE, assert_reads, pick, shop, sum};
use crate::merged_fleet;
use crate::support::{Ran, Sandbox};

fn cold_line(hash: &str, size: u64) -> String {
    format!(
        "MemProf hinting: Total size for full allocation context hash {hash} and single alloc type \
         cold: {size}\n"
    )
}

/// The build hints `make`'s cold context in two modules, and never meets `grow`.
fn built() -> Sandbox {
    let sandbox = shop();
    sandbox
        .write("build.log", format!("[1/2] cc a.cc\n{}", cold_line(FIRST_CONTEXT, 1001).repeat(2)));
    sandbox
}

#[test]
fn every_view_counts_a_logged_context_once() {
    let sandbox = built();
    sandbox.write("again.zst", zstd::encode_all(&*sandbox.read("build.log"), 1).unwrap());
    let report =
        "memfleet report shop.yaml --build-log build.log --build-log again.zst --format csv";
    for view in ["program", "site", "caller"] {
        let rows = sandbox.run(&format!("{report} --by {view}")).csv();
        assert_eq!(
            (sum(&rows, "logged_cold_bytes"), sum(&rows, "hinted_cold_bytes")),
            (1001, 1052)
        );
    }
    let rows = sandbox.run(&format!("{report} --by context --type cold")).csv();
    assert_eq!(pick(&rows, "bytes logged"), ["1001 cold", "51 absent"]);
}

#[test]
fn disagreements_and_stale_contexts_are_named() {
    let sandbox = built();
    let report = "memfleet report shop.yaml --build-log build.log";
    let text = sandbox.run(report).succeeds().stdout;
    let parts =
        ["98.8% of all bytes and 95.2% of cold", "stale: 1 context of 51 B", "shop::load()"];
    assert_reads(&text, &parts);
    let log = &sandbox.run(&format!("{report} --format json")).json()["build_logs"][0];
    assert_eq!(log["disagreements"]["largest"][0]["caller"], "shop::load()");
    assert_eq!(log["unmatched"]["bytes"], 51);
}

#[test]
fn the_total_is_the_logs_even_if_the_profile_is_another() {
    let sandbox = built();
    sandbox.write("more.log", cold_line("77", 500) + "MemProf hinting: Total size for full allo\n");
    let logs = "--build-log build.log --build-log more.log";
    let ran = sandbox.run(&format!("memfleet report shop.yaml {logs} --format csv"));
    let rows = ran.says("lacks 1 logged context").says("1 torn line").csv();
    assert_eq!(sum(&rows, "logged_cold_bytes"), 1501);
}

#[test]
fn llvm_lines_read_back_as_the_prediction() {
    let sandbox = merged_fleet();
    let report = |flags: &str| sandbox.run(&format!("memfleet report fleet.mfi {flags}"));
    report("--program inbox --format llvm -o inbox.log").succeeds();
    assert_eq!(report("--format llvm --top 3").succeeds().stdout.lines().count(), 3);

    report("--build-log inbox.log").exits(2).says("PROGRAM=inbox.log");
    report("--build-log mail=inbox.log").exits(1).says("atlas, inbox");
    report("--build-log inbox=missing.log").exits(1).says("missing.log");
    for row in report("--build-log inbox=inbox.log --by context --format csv").csv() {
        let expected = if row["program"] == "inbox" { &row["reported"] } else { "none" };
        assert_eq!(row["logged"], expected.replace("none", "absent"));
    }
}

#[test]
fn logs_alone_give_totals() {
    let sandbox = built();
    let report = |flags| sandbox.run(&format!("memfleet report --build-log build.log {flags}"));
    assert_eq!(pick(&report("--format csv").csv(), "logged_cold_bytes lines"), ["1001 2"]);
    let contexts = report("--by context --format csv").csv();
    assert_eq!(
        pick(&contexts, "context_hash bytes logged"),
        [format!("{FIRST_CONTEXT} 1001 cold")]
    );
    assert_reads(&report("").succeeds().stdout, &["1,001 bytes logged cold", FIRST_CONTEXT]);
    report("--by caller").exits(2).says("needs a profile");

    sandbox.write("build.log", "");
    report("--format csv").succeeds().says("-memprof-report-hinted-sizes");
}

#[test]
fn llvm_19_is_joined_by_site() {
    let sandbox = built();
    let line = format!(
        "Total size for allocation with location hash {MAKE_SITE} and single alloc type cold: 1001\n"
    );
    sandbox.write("build.log", line.repeat(2));
    for input in ["", "shop.yaml"] {
        let report =
            format!("memfleet report {input} --build-log build.log --by site --format csv");
        let rows = sandbox.run(&report).csv();
        assert_eq!(pick(&rows, "location_hash logged_cold_bytes")[0], format!("{MAKE_SITE} 1001"));
    }
}

fn gated(sandbox: &Sandbox, log: &str) -> Ran {
    sandbox.write("part.log", log);
    sandbox
        .run("memfleet report shop.yaml --build-log part.log --fail-on-shortfall 2 --format json")
}

#[test]
fn the_log_of_an_incremental_build_is_no_shortfall_but_that_of_a_broken_link_is() {
    let sandbox = shop();
    let whole = sandbox.run("memfleet report shop.yaml --format llvm").succeeds().stdout;
    let lines = |of_link: bool| -> String {
        whole.split_inclusive('\n').filter(|it| it.contains("after cloning") == of_link).collect()
    };
    for (log, coverage) in
        [(&whole, "whole"), (&lines(true), "link-only"), (&String::new(), "nothing")]
    {
        let logged = &gated(&sandbox, log).json()["build_logs"][0];
        assert_eq!(
            (&logged["coverage"], &logged["unmatched"]["bytes"]),
            (&coverage.into(), &0.into())
        );
    }
    gated(&sandbox, &lines(false)).exits(3).says("-supports-hot-cold-new").says("in its log");
}

#[test]
fn a_salvaged_context_is_not_taken_for_another_profiles() {
    let sandbox = shop();
    let whole = sandbox.run("memfleet report shop.yaml --format llvm").succeeds().stdout;
    let ran = gated(&sandbox, &whole.replace(FIRST_CONTEXT, "77")).says("salvage-stale-profile");
    assert!(!ran.stderr.contains("another profile"), "{}", ran.stderr);
    assert_eq!(ran.json()["build_logs"][0]["salvaged_contexts"], 1);
}
