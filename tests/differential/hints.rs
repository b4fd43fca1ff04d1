//! The prediction and the advice against clang and lld 22, given memfleet's own export.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::hinting::{assert_predicts, hinting_lines, outcomes, samples, write_program};
use crate::hinting_cases::CASES;
use crate::support::{Sandbox, repository};

const CLANG: &str = "clang++-22 -O2 -gmlt -fdebug-info-for-profiling -fno-omit-frame-pointer \
                     -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls";

/// Adds `allocator.cpp`, which prints the size and the hint of each block.
fn add_allocator(sandbox: &Sandbox) {
    let source = fs::read(repository("tests/differential/programs/allocator.cc")).unwrap();
    sandbox.write("allocator.cpp", source);
}

/// The sandbox's files with one extension, without it.
fn stems(sandbox: &Sandbox, extension: &str) -> Vec<String> {
    let files = fs::read_dir(sandbox.path("")).unwrap().map(|file| file.unwrap().file_name());
    let mut stems: Vec<String> =
        files.filter_map(|name| Some(name.to_str()?.strip_suffix(extension)?.into())).collect();
    stems.sort();
    stems
}

/// Exports `input`, builds the sandbox's `.cc` files with it, and returns the log. Its `.cpp` files
/// are linked in without ThinLTO or a profile.
fn hinted_build(sandbox: &Sandbox, input: &str, flags: &str) -> String {
    let thresholds = flags.split_whitespace().filter(|flag| flag.starts_with("-memprof"));
    let thresholds = thresholds.collect::<Vec<_>>().join(" ");
    sandbox.run(&format!("memfleet merge {input} -o hints.memprofdata {thresholds}")).succeeds();
    let (driver, options): (Vec<_>, Vec<_>) =
        flags.split_whitespace().partition(|flag| flag.starts_with("-f"));
    let options = |prefix: &str| -> String {
        let options = options.iter().chain(&["-memprof-report-hinted-sizes"]);
        options.map(|option| format!(" {prefix}{option}")).collect()
    };
    let (mut log, mut objects) = (String::new(), String::new());
    for module in stems(sandbox, ".cc") {
        let compile = format!(
            "{CLANG} -flto=thin -fmemory-profile-use=hints.memprofdata {} -c {module}.cc",
            driver.join(" ")
        );
        log += &sandbox.run(&(compile + &options("-mllvm "))).succeeds().stderr;
        objects += &format!(" {module}.o");
    }
    add_allocator(sandbox);
    for module in stems(sandbox, ".cpp") {
        sandbox.run(&format!("clang++-22 -c {module}.cpp")).succeeds();
        objects += &format!(" {module}.o");
    }
    let link = format!(
        "{CLANG} -flto=thin -fuse-ld=lld{objects} -o hinted -Wl,-mllvm,-cold-new-hint-value=0 \
         -Wl,-mllvm,-enable-memprof-context-disambiguation -Wl,-mllvm,-supports-hot-cold-new \
         -Wl,-mllvm,-optimize-hot-cold-new"
    );
    log + &sandbox.run(&(link + &options("-Wl,-mllvm,"))).succeeds().stderr
}

/// Runs the hinted build, and returns the hint that its allocator gets for each size.
fn received(sandbox: &Sandbox) -> BTreeMap<u64, String> {
    let printed = sandbox.run("./hinted").succeeds().stdout;
    let block = |line: &str| {
        let (size, hint) = line.strip_prefix("block ").unwrap().split_once(' ').unwrap();
        let hint = match hint {
            "-1" => "none",
            "0" => "cold",
            _ => "notcold",
        };
        (size.parse().unwrap(), hint.into())
    };
    printed.lines().map(block).collect()
}

