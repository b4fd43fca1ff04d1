//! Sums one program's runs, profiles and indexes.

mod absorb;
mod calls;
mod finish;
mod order;
mod profile;
mod stacks;
mod tallies;
pub mod writer;

use memfleet_memprof::DataAccess;
use memfleet_model::{
    CallId, CallTraits, ContextId, Jagged, Losses, NamedFrame, Run, Samples, Step,
};

use self::calls::CallTable;
use self::stacks::ContextTable;
use self::tallies::{Block, SampleKey, Tallies};
use crate::tally::Tally;

/// MIBs and tallies are prefetched this many keys ahead.
const LOOKAHEAD: usize = 12;

/// One program while it is being merged. Its memory follows distinct stacks, not runs.
///
/// A run is described from the inside out: its physical calls, then the stacks of those calls, then
/// its MIBs. The builder adds whatever it is given, so the caller has to count each run once.
#[derive(Default)]
pub struct ProgramBuilder {
    calls: CallTable,
    stacks: ContextTable,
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

    /// Returns the id of the physical call or call site with these frames. They must not be empty.
    pub fn add_call(&mut self, frames: &[NamedFrame]) -> CallId {
        let frames: Vec<_> = frames.iter().map(|frame| self.calls.add_frame(frame)).collect();
        self.calls.add_call(&frames)
    }

    /// Adds to what is known of a call.
    pub fn add_traits(&mut self, call: CallId, traits: CallTraits) {
        self.calls.add_traits(call, traits);
    }

    /// Returns the context of each stack. Stacks are not empty and run from the innermost call.
    /// Batches are worked on in parallel, so each should have a few thousand stacks.
    pub fn add_stacks(&mut self, batches: Vec<Jagged<Step>>) -> Vec<ContextId> {
        self.stacks.add(batches, &self.calls)
    }

    /// Adds whole runs. A run's MIBs for one context are summed first.
    pub fn add_runs(&mut self, runs: &[impl Samples]) {
        self.runs.extend(runs.iter().map(|samples| samples.run().clone()));
        self.tallies.update(self.stacks.len(), runs, Samples::keys, add_samples);
    }

    /// Adds bytes that are in no context or in doubt, already weighted.
    pub fn add_losses(&mut self, losses: &Losses) {
        self.losses.merge(losses, 1);
    }
}

fn add_samples(samples: &impl Samples, keys: &[SampleKey], block: &mut Block) {
    let fetch = |block: &Block, &(context, key): &SampleKey| {
        samples.prefetch(key);
        block.prefetch(context);
    };
    keys.iter().take(LOOKAHEAD).for_each(|key| fetch(block, key));
    let mut ahead = keys.iter().skip(LOOKAHEAD);
    for same_context in keys.chunk_by(|a, b| a.0 == b.0) {
        ahead.by_ref().take(same_context.len()).for_each(|key| fetch(block, key));
        let (context, first) = same_context[0];
        let mut tally = Tally::of_mib(samples.sample(first));
        for &(_, key) in &same_context[1..] {
            tally.merge(&Tally::of_mib(samples.sample(key)));
        }
        tally.close_run(samples.run());
        block.add(context, &tally);
    }
}
