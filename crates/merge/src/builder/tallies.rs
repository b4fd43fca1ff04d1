//! The running sums of a program's contexts.
//!
//! Contexts are cut into blocks that fit the cache. A thread owns one block at a time and takes
//! from every source the keys that fall in it, so nothing is locked and nothing is reduced.

use memfleet_model::ContextId;
use rayon::prelude::*;

use crate::tally::Tally;

const BLOCK_CONTEXTS: usize = 1024;

/// A context, and a key by which its source finds the measurements.
pub(super) type SampleKey = (ContextId, u32);

#[derive(Default)]
pub(super) struct Tallies {
    blocks: Vec<Vec<Tally>>,
}

/// The tallies of some neighbouring contexts.
pub(super) struct Block<'a>(&'a mut [Tally]);

impl Block<'_> {
    #[inline(always)]
    pub fn prefetch(&self, context: ContextId) {
        self.0[context.0 as usize % BLOCK_CONTEXTS].prefetch();
    }

    #[inline(always)]
    pub fn add(&mut self, context: ContextId, tally: &Tally) {
        self.0[context.0 as usize % BLOCK_CONTEXTS].merge(tally);
    }
}

impl Tallies {
    /// Calls `add` with each source's keys for each block. `keys` are sorted by context.
    pub fn update<Source: Sync>(
        &mut self,
        contexts: usize,
        sources: &[Source],
        keys: impl Fn(&Source) -> &[SampleKey] + Sync,
        add: impl Fn(&Source, &[SampleKey], &mut Block) + Sync,
    ) {
        self.blocks.resize_with(contexts.div_ceil(BLOCK_CONTEXTS), Vec::new);
        self.blocks.par_iter_mut().enumerate().with_max_len(2).for_each(|(number, block)| {
            let first = number * BLOCK_CONTEXTS;
            let len = BLOCK_CONTEXTS.min(contexts - first);
            block.reserve_exact(len - block.len());
            block.resize(len, Tally::default());
            for source in sources {
                let keys = keys(source);
                let from = |context| keys.partition_point(|(id, _)| (id.0 as usize) < context);
                add(source, &keys[from(first)..from(first + BLOCK_CONTEXTS)], &mut Block(block));
            }
        });
    }

    /// Gives a tally even to contexts that occur in no run.
    pub fn cover(&mut self, contexts: usize) {
        self.update::<()>(contexts, &[], |()| &[], |(), _, _| {});
    }

    #[inline]
    pub fn get(&self, context: u32) -> &Tally {
        &self.blocks[context as usize / BLOCK_CONTEXTS][context as usize % BLOCK_CONTEXTS]
    }
}
