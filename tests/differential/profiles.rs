//! The indexed and YAML formats against llvm-profdata and clang.

use crate::llvm::Meaning;
use crate::support::Sandbox;

const COLD_AT_ONCE: &str = "-memprof-ave-lifetime-cold-threshold=0";
const BUILD: &str = "-O2 -gmlt -fdebug-info-for-profiling -fno-optimize-sibling-calls";

/// One virtual call with five targets. The one that allocates the least is the only cold one, and
/// only when `main` reaches it through `keep`.
const SHAPES: &str = r#"
#define KEEP __attribute__((noinline))
char *volatile sink;
struct Shape { virtual char *make() = 0; };
template <int N> struct Sized : Shape { KEEP char *make() override { return sink = new char[N]; } };
Sized<6400> a; Sized<6464> b; Sized<6528> c; Sized<6592> d; Sized<640> rare;
Shape *volatile shapes[] = {&a, &b, &c, &d, &rare};
volatile int count = 5;
KEEP char *build(int shape) { return shapes[shape]->make(); }
KEEP void keep() { sink = build(count - 1); }
KEEP void use(int shape) {
  volatile char *block = build(shape);
  for (int i = 0; i < 10000; i++) block[i % 64] = 1;
  delete[] block;
}
int main() {
  keep();
  for (int shape = 0; shape < count; shape++) use(shape);
}
"#;

fn llvm_shows(sandbox: &Sandbox, file: &str) -> String {
    sandbox.run(&format!("llvm-profdata-22 show --memory {file}")).succeeds().stdout
}

#[track_caller]
fn assert_shows_as(sandbox: &Sandbox, file: &str, expected: &str) {
    let ours = sandbox.run(&format!("memfleet show --memory {file}")).succeeds().stdout;
    for (line, (ours, expected)) in ours.lines().zip(expected.lines()).enumerate() {
        assert_eq!(ours, expected, "line {} of {file}", line + 1);
    }
    assert!(ours == expected, "{file} ends differently");
}

/// Enough records to make LLVM's table grow twice, with lines that wrap and strings that need quotes.
fn awkward_yaml() -> String {
    let mut text = String::from("---\nHeapProfileRecords:\n");
    for n in 0..150u32 {
        let (line, column) = (u32::MAX >> (n % 32), 7u32.pow(n % 11));
        let frame =
            format!("{{Function: f{n}, LineOffset: {line}, Column: {column}, IsInlineFrame: no}}");
        let callees: Vec<_> = (0..n % 17).map(|c| format!("{:#x}", 3u64.pow(c * n % 40))).collect();
        let fields = format!("AllocCount: {n}, TotalSize: {line}, TotalLifetime: {column}");
        let callees = callees.join(", ");
        text += &format!("- GUID: f{n}\n");
        text += &format!("  AllocSites: [{{Callstack: [{frame}], MemInfoBlock: {{{fields}}}}}]\n");
        text += &format!("  CallSites: [{{Frames: [{frame}], CalleeGuids: [{callees}]}}]\n");
    }
    let hashes: Vec<_> = (0..40).map(|n| 3u64.pow(n).to_string()).collect();
    text + &format!(
        r#"- GUID: empty
  AllocSites: [{{Callstack: [], MemInfoBlock: {{}}}}]
  CallSites: [{{Frames: []}}]
DataAccessProfiles:
  SampledRecords:
  - {{Symbol: "a$b.c", AccessCount: 1, Locations: [{{FileName: "", Line: 1}}, {{FileName: "/it's"}}]}}
  - {{Hash: 0, AccessCount: 2, Locations: [{{FileName: "\n\t\e\"é\u00a0\u200b\U0001F600", Line: 2}}]}}
  KnownColdSymbols: ["null", "1e5", "0x1f", yes, "-x", "a b", "a,b", " a", .5, .inf, m.__uniq.1.x]
  KnownColdStrHashes: [{}]
"#,
        hashes.join(", ")
    )
}

#[test]
fn what_llvm_writes_shows_byte_for_byte() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("awkward.yaml", awkward_yaml());
    let dump = "dumps/inbox-host1.memprofraw --profiled-binary binaries/inbox";
    for input in [dump, "awkward.yaml"] {
        for flags in ["2", "3", "4 --memprof-full-schema", "4"] {
            let merge = format!("llvm-profdata-22 merge {input} --memprof-version={flags} -o out");
            sandbox.run(&merge).succeeds();
            assert_shows_as(&sandbox, "out", &llvm_shows(&sandbox, "out"));
        }
    }
    assert_shows_as(&sandbox, "awkward.yaml", &llvm_shows(&sandbox, "out"));
}

#[test]
fn llvm_reads_everything_that_memfleet_writes() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("awkward.yaml", awkward_yaml());
    let inputs = "awkward.yaml dumps/inbox-host1.memprofraw -b binaries";
    for flags in ["3", "3 --memprof-full-schema", "4", "4 --memprof-full-schema"] {
        let flags = format!("--memprof-version={flags}");
        for output in ["out", "out.yaml"] {
            sandbox.run(&format!("memfleet merge {inputs} {flags} -o {output}")).succeeds();
        }
        let shown = llvm_shows(&sandbox, "out");
        assert_shows_as(&sandbox, "out", &shown);
        assert!(sandbox.read("out.yaml") == shown.as_bytes(), "{flags}");

        sandbox.run(&format!("llvm-profdata-22 merge out.yaml {flags} -o back")).succeeds();
        assert_shows_as(&sandbox, "out.yaml", &llvm_shows(&sandbox, "back"));
    }
}

