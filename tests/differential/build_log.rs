//! The logs of real builds, read back.

use serde_json::Value;

use crate::stacks::profile;
use crate::support::Sandbox;

const SOURCE: &str = "\
[[gnu::noinline]] char *keep() { return new char[1001]; }
[[gnu::noinline]] char *make(int size) { return new char[size]; }
char *volatile sink;
int main() {
  sink = keep();
  sink = make(301);
  sink = make(2000);
}
";

/// `keep` is cold. `make` is cold for its first caller only, and so is cloned.
const CONTEXTS: [(&str, u64); 3] = [
    ("_Z4keepv:0:41 main:1:10", 1001),
    ("_Z4makei:0:49 main:2:10", 301),
    ("_Z4makei:0:49 main:3:10", 2000),
];

/// Builds with one release of LLVM, and returns the report on its log.
fn report_on_build(release: u32, compile_flags: &str, link_flags: &str) -> Value {
    let sandbox = Sandbox::with_file("main.cc", SOURCE);
    sandbox.write("p.yaml", profile(&CONTEXTS));
    sandbox.run("memfleet merge p.yaml --memprof-version=3 -o p.memprofdata").succeeds();
    let clang = format!("clang++-{release} -O2 -flto=thin");
    let compile = format!(
        "{clang} -gmlt -fdebug-info-for-profiling -fmemory-profile-use=p.memprofdata \
         -mllvm -memprof-report-hinted-sizes {compile_flags} -c main.cc"
    );
    let link = format!(
        "{clang} -fuse-ld=lld-{release} -Wl,-mllvm,-enable-memprof-context-disambiguation \
         -Wl,-mllvm,-supports-hot-cold-new -Wl,-mllvm,-memprof-report-hinted-sizes {link_flags} main.o"
    );
    sandbox.write("compile.log", sandbox.run(&compile).succeeds().stderr);
    // lld prints its remarks to stdout.
    let linked = sandbox.run(&link).succeeds();
    sandbox.write("link.log", linked.stdout + &linked.stderr);
    let logs = "--build-log compile.log --build-log link.log";
    sandbox.run(&format!("memfleet report p.yaml {logs} --by site --format json")).json()
}

#[test]
fn llvm_22_with_coloured_remarks() {
    let report = report_on_build(
        22,
        "-Rpass=memprof|memory-profile-info -fcolor-diagnostics",
        "-Wl,-mllvm,-pass-remarks=memprof-context-disambiguation",
    );
    let names =
        ["logged_cold_bytes", "logged_notcold_bytes", "logged_clones", "lines", "torn_lines"];
    assert_eq!(names.map(|name| &report["build_logs"][0][name]), [1302, 2000, 1, 6, 0]);
    assert_eq!([0, 1].map(|row| &report["rows"][row]["logged_cold_bytes"]), [1001, 301]);
}

#[test]
fn llvm_19_with_its_sites_and_unnamed_link_entries() {
    let report = report_on_build(19, "-mllvm -memprof-print-match-info", "");
    let names =
        ["logged_cold_bytes", "unplaced_cold_bytes", "unknown_contexts", "lines", "torn_lines"];
    assert_eq!(names.map(|name| &report["build_logs"][0][name]), [1302, 301, 0, 6, 0]);
    assert_eq!([0, 1].map(|row| &report["rows"][row]["logged_cold_bytes"]), [1001, 0]);
}
