//! Profiles merged into an index and exported again.

use std::collections::{BTreeMap, BTreeSet};

use memfleet_hints::export::{ExportOptions, export, function_names, omitted};
use memfleet_memprof::indexed::Version;
use memfleet_memprof::{
    AllocType, Counters, Field, Frame, Guid, Profile, ProfileBuilder, Thresholds, Usage, yaml,
};
use memfleet_merge::{Index, IndexWriter, Program, ProgramBuilder};
use memfleet_model::{Allocator, ContextId, Jagged, Run, Samples, Step, profile_id};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const V3: ExportOptions = ExportOptions { version: Version::V3, full_schema: false };

fn with_program<T>(builder: ProgramBuilder, inspect: impl FnOnce(&Program) -> T) -> T {
    let mut writer = IndexWriter::new(Vec::new()).unwrap();
    writer.add("program", builder).unwrap();
    let bytes = writer.finish().unwrap();
    inspect(&Index::open(&bytes).unwrap().load(0).unwrap())
}

fn merged(profiles: &[&Profile], weight: u64) -> ProgramBuilder {
    let mut builder = ProgramBuilder::default();
    for profile in profiles {
        builder.add_profile(profile, &Run { id: profile_id(profile), weight, process: None });
    }
    builder
}

fn exported(profiles: &[&Profile], options: ExportOptions) -> Profile {
    with_program(merged(profiles, 1), |program| export(program, &Thresholds::default(), options))
}

/// Frames like `f:1*`, which is inlined and on line 1 of `f`.
fn stack(text: &str) -> Vec<Frame> {
    let frame = |word: &str| {
        let (name, line) = word.trim_end_matches('*').split_once(':').unwrap_or((word, "0"));
        let frame = Frame::new(Guid::of(name.trim_end_matches('*')), line.parse().unwrap(), 0);
        Frame { inline: word.ends_with('*'), ..frame }
    };
    text.split_whitespace().map(frame).collect()
}

fn counters(bytes: u128, cold: bool) -> Counters {
    let lifetime = if cold { 1_000_000 } else { 0 };
    Counters { usage: Usage { allocations: 1, bytes, lifetime, density: 0 }, ..Counters::default() }
}

fn built(contexts: &[(&str, u128, bool)], call_sites: &[(&str, &[&str])]) -> Profile {
    let mut builder = ProfileBuilder::default();
    for &(frames, bytes, cold) in contexts {
        builder.add_context(&stack(frames), &counters(bytes, cold)).unwrap();
    }
    for (frames, callees) in call_sites {
        builder.add_call_site(&stack(frames), &guids(callees)).unwrap();
    }
    builder.finish()
}

/// A YAML profile whose records list exactly these stacks and sizes.
fn listed(records: &[(&str, &[(&str, u64)])]) -> Profile {
    let mut text = String::from("HeapProfileRecords:\n");
    for (function, sites) in records {
        text += &format!("- GUID: {function}\n  AllocSites:\n");
        for (frames, bytes) in *sites {
            text += &format!("  - MemInfoBlock: {{TotalSize: {bytes}}}\n    Callstack:\n");
            for Frame { location, inline } in stack(frames) {
                let (function, line) = (location.function, location.line_offset);
                text += &format!("    - {{Function: {function}, LineOffset: {line}, Column: 0, ");
                text += &format!("IsInlineFrame: {inline}}}\n");
            }
        }
    }
    yaml::read(text.as_bytes()).unwrap()
}

fn guids(names: &[&str]) -> Vec<Guid> {
    names.iter().map(Guid::of).collect()
}

fn allocation_sites(profile: &Profile) -> Vec<(Guid, Vec<Frame>, u64)> {
    let mut sites = Vec::new();
    for record in profile.records() {
        for (stack, mib) in record.allocations.iter().map(|&row| profile.allocations().get(row)) {
            let frames = profile.stacks().frames(stack).collect();
            sites.push((record.function, frames, mib.get(Field::TotalSize).unwrap()));
        }
    }
    sites.sort();
    sites
}

fn call_sites(profile: &Profile) -> BTreeMap<(Guid, Vec<Frame>), Vec<Guid>> {
    let mut sites = BTreeMap::new();
    for record in profile.records() {
        for site in &record.call_sites {
            let key = (record.function, profile.stacks().frames(site.stack).collect());
            assert_eq!(sites.insert(key, site.callees.to_vec()), None);
        }
    }
    sites
}

fn callees(profile: &Profile, function: &str, frames: &str) -> Vec<Guid> {
    call_sites(profile)[&(Guid::of(function), stack(frames))].clone()
}

fn total_bytes(profile: &Profile) -> u128 {
    with_program(merged(&[profile], 1), |program| program.summary().bytes)
}

