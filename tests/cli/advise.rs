//! `memfleet advise`.

use serde_json::Value;

use crate::hinting::write_program;
use crate::merged_fleet;
use crate::support::Sandbox;

/// Recursion keeps both allocations mixed. `r` costs 1% of the not-cold bytes, and `s` 10% more.
fn two_recursions() -> Sandbox {
    let sandbox = Sandbox::empty();
    let contexts = [
        ("r:1 r:2 r:2 main:1", 901),
        ("r:1 r:2 r:2 r:2 main:2", 100),
        ("s:1 s:2 s:2 main:3", 1001),
        ("s:1 s:2 s:2 s:2 main:4", 1000),
        ("warm:1 main:5", 8900),
    ];
    write_program(&sandbox, &contexts);
    sandbox
}

fn advised(advice: &Value) -> &Value {
    advice["rows"].as_array().unwrap().iter().find(|row| row["setting"] == "advised").unwrap()
}

fn words(flags: &Value) -> Vec<&str> {
    flags.as_array().unwrap().iter().map(|flag| flag.as_str().unwrap()).collect()
}

#[test]
fn a_larger_budget_buys_more_and_report_agrees() {
    let sandbox = two_recursions();
    for (budget, cold, not_cold) in
        [("0.5", 0, 0), ("1.2", 901, 100), ("10", 901, 100), ("12.5", 1902, 1100)]
    {
        let advice = sandbox
            .run(&format!("memfleet advise profile.yaml --format json --budget {budget}"))
            .json();
        let row = advised(&advice);
        assert_eq!(row["cold_hinted_cold_bytes"], cold, "{budget}");
        assert_eq!(row["notcold_hinted_cold_bytes"], not_cold, "{budget}");

        let mut thresholds = words(&advice["compile_flags"]);
        thresholds.retain(|flag| flag.starts_with("-memprof-") && flag.contains('='));
        let report = sandbox
            .run(&format!("memfleet report profile.yaml --format json {}", thresholds.join(" ")))
            .json();
        for column in ["hinted_cold_bytes", "notcold_hinted_cold_bytes", "clones"] {
            assert_eq!(report["rows"][0][column], row[column], "{column} within {budget}%");
        }
    }
}

#[test]
fn the_flags_are_complete_and_carry_the_classification() {
    let line = "memfleet advise profile.yaml --format json --profile app.memprofdata \
                -memprof-ave-lifetime-cold-threshold=1 -memprof-top-n-important=5";
    let advice = two_recursions().run(line).json();
    let compile = words(&advice["compile_flags"]).join(" ");
    for part in [
        "-flto=thin",
        "-fmemory-profile-use=app.memprofdata",
        "-mllvm -memprof-ave-lifetime-cold-threshold=1",
    ] {
        assert!(compile.contains(part), "{part} is not in {compile}");
    }
    for option in [
        "-enable-memprof-context-disambiguation",
        "-supports-hot-cold-new",
        "-optimize-hot-cold-new",
        "-cold-new-hint-value=0",
        "-memprof-top-n-important=5",
    ] {
        assert!(
            words(&advice["link_flags"]).contains(&&*format!("-Wl,-mllvm,{option}")),
            "{option}"
        );
    }
}

#[test]
fn the_table_shows_the_trade_off_and_flags_to_paste() {
    let table =
        two_recursions().run("memfleet advise profile.yaml --profile it's").succeeds().stdout;
    for part in [
        "Budget: 2% ",
        "cloning at 80",
        "best within 20%",
        "from 0% to 47.4%",
        r"'-fmemory-profile-use=it'\''s' \",
    ] {
        assert!(table.contains(part), "{part} is not in:\n{table}");
    }
}

#[test]
fn a_budget_that_the_defaults_exceed_is_said_so() {
    let sandbox = Sandbox::empty();
    write_program(&sandbox, &[("a:1 f:1 main:1", 1001), ("a:1 f:1", 200)]);
    let advice = sandbox.run("memfleet advise profile.yaml --format json").json();
    assert_eq!(advice["within_budget"], false);
    assert_eq!(advised(&advice)["cloning_cold_threshold"], 100);
}

#[test]
fn the_defaults_stay_when_next_to_nothing_is_gained() {
    let sandbox = Sandbox::empty();
    let advise = |plainly_cold| {
        let contexts = [
            ("r:1 r:2 r:2 main:1", 901),
            ("r:1 r:2 r:2 r:2 main:2", 100),
            ("cold:1 main:3", plainly_cold),
            ("warm:1 main:4", 8900),
        ];
        write_program(&sandbox, &contexts);
        let advice = sandbox.run("memfleet advise profile.yaml --format json").json();
        advice["compile_flags"].to_string().contains("threshold")
    };
    assert!(advise(100_001) && !advise(1_000_001));
}

#[test]
fn harm_is_given_in_accesses() {
    let sandbox = two_recursions();
    let yaml = String::from_utf8(sandbox.read("profile.yaml")).unwrap();
    sandbox.write(
        "profile.yaml",
        yaml.replace("AllocCount: 1,", "AllocCount: 1, TotalAccessCount: 7,"),
    );
    let advice = sandbox.run("memfleet advise profile.yaml --format json").json();
    assert_eq!(advised(&advice)["notcold_hinted_cold_accesses"], 7);
    assert_eq!(advice["accesses"], 35);
}

#[test]
fn harm_is_given_in_live_bytes() {
    let sandbox = Sandbox::with_fleet();
    let input = "dumps -b binaries --program atlas --format csv";
    let rows = sandbox.run(&format!("memfleet advise {input}")).csv();
    let row = rows.iter().find(|row| row["setting"] == "callsite at 80").unwrap();
    let report =
        format!("memfleet report {input} --type notcold -memprof-callsite-cold-threshold=80");
    let reported: u64 = sandbox.run(&report).csv()[0]["hinted_cold_live_bytes"].parse().unwrap();
    let harm: u64 = row["notcold_hinted_cold_live_bytes"].parse().unwrap();
    // A report rounds each context's live bytes on its own.
    assert!(harm > 0 && harm.abs_diff(reported) <= 2, "{harm} {reported}");
}

#[test]
fn one_of_several_programs_must_be_named() {
    let sandbox = merged_fleet();
    sandbox.run("memfleet advise fleet.mfi").exits(2).says("atlas, inbox");
    sandbox.run("memfleet advise fleet.mfi --program atlas --budget 101").exits(2);
    sandbox.run("memfleet advise fleet.mfi --program atlss").exits(1).says("atlas, inbox");
    let advise = |threads| {
        sandbox.run(&format!("memfleet advise fleet.mfi --program atlas -j {threads}")).succeeds()
    };
    assert_eq!(advise(1).stdout, advise(4).stdout);
}
