//! Sums one program's runs, profiles and indexes.

mod absorb;
mod calls;
mod finish;
mod order;
mod stacks;
mod tallies;

use memfleet_memprof::{DataAccess, Guid};
use memfleet_model::{
    CallId, CallTraits, ContextId, Jagged, Losses, NamedFrame, Run, Samples, Sink, Step,
};

use self::calls::Calls;
use self::stacks::Stacks;
use self::tallies::{Block, Entry, Tallies};
use crate::tally::Tally;

/// How many entries ahead a run is told what will be read.
const LOOKAHEAD: usize = 12;

/// One program while it is being merged. Its memory follows distinct stacks, not runs.
///
/// It adds whatever it is given: counting each run once is the caller's part.
#[derive(Default)]
pub struct ProgramBuilder {
    calls: Calls,
    stacks: Stacks,
    tallies: Tallies,
    runs: Vec<Run>,
    losses: Losses,
    data_access: DataAccess,
}

impl ProgramBuilder {
    /// Whether no run was added.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }
}

impl Sink for ProgramBuilder {
    fn add_call(&mut self, frames: &[NamedFrame]) -> CallId {
        let frames: Vec<_> = frames.iter().map(|frame| self.calls.add_frame(frame)).collect();
        self.calls.add_call(&frames)
    }

    fn add_traits(&mut self, call: CallId, traits: CallTraits) {
        self.calls.add_traits(call, traits);
    }

    fn add_callees(&mut self, call: CallId, callees: &[Guid]) {
        for (&callee, rank) in callees.iter().zip(0..) {
            self.calls.add_callee(call, rank, callee);
        }
    }

    fn add_stacks(&mut self, batches: Vec<Jagged<Step>>) -> Vec<ContextId> {
        self.stacks.add(batches, &self.calls)
    }

    fn add_runs(&mut self, runs: &[impl Samples]) {
        self.runs.extend(runs.iter().map(|samples| samples.run().clone()));
        self.tallies.update(self.stacks.len(), runs, Samples::entries, add_entries);
    }

    fn add_losses(&mut self, losses: &Losses) {
        self.losses.merge(losses);
    }

    fn add_data_access(&mut self, data: &DataAccess, weight: u64) {
        self.data_access.merge(data, weight);
    }
}

fn add_entries(samples: &impl Samples, entries: &[Entry], block: &mut Block) {
    let fetch = |block: &Block, &(context, key): &Entry| {
        samples.prefetch(key);
        block.prefetch(context);
    };
    entries.iter().take(LOOKAHEAD).for_each(|entry| fetch(block, entry));
    let mut ahead = entries.iter().skip(LOOKAHEAD);
    for same_context in entries.chunk_by(|a, b| a.0 == b.0) {
        ahead.by_ref().take(same_context.len()).for_each(|entry| fetch(block, entry));
        let (context, first) = same_context[0];
        let mut tally = Tally::of_entry(samples.sample(first));
        for &(_, key) in &same_context[1..] {
            tally.merge(&Tally::of_entry(samples.sample(key)));
        }
        tally.close_run(samples.run());
        block.add(context, &tally);
    }
}
