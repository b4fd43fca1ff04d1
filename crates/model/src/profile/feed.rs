//! Turns a profile's per-function records back into one run's contexts.
//!
//! LLVM lists a context under every frame of its first physical call. So a stack that is in
//! several records counts once, and one that a record repeats is summed, except for the copies
//! that are there because the record's function is several of those frames.

use foldhash::HashMap;

use super::digest::content_digest;
use crate::{
    Allocator, CallId, CallTraits, ContextId, Digest, Jagged, Losses, ModuleLoss, NamedFrame,
    NoFrameReason, Run, Samples, Sink, Source, Step,
};
use memfleet_memprof::{BuildId, Counters, Field};
use memfleet_memprof::{Profile, Record, StackId};

const STACKS_PER_BATCH: usize = 4096;

impl Source for Profile {
    fn id(&self) -> Digest {
        self.file_digest().unwrap_or_else(|| content_digest(self))
    }

    fn feed(&self, run: &Run, sink: &mut impl Sink) {
        let mut calls = Calls { profile: self, sink, ids: HashMap::default(), numbers: Vec::new() };
        calls.add_call_sites();
        let mut stacks = DistinctStacks::default();
        let listed: Vec<u32> =
            self.allocations().iter().map(|(stack, _)| stacks.number(stack, &mut calls)).collect();

        let mut counted = counted_rows(self, &listed, stacks.by_steps.len());
        if let Some(&empty) = stacks.by_steps.get(&Digest::of(&[])) {
            let rows = counted.extract_if(.., |(stack, _)| *stack == empty);
            let bytes = rows.map(|(_, row)| bytes_of(self, row)).sum::<u128>();
            sink.add_losses(&frameless(bytes.saturating_mul(run.weight.into())));
            counted.iter_mut().for_each(|(stack, _)| *stack -= u32::from(*stack > empty));
        }
        let contexts = sink.add_stacks(stacks.batches);
        let mut entries: Vec<_> =
            counted.into_iter().map(|(stack, row)| (contexts[stack as usize], row)).collect();
        entries.sort_unstable();
        sink.add_runs(&[ProfileSamples { profile: self, run, entries }]);
        sink.add_data_access(self.data_access(), run.weight);
    }
}

/// Tells the sink of each physical call and call site once.
struct Calls<'a, S> {
    profile: &'a Profile,
    sink: &'a mut S,
    ids: HashMap<Box<[u32]>, CallId>,
    /// The frame numbers of the stack at hand.
    numbers: Vec<u32>,
}

impl<S: Sink> Calls<'_, S> {
    fn add_call_sites(&mut self) {
        let profile = self.profile;
        for record in profile.records() {
            for site in &record.call_sites {
                self.load(site.stack);
                if self.numbers.is_empty() {
                    continue;
                }
                let call = self.id(0..self.numbers.len());
                let mut frames = profile.stacks().frames(site.stack);
                let traits = match frames.position(|f| f.location.function == record.function) {
                    Some(1..) => CallTraits::OUTER_CALL_SITE,
                    _ => CallTraits::CALL_SITE,
                };
                self.sink.add_traits(call, traits);
                self.sink.add_callees(call, &site.callees);
            }
        }
    }

    fn steps(&mut self, stack: StackId, steps: &mut Vec<Step>) {
        self.load(stack);
        steps.clear();
        let mut start = 0;
        for end in 1..=self.numbers.len() {
            let frame = self.profile.stacks().frame(self.numbers[end - 1]);
            if !frame.inline || end == self.numbers.len() {
                steps.push(Step::new(self.id(start..end), false));
                start = end;
            }
        }
    }

    fn load(&mut self, stack: StackId) {
        self.numbers.clear();
        self.numbers.extend(self.profile.stacks().frame_numbers(stack).map(|number| number as u32));
    }

    fn id(&mut self, range: std::ops::Range<usize>) -> CallId {
        let numbers = &self.numbers[range];
        if let Some(&id) = self.ids.get(numbers) {
            return id;
        }
        let named = numbers.iter().map(|&number| {
            let frame = self.profile.stacks().frame(number);
            let name = self.profile.names().get(&frame.location.function);
            NamedFrame { name: name.cloned().unwrap_or_default(), ..frame.into() }
        });
        let id = self.sink.add_call(&named.collect::<Vec<_>>());
        self.ids.insert(numbers.into(), id);
        id
    }
}

