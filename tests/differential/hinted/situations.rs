//! Small programs that each put one obstacle before a cold block of 40,000 bytes.

use super::{CLANG, COLD, is_cold};
use crate::support::Sandbox;
use crate::tools::PROFILING_FLAGS;

const CALLS_BUFFER: &str = "int main() {
    keep(buffer(40000), 40000, false);
    keep(buffer(100), 100, true);
}";

/// Profiles `source` with `flags` too, and rebuilds it with hints.
fn built(source: &str, flags: &str) -> Sandbox {
    let sandbox = Sandbox::with_programs();
    sandbox.write("a.cc", format!("#include \"blocks.h\"\n{source}"));
    sandbox
        .shell(&format!("{CLANG} {PROFILING_FLAGS} -std=c++20 -DPROFILED {flags} a.cc -o app"))
        .succeeds();
    sandbox.index_run("app", "");
    sandbox.build_hinted("-std=c++20 a.cc allocator.o -o hinted");
    sandbox
}

/// Asserts the block's reason, and that the prediction and the walk both equal the run.
#[track_caller]
fn assert_block(source: &str, flags: &str, reason: &str, runs_cold: bool) {
    let sandbox = built(source, flags);
    let rows = sandbox.rows_by_size("app.mfi --hinted-binary hinted");
    let row = &rows[&40000];
    let found = [
        is_cold(sandbox.hints_of_run("./hinted")[&40000]),
        row["hint"] == "cold",
        row["built"] == "cold",
    ];
    assert_eq!((&*row["reason"], found), (reason, [runs_cold; 3]));
}

#[test]
fn the_export_wins_a_hint_under_a_coroutine() {
    let source = "#include <coroutine>
        struct Task : std::coroutine_handle<> {
          struct promise_type {
            Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
            std::suspend_always initial_suspend() { return {}; }
            std::suspend_always final_suspend() noexcept { return {}; }
            void return_void() {}
            void unhandled_exception() {}
          };
        };
        [[gnu::noinline]] char *buffer(int size) { return kept = new char[size]; }
        [[gnu::noinline]] Task load() { keep(buffer(40000), 40000, false); co_return; }
        [[gnu::noinline]] Task serve() { long room[9]{}; kept = (char *)room; keep(buffer(100), 100, true); co_await std::suspend_always(); }
        int main() {
          load().resume();
          serve().resume();
        }";
    assert_block(source, "", "cloned", true);
}

#[test]
fn the_export_wins_a_hint_in_a_members_initializer() {
    let source = "struct Cache {
          char *slots = new char[40000];
          Cache();
        };
        [[gnu::noinline]] Cache::Cache() {}
        int main() { kept = Cache().slots; }";
    assert_block(source, "", "single-type", true);
}

#[test]
fn the_export_wins_a_hint_behind_a_thunk() {
    let source = "struct Named { virtual void name() {} };
        struct Source { virtual char *read(int) = 0; };
        struct File : Named, Source { char *read(int) override; } file;
        [[gnu::noinline]] char *File::read(int size) { return kept = new char[size]; }
        Source *volatile source = &file;
        #define buffer source->read\n";
    assert_block(&format!("{source}{CALLS_BUFFER}"), "", "cloned", true);
}

#[test]
fn lld_follows_five_tail_calls_and_no_more() {
    for (length, reason) in [(5, "cloned"), (6, "tail-calls")] {
        let mut source =
            "[[gnu::noinline]] char *step0(int size) { return kept = new char[size]; }\n"
                .to_owned();
        for step in 1..=length {
            let next = step - 1;
            source += &format!(
                "[[gnu::noinline]] char *step{step}(int size) {{ kept = 0; return step{next}(size); }}\n"
            );
        }
        source += &format!("#define buffer step{length}\n{CALLS_BUFFER}");
        assert_block(&source, "-foptimize-sibling-calls", reason, length == 5);
    }
}

#[test]
fn an_unused_argument_costs_a_static_function_its_clone_unless_it_is_marked_used() {
    for (attribute, reason) in [("", "rewritten-call"), ("[[gnu::used]]", "cloned")] {
        let source = format!(
            "[[gnu::noinline]] {attribute} static char *sized(int size, int) {{ return kept = new char[size]; }}
             #define buffer(size) sized(size, size + 1)
             {CALLS_BUFFER}"
        );
        assert_block(&source, "-g", reason, reason == "cloned");
    }
}

#[test]
fn a_new_that_the_compiler_does_not_see_there_has_its_own_reason() {
    let pmr = "#include <memory_resource>
        int main() { kept = (char *)std::pmr::get_default_resource()->allocate(40000); }";
    assert_block(pmr, "", "tail-call-of-new", false);
    let own_operator = "#include <cstdlib>
        #ifdef PROFILED
        [[gnu::noinline]] void *operator new[](std::size_t size) { return std::malloc(size); }
        #endif
        int main() { kept = new char[40000]; }";
    assert_block(own_operator, "-fno-sanitize-link-c++-runtime", "own-operator-new", false);
    let own_hint = "enum class __hot_cold_t : unsigned char {};
        void *operator new[](std::size_t, __hot_cold_t);
        int main() { kept = new (__hot_cold_t(200)) char[40000]; }
        #ifdef PROFILED
        void *operator new[](std::size_t size, __hot_cold_t) { return operator new[](size); }
        #endif";
    assert_block(own_hint, "", "hinted-in-source", false);
}

fn report_has(sandbox: &Sandbox, words: &str) -> bool {
    let text = sandbox.run(&format!("memfleet report app.mfi {COLD}")).succeeds().stdout;
    Vec::from_iter(text.split_whitespace()).join(" ").contains(words)
}

#[test]
fn folded_functions_are_pointed_out() {
    let source = "[[gnu::noinline]] char *reply(int size) { return kept = new char[size]; }
        [[gnu::noinline]] char *table(int size) { return kept = new char[size]; }
        int main() { reply(100), table(40000); }";
    for (flags, is_folded) in [("-ffunction-sections -Wl,--icf=all", true), ("", false)] {
        assert_eq!(report_has(&built(source, flags), "--icf=none"), is_folded);
    }
}

#[test]
fn bytes_without_frames_are_blamed_on_a_library_by_name_or_on_a_fiber() {
    let quiet = built("int main() { kept = new char[40000]; }", "");
    assert!(!report_has(&quiet, "unattributed"), "libstdc++'s pool is not worth a line");
    let library = "#include <sstream>
        int main() { kept = new char[1]; std::ostringstream().write(new char[90000](), 90000); }";
    assert!(report_has(&built(library, ""), "libstdc++.so"));
    let fiber = "#include <ucontext.h>
        ucontext_t home, fiber;
        char stack[1 << 16];
        void body() { kept = new char[40000]; }
        int main() {
          kept = new char[100];
          getcontext(&fiber);
          fiber.uc_stack = {stack, 0, sizeof stack};
          fiber.uc_link = &home;
          makecontext(&fiber, body, 0);
          swapcontext(&home, &fiber);
        }";
    assert!(report_has(&built(fiber, ""), "on a fiber's"));
}
