//! The first four merge laws. The fifth, agreement with llvm-profdata, is a differential test.

use std::collections::BTreeMap;
use std::path::PathBuf;

use memfleet::memprof::raw::synthetic::OwnedDump;
use memfleet::memprof::{ContextHash, Counters, Field};
use memfleet::{FailureMode, Index, Input, Merge, MergeError};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::faults::many_contexts;
use crate::runs::{run_of, seeded};
use crate::support::{Sandbox, repository};

/// Runs of both programs, with their weights. Two overlap in thousands of contexts, so that every
/// fleet spans several shards, and several of the batches in which stacks are symbolized and summed.
fn fleets() -> impl Strategy<Value = Vec<(OwnedDump, u64)>> {
    let weight = || prop_oneof![Just(1), 2..1u64 << 40];
    let small = prop_oneof![run_of("atlas", 56), run_of("inbox", 56)];
    let wide = (run_of("inbox", 56), 0..3000usize).prop_map(|(counters, first)| {
        let mut dump = window(&many_contexts(8000), first..first + 5000);
        let records = dump.records.iter_mut().zip(counters.records.iter().cycle());
        records.for_each(|(record, model)| record.fields = model.fields);
        dump
    });
    (vec((small, weight()), 2..7), vec((wide, weight()), 2)).prop_map(|(a, b)| [a, b].concat())
}

/// A run with some of the records of `dump`.
fn window(dump: &OwnedDump, range: std::ops::Range<usize>) -> OwnedDump {
    OwnedDump { records: dump.records[range].to_vec(), segments: dump.segments.clone(), ..*dump }
}

fn save(sandbox: &Sandbox, fleet: &[(OwnedDump, u64)]) -> Vec<Input> {
    let save = |(number, (dump, weight)): (usize, &(OwnedDump, u64))| Input {
        path: write(sandbox, &number.to_string(), &dump.to_bytes()).path,
        weight: *weight,
    };
    fleet.iter().enumerate().map(save).collect()
}

fn write(sandbox: &Sandbox, name: &str, bytes: &[u8]) -> Input {
    sandbox.write(name, bytes);
    sandbox.path(name).into()
}

