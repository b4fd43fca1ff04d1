//! Every call instruction of a program, against llvm-symbolizer and llvm-objdump, for the ways in
//! which compilers and linkers write DWARF.

use std::collections::BTreeMap;

use memfleet_ingest::{Binaries, Resolved, Symbolizer};
use memfleet_memprof::{BuildId, Frame, Guid, Location, is_thunk};
use memfleet_model::{CallTraits, NoFrameReason};
use serde_json::Value;

use crate::support::{Ran, Sandbox};

const GOOD: &str = "-gmlt -fdebug-info-for-profiling";

const MAIN: &str = r#"
#include <map>
#include <stdexcept>
#include <vector>
int shared(int);
extern "C" void *in_c(int), *lands(), *does_not_land();
struct Guard { ~Guard() { shared(0); } };
struct Base { virtual void *make(int); };
void *Base::make(int n) { return new char[n]; }
int twin_a(int n) { return shared(std::vector<int>(n).size()); }
int twin_b(int n) { return shared(std::vector<int>(n).size()); }
int unused(int n) { std::map<int, std::vector<int>> m; m[n].resize(n); return m.erase(1); }
int main(int count, char **) {
  struct Local { __attribute__((noinline)) static void *make(int n) { return new char[n]; } };
  std::map<int, std::vector<int>> lists;
  for (int i = 0; i < count * 9; ++i) {
    lists[i].push_back(shared(i));
    if (i > 100) throw std::runtime_error("a cold path");
  }
  Base *volatile base = new Base;
#line 2 "generated.y"
  return base->make(1) == Local::make(count) || in_c(twin_a(count) + twin_b(count));
}
void *(*volatile hook)();
extern "C" void *lands() { Guard guard; return hook(); }
extern "C" void *does_not_land() { return (char *)hook() + 1; }
"#;

const SHARED: &str = r"
#include <map>
#include <vector>
int shared(int n) { std::map<int, std::vector<int>> m; m[n].push_back(n); return m.size(); }
";

const IN_C: &str = r"
#include <stdlib.h>
static inline char *checked(int n) { char *p = malloc(n); if (!p) abort(); return p; }
void *volatile kept;
void *in_c(int n) { return kept = checked(n) + 1; }
";

struct TestProgram {
    sandbox: Sandbox,
    /// The operand of each call, by the address of its last byte.
    calls: BTreeMap<u64, String>,
    resolved: Vec<Resolved>,
}

impl TestProgram {
    /// Each of `compilers` builds one of the three sources, if there are three, or else all.
    fn build(compilers: &[&str], link: &str) -> Self {
        let sandbox = Sandbox::empty();
        let sources = [("main.cc", MAIN), ("shared.cc", SHARED), ("in_c.c", IN_C)];
        for ((name, text), compiler) in sources.into_iter().zip(compilers.iter().cycle()) {
            sandbox.write(name, text);
            sandbox.run(&format!("{compiler} -c {name}")).succeeds();
        }
        let linker = "clang++-22 -O2 -fmemory-profile -fuse-ld=lld -Wl,--build-id=0xabcd";
        sandbox.run(&format!("{linker} main.o shared.o in_c.o -o program {link}")).succeeds();
        let calls = calls(&sandbox.run("llvm-objdump-22 -d program").succeeds().stdout);

        let binaries = Binaries::search(&[sandbox.path("program")], false).unwrap();
        let mut build = Symbolizer::of_executable(&binaries, &BuildId(vec![0xab, 0xcd])).unwrap();
        let addresses: Vec<u64> = calls.keys().copied().collect();
        let resolved = build.resolve(&addresses).unwrap();
        let in_batches = addresses.chunks(7).rev().map(|batch| build.resolve(batch).unwrap());
        assert!(in_batches.collect::<Vec<_>>().into_iter().rev().flatten().eq(resolved.clone()));
        Self { sandbox, calls, resolved }
    }

    /// LLVM's frames. llvm-profdata reads no symbol table, so llvm-symbolizer is given none.
    fn expected(&self) -> Vec<Vec<Frame>> {
        let strip = "--strip-all --keep-section=.debug* -R .dynsym --allow-broken-links";
        self.sandbox.run(&format!("llvm-objcopy-22 {strip} program bare")).succeeds();
        let mut symbolizer = self.sandbox.command("llvm-symbolizer-22");
        symbolizer.args(["--obj=bare", "--no-demangle", "--output-style=JSON"]);
        let answers = Ran::of(symbolizer.args(self.calls.keys().map(u64::to_string))).json();
        answers.as_array().unwrap().iter().map(frames_of).collect()
    }

    #[track_caller]
    fn assert_agreement(&self) {
        let mut symbolized = 0;
        for (((address, operand), resolved), expected) in
            self.calls.iter().zip(&self.resolved).zip(self.expected())
        {
            let Resolved::Call { frames, traits } = resolved else {
                assert_eq!(expected, [], "{address:#x} is {resolved:?}");
                continue;
            };
            let frames: Vec<_> = frames.iter().map(|named| named.frame).collect();
            assert_eq!(frames, expected, "{address:#x}");
            // This program's only calls through a fixed place are those through the GOT.
            let indirect = operand.starts_with('*') && !operand.contains("%rip");
            let kind = if indirect { CallTraits::INDIRECT } else { CallTraits::DIRECT };
            assert!(traits.contains(kind) || operand.contains("<hook>"), "{address:#x}: {operand}");
            symbolized += 1;
        }
        assert!(symbolized > 30, "{symbolized}");
    }

