//! `CalleeGuids`: which functions each call site was seen to call, best first.
//!
//! Clang joins the lists of all inline instances of an indirect call and clones through the first
//! three entries only. So every instance of a source location gets the same list. Direct calls get
//! one too: clang ignores it there, and a call that the profiled build devirtualized may still be
//! indirect when the next build matches the profile.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use memfleet_memprof::Guid;
use memfleet_merge::{LocationId, Program, Shard};
use memfleet_model::CallId;
use rayon::prelude::*;

use super::calls::CallFrames;
use crate::labels::{BytesByType, LabelTable};

/// A call's source location, and a function that it calls.
type CallEdge = (LocationId, Guid);

/// The bytes of the contexts that pass each edge.
#[derive(Default)]
struct CalleeBytes(HashMap<CallEdge, BytesByType>);

impl CalleeBytes {
    fn of(shard: &Shard, calls: &CallFrames, labels: &LabelTable) -> Self {
        let mut bytes = vec![BytesByType::default(); shard.nodes()];
        for context in shard.context_ids() {
            bytes[shard.leaf(context) as usize] = labels[context].bytes_by_type();
        }
        let nodes = 0..shard.nodes() as u32;
        let mut last_below: Vec<u32> = nodes.clone().collect();
        for number in nodes.clone().rev() {
            if let Some(parent) = shard.node(number).parent {
                let (parent, child) = (parent as usize, number as usize);
                let below = bytes[child];
                bytes[parent] += below;
                last_below[parent] = last_below[parent].max(last_below[child]);
            }
        }
        let mut edges = HashMap::<CallEdge, (BytesByType, u32)>::default();
        for number in nodes {
            let node = shard.node(number);
            let caller = node.parent.map(|parent| shard.node(parent).step);
            let Some(caller) = caller.filter(|caller| !caller.gap()) else { continue };
            let edge = calls.edge(caller.call(), node.step.call());
            let (sum, counted_up_to) = edges.entry(edge).or_default();
            // Recursion passes an edge again further down, with bytes that are already counted.
            if number > *counted_up_to {
                *sum += bytes[number as usize];
                *counted_up_to = last_below[number as usize];
            }
        }
        Self(edges.into_iter().map(|(edge, (bytes, _))| (edge, bytes)).collect())
    }

    fn merge(mut self, other: Self) -> Self {
        other.0.iter().for_each(|(&edge, &bytes)| *self.0.entry(edge).or_default() += bytes);
        self
    }
}

/// The list of callees at each location.
#[derive(Default)]
pub(crate) struct Callees(HashMap<LocationId, Arc<[Guid]>>);

impl Callees {
    /// The lists that an export with these labels holds.
    pub(crate) fn of(program: &Program, labels: &LabelTable) -> Self {
        Self::with_frames(program, labels, &CallFrames::of(program))
    }

    pub(super) fn with_frames(program: &Program, labels: &LabelTable, calls: &CallFrames) -> Self {
        let parts = program.shards().par_iter().map(|shard| CalleeBytes::of(shard, calls, labels));
        Self::rank(program, &parts.reduce(CalleeBytes::default, CalleeBytes::merge))
    }

    /// Unites the callees on stacks with those that profiles listed. They are ordered by cold
    /// bytes, then by their place in those lists, then by all bytes.
    fn rank(program: &Program, seen: &CalleeBytes) -> Self {
        let mut ranks: HashMap<CallEdge, usize> = seen.0.keys().map(|&e| (e, usize::MAX)).collect();
        for call in (0..program.calls() as u32).map(|call| program.call(CallId(call))) {
            for (rank, &callee) in call.callees.iter().enumerate() {
                let best = ranks.entry((call.frames[0].location(), callee)).or_insert(rank);
                *best = rank.min(*best);
            }
        }
        let mut ordered: Vec<_> = (ranks.into_iter())
            .map(|(edge @ (location, callee), rank)| {
                let bytes = seen.0.get(&edge).copied().unwrap_or_default();
                (location, (Reverse(bytes.cold), rank, Reverse(bytes.total())), callee)
            })
            .collect();
        ordered.sort_unstable();
        let lists = ordered.chunk_by(|a, b| a.0 == b.0);
        Self(lists.map(|list| (list[0].0, list.iter().map(|ranked| ranked.2).collect())).collect())
    }

    pub(crate) fn at(&self, location: LocationId) -> Arc<[Guid]> {
        self.0.get(&location).cloned().unwrap_or_default()
    }
}
