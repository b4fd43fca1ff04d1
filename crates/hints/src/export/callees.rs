//! `CalleeGuids`: which functions each call site was seen to call, best first.
//!
//! Clang joins the lists of all inline instances of an indirect call and clones through the first
//! three entries only. So every instance of a source location gets the same list. Direct calls get
//! one too: clang ignores it there, and a call that the profiled build devirtualized may still be
//! indirect when the next build matches the profile.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use memfleet_memprof::{AllocType, Guid, Thresholds, Usage};
use memfleet_merge::{LocationId, Program, Shard};
use memfleet_model::CallId;
use rayon::prelude::*;

use super::calls::Calls;

/// A call's source location, and a function that it calls.
type Edge = (LocationId, Guid);

#[derive(Clone, Copy, Default)]
pub(super) struct Bytes {
    pub(super) cold: u64,
    pub(super) all: u64,
}

impl Bytes {
    #[inline]
    pub(super) fn of(usage: Usage, alloc_type: AllocType) -> Self {
        let all = usage.bytes.try_into().unwrap_or(u64::MAX);
        Self { cold: if alloc_type == AllocType::Cold { all } else { 0 }, all }
    }

    #[inline]
    fn add(&mut self, other: Self) {
        self.cold = self.cold.saturating_add(other.cold);
        self.all = self.all.saturating_add(other.all);
    }
}

/// The bytes of the contexts that pass each edge.
#[derive(Default)]
pub(super) struct CalleeBytes(HashMap<Edge, Bytes>);

impl CalleeBytes {
    /// `bytes` has, for each node of the shard, the context that ends there.
    pub(super) fn of(shard: &Shard, calls: &Calls, mut bytes: Vec<Bytes>) -> Self {
        let nodes = 0..shard.nodes() as u32;
        let mut last_below: Vec<u32> = nodes.clone().collect();
        for number in nodes.clone().rev() {
            if let Some(parent) = shard.node(number).parent {
                let (parent, child) = (parent as usize, number as usize);
                let below = bytes[child];
                bytes[parent].add(below);
                last_below[parent] = last_below[parent].max(last_below[child]);
            }
        }
        let mut edges = HashMap::<Edge, (Bytes, u32)>::default();
        for number in nodes {
            let node = shard.node(number);
            let caller = node.parent.map(|parent| shard.node(parent).step);
            let Some(caller) = caller.filter(|caller| !caller.gap()) else { continue };
            let edge = calls.edge(caller.call(), node.step.call());
            let (sum, counted_up_to) = edges.entry(edge).or_default();
            // Recursion passes an edge again further down, with bytes that are already counted.
            if number > *counted_up_to {
                sum.add(bytes[number as usize]);
                *counted_up_to = last_below[number as usize];
            }
        }
        Self(edges.into_iter().map(|(edge, (bytes, _))| (edge, bytes)).collect())
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&edge, &bytes)| self.0.entry(edge).or_default().add(bytes));
    }
}

/// The list of callees at each location.
#[derive(Default)]
pub(crate) struct Callees(HashMap<LocationId, Arc<[Guid]>>);

impl Callees {
    /// The lists that an export with these thresholds holds, without the rest of it.
    pub(crate) fn of(program: &Program, thresholds: &Thresholds) -> Self {
        let calls = Calls::of(program);
        let parts = program.shards().par_iter().map(|shard| {
            let mut bytes_at = vec![Bytes::default(); shard.nodes()];
            for context in shard.context_ids() {
                let usage = program.usage(context);
                bytes_at[shard.leaf(context) as usize] =
                    Bytes::of(usage, thresholds.classify(usage));
            }
            CalleeBytes::of(shard, &calls, bytes_at)
        });
        let seen = parts.reduce(CalleeBytes::default, |mut sum, part| {
            sum.merge(&part);
            sum
        });
        Self::rank(program, &seen)
    }

    /// Unites the callees on stacks with those that profiles listed. They are ordered by cold
    /// bytes, then by their place in those lists, then by all bytes.
    pub(super) fn rank(program: &Program, seen: &CalleeBytes) -> Self {
        let mut ranks: HashMap<Edge, usize> = seen.0.keys().map(|&e| (e, usize::MAX)).collect();
        for call in (0..program.calls() as u32).map(|call| program.call(CallId(call))) {
            for (rank, &callee) in call.callees.iter().enumerate() {
                let best = ranks.entry((call.frames[0].location(), callee)).or_insert(rank);
                *best = rank.min(*best);
            }
        }
        let mut ordered: Vec<_> = (ranks.into_iter())
            .map(|(edge @ (location, callee), rank)| {
                let bytes = seen.0.get(&edge).copied().unwrap_or_default();
                (location, (Reverse(bytes.cold), rank, Reverse(bytes.all)), callee)
            })
            .collect();
        ordered.sort_unstable();
        let lists = ordered.chunk_by(|a, b| a.0 == b.0);
        Self(lists.map(|list| (list[0].0, list.iter().map(|entry| entry.2).collect())).collect())
    }

    pub(crate) fn at(&self, location: LocationId) -> Arc<[Guid]> {
        self.0.get(&location).cloned().unwrap_or_default()
    }
}
