//! The fifth merge law: LLVM reads from an export what it reads from its own profiles, summed.

use std::path::{Path, PathBuf};

use proptest::prelude::*;

use crate::llvm::Meaning;
use crate::runs::{run_of, seeded};
use crate::support::{Ran, Sandbox, repository};
use crate::tools::corpus;

fn merged(tool: &str, dumps: &[PathBuf], binary: &Path, flag: &str) -> Meaning {
    let sandbox = Sandbox::empty();
    let mut merge = sandbox.command(tool);
    Ran::of(merge.args(["merge", flag, "-o", "out", "--profiled-binary"]).arg(binary).args(dumps))
        .succeeds();
    Meaning::of(&sandbox.path("out"))
}

fn assert_agreement(dumps: &[PathBuf], binary: &Path, flag: &str) {
    let mut sum = Meaning::default();
    for dump in dumps.chunks(1) {
        sum.add(merged("llvm-profdata-22", dump, binary, "--memprof-version=4"));
    }
    assert!(!sum.contexts.is_empty());
    merged("memfleet", dumps, binary, flag).assert_equals(&sum);
}

fn assert_service_agrees(service: &str, hosts: usize, flag: &str) {
    let services = corpus("services").join("services");
    let dump = |host| services.join(format!("raw/{service}/host-{host:02}.memprofraw"));
    let dumps: Vec<_> = (0..hosts).map(dump).collect();
    assert_agreement(&dumps, &services.join("bin").join(service), flag);
}

#[test]
fn routes_agrees_for_one_host_in_version_3() {
    assert_service_agrees("routes", 1, "--memprof-version=3");
}

#[test]
fn routes_agrees_for_three_hosts() {
    assert_service_agrees("routes", 3, "--memprof-version=4");
}

#[test]
fn catalog_agrees_for_two_hosts() {
    assert_service_agrees("catalog", 2, "--memprof-version=4");
}

#[test]
fn rules_agrees_for_one_host() {
    assert_service_agrees("rules", 1, "--memprof-version=4");
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_dump_agrees(mut dump in run_of("inbox", 24), full_schema: bool) {
        // LLVM refuses a dump in which no stack has a frame.
        prop_assume!(dump.records.len() > 4);
        dump.version = dump.version.max(4);
        let sandbox = Sandbox::with_file("dump", dump.to_bytes());
        let flag = format!("--memprof-full-schema={full_schema}");
        assert_agreement(&[sandbox.path("dump")], &repository("examples/fleet/binaries/inbox"), &flag);
    }
}
