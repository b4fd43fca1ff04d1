//! Turns a builder into the sections of an index.
//!
//! Calls and contexts are first put in an order that depends only on what they are. Shards are then
//! built in parallel, a wave at a time, while the wave before is written.

use std::io;

use memfleet_model::{CallId, Step};
use rayon::prelude::*;

use super::{ProgramBuilder, order};
use crate::ProgramSummary;
use crate::layout::{Head, Sealed, Section};
use crate::packed::Packed;
use crate::shard::{SHARD_CONTEXTS, StoredShard};
use crate::tally::Tally;

const SHARDS_PER_THREAD: usize = 4;
const LOOKAHEAD: usize = 12;

impl ProgramBuilder {
    /// Hands each section to `write`. Returns the summary, and where the runs and the head went.
    pub(crate) fn finish(
        mut self,
        name: &str,
        mut write: impl FnMut(&Sealed) -> io::Result<Section> + Send,
    ) -> io::Result<(ProgramSummary, Section, Section)> {
        self.tallies.cover(self.stacks.len());
        let (calls, stacks) = rayon::join(|| self.calls.sorted(), || self.stacks.all());
        let renumber =
            |step: Step| Step::new(CallId(calls.new_ids[step.call().0 as usize]), step.gap());
        let (contexts, symbols) = rayon::join(
            || order::sort(&stacks, 2 * self.calls.len(), renumber),
            || self.calls.to_symbols(&calls),
        );

        let (mut shards, mut bytes) = (Vec::new(), 0u128);
        let mut flush = |wave: Vec<(Sealed, u128)>| {
            wave.into_iter().try_for_each(|(shard, its_bytes)| {
                bytes = bytes.saturating_add(its_bytes);
                write(&shard).map(|section| shards.push(section))
            })
        };
        let mut built = Vec::new();
        let wave_contexts = SHARD_CONTEXTS * SHARDS_PER_THREAD * rayon::current_num_threads();
        for wave in contexts.chunks(wave_contexts) {
            let parts =
                wave.par_chunks(SHARD_CONTEXTS).map(|part| self.shard(part, &stacks, renumber));
            let (written, next) = rayon::join(|| flush(built), || parts.collect());
            built = written.map(|()| next)?;
        }
        flush(built)?;

        self.runs.sort_unstable_by_key(|run| run.id);
        let summary = ProgramSummary {
            name: name.to_owned(),
            contexts: contexts.len() as u64,
            bytes,
            losses: self.losses,
            ..ProgramSummary::of_runs(&self.runs)
        };
        let runs = write(&Sealed::new(&self.runs, 0))?;
        let head = Head { symbols, data_access: self.data_access, shards };
        Ok((summary, runs, write(&Sealed::new(&head, 0))?))
    }

    /// A shard, and the bytes allocated in its contexts.
    fn shard(
        &self,
        contexts: &[u32],
        stacks: &[&[Step]],
        renumber: impl Fn(Step) -> Step,
    ) -> (Sealed, u128) {
        let tallies: Vec<&Tally> = contexts.iter().map(|&id| self.tallies.get(id)).collect();
        let packed = Packed::new(tallies.len(), |row| {
            tallies.get(row + LOOKAHEAD).inspect(|ahead| ahead.prefetch());
            tallies[row].to_row()
        });
        let bytes = tallies.iter().map(|tally| tally.counters.usage.bytes);
        let bytes = bytes.fold(0, u128::saturating_add);
        let stacks: Vec<&[Step]> = contexts.iter().map(|&id| stacks[id as usize]).collect();
        let shard = StoredShard::new(&stacks, renumber, packed);
        (Sealed::new(&shard, shard.size_hint()), bytes)
    }
}