/// One column of the view by context, for each size.
fn predicted(sandbox: &Sandbox, arguments: &str, column: &str) -> BTreeMap<u64, String> {
    let rows = sandbox.run(&format!("memfleet report {arguments} --by context --format csv")).csv();
    rows.iter().map(|row| (row["bytes"].parse().unwrap(), row[column].clone())).collect()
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
        let hints = predicted(&sandbox, &format!("profile.yaml {}", case.flags), "hint");
        assert_eq!(hints, received(&sandbox), "{}", case.name);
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
    // A size tells its context, and still has the parity that makes it cold.
    let distinct = |(number, (stack, size)): (u64, (_, u64))| {
        (stack, (size / 64 + 1) << 10 | number << 1 | size & 1)
    };
    let sandbox = Sandbox::empty();
    write_program(&sandbox, &Vec::from_iter((0..).zip(contexts).map(distinct)));
    sandbox
}

/// The log must be wrong about some context, or the program is too easy to show anything.
fn assert_hints_are_those_received(sandbox: &Sandbox, flags: &str) {
    let received = received(sandbox);
    let [hint, reported] = ["hint", "reported"]
        .map(|column| predicted(sandbox, &format!("profile.yaml {flags}"), column));
    assert_eq!(hint, received, "`{flags}`");
    assert!(received.iter().any(|(size, hint)| (reported[size] == "cold") != (hint == "cold")));
}

#[test]
fn random_programs_without_recursion_are_predicted_line_for_line() {
    for (seed, flags) in (0..).zip(SETTINGS) {
        let sandbox = random_program(seed, false);
        let log = hinted_build(&sandbox, "profile.yaml", flags);
        assert_predicts(&sandbox, "profile.yaml", flags, &log, "acyclic");
        assert_hints_are_those_received(&sandbox, flags);
    }
}

/// In a tangle of cycles, LLVM's log depends on the order of its hash tables.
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
        assert_hints_are_those_received(&sandbox, flags);
    }
}

/// Blocks of odd size are never touched. With no lifetime threshold, that makes them cold.
const PROFILED: &str = r#"
#include <cstdlib>
#define KEEP __attribute__((noinline))
#define W4 work = 1; work = 2; work = 3; work = 4;
volatile int work;
void (*volatile may_throw)();
KEEP void use(void *block, int n) {
  if (may_throw) may_throw();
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
KEEP void cleaned_up(int n) { Cleanup cleanup; use(sink = new char[n], n); }
void relay(void (*)(int), int);
KEEP void called_back(int n) { use(sink = new char[n], n); }
int main() {
  relay(called_back, 6001);
  relay(called_back, 600);
  merged(5001);
  cleaned_up(7001);
  sink = std::malloc(1001);
  guarded(2001);
  guarded(200);
  guarded_too(3001);
  guarded_too(300);
  dispatch(4001);
  dispatch(400);
}
"#;

/// Profiles the sandbox's sources, and returns the arguments that read the dump.
fn profile(sandbox: &Sandbox, sources: &str) -> &'static str {
    let flags = "-fmemory-profile -fuse-ld=lld -Wl,--build-id";
    sandbox.run(&format!("{CLANG} {flags} {sources} -o profiled")).succeeds();
    sandbox.run("mkdir dumps").succeeds();
    sandbox.run("env MEMPROF_OPTIONS=log_path=dumps/run ./profiled").succeeds();
    "dumps -b profiled"
}

const ANY_LIFETIME: &str = "-memprof-ave-lifetime-cold-threshold=0";

/// The bytes that the funnel says `cure` would win.
fn promised(sandbox: &Sandbox, input: &str, cure: &str) -> u64 {
    let report =
        sandbox.run(&format!("memfleet report {input} {ANY_LIFETIME} --format json")).json();
    let mut cures = report["funnels"][0]["cures"].as_array().unwrap().iter();
    cures.find(|it| it["cure"] == cure).unwrap()["won_bytes"].as_u64().unwrap()
}

fn cold_bytes(received: BTreeMap<u64, String>) -> u64 {
    received.into_iter().filter(|(_, hint)| hint == "cold").map(|(size, _)| size).sum()
}

