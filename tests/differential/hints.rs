//! The prediction and the advice against clang and lld 22, given memfleet's own export.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::hinting::{assert_predicts, hinting_lines, outcomes, samples, write_program};
use crate::hinting_cases::CASES;
use crate::support::Sandbox;

const CLANG: &str = "clang++-22 -O2 -gmlt -fdebug-info-for-profiling -fno-omit-frame-pointer \
                     -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls";

/// Exports `input`, builds the sandbox's sources with it up to the thin link, and returns the log.
fn hinted_build(sandbox: &Sandbox, input: &str, flags: &str) -> String {
    sandbox.run(&format!("memfleet merge {input} -o hints.memprofdata {flags}")).succeeds();
    let options = |prefix: &str| -> String {
        let flags = flags.split_whitespace().chain(["-memprof-report-hinted-sizes"]);
        flags.map(|flag| format!(" {prefix}{flag}")).collect()
    };
    let files = fs::read_dir(sandbox.path("")).unwrap().map(|file| file.unwrap().file_name());
    let mut modules: Vec<String> =
        files.filter_map(|name| Some(name.to_str()?.strip_suffix(".cc")?.into())).collect();
    modules.sort();
    let mut log = String::new();
    for module in &modules {
        let compile =
            format!("{CLANG} -flto=thin -fmemory-profile-use=hints.memprofdata -c {module}.cc");
        log += &sandbox.run(&(compile + &options("-mllvm "))).succeeds().stderr;
    }
    let link = format!(
        "{CLANG} -flto=thin -fuse-ld=lld {}.o -Wl,--thinlto-index-only \
         -Wl,-mllvm,-enable-memprof-context-disambiguation -Wl,-mllvm,-supports-hot-cold-new",
        modules.join(".o ")
    );
    log + &sandbox.run(&(link + &options("-Wl,-mllvm,"))).succeeds().stderr
}

/// With `UPDATE_LOGS` set, it rewrites them.
#[test]
fn the_samples_logs_are_what_llvm_prints() {
    for sample in samples() {
        let log = hinted_build(&sample.sandbox, "profile.yaml", &sample.flags);
        let path = sample.folder.join("build.log");
        if std::env::var_os("UPDATE_LOGS").is_some() {
            fs::write(&path, &log).unwrap();
        }
        assert_eq!(
            hinting_lines(&fs::read_to_string(&path).unwrap()),
            hinting_lines(&log),
            "{path:?}"
        );
    }
}

#[test]
fn recursion_and_combined_thresholds_are_predicted_line_for_line() {
    for case in CASES {
        let sandbox = Sandbox::empty();
        write_program(&sandbox, &case.stacks());
        let log = hinted_build(&sandbox, "profile.yaml", case.flags);
        assert_predicts(&sandbox, "profile.yaml", case.flags, &log, case.name);
        // The log does not show those that are pruned or cut short.
        let shown = case.contexts.iter().map(|context| context.1).filter(|size| {
            let dropped = |line: &str| {
                line.ends_with(&format!(": {size}"))
                    && (line.contains("discarded") || line.contains("ignored"))
            };
            let marked = format!("size {size} is NotColdCold after cloning marked");
            size % 2 == 0 && (log.lines().any(dropped) || log.contains(&marked))
        });
        assert!(shown.sum::<u64>() <= case.wrongly_cold, "{}", case.name);
    }
}

const SETTINGS: [&str; 4] = [
    "",
    "-memprof-cloning-cold-threshold=60",
    "-memprof-matching-cold-threshold=80 -memprof-callsite-cold-threshold=70",
    "-memprof-callsite-cold-threshold=90 -memprof-cloning-cold-threshold=50 -memprof-keep-all-not-cold-contexts",
];

/// Forty random call graphs under one `main`, each with random walks through it as its contexts.
fn random_program(seed: u8, has_cycles: bool) -> Sandbox {
    const FUNCTIONS: usize = 7;
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut contexts = BTreeMap::new();
    for graph in 0..40 {
        let name = |function| {
            format!("{}g{graph}f{function}", if function % 3 == 2 { "inline_" } else { "" })
        };
        // Each function's three lines call a function or, past the last, allocate. An inlined one
        // calls only later ones, so that it is in no cycle of its own.
        let lines: [[usize; 3]; FUNCTIONS] = std::array::from_fn(|function| {
            let first = if has_cycles && function % 3 != 2 { 0 } else { function + 1 };
            std::array::from_fn(|_| random.random_range(first..=FUNCTIONS))
        });
        for _ in 0..12 {
            let (mut stack, mut function) =
                (format!("main:{}", 2 * graph + random.random_range(1..=2)), 0);
            for _ in 0..10 {
                let line = random.random_range(0..3);
                stack = format!("{}:{} {stack}", name(function), line + 1);
                function = lines[function][line];
                if function == FUNCTIONS {
                    contexts.insert(stack, random.random_range(1..100_000));
                    break;
                }
            }
        }
    }
    let sandbox = Sandbox::empty();
    write_program(&sandbox, &Vec::from_iter(contexts));
    sandbox
}

#[test]
fn random_programs_without_recursion_are_predicted_line_for_line() {
    for (seed, flags) in (0..).zip(SETTINGS) {
        let sandbox = random_program(seed, false);
        let log = hinted_build(&sandbox, "profile.yaml", flags);
        assert_predicts(&sandbox, "profile.yaml", flags, &log, "acyclic");
    }
}

