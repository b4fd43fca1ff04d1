//! One program, built and stored in the 30 ways of `benches/corpus/layouts.sh`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::llvm::Meaning;
use crate::support::{Ran, Sandbox};
use crate::tools::corpus;

/// Those that llvm-profdata cannot read, or reads wrongly.
const BEYOND_LLVM: [&str; 5] =
    ["debuglink", "build-id-tree", "no-build-id", "no-profiling-info", "two-dumps"];

pub fn layout(variant: &str) -> PathBuf {
    corpus("layouts").join("layouts").join(variant)
}

/// Merges a layout's dump into `out`, from a directory that has nothing to do with it.
fn merge(sandbox: &Sandbox, variant: &str, binaries: &[&Path], out: &str) -> Ran {
    let mut merge = sandbox.command("memfleet");
    merge.args(["merge", "-o", out]).arg(layout(variant).join("layouts.memprofraw"));
    Ran::of(merge.args(binaries.iter().flat_map(|path| ["-b".as_ref(), *path])))
}

fn exported(variant: &str, binaries: &Path) -> Meaning {
    let sandbox = Sandbox::empty();
    merge(&sandbox, variant, &[binaries], "out").succeeds();
    Meaning::of(&sandbox.path("out"))
}

/// Each context's allocations and bytes, which unlike its lifetimes are the same in every run.
fn sizes(meaning: &Meaning) -> BTreeMap<(u64, u64), (u128, u128)> {
    meaning.contexts.iter().map(|(&key, counters)| (key, (counters[0], counters[1]))).collect()
}

fn baseline() -> Meaning {
    exported("pie-lld", &layout("pie-lld/layouts"))
}

/// The one program in the index that a merge writes.
fn summary(variant: &str, binaries: &Path) -> serde_json::Value {
    let sandbox = Sandbox::empty();
    merge(&sandbox, variant, &[binaries], "out.mfi").succeeds();
    sandbox.run("memfleet show out.mfi --format json").json()["programs"][0].clone()
}

/// The bytes that lose some or all of their frames for a cause.
fn lost(program: &serde_json::Value, code: &str) -> u64 {
    let losses = program["modules"].as_array().unwrap().iter().filter(|loss| loss["code"] == code);
    let bytes = losses.flat_map(|loss| [&loss["unattributed_bytes"], &loss["incomplete_bytes"]]);
    bytes.map(|bytes| bytes.as_u64().unwrap()).sum()
}

/// Copies files of a layout, each to a path of its own, and its dump to `dump`.
fn rearranged(variant: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::empty();
    for (from, to) in files.iter().chain(&[("layouts.memprofraw", "dump")]) {
        sandbox.write(to, fs::read(layout(variant).join(from)).unwrap());
    }
    sandbox
}

#[test]
fn every_layout_that_llvm_reads_gives_its_contexts() {
    let variants = fs::read_dir(layout("")).unwrap().map(|entry| entry.unwrap().file_name());
    let variants: Vec<_> = variants.map(|name| name.into_string().unwrap()).collect();
    assert_eq!(variants.len(), 30);
    for variant in variants.iter().filter(|variant| !BEYOND_LLVM.contains(&variant.as_str())) {
        println!("{variant}");
        let sandbox = Sandbox::empty();
        let mut llvm = sandbox.command("llvm-profdata-22");
        llvm.args(
            "merge layouts.memprofraw --profiled-binary layouts --memprof-version=4 -o".split(' '),
        );
        Ran::of(llvm.arg(sandbox.path("out")).current_dir(layout(variant))).succeeds();
        let expected = Meaning::of(&sandbox.path("out"));
        assert!(expected.contexts.len() > 15);
        exported(variant, &layout(variant).join("layouts")).assert_equals(&expected);
    }
}

#[test]
fn separate_debug_info_gives_the_baseline_from_any_directory() {
    let baseline = baseline();
    let variants = "debuglink build-id-tree split-dwo split-dwp split-dwarf4-dwo split-dwarf4-dwp \
        split-gmlt-dwo split-inlining-dwo";
    for variant in variants.split(' ') {
        for binaries in [layout(variant), layout(variant).join("layouts")] {
            let ours = exported(variant, &binaries);
            assert_eq!(sizes(&ours), sizes(&baseline), "{binaries:?}");
            assert_eq!(ours.call_sites, baseline.call_sites, "{binaries:?}");
        }
    }
}

#[test]
fn split_files_are_matched_by_id_wherever_they_are() {
    let baseline = sizes(&baseline());
    let files =
        [("layouts", "bin/layouts"), ("main.dwo", "obj/main.dwo"), ("store.dwo", "store.dwo")];
    let scattered = rearranged("split-dwo", &files);
    scattered.write("bin/main.dwo", fs::read(layout("split-gmlt-dwo/main.dwo")).unwrap());
    assert_eq!(sizes(&exported("split-dwo", &scattered.path(""))), baseline);

    let renamed = rearranged("split-dwp", &[("layouts", "a/server"), ("layouts.dwp", "b/old.dwp")]);
    assert_eq!(sizes(&exported("split-dwp", &renamed.path(""))), baseline);
}

