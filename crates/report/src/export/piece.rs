//! One shard's part of an export.

use memfleet_memprof::indexed::Version;
use memfleet_memprof::{Allocations, Counters, StackArray, Summary, Tail, Thresholds};
use memfleet_merge::{Program, Shard};

use super::Options;
use super::callees::{Bytes, CalleeBytes};
use super::calls::Calls;

pub(super) struct Piece {
    pub(super) array: StackArray,
    /// One row per context, in their order.
    pub(super) allocations: Allocations,
    pub(super) summary: Summary,
    pub(super) callee_bytes: CalleeBytes,
}

impl Piece {
    pub(super) fn of(
        program: &Program,
        shard: &Shard,
        calls: &Calls,
        thresholds: &Thresholds,
        options: Options,
    ) -> Self {
        let mut array = StackArray::default();
        let mut allocations =
            Allocations::with_capacity(options.schema(), shard.context_ids().len());
        let mut summary = Summary::default();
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