/// Returns the index, and how many attempts it took.
fn try_merge(inputs: &[Input], threads: usize) -> Result<(Vec<u8>, usize), MergeError> {
    let merge = Merge {
        inputs: inputs.to_vec(),
        binaries: vec![repository("examples/fleet/binaries")],
        failure_mode: FailureMode::All,
        ..Merge::default()
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let mut attempts = 0;
    let open = || Ok(Vec::new()).inspect(|_| attempts += 1);
    Ok((pool.install(|| merge.write_index(open).1)?, attempts))
}

fn merge(inputs: &[Input]) -> Vec<u8> {
    try_merge(inputs, 2).unwrap().0
}

/// Each context's counters, live bytes and runs.
fn contexts(index: &[u8]) -> BTreeMap<(String, ContextHash), (Counters, u128, u64)> {
    let index = Index::open(index).unwrap();
    let mut contexts = BTreeMap::new();
    for program in (0..index.programs().len()).map(|position| index.load(position).unwrap()) {
        contexts.extend(program.context_ids().map(|context| {
            let measured = program.measurement(context);
            let key = (program.summary().name.clone(), program.context_hash(context));
            (key, (program.counters(context), measured.live.0, measured.runs))
        }));
    }
    contexts
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_fleet_is_the_weighted_sum_of_its_runs(fleet in fleets()) {
        let sandbox = Sandbox::empty();
        let inputs = save(&sandbox, &fleet);
        let mut expected = BTreeMap::<_, (Counters, u128, u64)>::new();
        for Input { path, weight } in &inputs {
            for (key, (mut counters, live, runs)) in contexts(&merge(&[path.into()])) {
                let sum = expected.entry(key).or_default();
                counters.scale(*weight);
                sum.0.merge(&counters);
                (sum.1, sum.2) = (sum.1 + live * u128::from(*weight), sum.2 + runs);
            }
        }
        let index = merge(&inputs);
        let opened = Index::open(&index).unwrap();
        prop_assert!(opened.load(opened.find("inbox").unwrap()).unwrap().shards().len() > 1);
        prop_assert!(contexts(&index) == expected);
    }

    #[test]
    fn order_threads_compression_skips_and_grouping_change_no_byte(
        fleet in fleets(),
        cut: prop::sample::Index,
        threads in 1..5usize,
    ) {
        let sandbox = Sandbox::empty();
        let mut inputs = save(&sandbox, &fleet);
        let expected = merge(&inputs);

        let packed = zstd::encode_all(&fleet[0].0.to_bytes()[..], 1).unwrap();
        inputs[0].path = write(&sandbox, "packed", &packed).path;
        inputs.reverse();
        let (early, late) = inputs.split_at(1 + cut.index(inputs.len() - 1));
        let parts = [write(&sandbox, "early", &merge(early)), write(&sandbox, "late", &merge(late))];
        prop_assert!(merge(&parts) == expected);
        prop_assert!(merge(&[late, &parts[..1]].concat()) == expected);

        // Its first run is sound and new, and its second has no binary.
        let (mut sound, mut unknown) = (fleet[0].0.clone(), fleet[0].0.clone());
        sound.relocate(1 << 12);
        unknown.segments[0].build.0.fill(0xff);
        inputs.push(write(&sandbox, "half good", &[sound.to_bytes(), unknown.to_bytes()].concat()));
        prop_assert!(try_merge(&inputs, threads).unwrap().0 == expected);
    }

    #[test]
    fn a_run_counts_once_however_often_it_is_met(fleet in fleets()) {
        let sandbox = Sandbox::empty();
        let inputs = save(&sandbox, &fleet);
        let expected = merge(&inputs);
        let whole = write(&sandbox, "whole", &expected);
        let part = write(&sandbox, "part", &merge(&inputs[1..]));
        let twice = write(&sandbox, "twice", &fleet[0].0.to_bytes().repeat(2));
        let twice = Input { weight: fleet[0].1, ..twice };
        prop_assert!(merge(&[&inputs[..], &inputs, &[twice]].concat()) == expected);
        prop_assert!(merge(&[&[part, whole.clone(), whole], &inputs[..]].concat()) == expected);

        let heavier = Input { weight: inputs[0].weight + 1, ..inputs[0].clone() };
        let refused = try_merge(&[inputs[0].clone(), heavier], 1);
        prop_assert!(matches!(refused, Err(MergeError::Conflict(..))));
    }

    #[test]
    fn the_longest_copy_of_a_run_wins_unless_a_shorter_one_is_indexed(first in run_of("inbox", 20)) {
        let sandbox = Sandbox::empty();
        let mut second = first.clone();
        second.records.iter_mut().for_each(|it| it.fields[Field::DeallocTimestamp as usize] += 500);
        let both = [first.to_bytes(), second.to_bytes()].concat();
        let (short, long) = (write(&sandbox, "short", &first.to_bytes()), write(&sandbox, "long", &both));
        // Larger files are read first, so beside a large run the shorter copy forces a retry.
        let other = write(&sandbox, "other", &many_contexts(500).to_bytes());
        let padded = write(&sandbox, "padded", &[first.to_bytes(), sandbox.read("other")].concat());
        let packed = write(&sandbox, "packed", &zstd::encode_all(&both[..], 19).unwrap());
        prop_assert!(try_merge(&[padded, packed], 2).unwrap() == (merge(&[long.clone(), other]), 2));
        let expected = merge(std::slice::from_ref(&long));
        prop_assert!(merge(&[short.clone(), write(&sandbox, "long.mfi", &expected)]) == expected);

        let refused = try_merge(&[write(&sandbox, "short.mfi", &merge(&[short])), long], 1);
        let names = |a: &PathBuf, b: &PathBuf| a.ends_with("short.mfi") && b.ends_with("long");
        prop_assert!(matches!(&refused, Err(MergeError::Conflict(a, b, _)) if names(a, b)), "{refused:?}");
    }

    #[test]
    fn every_byte_is_in_a_context_or_unattributed(fleet in fleets()) {
        let sandbox = Sandbox::empty();
        let index = merge(&save(&sandbox, &fleet));
        let allocated = fleet.iter().flat_map(|(dump, weight)| {
            let bytes = dump.records.iter().map(|record| record.fields[Field::TotalSize as usize]);
            bytes.map(|bytes| u128::from(bytes) * u128::from(*weight))
        });
        let attributed: u128 = contexts(&index).values().map(|it| it.0.usage.bytes).sum();
        let totals = memfleet::MergeTotals::of_programs(Index::open(&index).unwrap().programs());
        prop_assert_eq!(totals.bytes, attributed);
        prop_assert_eq!(attributed + totals.unattributed_bytes, allocated.sum::<u128>());
    }
}

proptest! {
    #![proptest_config(seeded(2))]

    /// A batch has at most 1,024 files, so the whole takes three and each half takes one. A half
    /// also has more than the eight shards that one thread reads of an index at a time.
    #[test]
    fn batches_change_no_byte(runs in vec((0..99_000usize, 1..99u64), 1100), threads in 1..5usize) {
        let (sandbox, all) = (Sandbox::empty(), many_contexts(100_000));
        let run = |(host, (first, weight))| {
            let mut dump = window(&all, first..first + 90);
            dump.relocate(host << 12);
            (dump, weight)
        };
        let inputs = save(&sandbox, &Vec::from_iter((0u64..).zip(runs).map(run)));
        let half = |at: usize| write(&sandbox, &format!("{at}.mfi"), &merge(&inputs[at..][..550]));
        let (expected, _) = try_merge(&[half(0), half(550)], 1).unwrap();
        let first = sandbox.read("0.mfi");
        prop_assert!(Index::open(&first).unwrap().load(0).unwrap().shards().len() > 8);
        prop_assert!(try_merge(&[&inputs[..], &inputs].concat(), threads).unwrap().0 == expected);
    }
}
