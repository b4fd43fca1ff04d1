//! Turns a profile's per-function records back into one run's contexts.
//!
//! LLVM lists a context once for every frame of its innermost physical call, in the record of that
//! frame's function. A stack that is in several records therefore counts once. Repeats within one
//! record are summed, except for those that recursive inlining of the record's function explains.

use foldhash::HashMap;
use memfleet_memprof::{BuildId, Counters, Field, Profile, Record, StackId};
use memfleet_model::{
    Allocator, CallId, CallTraits, ContextId, Digest, Jagged, ModuleLoss, NamedFrame,
    NoFrameReason, Run, Samples, Step,
};

use super::ProgramBuilder;

const STACKS_PER_BATCH: usize = 4096;

impl ProgramBuilder {
    /// Adds a whole LLVM profile as `run`.
    pub fn add_profile(&mut self, profile: &Profile, run: &Run) {
        let mut calls =
            ProfileCalls { profile, builder: self, ids: HashMap::default(), numbers: Vec::new() };
        calls.add_call_sites();
        let mut stacks = DistinctStacks::default();
        let listed: Vec<u32> = profile
            .allocations()
            .iter()
            .map(|(stack, _)| stacks.number(stack, &mut calls))
            .collect();

        let mut counted = counted_rows(profile, &listed, stacks.by_steps.len());
        if let Some(&empty) = stacks.by_steps.get(&Digest::of(&[])) {
            let rows = counted.extract_if(.., |(stack, _)| *stack == empty);
            let bytes = rows.map(|(_, row)| bytes_of(profile, row)).sum::<u128>();
            self.losses.add_module(&ModuleLoss {
                build: BuildId::default(),
                cause: NoFrameReason::NoDebugInfo,
                name: None,
                unattributed_bytes: bytes.saturating_mul(run.weight.into()),
                incomplete_bytes: 0,
            });
            counted.iter_mut().for_each(|(stack, _)| *stack -= u32::from(*stack > empty));
        }
        let contexts = self.add_stacks(stacks.batches);
        let mut keys: Vec<_> =
            counted.into_iter().map(|(stack, row)| (contexts[stack as usize], row)).collect();
        keys.sort_unstable();
        self.add_runs(&[ProfileSamples { profile, run, keys }]);
        self.data_access.merge(profile.data_access(), run.weight);
    }
}

/// Adds each physical call and call site of a profile to a builder once.
struct ProfileCalls<'a> {
    profile: &'a Profile,
    builder: &'a mut ProgramBuilder,
    ids: HashMap<Box<[u32]>, CallId>,
    /// The frame numbers of the stack at hand.
    numbers: Vec<u32>,
}

impl ProfileCalls<'_> {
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
                self.builder.add_traits(call, traits);
                for (&callee, rank) in site.callees.iter().zip(0..) {
                    self.builder.calls.add_callee(call, rank, callee);
                }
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
        let id = self.builder.add_call(&named.collect::<Vec<_>>());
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
    fn number(&mut self, stack: StackId, calls: &mut ProfileCalls) -> u32 {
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

struct ProfileSamples<'a> {
    profile: &'a Profile,
    run: &'a Run,
    keys: Vec<(ContextId, u32)>,
}

impl Samples for ProfileSamples<'_> {
    fn run(&self) -> &Run {
        self.run
    }

    fn keys(&self) -> &[(ContextId, u32)] {
        &self.keys
    }

    fn sample(&self, row: u32) -> (Counters, Allocator) {
        (self.profile.allocations().get(row).1.counters(), Allocator::Hintable)
    }
}
