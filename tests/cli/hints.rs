//! The prediction, on programs whose real build logs are known.

use std::collections::BTreeMap;

use crate::hinting::{assert_predicts, samples, write_program};
use crate::hinting_cases::CASES;
use crate::stacks::profile;
use crate::support::Sandbox;

#[test]
fn every_sample_gets_llvms_own_lines() {
    let mut count = 0;
    for sample in samples() {
        let log = String::from_utf8(sample.sandbox.read("build.log")).unwrap();
        let name = sample.folder.display().to_string();
        assert_predicts(&sample.sandbox, "profile.yaml", &sample.flags, &log, &name);
        count += 1;
    }
    assert_eq!(count, 15);
}

#[test]
fn each_context_has_its_hint_and_reason() {
    for case in CASES {
        let sandbox = Sandbox::empty();
        write_program(&sandbox, &case.stacks());
        let report = |view| {
            sandbox
                .run(&format!(
                    "memfleet report profile.yaml --by {view} --format csv {}",
                    case.flags
                ))
                .csv()
        };
        let found: BTreeMap<u64, String> = (report("context").iter())
            .map(|row| {
                (row["bytes"].parse().unwrap(), format!("{} {}", row["hint"], row["reason"]))
            })
            .collect();
        let expected =
            case.contexts.iter().map(|&(_, size, verdict)| (size, verdict.into())).collect();
        assert_eq!(found, expected, "{}", case.name);
        let wrongly_cold = &report("program")[0]["notcold_hinted_cold_bytes"];
        let harmed = case.contexts.iter().filter(|it| it.1 % 2 == 0 && it.2.starts_with("cold"));
        assert_eq!(*wrongly_cold, harmed.map(|it| it.1).sum::<u64>().to_string(), "{}", case.name);
    }
}

#[test]
fn a_function_gets_one_clone_for_each_mix_of_hints() {
    let sandbox = Sandbox::empty();
    let contexts = [("a:1 f:1 g:1 main:1", 101), ("a:1 f:1 g:1 main:2", 100), ("b:1 main:3", 7)];
    write_program(&sandbox, &contexts);
    assert_eq!(sandbox.run("memfleet report profile.yaml --format csv").csv()[0]["clones"], "3");
}

#[test]
fn small_cold_contexts_can_be_left_out_of_lists_and_stay_in_totals() {
    let sandbox = Sandbox::empty();
    write_program(
        &sandbox,
        &[("a:1 main:1", 1001), ("a:2 main:1", 501), ("a:3 main:1", 499), ("a:4 main:1", 2)],
    );
    let run = |arguments| {
        sandbox.run(&format!(
            "memfleet report profile.yaml -memprof-min-percent-max-cold-size=50 {arguments}"
        ))
    };
    let sizes: Vec<_> =
        run("--by context --format csv").csv().iter().map(|row| row["bytes"].clone()).collect();
    assert_eq!(sizes, ["1001", "501", "2"]);
    assert_eq!(run("--format llvm").succeeds().stdout.lines().count(), 3);
    assert_eq!(run("--format csv").csv()[0]["hinted_cold_bytes"], "2001");
}

#[test]
fn a_very_deep_stack_is_cloned_without_running_out_of_ours() {
    let shared: String = (0..20_000).map(|function| format!("f{function}:1:1 ")).collect();
    let [cold, not_cold] = [1, 2].map(|line| format!("{shared}f20000:{line}:1"));
    let sandbox = Sandbox::with_file("deep.yaml", profile(&[(&cold, 9), (&not_cold, 8)]));
    let rows = sandbox.run("memfleet report deep.yaml --format csv").csv();
    assert_eq!((&*rows[0]["hinted_cold_bytes"], &*rows[0]["clones"]), ("9", "20000"));
}

#[test]
fn a_profile_without_call_sites_clones_nothing() {
    let sandbox = Sandbox::empty();
    write_program(&sandbox, &[("a:1 main:1", 101), ("a:1 main:2", 100)]);
    let yaml = String::from_utf8(sandbox.read("profile.yaml")).unwrap();
    let lines: Vec<_> = yaml.lines().filter(|line| !line.contains("CallSites")).collect();
    sandbox.write("profile.yaml", lines.join("\n"));
    let rows = sandbox.run("memfleet report profile.yaml --by context --format csv").csv();
    assert_eq!((&*rows[0]["hint"], &*rows[0]["reason"]), ("notcold", "no-call-site"));
}

#[test]
fn cures_are_ranked_by_what_they_win_and_not_by_what_is_lost() {
    let sandbox = Sandbox::empty();
    // Both allocations lose their hint at the indirect call, and `local_b` would at the cycle too.
    let contexts = [
        ("local_a:1 call:1 main:1", 901),
        ("local_a:1 call:1 main:2", 9000),
        ("local_b:1 call:1 r:1 r:2 r:2 main:3", 5001),
        ("local_b:1 call:1 r:1 r:2 r:2 r:2 main:4", 100),
    ];
    write_program(&sandbox, &contexts);
    let funnel = &sandbox.run("memfleet report profile.yaml --format json").json()["funnels"][0];
    assert_eq!(funnel["misses"][0]["bytes"], 5902);
    let cures = funnel["cures"].as_array().unwrap().iter();
    let cures = cures.map(|it| {
        format!("{} {} {}", it["cure"], it["won_bytes"], it["notcold_hinted_cold_bytes"])
    });
    assert_eq!(
        Vec::from_iter(cures),
        [r#""rehint" 5001 100"#, r#""cloning-threshold" 5001 100"#, r#""direct-calls" 901 0"#]
    );
    let table = sandbox.run("memfleet report profile.yaml --focus local_a").succeeds().stdout;
    assert!(
        table.contains("901 B  make the indirect calls") && !table.contains("rehint"),
        "{table}"
    );
}

#[test]
fn the_log_and_the_allocator_have_a_total_each() {
    let sandbox = Sandbox::empty();
    write_program(&sandbox, &[("a:1 main:1", 901), ("a:1 main:2", 100)]);
    let rows = sandbox
        .run("memfleet report profile.yaml --format csv -memprof-matching-cold-threshold=80")
        .csv();
    assert_eq!((&*rows[0]["hinted_cold_bytes"], &*rows[0]["reported_cold_bytes"]), ("1001", "901"));
}
