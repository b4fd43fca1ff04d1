//! Some shards' part of an export.

use memfleet_memprof::indexed::Version;
use memfleet_memprof::{Allocations, Counters, MemProfSummary, StackArray, Tail, Thresholds};
use memfleet_merge::{Program, Shard};
use rayon::prelude::*;

use super::Options;
use super::callees::{Bytes, CalleeBytes};
use super::calls::Calls;

pub(super) struct Piece {
    pub(super) array: StackArray,
    /// One row per context, in their order.
    pub(super) allocations: Allocations,
    pub(super) summary: MemProfSummary,
    pub(super) callee_bytes: CalleeBytes,
}

impl Piece {
    /// An empty piece that takes the contexts of `shards`, and every call site, without growing.
    pub(super) fn with_room_for(shards: &[Shard], calls: &Calls, options: Options) -> Self {
        let frames_of = |shard: &Shard| -> usize {
            let steps = (0..shard.nodes() as u32).map(|node| shard.node(node).step);
            steps.map(|step| calls.frame_numbers(step.call()).len()).sum()
        };
        let frames: usize = shards.par_iter().map(frames_of).sum();
        let contexts = shards.iter().map(|shard| shard.context_ids().len()).sum();
        let (call_sites, call_site_frames) = calls.size();
        Self {
            array: StackArray::with_capacity(contexts + call_sites, frames + call_site_frames),
            allocations: Allocations::with_capacity(options.schema(), contexts),
            summary: MemProfSummary::default(),
            callee_bytes: CalleeBytes::default(),
        }
    }

    pub(super) fn append(&mut self, next: &Self) {
        self.allocations.append(&next.allocations, self.array.append(&next.array));
        self.summary.merge(&next.summary);
        self.callee_bytes.merge(&next.callee_bytes);
    }

    pub(super) fn of(
        program: &Program,
        shard: &Shard,
        calls: &Calls,
        thresholds: &Thresholds,
        options: Options,
    ) -> Self {
        let Self { mut array, mut allocations, mut summary, .. } =
            Self::with_room_for(std::slice::from_ref(shard), calls, options);
        let mut tails = Vec::<Tail>::with_capacity(shard.nodes());
        let mut bytes_at = vec![Bytes::default(); shard.nodes()];
        for context in shard.context_ids() {
            // Nodes are in depth-first order, so a stack's own frames come out next to each other.
            let leaf = shard.leaf(context);
            for node in (tails.len() as u32..=leaf).map(|number| shard.node(number)) {
                let outer = node.parent.map_or(Tail::default(), |parent| tails[parent as usize]);
                tails.push(array.extend(outer, calls.frame_numbers(node.step.call())));
            }
            let counters = match options.full_schema {
                true => program.counters(context),
                false => Counters { usage: program.usage(context), ..Counters::default() },
            };
            allocations.push(array.finish(tails[leaf as usize]), counters.to_fields());

            let alloc_type = thresholds.classify(counters.usage);
            let bytes = Bytes::of(counters.usage, alloc_type);
            summary.add(alloc_type, bytes.all);
            bytes_at[leaf as usize] = bytes;
        }
        let callee_bytes = match options.version {
            Version::V3 => CalleeBytes::default(),
            Version::V4 => CalleeBytes::of(shard, calls, bytes_at),
        };
        Self { array, allocations, summary, callee_bytes }
    }
}
