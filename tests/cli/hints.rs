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
        assert_eq!(*wrongly_cold, case.wrongly_cold.to_string(), "{}", case.name);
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