#[test]
fn misses_that_only_the_binary_shows_get_their_reasons_and_cures() {
    let sandbox = Sandbox::empty();
    sandbox.write("main.cc", PROFILED);
    sandbox.write("relay.cpp", "void relay(void (*callee)(int), int n) { callee(n); }");
    sandbox.run("clang++-22 -c relay.cpp").succeeds();
    let input = profile(&sandbox, "main.cc relay.o");
    let reasons = predicted(&sandbox, &format!("{input} {ANY_LIFETIME}"), "reason");
    for (bytes, expected) in [
        (1001, "not-hintable"),
        (2001, "inlined-through-invoke"),
        (3001, "cloned"),
        (4001, "indirect-call"),
        (5001, "no-source-line"),
        (6001, "foreign-frame"),
        (7001, "new-is-invoke"),
    ] {
        assert_eq!(reasons[&bytes], expected, "{bytes}");
    }
    let [default, infallible] = ["", "-fnew-infallible"].map(|flag| {
        let flags = format!("{ANY_LIFETIME} {flag}");
        assert_predicts(
            &sandbox,
            input,
            &flags,
            &hinted_build(&sandbox, input, &flags),
            "profiled",
        );
        let (hints, received) =
            (predicted(&sandbox, &format!("{input} {flags}"), "hint"), received(&sandbox));
        received.iter().for_each(|(size, hint)| assert_eq!(&hints[size], hint, "{size} {flag}"));
        cold_bytes(received)
    });
    assert_eq!((default, infallible), (3001, 10_002));
    assert_eq!(promised(&sandbox, input, "new-infallible"), 7001);

    let advise = format!("memfleet advise {input} {ANY_LIFETIME} --budget 0 --format json");
    let advice = sandbox.run(&advise).json();
    let rows = advice["rows"].as_array().unwrap();
    let won = |row: &serde_json::Value| row["cold_hinted_cold_bytes"].as_u64().unwrap();
    let [shown, advised] = rows.last_chunk().unwrap();
    assert_eq!(
        (&shown["new_infallible"], won(shown), won(advised)),
        (&"yes".into(), infallible, default)
    );
    assert!(!advice["compile_flags"].to_string().contains("infallible"));
    let asked = sandbox.run(&format!("{advise} -fnew-infallible")).json();
    assert!(asked["compile_flags"].as_array().unwrap().contains(&"-fnew-infallible".into()));

    let promise = promised(&sandbox, input, "no-exceptions");
    hinted_build(&sandbox, input, &format!("{ANY_LIFETIME} -fno-exceptions"));
    assert_eq!(cold_bytes(received(&sandbox)), default + promise);
}

#[test]
fn an_indirect_call_reaches_no_clone_of_a_long_function_in_another_module() {
    let sandbox = Sandbox::empty();
    let body = "  work = 1; work = 2; work = 3; work = 4; work = 5;\n".repeat(25);
    let callee = format!(
        "volatile int work;
         char *make(int n) {{\n{body}  return new char[n];\n}}
         char *(*volatile pointer)(int) = make;"
    );
    sandbox.write("callee.cc", callee);
    sandbox.write(
        "main.cc",
        "extern char *(*volatile pointer)(int);
         volatile char *volatile sink;
         int main() {
           sink = pointer(1001);
           sink = pointer(100);
           for (int i = 0; i < 100000; ++i) sink[i % 100] = 1;
         }",
    );
    let input = profile(&sandbox, "main.cc callee.cc");
    let log = hinted_build(&sandbox, input, ANY_LIFETIME);
    assert_predicts(&sandbox, input, ANY_LIFETIME, &log, "two modules");
    let verdict = ["reported", "hint", "reason", "guessed"].map(|column| {
        predicted(&sandbox, &format!("{input} {ANY_LIFETIME}"), column)[&1001].clone()
    });
    assert_eq!(verdict, ["cold", "notcold", "not-imported", "yes"]);
    assert_eq!(cold_bytes(received(&sandbox)), 0);

    hinted_build(&sandbox, input, &format!("{ANY_LIFETIME} -import-instr-limit=1000"));
    assert_eq!(
        [cold_bytes(received(&sandbox)), promised(&sandbox, input, "import-limit")],
        [1001; 2]
    );
}

