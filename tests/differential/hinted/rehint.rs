//! `rehint` on each kind of binary.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use super::{CLANG, COLD, Hints, SHELVES};
use crate::support::Sandbox;
use crate::tools::PROFILING_FLAGS;

fn rehint(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run(&format!("memfleet rehint {arguments} {COLD} --format json")).json()
}

/// What `shelves` gets when its shared call is within the budget.
fn best_hints() -> Hints {
    Hints::from([(1005, 0), (10001, 0), (10002, 128), (10003, 0), (10006, 0), (50004, 0)])
}

#[test]
fn every_kind_of_executable_gets_its_hints_and_still_throws() {
    let sandbox = Sandbox::with_shelves();
    sandbox.shell(&format!("{CLANG} -shared allocator.o -o liballocator.so")).succeeds();
    for link in [
        "allocator.o",
        "allocator.o -fno-pic -no-pie",
        "allocator.o -fno-plt",
        "allocator.o -static",
        "allocator.o -Wl,-mllvm,-cold-new-hint-value=0",
        // The allocator is imported, and a call that LLVM hints must import each form that is needed.
        "./liballocator.so uses_aligned.cc",
        "./liballocator.so uses_aligned.cc -fno-plt",
        "./liballocator.so uses_aligned.cc -fcf-protection -Wl,-z,force-ibt",
    ] {
        println!("{link}");
        sandbox.write("uses_aligned.cc", USES_ALIGNED);
        sandbox.build_hinted(&format!("{SHELVES} -o hinted {link}"));
        let before = sandbox.hints_of_run("./hinted");
        assert_eq!(sandbox.assert_walk_is_true("app.mfi --hinted-binary hinted", &before), 0);
        rehint(&sandbox, "app.mfi hinted -o first --budget 10");
        assert_eq!(sandbox.hints_of_run("./first"), best_hints());
        let stdout = sandbox.shell("./first overstock").succeeds().stdout;
        assert!(stdout.ends_with("block 1125899906842624 0\ncaught, after cleanup\n"), "{stdout}");

        let again = rehint(&sandbox, "app.mfi first -o second --budget 10");
        assert_eq!([&again["changed_constants"], &again["changed_calls"]], [0, 0]);
        assert!(sandbox.read("first") == sandbox.read("second"));

        rehint(&sandbox, "swapped.mfi hinted -o fresh");
        rehint(&sandbox, "swapped.mfi first -o rerun");
        let swapped = sandbox.hints_of_run("./fresh");
        assert_eq!([10001, 10002, 10003, 10006].map(|size| swapped[&size]), [128, 0, -1, 128]);
        assert_eq!(sandbox.hints_of_run("./rerun"), swapped);
    }
}

const USES_ALIGNED: &str = "#include <new>
    enum class __hot_cold_t : unsigned char;
    void *operator new[](std::size_t, std::align_val_t, __hot_cold_t);
    [[gnu::used, gnu::retain]] void *unused() {
      return operator new[](1, std::align_val_t(64), __hot_cold_t());
    }";

#[test]
fn each_budget_decides_the_shared_call() {
    let sandbox = Sandbox::with_shelves();
    sandbox.build_hinted(&format!("{SHELVES} allocator.o -o hinted"));
    // The shared call has 1,005 of 11,007 used bytes, and as large a share of the accesses.
    for (budget, hint) in [
        ("", -1),
        ("--budget 9", -1),
        ("--budget 9.2", 0),
        ("--budget 100 --access-budget 9", -1),
        ("--budget 100 --access-budget 9.2", 0),
    ] {
        let said = rehint(&sandbox, &format!("app.mfi hinted -o out {budget}"));
        assert_eq!(sandbox.hints_of_run("./out")[&50004], hint, "{budget}");
        let (cold, harm) = if hint == 0 { (80014, 1005) } else { (30010, 0) };
        let row = |number: usize, name: &str| said["rows"][number][name].as_u64().unwrap();
        assert_eq!(
            [row(0, "cold_built_cold_bytes"), row(1, "cold_built_cold_bytes")],
            [20007, cold]
        );
        assert_eq!(row(1, "notcold_built_cold_bytes"), harm);
    }
    let without_counts = "memfleet rehint app.memprofdata hinted -o out --access-budget 5";
    sandbox.run(without_counts).exits(1).says("no access counts");
}