#[test]
fn a_stack_in_several_records_counts_once() {
    let site: &[_] = &[("f* g main", 100)];
    assert_eq!(total_bytes(&listed(&[("f", site), ("g", site)])), 100);
    assert_eq!(total_bytes(&listed(&[("f", site), ("g", &[("f* g main", 70)])])), 100);
}

#[test]
fn equal_stacks_in_a_record_are_summed_but_for_the_copies_of_inlined_recursion() {
    assert_eq!(total_bytes(&listed(&[("f", &[("f main", 10); 2])])), 20);
    assert_eq!(total_bytes(&listed(&[("f", &[("f f main", 10); 2])])), 20);
    assert_eq!(total_bytes(&listed(&[("f", &[("f* f main", 10); 2])])), 10);
    assert_eq!(total_bytes(&listed(&[("f", &[("f* f main", 10); 4])])), 20);
    assert_eq!(total_bytes(&listed(&[("f", &[("f* f main", 10)])])), 10);
    assert_eq!(total_bytes(&listed(&[("f", &[("f* f main", 10), ("f* f main", 7)])])), 17);
}

#[test]
fn stacks_that_differ_in_inlining_are_one_context_written_once_per_function() {
    let profile = listed(&[("f", &[("f f g main", 1), ("f* f* g main", 20)])]);
    let mut expected = ["f", "g"].map(|name| (Guid::of(name), stack("f* f* g main"), 21));
    expected.sort();
    assert_eq!(allocation_sites(&exported(&[&profile], V3)), expected);
}

#[test]
fn bytes_on_an_empty_stack_are_unattributed() {
    let profile = listed(&[("f", &[("f", 1), ("", 20), ("g", 300)])]);
    with_program(merged(&[&profile], 2), |program| {
        assert_eq!((program.contexts(), program.summary().bytes), (2, 602));
        assert_eq!(program.summary().losses.unattributed_bytes(), 40);
    });
}

#[test]
fn no_call_site_is_invented_for_a_profile_that_lists_none() {
    let profile = listed(&[("f", &[("f* g main", 1)])]);
    assert!(call_sites(&exported(&[&profile], ExportOptions::default())).is_empty());
}

#[test]
fn callees_go_by_cold_bytes_then_given_rank_then_all_bytes() {
    let contexts = [
        ("small run", 5, false),
        ("large run", 9000, false),
        ("helper* colder run", 20, true),
        ("cold run", 10, true),
        ("first run", 1, false),
    ];
    let profile = built(&contexts, &[("run", &["first", "unseen", "cold"])]);
    let expected = guids(&["colder", "cold", "first", "unseen", "large", "small"]);
    assert_eq!(callees(&exported(&[&profile], ExportOptions::default()), "run", "run"), expected);
    assert_eq!(callees(&exported(&[&profile], V3), "run", "run"), []);
}

#[test]
fn every_inline_instance_of_a_call_lists_the_callees_of_all() {
    let profile = built(&[("a run* x", 1, true), ("b run* y", 2, true), ("c run:1", 3, true)], &[]);
    let profile = exported(&[&profile], ExportOptions::default());
    for (function, frames) in [("run", "run* x"), ("x", "run* x"), ("run", "run* y")] {
        assert_eq!(callees(&profile, function, frames), guids(&["b", "a"]));
    }
}

#[test]
fn recursion_does_not_count_a_callees_bytes_twice() {
    let profile =
        built(&[("again:1 run again run again run", 10, true), ("once run", 15, true)], &[]);
    let profile = exported(&[&profile], ExportOptions::default());
    assert_eq!(callees(&profile, "run", "run"), guids(&["once", "again"]));
}

struct OneSample(Run, [(ContextId, u32); 1]);

impl Samples for OneSample {
    fn run(&self) -> &Run {
        &self.0
    }

    fn keys(&self) -> &[(ContextId, u32)] {
        &self.1
    }

    fn sample(&self, _: u32) -> (Counters, Allocator) {
        (counters(1, true), Allocator::Hintable)
    }
}

#[test]
fn no_callee_is_derived_across_a_gap() {
    let mut builder = merged(&[&built(&[("near run", 1, true)], &[])], 1);
    let [far, run] = ["far", "run"].map(|name| builder.add_call(&[stack(name)[0].into()]));
    let steps = [Step::new(far, false), Step::new(run, true)];
    let context = builder.add_stacks(vec![Jagged::from_iter([steps])])[0];
    builder.add_runs(&[OneSample(Run { weight: 1, ..Run::default() }, [(context, 0)])]);
    let profile =
        with_program(builder, |p| export(p, &Thresholds::default(), ExportOptions::default()));
    assert_eq!(callees(&profile, "run", "run"), guids(&["near"]));
}

