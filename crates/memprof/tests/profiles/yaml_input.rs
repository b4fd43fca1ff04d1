//! YAML as people and tools write it, and as they get it wrong.

use memfleet_memprof::indexed::{self, Version};
use memfleet_memprof::{Field, Guid, MAX_CONTEXT_FRAMES, Profile, yaml};
use memfleet_model::profile_id;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{SHOP, SHOP_V4_SHOWN, seeded, shown, written};

const FRAME: &str = "{ Function: f, LineOffset: 1, Column: 2, IsInlineFrame: false }";

fn read(text: &str) -> Profile {
    yaml::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn error(text: &str) -> String {
    yaml::read(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn it_shows_as_llvm_shows_its_own_conversion() {
    assert_eq!(shown(&read(SHOP)), SHOP_V4_SHOWN);
    assert_eq!(&*read(SHOP).names()[&Guid::of("_Z5servev")], "_Z5servev");
}

#[test]
fn the_way_it_was_saved_changes_nothing() {
    let bare = SHOP.trim_start_matches("---\n").trim_end_matches("...\n");
    let utf16 = format!("\u{feff}{SHOP}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        SHOP.replace('\n', "\r\n"),
        SHOP.replace('\n', "\r"),
        SHOP.replacen('\n', "\r", 3),
        SHOP.replace('\n', "  \n\n"),
        SHOP.replace("}\n", "} # why\n\t# and how\n"),
        SHOP.replace(", Column", ",\n              Column"),
        SHOP.replace("Function: main", "\"Function\": 'main.llvm.1'"),
        SHOP.replace("true", "Yes").replace("4096", "0x1000").replace(": 80", ": 0120"),
        SHOP.replace("GUID: _Z4idlev", "GUID: _Z4idlev\n    AllocSites: []\n    CallSites:"),
        format!("\u{feff}{SHOP}"),
        format!("\n# first\n\n{SHOP}"),
        format!("%YAML 1.2\n{SHOP}---\n# last\n"),
        bare.trim_end().into(),
        bare.lines().map(|line| format!("  {line}\n")).collect(),
    ];
    let latin1_comment = [b"# \xe9t\xe9\n", SHOP.as_bytes()].concat();
    for bytes in variants.map(String::into_bytes).into_iter().chain([utf16, latin1_comment]) {
        let text = String::from_utf8_lossy(&bytes);
        assert!(yaml::sniff(&bytes), "{text}");
        let profile = yaml::read(&bytes).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(shown(&profile), SHOP_V4_SHOWN, "{text}");
        assert_eq!(profile_id(&profile), profile_id(&read(SHOP)), "{text}");
    }
}

#[test]
fn errors_say_where_and_what() {
    for (from, to, expected) in [
        ("TotalSize: 80", "TotalSize: -80", "line 23, column 22: expected an integer from 0 to"),
        ("AllocCount: 5", "AllocCount: 4294967296", "line 22, column 23: expected an integer"),
        ("AllocCount: 5", "AllocCounts: 5", "line 22, column 11: unknown key \"AllocCounts\""),
        ("AllocCount: 5", "TotalSize: 5", "line 23, column 11: TotalSize is given twice"),
        (" Column: 3,", "", "line 10, column 13: Column is missing"),
        ("Column: 3,", "Column: 3.5,", "line 10, column 58: expected an integer"),
        ("true", "1", "line 9, column 77: expected true or false, found \"1\""),
        ("GUID: main", "GUID: 1234", "line 26, column 11: expected a function name or a GUID"),
        ("GUID: main", "GUID: 0xmain", "line 26, column 11: expected a function name or a GUID"),
        ("GUID: main", "GUID: [main]", "line 26, column 11: expected a function name"),
        ("- Frames:", "-", "line 29, column 11: expected a mapping with Frames, found a list"),
        ("Hash: 77\n     ", "", "column 8: Symbol or Hash is missing"),
        ("banner", "\"a\\x01\"", "\"a\\u{1}\" has a byte that LLVM cannot store"),
        ("[ 9, 8 ]", "[ 9, 8", "line 43, column 1: "),
        ("...\n", "---\nHeapProfileRecords: []", "line 44, column 1: a second document"),
    ] {
        let text = SHOP.replacen(from, to, 1);
        let message = error(&text);
        assert!(message.contains(expected), "{to}: {message}");
    }
    assert!(error("---\nHeapProfileRecords: []\n").ends_with("the profile has no records"));
    assert!(error("MemprofProfile:\n  MemProfSummary:\n").ends_with("give the dump itself"));
    let latin1_name = yaml::read(b"HeapProfileRecords: [GUID: \xe9t\xe9]").unwrap_err();
    assert!(latin1_name.message.ends_with("is not UTF-8"));
}

#[test]
fn frames_inside_a_string_are_not_taken_for_a_stack() {
    let text =
        format!("DataAccessProfiles:\n  KnownColdSymbols:\n  - |\n    - {FRAME}\n    - {FRAME}\n");
    assert_eq!(error(&text), "line 4, column 1: frames inside a string");
}

#[test]
fn a_printed_profile_that_was_cut_is_refused() {
    let last_context = SHOP_V4_SHOWN.rfind("      - Callstack:").unwrap();
    for length in 0..SHOP_V4_SHOWN.len() - 1 {
        let text = &SHOP_V4_SHOWN.as_bytes()[..length];
        if length <= last_context || !text.ends_with(b"\n") {
            assert!(yaml::read(text).is_err(), "{length}");
        }
        assert_eq!(yaml::sniff(text), length > 0, "{length}");
    }
}

#[test]
fn nothing_that_the_text_says_is_lost() {
    let site =
        |fields| format!("AllocSites: [{{Callstack: [{FRAME}], MemInfoBlock: {{{fields}}}}}]");
    let (first, second) = (site("TotalSize: 8"), site("MinSize: 3"));
    let profile =
        read(&format!("HeapProfileRecords: [{{GUID: f, {first}}}, {{GUID: f, {second}}}]"));
    assert_eq!(profile.records().len(), 1);
    assert_eq!(profile.records()[0].allocations, [0, 1]);
    let fields = [Field::TotalSize, Field::MinSize, Field::MaxSize];
    let rows: Vec<_> =
        profile.allocations().iter().map(|(_, mib)| fields.map(|f| mib.get(f))).collect();
    assert_eq!(rows, [[Some(8), Some(0), None], [Some(0), Some(3), None]]);
}

#[test]
fn aliases_stand_for_their_anchors() {
    let profile = |first: &str, second: &str| {
        read(&format!(
            "HeapProfileRecords:\n- GUID: f\n  CallSites:\n  - Frames: {first}\n  - Frames: {second}\n"
        ))
    };
    let two = format!("\n    - {FRAME}\n    - {FRAME}");
    let expected = shown(&profile(&two, &two));
    assert_eq!(shown(&profile(&format!("&all{two}"), "*all")), expected);
    assert_eq!(shown(&profile(&format!("[&one {FRAME}, *one]"), "[*one, *one]")), expected);
}

#[test]
fn aliases_nesting_and_depth_are_limited() {
    let aliases = |name: &str| format!(", *{name}").repeat(1000);
    let (frames, sites, records) = (aliases("frame"), aliases("site"), aliases("record"));
    let sites = format!("[&site {{Frames: [&frame {FRAME}{frames}]}}{sites}]");
    let bomb = format!("HeapProfileRecords: [&record {{GUID: f, CallSites: {sites}}}{records}]");
    assert!(error(&bomb).ends_with("aliases expand past the limit of 64 MiB"));
    assert!(error("HeapProfileRecords: &all [*all]").ends_with("an alias contains itself"));

    for opening in ["[", "{a: ", "- "] {
        assert!(error(&format!("HeapProfileRecords:\n {}", opening.repeat(100_000))).len() < 200);
    }
    let frames = format!("    - {FRAME}\n").repeat(MAX_CONTEXT_FRAMES + 1);
    let deep = format!("HeapProfileRecords:\n- GUID: f\n  AllocSites:\n  - Callstack:\n{frames}");
    assert_eq!(error(&deep), "line 4, column 5: a stack is deeper than the limit of 65536 frames");
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn mutated_text_gives_an_error_or_a_usable_profile(
        printed: bool,
        changes in vec((any::<Index>(), "[-:,{}&*#'\"\r\n 0-9a\\[\\]]{0,2}"), 1..4),
    ) {
        let mut text = [SHOP, SHOP_V4_SHOWN][usize::from(printed)].replace("# Mem", "# ").into_bytes();
        for (place, replacement) in changes {
            let place = place.index(text.len());
            text.splice(place..=place, replacement.bytes());
        }
        let result = yaml::read(&text);
        if let Ok(profile) = &result {
            let again = indexed::read(&written(profile, Version::V4)).unwrap();
            prop_assert_eq!(shown(&again), shown(profile));
        }
        // A lone carriage return makes the parser see every frame itself.
        let unabridged = yaml::read(&[b"\r#\n", &text[..]].concat());
        prop_assert_eq!(result.ok().map(|p| shown(&p)), unabridged.ok().map(|p| shown(&p)));
    }
}