/// In a tangle of cycles, LLVM's result depends on the order of its hash tables.
#[test]
fn random_programs_full_of_recursion_are_nearly_all_right() {
    for (seed, flags) in (0..).zip(SETTINGS) {
        let sandbox = random_program(seed, true);
        let logged = outcomes(&hinted_build(&sandbox, "profile.yaml", flags));
        let ours = sandbox.run(&format!("memfleet report profile.yaml --format llvm {flags}"));
        let predicted = outcomes(&ours.succeeds().stdout);
        assert!(predicted.keys().eq(logged.keys()) && logged.len() > 100);
        let wrong = logged.iter().filter(|&(hash, cold)| predicted[hash] != *cold).count();
        assert!(wrong * 50 <= logged.len(), "{wrong} of {} with `{flags}`", logged.len());
    }
}

/// Blocks of odd size are never touched. With no lifetime threshold, that makes them cold.
const PROFILED: &str = r#"
#include <cstdlib>
#define KEEP __attribute__((noinline))
#define W4 work = 1; work = 2; work = 3; work = 4;
volatile int work;
KEEP void use(void *block, int n) {
  for (int i = 0; n % 2 == 0 && i < 100000; ++i) static_cast<volatile char *>(block)[i % n] = 1;
}
void *volatile sink;
struct Cleanup { ~Cleanup() { work = 0; } };
KEEP void make(int n) { use(sink = new char[n], n); }
void middle(int n) { W4 W4 W4 W4 W4 W4 W4 W4 make(n); }
KEEP void guarded(int n) { Cleanup cleanup; middle(n); }
KEEP void make_too(int n) { use(sink = new char[n], n); }
inline void tiny(int n) { make_too(n); }
KEEP void guarded_too(int n) { Cleanup cleanup; tiny(n); }
static void hidden(int n) { use(sink = new char[n], n); }
void (*volatile pointer)(int) = hidden;
KEEP void dispatch(int n) { pointer(n); }
KEEP void merged(int n) {
  void *block;
  if (work) block = new char[n + 2];
  else block = new char[n];
  use(sink = block, n);
}
void relay(void (*)(int), int);
KEEP void called_back(int n) { use(sink = new char[n], n); }
int main() {
  relay(called_back, 6001);
  relay(called_back, 600);
  merged(5001);
  sink = std::malloc(1001);
  guarded(2001);
  guarded(200);
  guarded_too(3001);
  guarded_too(300);
  dispatch(4001);
  dispatch(400);
}
"#;

#[test]
fn misses_that_only_the_binary_shows_get_their_reasons() {
    let (sandbox, flags) = (Sandbox::empty(), "-memprof-ave-lifetime-cold-threshold=0");
    sandbox.write("main.cc", PROFILED);
    sandbox.write("relay.cpp", "void relay(void (*callee)(int), int n) { callee(n); }");
    sandbox.run("clang++-22 -c relay.cpp").succeeds();
    sandbox
        .run(&format!(
            "{CLANG} -fmemory-profile -fuse-ld=lld -Wl,--build-id main.cc relay.o -o profiled"
        ))
        .succeeds();
    sandbox.run("mkdir dumps").succeeds();
    sandbox.run("env MEMPROF_OPTIONS=log_path=dumps/run ./profiled").succeeds();
    let input = "dumps -b profiled";
    assert_predicts(&sandbox, input, flags, &hinted_build(&sandbox, input, flags), "profiled");

    let rows =
        sandbox.run(&format!("memfleet report {input} --by context --format csv {flags}")).csv();
    let reason = |bytes| &*rows.iter().find(|row| row["bytes"] == bytes).unwrap()["reason"];
    for (bytes, expected) in [
        ("1001", "not-hintable"),
        ("2001", "inlined-through-invoke"),
        ("3001", "cloned"),
        ("4001", "indirect-call"),
        ("5001", "no-source-line"),
        ("6001", "foreign-frame"),
    ] {
        assert_eq!(reason(bytes), expected, "{bytes}");
    }
}

/// Prints the size and the hint of each block, and has the program call its second function.
const ALLOCATOR: &str = r#"#include <cstdio>
#include <cstdlib>
enum class __hot_cold_t : unsigned char {};
void *operator new[](std::size_t size, __hot_cold_t hint) {
  std::printf("%zu bytes: %d\n", size, int(hint));
  return std::malloc(size);
}
extern volatile int on;
__attribute__((constructor)) static void start() { on = 1; }
"#;

#[test]
fn the_advised_flags_alone_get_the_cold_hint_to_the_allocator() {
    let sandbox = Sandbox::empty();
    let contexts = [
        ("local_a:1 call:1 main:1", 901),
        ("local_a:1 call:1 main:2", 10),
        ("z:1 call:1 main:2", 5000),
    ];
    write_program(&sandbox, &contexts);
    sandbox.write("allocator.cpp", ALLOCATOR);
    sandbox.run("memfleet merge profile.yaml -o app.memprofdata").succeeds();
    let advice =
        sandbox.run("memfleet advise profile.yaml --profile app.memprofdata --format json").json();
    let flags = |step: &str| {
        let flags = advice[step].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap());
        flags.collect::<Vec<_>>().join(" ")
    };
    let log = sandbox
        .run(&format!("clang++-22 -O2 -c main.cc {}", flags("compile_flags")))
        .succeeds()
        .stderr;
    sandbox.run("clang++-22 -O2 -c allocator.cpp").succeeds();
    let link =
        sandbox.run(&format!("clang++-22 -O2 main.o allocator.o -o app {}", flags("link_flags")));
    assert!(outcomes(&(log + &link.succeeds().stderr)).values().any(|&cold| cold));
    assert!(sandbox.run("./app").succeeds().stdout.starts_with("1 bytes: 0\n"));
}