#[test]
fn infallible_new_hides_a_small_function_from_a_profile_that_was_made_without_it() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "count.h",
        "void release(int);
         inline char *count(int n) {
           try { return new char[n]; }
           catch (...) { release(1); release(2); release(3); release(4); release(5); release(6); throw; }
         }",
    );
    sandbox.write(
        "main.cc",
        r#"#include "count.h"
           char *volatile sink;
           volatile int size = 1001;
           int main() { sink = count(size); }"#,
    );
    sandbox.write("release.cpp", "void release(int) {}");
    let input = profile(&sandbox, "main.cc release.cpp");
    let flags = format!("{ANY_LIFETIME} -fnew-infallible");
    hinted_build(&sandbox, input, &flags);
    let arguments = format!("{input} {flags}");
    assert_eq!(predicted(&sandbox, &arguments, "hint"), received(&sandbox));
    assert_eq!(predicted(&sandbox, &arguments, "reason")[&1001], "inlined-early");

    sandbox.run("rm -r dumps").succeeds();
    profile(&sandbox, "-fnew-infallible main.cc release.cpp");
    hinted_build(&sandbox, input, &flags);
    assert_eq!(predicted(&sandbox, &arguments, "hint"), received(&sandbox));
    assert_eq!(cold_bytes(received(&sandbox)), 1001);
}

#[test]
fn a_helper_that_is_both_inlined_and_called_makes_the_cold_clone_mixed() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "main.cc",
        "volatile char *volatile sink;
         [[gnu::noinline]] void make(int n) { sink = new char[n]; }
         void helper(int n) { make(n); }
         [[gnu::noinline]] void both(int n) { helper(n); }
         int main() {
           [[clang::noinline]] helper(1001);
           both(2001);
           both(100);
           for (int i = 0; i < 100000; ++i) sink[i % 100] = 1;
         }",
    );
    let input = profile(&sandbox, "main.cc");
    let log = hinted_build(&sandbox, input, ANY_LIFETIME);
    assert_predicts(&sandbox, input, ANY_LIFETIME, &log, "inlined and called");
    let arguments = format!("{input} {ANY_LIFETIME}");
    assert_eq!(predicted(&sandbox, &arguments, "hint"), received(&sandbox));
    assert_eq!(predicted(&sandbox, &arguments, "reason")[&2001], "shared-path");
}

#[test]
fn the_advised_flags_alone_get_the_cold_hint_to_the_allocator() {
    let sandbox = Sandbox::empty();
    let contexts = [
        ("local_a:1 call:1 main:1", 901),
        ("local_a:1 call:1 main:2", 10),
        ("z:1 call:1 main:2", 5000),
    ];
    write_program(&sandbox, &contexts);
    add_allocator(&sandbox);
    sandbox.run("memfleet merge profile.yaml -o app.memprofdata").succeeds();
    let advice =
        sandbox.run("memfleet advise profile.yaml --profile app.memprofdata --format json").json();
    let flags = |step: &str| {
        let flags = advice[step].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap());
        flags.collect::<Vec<_>>().join(" ")
    };
    sandbox.run(&format!("clang++-22 -O2 -c main.cc {}", flags("compile_flags"))).succeeds();
    sandbox.run("clang++-22 -O2 -c allocator.cpp driver.cpp").succeeds();
    let link = "clang++-22 -O2 main.o allocator.o driver.o -o hinted";
    sandbox.run(&format!("{link} {}", flags("link_flags"))).succeeds();
    let advised = advice["rows"].as_array().unwrap().last().unwrap();
    assert_eq!(
        [cold_bytes(received(&sandbox)), advised["hinted_cold_bytes"].as_u64().unwrap()],
        [911; 2]
    );
}
