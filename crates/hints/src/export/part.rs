//! The stacks, allocations and summary that some of a program's shards add to an export.

use memfleet_memprof::{Allocations, Counters, MemProfSummary, Schema, StackArray, Tail};
use memfleet_merge::{Program, Shard};
use rayon::prelude::*;

use super::calls::CallFrames;
use crate::labels::LabelTable;

pub(super) struct ProfilePart {
    pub(super) array: StackArray,
    /// One row per context, in their order.
    pub(super) allocations: Allocations,
    pub(super) summary: MemProfSummary,
}

impl ProfilePart {
    /// An empty part that takes the contexts of `shards`, and every call site, without growing.
    pub(super) fn with_room_for(shards: &[Shard], calls: &CallFrames, full_schema: bool) -> Self {
        let frames_of = |shard: &Shard| -> usize {
            let steps = (0..shard.nodes() as u32).map(|node| shard.node(node).step);
            steps.map(|step| calls.frame_numbers(step.call()).len()).sum()
        };
        let frames: usize = shards.par_iter().map(frames_of).sum();
        let contexts = shards.iter().map(|shard| shard.context_ids().len()).sum();
        let (call_sites, call_site_frames) = calls.size();
        let schema = if full_schema { Schema::full() } else { Schema::default() };
        Self {
            array: StackArray::with_capacity(contexts + call_sites, frames + call_site_frames),
            allocations: Allocations::with_capacity(schema, contexts),
            summary: MemProfSummary::default(),
        }
    }

    pub(super) fn append(&mut self, next: &Self) {
        self.allocations.append(&next.allocations, self.array.append(&next.array));
        self.summary.merge(&next.summary);
    }

    pub(super) fn of(
        program: &Program,
        shard: &Shard,
        calls: &CallFrames,
        labels: &LabelTable,
        full_schema: bool,
    ) -> Self {
        let Self { mut array, mut allocations, mut summary } =
            Self::with_room_for(std::slice::from_ref(shard), calls, full_schema);
        let mut tails = Vec::<Tail>::with_capacity(shard.nodes());
        for context in shard.context_ids() {
            // Nodes are in depth-first order, so a stack's own frames come out next to each other.
            let leaf = shard.leaf(context);
            for node in (tails.len() as u32..=leaf).map(|number| shard.node(number)) {
                let outer = node.parent.map_or(Tail::default(), |parent| tails[parent as usize]);
                tails.push(array.extend(outer, calls.frame_numbers(node.step.call())));
            }
            let counters = match full_schema {
                true => program.counters(context),
                false => Counters { usage: program.usage(context), ..Counters::default() },
            };
            allocations.push(array.finish(tails[leaf as usize]), counters.to_fields());

            summary
                .add(labels[context].alloc_type, labels[context].bytes.min(u64::MAX.into()) as u64);
        }
        Self { array, allocations, summary }
    }
}
