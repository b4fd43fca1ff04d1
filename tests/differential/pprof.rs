//! Exports, as the real pprof reads them.

use crate::stacks::{hostile_profile, small_profile, wide_profile};
use crate::support::{Sandbox, merged_fleet};

fn pprof(sandbox: &Sandbox, options: &str) -> String {
    let ran = sandbox.run(&format!("go tool pprof -unit=B {options} p.pb.gz")).succeeds();
    assert_eq!(ran.stderr, "");
    ran.stdout
}

/// The sum of the samples that the options leave.
fn total(sandbox: &Sandbox, options: &str) -> u64 {
    let top = pprof(sandbox, &format!("-top -nodefraction=0 {options}"));
    let (_, figures) = top.split_once("accounting for ").unwrap();
    figures.split(['B', ',']).next().unwrap().parse().unwrap()
}

fn exported(profile: String) -> Sandbox {
    let sandbox = Sandbox::with_file("p.yaml", profile);
    sandbox.run("memfleet merge p.yaml --name app -o p.pb.gz").succeeds();
    sandbox
}

#[test]
fn each_sample_type_and_program_sums_to_its_column() {
    let sandbox = merged_fleet();
    sandbox.run("memfleet export fleet.mfi -o p.pb.gz").succeeds();
    let programs = sandbox.run("memfleet report fleet.mfi --by program --format csv").csv();
    assert_eq!(programs.len(), 2);
    for name in ["bytes", "cold_bytes", "hinted_cold_bytes", "live_bytes", "hinted_cold_live_bytes"]
    {
        for row in &programs {
            let options = format!("-sample_index={name} -tagfocus=program=^{}$", row["program"]);
            assert_eq!(total(&sandbox, &options).to_string(), row[name], "{options}");
        }
    }
    let lines = pprof(&sandbox, "-top -lines -nodefraction=0");
    assert!(lines.contains("atlas.cc:") && lines.contains("(inline)"), "{lines}");
}

#[test]
fn stacks_and_labels_select_samples() {
    let sandbox = exported(small_profile());
    for (options, bytes) in [
        ("", 7302),
        ("-focus=^load$", 1302),
        ("-focus=^make$ -ignore=^load$", 2000),
        ("-tagfocus=type=^cold$", 1302),
        ("-tagfocus=hint=^cold$", 1001),
        ("-tagfocus=reason=no-call-site", 301),
    ] {
        assert_eq!(total(&sandbox, options), bytes, "{options}");
    }
    let top = pprof(&sandbox, "-top");
    let flat =
        |name| top.lines().find(|line| line.ends_with(name)).unwrap().split_whitespace().next();
    assert_eq!([flat(" make"), flat(" main")], [Some("2301B"), Some("0")]);
}

#[test]
fn samples_encoded_apart_read_as_one_profile() {
    assert_eq!(total(&exported(wide_profile(9000)), ""), 9000 * 9001 / 2);
}

#[test]
fn names_do_not_reach_the_terminal_raw() {
    let top = pprof(&exported(hostile_profile()), "-top");
    assert!(top.contains(r"new\nline\u{1b}[2J") && !top.contains('\x1b'), "{top}");
}
