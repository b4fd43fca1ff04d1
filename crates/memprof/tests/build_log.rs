//! The build-log reader, on every form of line and on what builds do to them.

use std::collections::BTreeMap;

use memfleet_memprof::build_log::{
    BuildLog, LogTally, LoggedContext, LoggedHint, LoggedMib, LoggedSite, chunks,
};
use memfleet_memprof::{AllocType, ContextHash, LocationHash};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use AllocType::{Cold, Hot, NotCold};

/// Every line that names a context, with `|` between the pieces that LLVM writes separately.
#[rustfmt::skip]
const FORMS: [(&str, LoggedHint, Option<AllocType>); 20] = [
    ("MemProf hinting: Total size for full allocation context hash |HASH| and |single| alloc type |cold|: |SIZE", LoggedHint::Cold, Some(Cold)),
    ("MemProf hinting: Total size for full allocation context hash |HASH| and |single| alloc type |notcold|: |SIZE", LoggedHint::NotCold, Some(NotCold)),
    ("MemProf hinting: Total size for full allocation context hash |HASH| and |single| alloc type |hot|: |SIZE", LoggedHint::NotCold, Some(Hot)),
    ("MemProf hinting: Total size for full allocation context hash |HASH| and |dominant| alloc type |cold|: |SIZE", LoggedHint::Cold, None),
    ("MemProf hinting: Total size for full allocation context hash |HASH| and |indistinguishable| alloc type |notcold|: |SIZE", LoggedHint::NotCold, None),
    ("MemProf hinting: Total size for |pruned| non-cold full allocation context hash |HASH|: |SIZE", LoggedHint::NotCold, Some(NotCold)),
    ("MemProf hinting: Total size for |ignored| non-cold full allocation context hash |HASH|: |SIZE", LoggedHint::NotCold, Some(NotCold)),
    ("MemProf hinting: Total size for |discarded| non-cold full allocation context hash |HASH| for 90.01% cold bytes|: |SIZE", LoggedHint::NotCold, Some(NotCold)),
    ("MemProf hinting: Total size for |discarded| non-cold full allocation context hash |HASH| for  5.00% cold bytes|: |SIZE", LoggedHint::NotCold, Some(NotCold)),
    ("MemProf hinting: |Cold| full allocation context |HASH| with total size |SIZE| is |Cold| after cloning", LoggedHint::Cold, Some(Cold)),
    ("MemProf hinting: |Cold| full allocation context |HASH| with total size |SIZE| is |NotColdCold| after cloning| (context id |3|)", LoggedHint::NotCold, Some(Cold)),
    ("MemProf hinting: |NotCold| full allocation context |HASH| with total size |SIZE| is |NotCold| after cloning| (internal context id |3|)", LoggedHint::NotCold, Some(NotCold)),
    ("MemProf hinting: |NotCold| full allocation context |HASH| with total size |SIZE| is |NotColdCold| after cloning| marked Cold due to cold byte percent| (context id |3|)", LoggedHint::Cold, Some(NotCold)),
    ("MemProf |cold| context with id |HASH| has total profiled size |SIZE| is matched", LoggedHint::Absent, Some(Cold)),
    ("MemProf |notcold| context with id |HASH| has total profiled size |SIZE| is matched with |2| frames", LoggedHint::Absent, Some(NotCold)),
    ("MemProf |hot| context with id |HASH| has total profiled size |SIZE| is matched with |1| frames| and call stack| 5| 6", LoggedHint::Absent, Some(Hot)),
    ("a.cc:4:33: remark: call in function _Z1fv matched alloc context with alloc type cold total size SIZE full context id HASH frame count 1 [-Rpass=memprof]", LoggedHint::Absent, Some(Cold)),
    ("\x1b[0m\x1b[1ma.cc:4:3: \x1b[0;1;34mremark: \x1b[0m\x1b[1minvoke in function f matched alloc context with alloc type notcold total size SIZE full context id HASH frame count 2 [-Rpass=memprof]\x1b[0m", LoggedHint::Absent, Some(NotCold)),
    ("a.cc:4:33: call in clone f.memprof.1 marked with memprof allocation attribute cold for full allocation context hash HASH with total size SIZE", LoggedHint::Cold, None),
    ("a.cc:4:33: call in clone f marked with memprof allocation attribute notcold for full allocation context hash HASH with total size SIZE", LoggedHint::NotCold, None),
];