#[test]
fn version_3_says_what_it_leaves_out() {
    let note = |profiles: &[&Profile], options| {
        with_program(merged(profiles, 1), |program| {
            omitted(program, options).map(|o| o.to_string())
        })
    };
    let derived = built(&[("f main", 1, true)], &[]);
    let given = built(&[], &[("main", &["f"])]);
    let data = yaml::read(b"DataAccessProfiles: {KnownColdSymbols: [a, b]}").unwrap();
    assert_eq!(note(&[&derived], V3), None);
    assert_eq!(note(&[&given, &data], ExportOptions::default()), None);
    let both = "the callee GUIDs of 1 call site and 2 data-access records";
    assert!(note(&[&given, &data], V3).unwrap().contains(both));
    assert!(exported(&[&data], V3).data_access().is_empty());
    assert_eq!(exported(&[&data], ExportOptions::default()).data_access(), data.data_access());
}

#[test]
fn a_count_past_32_bits_keeps_its_type_and_size() {
    let thresholds = Thresholds::default();
    let builder = merged(&[&built(&[("f", 3, true)], &[])], 1 << 40);
    let profile =
        with_program(builder, |program| export(program, &thresholds, ExportOptions::default()));
    let usage = profile.allocations().get(0).1.counters().usage;
    assert_eq!((usage.bytes, thresholds.classify(usage)), (3 << 40, AllocType::Cold));
}

#[test]
fn the_full_schema_and_names_come_through() {
    let site =
        "{Callstack: [{Function: _Z1fv.llvm.1, LineOffset: 0, Column: 0, IsInlineFrame: no}]";
    let profile = |fields| {
        let site = format!("{site}, MemInfoBlock: {{{fields}}}}}");
        yaml::read(format!("HeapProfileRecords: [{{GUID: 0x1, AllocSites: [{site}]}}]").as_bytes())
    };
    let profiles = ["MinSize: 4, MaxSize: 9", "MinSize: 6, MaxSize: 30", "TotalSize: 1"];
    let profiles = profiles.map(|fields| profile(fields).unwrap());
    with_program(merged(&profiles.each_ref(), 1), |program| {
        let options = ExportOptions { full_schema: true, ..ExportOptions::default() };
        let profile = export(program, &Thresholds::default(), options);
        let mib = profile.allocations().get(0).1;
        assert_eq!([Field::MinSize, Field::MaxSize].map(|f| mib.get(f)), [Some(4), Some(30)]);
        assert_eq!(&*function_names(program)[&Guid::of("_Z1fv")], "_Z1fv");
    });
}

/// Inlining follows from the location, so that each stack is a context of its own.
fn numbered_stack(numbers: impl IntoIterator<Item = u32>) -> Vec<Frame> {
    let frame = |n: u32| Frame {
        inline: n.is_multiple_of(3),
        ..Frame::new(Guid(1 + u64::from(n) % 4), n, 0)
    };
    numbers.into_iter().chain([1]).map(frame).collect()
}

/// The export of two profiles must be the profile that is built from the contexts of both.
fn check_sum(contexts: &[(Vec<Frame>, u32, bool)], split: usize) {
    let build = |contexts: &[(Vec<Frame>, u32, bool)]| {
        let mut builder = ProfileBuilder::default();
        for (stack, bytes, cold) in contexts {
            builder.add_context(stack, &counters((*bytes).into(), *cold)).unwrap();
        }
        builder.finish()
    };
    let (one, other) = contexts.split_at(split.min(contexts.len()));
    let (sum, expected) =
        (exported(&[&build(one), &build(other)], ExportOptions::default()), build(contexts));
    assert_eq!(allocation_sites(&sum), allocation_sites(&expected));
    assert!(call_sites(&sum).keys().eq(call_sites(&expected).keys()));
    assert_eq!(sum.summary(), expected.summary());

    let mut edges = BTreeSet::new();
    for (stack, ..) in contexts {
        let calls = stack.windows(2).filter(|pair| !pair[0].inline);
        edges.extend(calls.map(|pair| (pair[1].location, pair[0].location.function)));
    }
    let sites = call_sites(&sum).into_iter();
    let found =
        sites.flat_map(|((_, frames), to)| to.into_iter().map(move |f| (frames[0].location, f)));
    assert_eq!(found.collect::<BTreeSet<_>>(), edges);
}

#[test]
fn pieces_of_several_shards_join() {
    let digits = |n: u32| numbered_stack([n % 10, n / 10 % 10, n / 100 % 10, n / 1000]);
    check_sum(&Vec::from_iter((0..10_000).map(|n| (digits(n), n, n % 7 == 0))), 3000);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_export_is_the_sum_of_its_inputs(
        contexts in vec((vec(0..7u32, 0..5).prop_map(numbered_stack), any::<u32>(), any::<bool>()), 0..40),
        split in 0..40usize,
    ) {
        check_sum(&contexts, split);
    }
}