    /// The traits of the calls in a function.
    fn traits_in(&self, function: &str) -> Vec<CallTraits> {
        let own = self.resolved.iter().filter_map(|resolved| match resolved {
            Resolved::Call { frames, traits } if *frames[0].name == *function => Some(*traits),
            _ => None,
        });
        own.collect()
    }

    fn lacks_profiling_info(&self) -> bool {
        self.resolved.contains(&Resolved::NoFrames(NoFrameReason::NoProfilingInfo))
    }
}

/// Reads lines of the form `address: bytes <tab> callq <tab> operand`.
fn calls(disassembly: &str) -> BTreeMap<u64, String> {
    let call = |line: &str| {
        let (place, operand) = line.split_once("callq\t")?;
        let (address, bytes) = place.split('\t').next()?.split_once(':')?;
        let size = bytes.split_whitespace().count() as u64;
        Some((u64::from_str_radix(address.trim(), 16).ok()? + size - 1, operand.to_owned()))
    };
    disassembly.lines().filter_map(call).collect()
}

fn frames_of(answer: &Value) -> Vec<Frame> {
    let symbols = answer["Symbol"].as_array().unwrap();
    let frame = |(depth, symbol): (usize, &Value)| {
        let number = |field: &str| symbol[field].as_u64().unwrap() as u32;
        let name = symbol["FunctionName"].as_str().filter(|name| !name.is_empty())?;
        // clang keeps 16 bits. Line 0 stays whole, to match nothing, unless it is a thunk's.
        let is_real = number("Line") > 0 || is_thunk(name);
        let mask = if is_real { 0xffff } else { u32::MAX };
        let line_offset = number("Line").wrapping_sub(number("StartLine")) & mask;
        let location = Location { function: Guid::of(name), line_offset, column: number("Column") };
        Some(Frame { location, inline: depth + 1 < symbols.len() })
    };
    symbols.iter().enumerate().map_while(frame).collect()
}

#[test]
fn clang_agrees_with_discarded_folded_and_scattered_code() {
    for (compile, link) in [
        ("-O0", ""),
        ("-O2 -ffunction-sections", "-Wl,--gc-sections,--icf=all"),
        ("-O2 -ffunction-sections", "-fuse-ld=bfd -Wl,--gc-sections"),
        ("-O2 -fbasic-block-sections=all", ""),
        ("-O2 -g -gdwarf64 -fdebug-types-section -fno-plt", ""),
    ] {
        println!("{compile} {link}");
        TestProgram::build(&[&format!("clang-22 {GOOD} {compile}")], link).assert_agreement();
    }
}

#[test]
fn link_time_optimization_agrees_across_units() {
    TestProgram::build(&["clang-22 -O2 -g -flto"], "-flto").assert_agreement();
    TestProgram::build(&[&format!("clang-22 -O2 {GOOD} -flto=thin")], "-flto=thin")
        .assert_agreement();
}

#[test]
fn gcc_agrees() {
    TestProgram::build(&["gcc -O2 -g"], "-fuse-ld=bfd").assert_agreement();
    TestProgram::build(&["gcc -O3 -gdwarf-4 -gz=zlib"], "-gz=zlib").assert_agreement();
    TestProgram::build(&["gcc -O2 -g -gsplit-dwarf -fdebug-types-section"], "").assert_agreement();
}

#[test]
fn landing_pads_and_allocators_are_told_apart() {
    let program = TestProgram::build(&[&format!("clang-22 -O2 {GOOD}")], "");
    assert_eq!(program.traits_in("lands")[0], CallTraits::INDIRECT | CallTraits::INVOKE);
    assert_eq!(program.traits_in("does_not_land"), [CallTraits::INDIRECT | CallTraits::PLAIN]);
    for operator_new in [true, false] {
        assert!(program.resolved.contains(&Resolved::Runtime { operator_new }));
    }
}

#[test]
fn units_without_profiling_info_are_found_one_by_one() {
    let good = format!("clang-22 -O2 {GOOD}");
    for bad in ["clang-22 -O2 -gmlt", "clang-22 -O0 -gmlt", "clang-19 -O2 -gmlt -gsplit-dwarf"] {
        let program = TestProgram::build(&[bad], "");
        assert!(program.lacks_profiling_info(), "{bad}");
        assert!(!program.resolved.iter().any(|it| matches!(it, Resolved::Call { .. })), "{bad}");
    }
    let mixed = TestProgram::build(&[&good, &good, "clang-22 -O2 -gmlt"], "");
    assert!(mixed.lacks_profiling_info());
    assert_eq!(mixed.traits_in("checked"), []);
    assert_ne!(mixed.traits_in("main"), []);
}

#[test]
fn code_inlined_from_a_unit_without_profiling_info_gives_no_frames() {
    let good = format!("clang-22 -O2 {GOOD} -flto");
    let mixed = TestProgram::build(&[&good, &good, "clang-22 -O2 -gmlt -flto"], "-flto");
    assert!(mixed.lacks_profiling_info());
    assert_eq!(mixed.traits_in("checked"), []);
    assert_ne!(mixed.traits_in("main"), []);
}