const NOISE: [&[u8]; 12] = [
    b"",
    b"[12/80] clang++ -mllvm -memprof-report-hinted-sizes -c a.cc",
    b"a.cc:3:1: warning: unused variable '\xff\xfe' // Cold context ahead",
    b"-- Building the MemProf runtime",
    b"MemProf: Function GUID 15822663052811949562 is main",
    b"MemProf callsite match for inline call stack 4256801922104815624 7",
    b"MemProf hinting: Cold is NotColdCold after cloning (internal context id 4)",
    b"a.cc:7:30: remark: call in function f matched callsite with frame count 1 [-Rpass=memprof]",
    b"a.cc:4:3: remark: call in function f marked with memprof allocation attribute ambiguous [-Rpass=memory-profile-info]",
    b"a.cc:9:2: call in clone f.memprof.1 promoted and assigned to call function clone g.memprof.1",
    b"a.cc:9:0: created clone decl g.memprof.1",
    b"\x1b[",
];

const PREFIXES: [&str; 6] = [
    "",
    "\u{feff}",
    "2026-03-01T02:03:04.5678901Z ",
    "#14 203.7 ",
    "[3/9] Linking\r\x1b[K",
    "\x1b[31m[build] \x1b(B\x1b[m",
];
const ENDINGS: [&str; 5] = ["\n", "\r\n", "\r\r\n", " \n", "\x1b[0m\n"];

fn pieces(form: usize, hash: u64, bytes: u64) -> String {
    FORMS[form].0.replace("HASH", &hash.to_string()).replace("SIZE", &bytes.to_string())
}

fn line(form: usize, hash: u64, bytes: u64) -> String {
    pieces(form, hash, bytes).replace('|', "") + "\n"
}

fn parse(lines: &[String]) -> BuildLog {
    BuildLog::parse(lines.concat().as_bytes())
}

#[test]
fn every_form_gives_its_outcome_and_type() {
    for (form, (text, outcome, alloc_type)) in FORMS.into_iter().enumerate() {
        let log = parse(&[line(form, u64::MAX, 1001)]);
        let overruled = text.contains("discarded") || text.contains("ignored");
        let hash = ContextHash(u64::MAX);
        let expected = LoggedContext { hash, bytes: 1001, alloc_type, outcome, overruled };
        assert_eq!(log.contexts(), [expected], "{text}");
        assert_eq!(log.lines().decisions, u64::from(outcome != LoggedHint::Absent), "{text}");
    }
}

#[test]
fn other_output_is_neither_used_nor_torn() {
    assert_eq!(BuildLog::parse(&NOISE.join(&b'\n')), BuildLog::default());
}

#[test]
fn a_hot_context_is_ignored_without_being_overruled() {
    let log = parse(&[line(6, 1, 10), line(15, 1, 10)]);
    assert_eq!((log.contexts()[0].alloc_type, log.contexts()[0].overruled), (Some(Hot), false));
}

#[test]
fn llvm_19_is_keyed_by_location_type_and_sum() {
    let text = "Total size for allocation with location hash 9 and single alloc type cold: 100\n\
        Total size for allocation with location hash 9 and single alloc type cold: 30\n\
        Total size for allocation with location hash 9 and single alloc type notcold: 30\n\
        Total size for allocation with location hash 4 and single alloc type hot: 8\n\
        Cold context 1 with total size 500 is Cold after cloning\n\
        Cold context 1 with total size 500 is NotColdCold after cloning\n\
        Cold context 2 with total size 500 is NotColdCold after cloning\n\
        12:00:01 NotCold context 3 with total size 6 is NotCold after cloning\n";
    let log = BuildLog::parse(text.repeat(2).as_bytes());
    let site = |hash, bytes, cold_bytes| LoggedSite { hash: LocationHash(hash), bytes, cold_bytes };
    assert_eq!(log.sites(), [site(4, 8, 0), site(9, 160, 130)]);
    let entry = |number, bytes, cold| LoggedMib { number, bytes, cold };
    assert_eq!(log.link_entries(), [entry(1, 500, true), entry(2, 500, false), entry(3, 6, false)]);
    assert_eq!(log.cold_bytes(), 630);
}

#[test]
fn clones_are_counted_once_and_without_declarations() {
    let text = "a.cc:4:0: created clone f.memprof.1\nb.cc:4:0: created clone f.memprof.1\n\
        a.cc:4:0: created clone f.memprof.2\na.cc:4:0: created clone alias h.memprof.1\n";
    assert_eq!(BuildLog::parse(text.as_bytes()).clones(), 2);
}

