//! The logs of real builds, read back.

use serde_json::Value;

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
fn profile() -> String {
    let frame = |function: &str, line: u32, column: u32| {
        format!(
            "{{ Function: {function}, LineOffset: {line}, Column: {column}, IsInlineFrame: false }}"
        )
    };
    let call = |line| frame("main", line, 10);
    let context = |site: &str, line, size: u32| {
        let lifetime = size % 2 * 300_000;
        let usage = format!("AllocCount: 1, TotalSize: {size}, TotalLifetime: {lifetime}");
        format!(
            "{{ Callstack: [{site}, {}], MemInfoBlock: {{ {usage}, TotalLifetimeAccessDensity: 1 }} }}",
            call(line)
        )
    };
    let (keep, make) = (frame("_Z4keepv", 0, 41), frame("_Z4makei", 0, 49));
    let calls = [1, 2, 3].map(|line| format!("{{ Frames: [{}] }}", call(line))).join(", ");
    let records = [
        format!("GUID: _Z4keepv, AllocSites: [{}]", context(&keep, 1, 1001)),
        format!(
            "GUID: _Z4makei, AllocSites: [{}, {}]",
            context(&make, 2, 301),
            context(&make, 3, 2000)
        ),
        format!("GUID: main, CallSites: [{calls}]"),
    ];
    let records = records.map(|record| format!("  - {{ {record} }}\n")).concat();
    format!("---\nHeapProfileRecords:\n{records}...\n")
}

/// Builds with one release of LLVM, and returns the report on its log.
fn report_on_build(release: u32, compile_flags: &str, link_flags: &str) -> Value {
    let sandbox = Sandbox::with_file("main.cc", SOURCE);
    sandbox.write("p.yaml", profile());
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
