//! Turns a builder into the sections of an index.
//!
//! Calls and contexts are first put in an order that depends only on what they are. Shards are then
//! built in parallel, a few per thread at a time, while the previous ones are written.

use std::io;

use memfleet_model::{CallId, Step, prefetch_all};
use rayon::prelude::*;

use super::{ProgramBuilder, order};
use crate::format::columns::store_row;
use crate::format::container::Sealed;
use crate::format::convert::Stores;
use crate::format::packed::Packed;
use crate::format::stored::{NO_PARENT, SHARD_CONTEXTS, Section, StoredRun, StoredShard};
use crate::summary::ProgramSummary;
use crate::tally::Tally;

const SHARDS_PER_THREAD: usize = 4;
const LOOKAHEAD: usize = 12;

impl ProgramBuilder {
    /// Hands each section to `write`. Returns the summary, and where the runs and the head went.
    pub(super) fn finish(
        mut self,
        name: &str,
        mut write: impl FnMut(Sealed) -> io::Result<Section> + Send,
    ) -> io::Result<(ProgramSummary, Section, Section)> {
        self.tallies.cover(self.stacks.len());
        let (numbers, stacks) = rayon::join(|| self.calls.sorted(), || self.stacks.all());
        let renumber = |step: Step| {
            u32::store(Step::new(CallId(numbers.new_ids[step.call().0 as usize]), step.gap()))
        };
        let data_access = std::mem::take(&mut self.data_access);
        let (contexts, mut head) = rayon::join(
            || order::sort(&stacks, 2 * self.calls.len(), renumber),
            || self.calls.to_head(&numbers, Stores::store(data_access)),
        );

        let mut bytes = 0u128;
        let mut flush = |wave: Vec<(Sealed, u128)>| {
            wave.into_iter().try_for_each(|(shard, its_bytes)| {
                bytes = bytes.saturating_add(its_bytes);
                write(shard).map(|section| head.shards.push(section))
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

        let summary = ProgramSummary {
            name: name.to_owned(),
            contexts: contexts.len() as u64,
            bytes,
            losses: self.losses,
            ..ProgramSummary::of_runs(&self.runs)
        };
        let runs = write(Sealed::new(&Vec::<StoredRun>::store(self.runs), 0))?;
        Ok((summary, runs, write(Sealed::new(&head, 0))?))
    }

    /// Encodes a shard, and sums the bytes allocated in its contexts.
    fn shard(
        &self,
        contexts: &[u32],
        stacks: &[&[Step]],
        renumber: impl Fn(Step) -> u32,
    ) -> (Sealed, u128) {
        let tallies: Vec<&Tally> = contexts.iter().map(|&id| self.tallies.get(id)).collect();
        let packed = Packed::new(tallies.len(), |row| {
            tallies.get(row + LOOKAHEAD).inspect(|ahead| ahead.prefetch());
            store_row(tallies[row])
        });
        let bytes = tallies.iter().map(|tally| tally.counters.usage.bytes);
        let bytes = bytes.fold(0, u128::saturating_add);
        let stacks: Vec<&[Step]> = contexts.iter().map(|&id| stacks[id as usize]).collect();
        let (nodes, leaves) = trie(&stacks, renumber);
        let capacity = size_of_val(&*nodes) + 100 * leaves.len();
        (Sealed::new(&StoredShard { nodes, leaves, tallies: packed }, capacity), bytes)
    }
}

/// Builds a trie's nodes and leaves. Each stack starts at its innermost step, and the stacks are
/// sorted from the outermost, so each can share nodes only with the path of the one before.
fn trie(stacks: &[&[Step]], renumber: impl Fn(Step) -> u32) -> (Vec<[u32; 2]>, Vec<u32>) {
    let mut nodes = Vec::with_capacity(8 * SHARD_CONTEXTS);
    let mut leaves = Vec::with_capacity(SHARD_CONTEXTS);
    let mut previous: &[Step] = &[];
    let mut path = vec![NO_PARENT];
    for (number, stack) in stacks.iter().enumerate() {
        stacks.get(number + LOOKAHEAD).inspect(|ahead| prefetch_all(ahead));
        let outer_pairs = stack.iter().rev().zip(previous.iter().rev());
        let shared = outer_pairs.take_while(|(step, other)| step == other).count();
        path.truncate(1 + shared);
        for &step in stack[..stack.len() - shared].iter().rev() {
            nodes.push([path[path.len() - 1], renumber(step)]);
            path.push(nodes.len() as u32 - 1);
        }
        leaves.push(path[path.len() - 1]);
        previous = stack;
    }
    (nodes, leaves)
}
