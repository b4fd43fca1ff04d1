//! Folded stacks, and what can be checked of pprof's format and the HTML report without their readers.

use std::collections::BTreeMap;
use std::io::Read;

use crate::stacks::{hostile_profile, profile, small_profile, wide_profile};
use crate::support::Sandbox;

fn with_index(profile: String) -> Sandbox {
    let sandbox = Sandbox::with_file("p.yaml", profile);
    sandbox.run("memfleet merge p.yaml --name app -o p.mfi").succeeds();
    sandbox
}

fn folded(sandbox: &Sandbox, options: &str) -> String {
    sandbox.run(&format!("memfleet export p.mfi --format folded -o - {options}")).succeeds().stdout
}

/// The total of every frame, by its stack.
fn frame_totals(folded: &str) -> BTreeMap<&str, u64> {
    let mut totals = BTreeMap::new();
    for (stack, value) in folded.lines().map(|line| line.rsplit_once(' ').unwrap()) {
        for end in stack.match_indices(';').map(|found| found.0).chain([stack.len()]) {
            *totals.entry(&stack[..end]).or_default() += value.parse::<u64>().unwrap();
        }
    }
    totals
}

#[test]
fn stacks_run_from_the_program_to_the_allocation() {
    let sandbox = with_index(small_profile());
    sandbox.run("memfleet export p.mfi -o p.folded").succeeds();
    let all = "app;main;load;keep 1001\napp;main;load;make 301\n\
               app;main;serve 4000\napp;main;serve;make 2000\n";
    assert_eq!(sandbox.read("p.folded"), all.as_bytes());
    assert_eq!(folded(&sandbox, "--folded-value hinted"), "app;main;load;keep 1001\n");
    assert_eq!(folded(&sandbox, "--folded-value missed_bytes"), "app;main;load;make 301\n");
    let share = "memfleet export p.mfi -o p.folded --folded-value hinted_cold_live_share";
    sandbox.run(share).exits(2).says("does not add up");
}

#[test]
fn each_value_sums_to_its_column() {
    let sandbox = Sandbox::with_fleet();
    sandbox.run("memfleet merge dumps -b binaries -o p.mfi").succeeds();
    let programs = sandbox.run("memfleet report p.mfi --by program --format csv").csv();
    assert_eq!(programs.len(), 2);
    for column in ["bytes", "cold_bytes", "hinted_cold_bytes", "live_bytes", "allocations"] {
        let text = folded(&sandbox, &format!("--folded-value {column}"));
        for row in &programs {
            assert_eq!(frame_totals(&text)[&*row["program"]].to_string(), row[column], "{column}");
        }
    }
}

#[test]
fn a_limit_folds_the_lightest_stacks_and_changes_no_total() {
    let sandbox = with_index(wide_profile(300));
    let whole = folded(&sandbox, "");
    let exact = frame_totals(&whole);
    assert_eq!(folded(&sandbox, &format!("--folded-limit {}", whole.len())), whole);
    for limit in [20, 100, 1000, 10_000, whole.len() - 1] {
        let cut = folded(&sandbox, &format!("--folded-limit {limit}"));
        assert!(cut.len() <= limit && cut.len() + 200 > limit && cut.contains(";(other) "));
        assert_eq!(cut.contains(";site300_"), limit >= 1000);
        let totals = frame_totals(&cut);
        assert_eq!(totals["app"], 300 * 301 / 2);
        for (stack, total) in totals.into_iter().filter(|(stack, _)| !stack.ends_with("(other)")) {
            assert_eq!(total, exact[stack], "{stack}");
        }
    }
}

#[test]
fn a_name_is_one_frame_on_one_line() {
    let text = folded(&with_index(hostile_profile()), "");
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[2..], [r"app;main;new\nline\u{1b}[2J 101", "app;main;semi:colon_12 101"]);
    assert!(lines.iter().all(|line| line.matches(';').count() == 2), "{text}");
}

#[test]
fn a_pprof_profile_is_one_gzip_member() {
    let sandbox = with_index(wide_profile(9000));
    sandbox.run("memfleet export p.mfi -o p.pb.gz").succeeds();
    let (file, mut profile) = (sandbox.read("p.pb.gz"), Vec::new());
    let mut decoder = flate2::bufread::GzDecoder::new(&*file);
    decoder.read_to_end(&mut profile).unwrap();
    assert!(decoder.into_inner().is_empty());
    assert!(String::from_utf8_lossy(&profile).contains("hinted_cold_live_bytes"));
}

#[test]
fn a_total_that_pprof_would_wrap_is_refused() {
    let sandbox = with_index(profile(&[("main:1:2", u64::MAX)]));
    sandbox.run("memfleet export p.mfi -o p.pb.gz").exits(1).says("more than pprof can count");
    assert!(!sandbox.path("p.pb.gz").exists());
    assert_eq!(folded(&sandbox, ""), format!("app;main {}\n", u64::MAX));
}

#[test]
fn the_thread_count_changes_no_byte() {
    let sandbox = with_index(wide_profile(9000));
    for command in ["export --format pprof", "export --format folded", "report --format html"] {
        let [one, four] = [1, 4].map(|threads| {
            sandbox.run(&format!("memfleet {command} p.mfi -o out -j {threads}")).succeeds();
            sandbox.read("out")
        });
        assert!(one == four, "{command}");
    }
}