#[test]
fn the_index_is_the_same_whichever_copies_are_given() {
    let (stripped, debug) = (layout("debuglink/layouts"), layout("debuglink/layouts.debug"));
    let sandbox = rearranged("debuglink", &[("layouts", "a/layouts"), ("layouts.debug", "b/z")]);
    let index = |binaries: &[&Path]| {
        merge(&sandbox, "debuglink", binaries, "out.mfi").succeeds();
        sandbox.read("out.mfi")
    };
    let expected = index(&[&stripped]);
    let (apart, hidden) = (sandbox.path("a"), sandbox.path("b/z"));
    for binaries in [&[&*debug][..], &[&layout("")], &[&apart, &hidden], &[&hidden, &apart]] {
        assert!(index(binaries) == expected, "{binaries:?}");
    }
}

#[test]
fn a_debug_file_alone_gives_the_baseline() {
    let alone = rearranged("debuglink", &[("layouts.debug", "layouts.debug")]);
    assert_eq!(sizes(&exported("debuglink", &alone.path(""))), sizes(&baseline()));
    assert_eq!(summary("debuglink", &alone.path(""))["name"], "layouts");
}

#[test]
fn a_report_says_when_it_had_no_code_to_predict_from() {
    let funnel = |files: &[(&str, &str)]| {
        rearranged("debuglink", files).run("memfleet report dump -b .").succeeds().stdout
    };
    let files = [("layouts.debug", "layouts.debug"), ("layouts", "layouts")];
    assert!(funnel(&files[..1]).contains("Only debug files"));
    assert!(!funnel(&files).contains("Only debug files"));
}

#[test]
fn shared_libraries_keep_their_frames() {
    let store = memfleet::memprof::Guid::of("store_fill").0;
    let in_store = |meaning: &Meaning| {
        let sites = meaning.call_sites.iter().filter(|(function, _)| *function == store);
        sites.cloned().collect::<Vec<_>>()
    };
    let baseline = baseline();
    assert_eq!(in_store(&baseline).len(), 4);
    assert_eq!(sizes(&exported("shared-linked", &layout("shared-linked"))), sizes(&baseline));
    for variant in ["shared-linked", "shared-dlopen"] {
        assert_eq!(
            in_store(&exported(variant, &layout(variant))),
            in_store(&baseline),
            "{variant}"
        );
        let without = summary(variant, &layout(variant).join("layouts"));
        let with = summary(variant, &layout(variant));
        assert_eq!(lost(&without, "missing_binary") - lost(&with, "missing_binary"), 110_508);
    }
    assert_eq!(in_store(&exported("shared-dlclose", &layout("shared-dlclose"))), []);
}

#[test]
fn a_stripped_library_loses_its_frames_and_says_so() {
    let files = [("layouts", "layouts"), ("libstore.so", "libstore.so")];
    let sandbox = rearranged("shared-linked", &files);
    sandbox.run("llvm-objcopy-22 --strip-all libstore.so").succeeds();
    assert_eq!(lost(&summary("shared-linked", &sandbox.path("")), "no_debug_info"), 110_508);
}

#[test]
fn two_dumps_count_each_block_once() {
    let program = summary("two-dumps", &layout("two-dumps"));
    let bytes = |field: &str| program[field].as_u64().unwrap();
    assert_eq!(bytes("bytes") + bytes("unattributed_bytes"), 342_630);
}

#[test]
fn layouts_that_would_give_wrong_frames_are_refused_by_name() {
    for (variant, cure) in [
        ("no-build-id", "link with -Wl,--build-id"),
        ("no-profiling-info", "without -fdebug-info-for-profiling"),
    ] {
        let (sandbox, binary) = (Sandbox::empty(), layout(variant).join("layouts"));
        let refusal = merge(&sandbox, variant, &[&binary], "out").exits(1);
        refusal.says("layouts.memprofraw").says(binary.to_str().unwrap()).says(cure);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn missing_companions_are_refused_with_the_places_searched() {
    for (variant, missing) in [
        ("debuglink", "bin/layouts.debug"),
        ("build-id-tree", "bin/.build-id/"),
        ("split-dwo", "bin/main.dwo"),
        ("split-inlining-dwo", "bin/main.dwo"),
        ("split-dwp", "bin/layouts.dwp"),
    ] {
        let sandbox = rearranged(variant, &[("layouts", "bin/layouts")]);
        let refusal = merge(&sandbox, variant, &[Path::new("bin")], "out").exits(1);
        refusal.says("build id ").says(missing).says("with -b");
    }
}

#[test]
fn one_missing_object_loses_only_its_own_frames() {
    let sandbox = rearranged("split-dwo", &[("layouts", "layouts"), ("main.dwo", "main.dwo")]);
    assert_eq!(lost(&summary("split-dwo", &sandbox.path("")), "missing_dwo"), 110_508);
    sandbox.run("memfleet report dump -b . --format csv").succeeds().says("missing .dwo file");
}