#[test]
fn llvm_reads_function_names_as_the_same_guids() {
    let sandbox = Sandbox::with_fleet();
    let dump = "dumps/inbox-host1.memprofraw --profiled-binary binaries/inbox";
    sandbox.run(&format!("memfleet show --memory --names {dump} -o names.yaml")).succeeds();
    sandbox.run("llvm-profdata-22 merge names.yaml -o ours").succeeds();
    sandbox.run(&format!("llvm-profdata-22 merge {dump} -o theirs")).succeeds();
    Meaning::of(&sandbox.path("ours")).assert_equals(&Meaning::of(&sandbox.path("theirs")));
}

#[test]
fn indexed_and_yaml_profiles_and_dumps_add_up() {
    let sandbox = Sandbox::with_fleet();
    let mut sum = Meaning::default();
    for host in 1..=3 {
        let dump = format!("dumps/atlas-host{host}.memprofraw --profiled-binary binaries/atlas");
        let version = host + 1;
        sandbox
            .run(&format!("llvm-profdata-22 merge {dump} -memprof-version={version} -o {host}"))
            .succeeds();
        sum.add(Meaning::of(&sandbox.path(host.to_string())));
    }
    sandbox.write("2.yaml", llvm_shows(&sandbox, "2"));
    for third in ["3", "dumps/atlas-host3.memprofraw -b binaries"] {
        sandbox.run(&format!("memfleet merge 1 2.yaml {third} -o sum")).succeeds();
        Meaning::of(&sandbox.path("sum")).assert_equals(&sum);
    }
}

#[test]
fn pgo_counters_are_never_dropped_silently() {
    let sandbox = Sandbox::with_file("pgo.proftext", ":ir\nmain\n1\n2\n10\n20\n");
    sandbox.copy_in("crates/memprof/tests/profiles/data", "");
    sandbox.run("llvm-profdata-22 merge pgo.proftext -o pgo").succeeds();
    sandbox.run("llvm-profdata-22 merge -j 1 shop.yaml pgo.proftext -o both").succeeds();

    assert_shows_as(&sandbox, "both", &llvm_shows(&sandbox, "both"));
    for output in ["out", "out.yaml"] {
        for input in ["both", "pgo"] {
            sandbox
                .run(&format!("memfleet merge {input} -o {output}"))
                .exits(1)
                .says("-fprofile-use");
            assert!(!sandbox.path(output).exists());
        }
    }
    sandbox.run("memfleet merge both -o out.mfi").succeeds().says("PGO counters");
}

/// Profiles [`SHAPES`], and exports it as `v3` and `v4`.
fn with_shapes() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.profile("shapes", SHAPES);
    for version in [3, 4] {
        let flags = format!("{COLD_AT_ONCE} -memprof-version={version} -o v{version}");
        sandbox.run(&format!("memfleet merge shapes.memprofraw -b shapes {flags}")).succeeds();
    }
    sandbox
}

fn annotated_ir(sandbox: &Sandbox, clang: &str, profile: &str) -> String {
    let flags = format!("{BUILD} -fmemory-profile-use={profile} -mllvm {COLD_AT_ONCE} -flto=thin");
    sandbox.run(&format!("{clang} {flags} -Werror -S shapes.cc -o -")).succeeds().stdout
}

#[test]
fn clang_19_uses_version_3() {
    let ir = annotated_ir(&with_shapes(), "clang++-19", "v3");
    assert!(
        ir.contains("!memprof") && ir.contains("!\"cold\"") && ir.contains("!callsite"),
        "{ir}"
    );
}

#[test]
fn callees_let_clang_clone_through_a_virtual_call_with_many_targets() {
    let sandbox = with_shapes();
    let outcome = |profile: &str| {
        let compile = format!("{BUILD} -fmemory-profile-use={profile} -mllvm {COLD_AT_ONCE}");
        let link = "-flto=thin -fuse-ld=lld -Wl,-mllvm,-enable-memprof-context-disambiguation \
                    -Wl,-mllvm,-supports-hot-cold-new";
        let report = "-mllvm -memprof-report-hinted-sizes -Wl,-mllvm,-memprof-report-hinted-sizes";
        let log = sandbox.run(&format!("clang++-22 {compile} {link} {report} shapes.cc -o hinted"));
        log.succeeds().stderr
    };
    assert!(outcome("v3").contains("with total size 640 is NotColdCold after cloning"));
    assert!(outcome("v4").contains("with total size 640 is Cold after cloning"));
}

#[test]
fn callees_change_nothing_at_direct_calls() {
    let sandbox = with_shapes();
    let with_targets = |profile| {
        let ir = annotated_ir(&sandbox, "clang++-22", profile);
        let calls = ir.lines().filter(|line| line.contains(" call ") && line.contains("!prof"));
        calls.map(|line| line.contains(" @")).collect::<Vec<_>>()
    };
    assert_eq!(with_targets("v3"), [false; 0]);
    assert_eq!(with_targets("v4"), [false], "only the virtual call, which names no function");
}
