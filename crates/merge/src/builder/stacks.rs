//! Gives numbers to contexts, and keeps one stack to stand for each.
//!
//! Batches are hashed and looked up in parallel, against the table as it was. Only stacks that are
//! new, or that replace the one kept, are then entered by one thread. A batch is not copied: it is
//! kept as the store of its stacks.

use std::cmp::Reverse;

use memfleet_model::{CallId, ContextId, Digest, DigestMap, Jagged, Step};
use rayon::prelude::*;

use super::calls::CallTable;

/// Locations are copied in blocks of this many, which covers most calls without a branch.
const BLOCK: usize = 8;

#[derive(Default)]
pub(super) struct ContextTable {
    ids: DigestMap,
    batches: Vec<Jagged<Step>>,
    /// The batch and row of each context's stack.
    homes: Vec<(u32, u32)>,
    /// Each call's location ids, padded to whole blocks.
    location_blocks: Vec<[u32; BLOCK]>,
    /// Each call's first block and number of locations.
    call_spans: Vec<(u32, u32)>,
}

enum Lookup {
    Settled(ContextId),
    Candidate(Digest),
}

impl ContextTable {
    pub fn len(&self) -> usize {
        self.homes.len()
    }

    #[inline]
    pub fn get(&self, context: u32) -> &[Step] {
        let (batch, row) = self.homes[context as usize];
        &self.batches[batch as usize][row as usize]
    }

    /// Each context's stack.
    pub fn all(&self) -> Vec<&[Step]> {
        (0..self.len() as u32).into_par_iter().with_min_len(4096).map(|it| self.get(it)).collect()
    }

    pub fn add(&mut self, batches: Vec<Jagged<Step>>, calls: &CallTable) -> Vec<ContextId> {
        self.learn_calls(calls);
        let lookups: Vec<_> =
            batches.par_iter().with_max_len(1).map(|batch| self.look_up(batch, calls)).collect();
        let candidates = |lookups: &Vec<Lookup>| {
            lookups.iter().filter(|lookup| matches!(lookup, Lookup::Candidate(_))).count()
        };
        self.ids.reserve(lookups.par_iter().map(candidates).sum());
        let mut contexts = Vec::with_capacity(lookups.iter().map(Vec::len).sum());
        for (batch, lookups) in batches.into_iter().zip(lookups) {
            self.enter(batch, &lookups, calls, &mut contexts);
        }
        contexts
    }

    fn learn_calls(&mut self, calls: &CallTable) {
        for call in self.call_spans.len()..calls.len() {
            let frames = calls.frames(CallId(call as u32));
            self.call_spans.push((self.location_blocks.len() as u32, frames.len() as u32));
            self.location_blocks.extend(frames.chunks(BLOCK).map(|block| {
                std::array::from_fn(|slot| block.get(slot).map_or(0, |frame| frame.location().0))
            }));
        }
    }

    fn look_up(&self, batch: &Jagged<Step>, calls: &CallTable) -> Vec<Lookup> {
        let mut scratch = Vec::new();
        let keys: Vec<_> = batch.iter().map(|stack| self.key(stack, &mut scratch)).collect();
        let look_up = |(row, &key)| {
            if let Some(&ahead) = keys.get(row + DigestMap::LOOKAHEAD) {
                self.ids.prefetch(ahead);
            }
            match self.ids.get(key) {
                Some(id) if !beats(&batch[row], self.get(id), calls) => {
                    Lookup::Settled(ContextId(id))
                }
                _ => Lookup::Candidate(key),
            }
        };
        keys.iter().enumerate().map(look_up).collect()
    }

    /// A hash of the stack's locations, whatever their inlining.
    #[inline]
    fn key(&self, stack: &[Step], scratch: &mut Vec<u32>) -> Digest {
        let mut end = 0;
        for step in stack {
            let (first_block, len) = self.call_spans[step.call().0 as usize];
            let (mut block, mut at) = (first_block as usize, end);
            end += len as usize;
            if scratch.len() < end + BLOCK {
                scratch.resize(2 * (end + BLOCK), 0);
            }
            loop {
                scratch[at..at + BLOCK].copy_from_slice(&self.location_blocks[block]);
                (block, at) = (block + 1, at + BLOCK);
                if at >= end {
                    break;
                }
            }
        }
        Digest::of(bytemuck::cast_slice(&scratch[..end]))
    }

    fn enter(
        &mut self,
        batch: Jagged<Step>,
        lookups: &[Lookup],
        calls: &CallTable,
        contexts: &mut Vec<ContextId>,
    ) {
        let number = self.batches.len();
        self.batches.push(batch);
        let mut kept = Vec::new();
        for (row, lookup) in lookups.iter().enumerate() {
            if let Some(&Lookup::Candidate(ahead)) = lookups.get(row + DigestMap::LOOKAHEAD) {
                self.ids.prefetch(ahead);
            }
            contexts.push(match *lookup {
                Lookup::Settled(context) => context,
                Lookup::Candidate(key) => {
                    let (id, home) = (self.homes.len() as u32, (number as u32, row as u32));
                    let known = self.ids.get_or_insert(key, id);
                    if known == id {
                        self.homes.push(home);
                        kept.push(id);
                    } else if beats(&self.batches[number][row], self.get(known), calls) {
                        self.homes[known as usize] = home;
                        kept.push(known);
                    }
                    ContextId(known)
                }
            });
        }
        if kept.len() < lookups.len() / 2 {
            self.shrink_last_batch(&kept);
        }
    }

    /// Drops the stacks that stand for no context, so that memory follows distinct contexts.
    fn shrink_last_batch(&mut self, kept: &[u32]) {
        let number = self.batches.len() - 1;
        self.batches[number] = kept.iter().map(|&id| self.get(id).iter().copied()).collect();
        for (&id, row) in kept.iter().zip(0..) {
            self.homes[id as usize] = (number as u32, row);
        }
    }
}

/// Whether `stack` should replace `kept`, which has the same locations but maybe other inlining.
/// The greater sequence of inline flags wins, then the lesser sequence of gaps, in any input order.
#[inline]
fn beats(stack: &[Step], kept: &[Step], calls: &CallTable) -> bool {
    let rank = |stack: &[Step]| {
        let mut flags = Vec::new();
        let mut gaps = Vec::new();
        for step in stack {
            let frames = calls.frames(step.call());
            flags.extend(frames.iter().map(|frame| frame.inline()));
            gaps.push((step.gap(), frames.len()));
        }
        (flags, Reverse(gaps))
    };
    stack != kept && rank(stack) > rank(kept)
}