#[test]
fn torn_lines_are_counted_and_add_nothing() {
    let whole = line(0, 5, 77);
    for torn in [
        whole.replace("cold: 77", "coldcold: : 7777"),
        whole.replace(": 77", ": 77 and "),
        whole.replace(": 77", ": "),
        whole.replace("hash 5", "hash 1334961717822272278213349617178222722782"),
        whole.replace("hash 5", "hash 05"),
        format!("{}{whole}", &whole[..62]),
        format!(" alloc type cold: {whole}"),
        " with total size 40 is Cold after cloning (context id 1)\n".to_owned(),
    ] {
        let log = BuildLog::parse(torn.as_bytes());
        assert_eq!((log.contexts().len(), log.lines().torn), (0, 1), "{torn}");
    }
}

#[test]
fn of_two_sizes_for_one_hash_the_likelier_stays() {
    let size = |lines: &[String]| parse(lines).contexts()[0].bytes;
    let equal_stacks = [line(4, 1, 77), line(4, 1, 400), line(13, 1, 77)];
    assert_eq!(size(&equal_stacks), 400);
    assert!(parse(&equal_stacks).is_outvoted(ContextHash(1), 77));
    assert_eq!(size(&[line(0, 1, 77), line(0, 1, 77), line(0, 1, 7777)]), 77);
    assert_eq!(
        size(&[line(0, 1, 77), line(0, 1, 7777), "1 and single alloc type cold\n".into()]),
        77
    );
}

/// Lines as (form, hash). A context's size follows from its hash, as in a real log.
fn messages() -> impl Strategy<Value = Vec<(usize, u64)>> {
    prop::collection::vec((0..FORMS.len(), (1..12u64).prop_map(|n| u64::MAX / 12 * n)), 0..60)
}

fn size_of_context(hash: u64) -> u64 {
    hash % 9973
}

fn lines_of(messages: &[(usize, u64)]) -> Vec<String> {
    messages.iter().map(|&(form, hash)| line(form, hash, size_of_context(hash))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn cold_wins_and_each_context_counts_once(messages in messages()) {
        let mut expected = BTreeMap::new();
        for &(form, hash) in &messages {
            let outcome = expected.entry(hash).or_insert(LoggedHint::Absent);
            *outcome = FORMS[form].1.min(*outcome);
        }
        let log = parse(&lines_of(&messages));
        let found = log.contexts().iter().map(|context| (context.hash.0, context.outcome));
        prop_assert_eq!(&found.collect::<BTreeMap<_, _>>(), &expected);
        expected.retain(|_, outcome| *outcome == LoggedHint::Cold);
        let cold_bytes: u64 = expected.into_keys().map(size_of_context).sum();
        prop_assert_eq!(log.cold_bytes(), u128::from(cold_bytes));
    }

    #[test]
    fn decoration_order_and_chunking_change_nothing(
        messages in messages(),
        picks in prop::collection::vec(any::<[prop::sample::Index; 3]>(), 60),
        chunk_size in 0..400usize,
    ) {
        let lines = lines_of(&messages);
        let mut text = Vec::new();
        for (line, [noise, prefix, ending]) in lines.iter().rev().zip(picks) {
            text.extend(*noise.get(&NOISE));
            let (prefix, ending) = (prefix.get(&PREFIXES), ending.get(&ENDINGS));
            text.extend(format!("\n{prefix}{}{ending}", line.trim_end()).bytes());
        }
        let parts = chunks(text.trim_ascii_end(), chunk_size).map(LogTally::of);
        let merged = parts.fold(LogTally::default(), |sum, part| part.merge(sum));
        prop_assert_eq!(merged.finish(), parse(&lines));
    }

    #[test]
    fn two_compilers_on_one_stderr_invent_no_context(
        messages in [messages(), messages()],
        turns in prop::collection::vec((0..2usize, 1..40usize), 100),
    ) {
        let streams = messages.each_ref().map(|messages| {
            let lines = messages.iter().map(|&(form, hash)| pieces(form, hash, 7) + "|\n|");
            lines.collect::<String>()
        });
        let mut writes = streams.each_ref().map(|stream| stream.split('|'));
        let mut text = String::new();
        for (compiler, count) in turns {
            text.extend(writes[compiler].by_ref().take(count));
        }
        for context in BuildLog::parse(text.as_bytes()).contexts() {
            prop_assert!(messages.iter().flatten().any(|&(_, hash)| hash == context.hash.0));
        }
    }

    #[test]
    fn a_changed_byte_costs_at_most_two_lines(messages in messages(), at: prop::sample::Index, byte: u8) {
        let mut text = (lines_of(&messages).concat() + "\n").into_bytes();
        *at.get_mut(&mut text) = byte;
        let lines = BuildLog::parse(&text).lines();
        prop_assert!(lines.decisions + lines.matches + 2 >= messages.len() as u64);
    }
}