/// Numbers stacks by their frames, since a file may store one stack in several places.
#[derive(Default)]
struct DistinctStacks {
    by_id: HashMap<StackId, u32>,
    by_steps: HashMap<Digest, u32>,
    /// The stacks that have frames, in the order of their numbers.
    batches: Vec<Jagged<Step>>,
    steps: Vec<Step>,
    packed: Vec<[u8; 4]>,
}

impl DistinctStacks {
    fn number(&mut self, stack: StackId, calls: &mut Calls<impl Sink>) -> u32 {
        *self.by_id.entry(stack).or_insert_with(|| {
            calls.steps(stack, &mut self.steps);
            self.packed.clear();
            self.packed.extend(self.steps.iter().map(|step| step.0.to_le_bytes()));
            let next = self.by_steps.len() as u32;
            let number =
                self.by_steps.entry(Digest::of(self.packed.as_flattened())).or_insert(next);
            if *number == next && !self.steps.is_empty() {
                let steps = self.steps.iter().copied();
                match self.batches.last_mut().filter(|batch| batch.len() < STACKS_PER_BATCH) {
                    Some(batch) => batch.push(steps),
                    None => self.batches.push(Jagged::from_iter([steps])),
                }
            }
            *number
        })
    }
}

/// The rows that count, each with the number of its stack.
///
/// Should the records disagree about a stack, the one with the most bytes is believed, as clang
/// does with equal contexts, and then the one with the smallest GUID.
fn counted_rows(profile: &Profile, listed: &[u32], stacks: usize) -> Vec<(u32, u32)> {
    let mut records: Vec<&Record> = profile.records().iter().collect();
    records.sort_by_key(|record| record.function);
    let mut believed: Vec<Option<(u128, usize)>> = vec![None; stacks];
    let mut candidates = Vec::new();
    for (position, record) in records.into_iter().enumerate() {
        let mut rows = rows_without_copies(profile, record, listed);
        rows.sort_unstable();
        for rows in rows.chunk_by(|a, b| a.0 == b.0) {
            let bytes = rows.iter().map(|&(_, row)| bytes_of(profile, row)).sum();
            let best = &mut believed[rows[0].0 as usize];
            if best.is_none_or(|(most, _)| bytes > most) {
                *best = Some((bytes, position));
                candidates.extend(rows.iter().map(|&entry| (position, entry)));
            }
        }
    }
    let wins = |position, stack: u32| believed[stack as usize].is_some_and(|b| b.1 == position);
    let winners = candidates.into_iter().filter(|&(position, (stack, _))| wins(position, stack));
    winners.map(|(_, entry)| entry).collect()
}

fn rows_without_copies(profile: &Profile, record: &Record, listed: &[u32]) -> Vec<(u32, u32)> {
    let entry = |row: u32| (listed[row as usize], profile.allocations().get(row).1.bytes);
    let mut rows = Vec::with_capacity(record.allocations.len());
    for equal in record.allocations.chunk_by(|&a, &b| entry(a) == entry(b)) {
        let copies = if equal.len() == 1 {
            1
        } else {
            let call = profile.stacks().first_call(profile.allocations().get(equal[0]).0);
            call.filter(|frame| frame.location.function == record.function).count().max(1)
        };
        rows.extend(equal.iter().step_by(copies).map(|&row| (listed[row as usize], row)));
    }
    rows
}

fn bytes_of(profile: &Profile, row: u32) -> u128 {
    profile.allocations().get(row).1.get(Field::TotalSize).unwrap_or(0).into()
}

/// The loss of bytes whose stack is empty.
fn frameless(unattributed_bytes: u128) -> Losses {
    let loss = ModuleLoss {
        build: BuildId::default(),
        cause: NoFrameReason::NoDebugInfo,
        name: None,
        unattributed_bytes,
        incomplete_bytes: 0,
    };
    Losses { modules: vec![loss], ..Losses::default() }
}

struct ProfileSamples<'a> {
    profile: &'a Profile,
    run: &'a Run,
    entries: Vec<(ContextId, u32)>,
}

impl Samples for ProfileSamples<'_> {
    fn run(&self) -> &Run {
        self.run
    }

    fn entries(&self) -> &[(ContextId, u32)] {
        &self.entries
    }

    fn sample(&self, row: u32) -> (Counters, Allocator) {
        (self.profile.allocations().get(row).1.counters(), Allocator::Hintable)
    }
}
