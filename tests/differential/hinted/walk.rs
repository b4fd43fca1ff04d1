//! `report` and `explain` with `--hinted-binary`.

use serde_json::Value;

use super::{CLANG, COLD, SHELVES};
use crate::support::Sandbox;

fn json(sandbox: &Sandbox, options: &str) -> Value {
    sandbox.run(&format!("memfleet report app.mfi {COLD} --format json {options}")).json()
}

/// Output with its lines joined, as wrapping must not matter.
fn prose(sandbox: &Sandbox, arguments: &str) -> String {
    let stdout = sandbox.run(&format!("memfleet {arguments} {COLD}")).succeeds().stdout;
    Vec::from_iter(stdout.split_whitespace()).join(" ")
}

fn hinted_shelves() -> Sandbox {
    let sandbox = Sandbox::with_shelves();
    sandbox.build_hinted(&format!("{SHELVES} allocator.o -o hinted"));
    sandbox
}

#[test]
fn every_view_and_format_has_what_the_binary_does() {
    let sandbox = hinted_shelves();
    let rows = sandbox.rows_by_size("app.mfi --hinted-binary app=hinted");
    let built = |size| (&*rows[&size]["built"], &*rows[&size]["built_reason"]);
    assert_eq!([built(10001), built(10002)], [("cold", ""), ("notcold", "misrouted")]);
    assert_eq!(built(10003), ("none", "new-is-invoke"));
    for view in ["program", "site", "caller"] {
        let report = json(&sandbox, &format!("--hinted-binary hinted --by {view}"));
        let rows = report["rows"].as_array().unwrap().iter();
        let sum: u64 = rows.map(|row| row["built_cold_bytes"].as_u64().unwrap()).sum();
        assert_eq!((sum, &report["totals"]["built_cold_bytes"]), (20007, &20007.into()), "{view}");
        assert_eq!(report["hinted_binaries"][0]["cold_value_1_bytes"], 20007);
    }
    let funnel = prose(&sandbox, "report app.mfi --hinted-binary hinted");
    for words in ["cold in the binary 20.0 kB", "is an invoke", "-cold-new-hint-value=0"] {
        assert!(funnel.contains(words), "{words:?} is not in {funnel}");
    }
    let page = prose(&sandbox, "report app.mfi --hinted-binary hinted --format html");
    assert!(page.contains("\"built\":20007"));
    let hash = &rows[&10001]["context_hash"];
    let explained = prose(&sandbox, &format!("explain app.mfi {hash} --hinted-binary hinted"));
    assert!(
        explained.contains("with hint 1") && explained.contains("cloned.memprof.1"),
        "{explained}"
    );
}

#[test]
fn a_binary_without_hints_names_the_link_flag_and_trips_the_gate() {
    let sandbox = hinted_shelves();
    sandbox.shell(&format!("{CLANG} {SHELVES} allocator.o -o plain")).succeeds();
    let gated =
        format!("memfleet report swapped.mfi {COLD} --fail-on-shortfall 20 --hinted-binary");
    for format in ["table", "csv", "json", "llvm", "html"] {
        let ran = sandbox.run(&format!("{gated} plain --format {format}"));
        assert!(!ran.exits(3).says("100% below the predicted").stdout.is_empty());
    }
    let funnel = prose(&sandbox, "report app.mfi --hinted-binary plain");
    assert!(
        funnel.contains("no hints at all") && funnel.contains("-supports-hot-cold-new"),
        "{funnel}"
    );
    sandbox.run(&format!("memfleet rehint swapped.mfi hinted -o fixed {COLD}")).succeeds();
    sandbox.run(&format!("{gated} fixed")).succeeds();
    sandbox.run("memfleet report app.mfi --fail-on-shortfall 20").exits(2).says("--hinted-binary");
}

#[test]
fn code_that_changed_is_missing_and_named() {
    let sandbox = Sandbox::with_shelves();
    sandbox.shell(r"sed -i 's/^\(CALLED char \*never_throws.*{\)/\1\n/' shelves.cc").succeeds();
    sandbox.build_hinted(&format!("{SHELVES} allocator.o -o hinted"));
    let rows = sandbox.rows_by_size("app.mfi --hinted-binary hinted");
    assert_eq!([&rows[&10006]["built"], &rows[&10001]["built"]], ["missing", "cold"]);
    let changed =
        &json(&sandbox, "--hinted-binary hinted")["hinted_binaries"][0]["changed_functions"];
    let expected =
        [serde_json::json!({"function": "never_throws(unsigned long)", "cold_bytes": 10006})];
    assert_eq!(changed.as_array().unwrap(), &expected);
}

#[test]
fn a_moved_call_still_leads_to_the_clone_that_it_calls() {
    let sandbox = hinted_shelves();
    sandbox.shell(r"sed -i 's/^int main.*/&\n/' shelves_main.cc").succeeds();
    sandbox.profile_sources(SHELVES);
    let ran = sandbox.hints_of_run("./hinted");
    assert_eq!(sandbox.assert_walk_is_true("app.mfi --hinted-binary hinted", &ran), 0);
}

#[test]
fn a_stripped_binary_is_read_with_its_debug_file() {
    let sandbox = Sandbox::with_shelves();
    for id in ["--build-id", "--build-id=none"] {
        sandbox.build_hinted(&format!("{SHELVES} allocator.o -o hinted -Wl,{id}"));
        sandbox
            .shell(
                "rm -rf debug; mkdir debug; llvm-objcopy-22 --only-keep-debug hinted debug/hinted.dbg
                 llvm-objcopy-22 --strip-all --add-gnu-debuglink=debug/hinted.dbg hinted stripped",
            )
            .succeeds();
        let report = "memfleet report app.mfi --hinted-binary";
        sandbox.run(&format!("{report} stripped")).exits(1).says("stripped lacks debug info");
        sandbox.run(&format!("{report} debug/hinted.dbg")).exits(1).says("has no linked code");
        sandbox.run(&format!("memfleet rehint app.mfi stripped -b debug -o out {COLD}")).succeeds();
        let ran = sandbox.hints_of_run("./out");
        assert_eq!(ran[&10003], 0);
        assert_eq!(sandbox.assert_walk_is_true("app.mfi --hinted-binary out -b debug", &ran), 0);
    }
}

#[test]
fn a_file_that_is_not_this_program_is_refused() {
    let sandbox = Sandbox::with_shelves();
    sandbox
        .shell(&format!("{CLANG} archive.cc allocator.o -o other; head -c 9000 other >cut"))
        .succeeds();
    for (file, cause) in [
        ("other", "other is not a build of app"),
        ("cut", "cut: it is cut short"),
        ("shelves.cc", "shelves.cc: it is not an ELF file"),
        ("allocator.o", "allocator.o has no linked code"),
    ] {
        sandbox
            .run(&format!("memfleet report app.mfi --hinted-binary {file}"))
            .exits(1)
            .says(cause);
        sandbox.run(&format!("memfleet rehint app.mfi {file} -o out")).exits(1).says(cause);
        assert!(!sandbox.path("out").exists());
    }
}