#[test]
fn a_shared_library_is_walked_and_rehinted_like_an_executable() {
    let sandbox = Sandbox::with_programs();
    sandbox
        .shell(&format!(
            "{CLANG} {PROFILING_FLAGS} -fPIC -shared shelves.cc -o libprofiled.so
             {CLANG} {PROFILING_FLAGS} shelves_main.cc ./libprofiled.so -o app"
        ))
        .succeeds();
    sandbox.index_run("app", "");
    sandbox.export_without_callees();
    for flags in ["", "-fno-plt"] {
        sandbox.build_hinted(&format!(
            "-fPIC -shared shelves.cc allocator.o -o libshelves.so {flags}"
        ));
        sandbox.build_hinted("shelves_main.cc ./libshelves.so -o hinted");
        let library = "--hinted-binary libshelves.so";
        for binaries in [library.to_owned(), format!("--hinted-binary hinted {library}")] {
            let ran = sandbox.hints_of_run("./hinted");
            assert_eq!(sandbox.assert_walk_is_true(&format!("app.mfi {binaries}"), &ran), 0);
        }
        let alone = sandbox.rows_by_size("app.mfi --hinted-binary hinted");
        assert!(alone.values().all(|row| row["built_reason"] == "other-module"), "{alone:?}");
        rehint(&sandbox, "app.mfi libshelves.so -o libshelves.so --budget 10");
        assert_eq!(sandbox.hints_of_run("./hinted"), best_hints(), "{flags}");
    }
}

#[test]
fn only_code_changes_and_the_mode_stays() {
    let sandbox = Sandbox::with_shelves();
    sandbox.build_hinted(&format!("{SHELVES} allocator.o -o hinted"));
    fs::set_permissions(sandbox.path("hinted"), fs::Permissions::from_mode(0o2750)).unwrap();
    sandbox.write("out", "an older file");
    rehint(&sandbox, "app.mfi hinted -o out --budget 10");
    assert_eq!(fs::metadata(sandbox.path("out")).unwrap().permissions().mode() & 0o7777, 0o2750);
    let (old, new) = (sandbox.read("hinted"), sandbox.read("out"));
    let changed = old.iter().zip(&new).filter(|(old, new)| old != new).count();
    // Two constants, two displacements and two stubs.
    assert!(old.len() == new.len() && (1..=2 + 2 * 4 + 2 * 7).contains(&changed), "{changed}");
}

#[test]
fn what_cannot_be_changed_safely_is_left_and_named() {
    let sandbox = Sandbox::with_shelves();
    sandbox.shell(&format!("{CLANG} {SHELVES} -o plain")).succeeds();
    let refused = sandbox.run(&format!("memfleet rehint app.mfi plain -o out {COLD}"));
    refused.exits(1).says("plain neither defines nor calls a hot/cold operator new");
    assert!(!sandbox.path("out").exists());

    sandbox.shell(&format!("{CLANG} -shared allocator.o -o liballocator.so")).succeeds();
    sandbox.build_hinted(&format!("{SHELVES} ./liballocator.so -o hinted"));
    let unchosen = sandbox.run("memfleet rehint app.mfi hinted -o out --format json").json();
    assert_eq!(unchosen["left"][0]["reason"], "short-lives");
    assert!(sandbox.read("out") == sandbox.read("hinted"));
    let left = &rehint(&sandbox, "app.mfi hinted -o out --budget 10")["left"];
    assert_eq!(
        (&left[0]["reason"], &left[0]["cold_bytes"]),
        (&"no-operator".into(), &50004.into())
    );
    assert_eq!(sandbox.hints_of_run("./out")[&50004], -1);
}

#[test]
fn a_hint_that_the_source_passes_is_kept() {
    let sandbox = Sandbox::with_programs();
    sandbox.write(
        "own.cc",
        "#include \"blocks.h\"
         enum class __hot_cold_t : unsigned char {};
         void *operator new[](std::size_t, __hot_cold_t);
         int main() {
           kept = new (__hot_cold_t(128)) char[2001];
           kept = new char[2002];
         }
         #ifdef PROFILED
         void *operator new[](std::size_t size, __hot_cold_t) { return operator new[](size); }
         #endif",
    );
    sandbox.profile_sources("own.cc");
    sandbox.build_hinted("own.cc allocator.o -o hinted");
    assert_eq!(rehint(&sandbox, "app.mfi hinted -o out")["left"][0]["reason"], "hinted-in-source");
    assert_eq!(sandbox.hints_of_run("./out"), Hints::from([(2001, 128), (2002, 0)]));
}
