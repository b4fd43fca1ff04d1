//! Follows every context of a program.
//!
//! Contexts are stored as tries from the outermost call, so each trie node takes one step from its
//! parent's cursor. Few cursors are distinct, and a step is worked out once per cursor and call.
//! Each task has shards and a table of its own, and only the destinations are joined.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use memfleet_memprof::Guid;
use memfleet_merge::{Program, Shard};
use memfleet_model::CallId;
use rayon::prelude::*;

use super::cursor::{Destination, WalkCursor, WalkFrame};
use super::frames::ProfiledLocation;
use super::graph::CallGraph;

/// More tasks balance better, and each repeats the steps that all shards share.
const TASKS_PER_THREAD: usize = 2;

#[derive(Default)]
pub(super) struct Followed {
    pub destinations: Numbering<Destination>,
    /// By context: a place in `destinations`.
    pub by_context: Vec<u32>,
    /// The functions that contexts pass in these modules, and that the binaries lack.
    pub absent: HashSet<Guid>,
}

/// Gives equal values equal numbers: their positions.
type Numbering<T> = IndexSet<T, foldhash::fast::RandomState>;

fn number<T: Eq + Hash>(numbering: &mut Numbering<T>, value: T) -> u32 {
    numbering.insert_full(value).0 as u32
}

#[derive(Clone, Copy)]
pub(super) struct Follower<'a> {
    pub program: &'a Program<'a>,
    pub graph: &'a CallGraph,
    pub locations: &'a [ProfiledLocation],
}

impl<'a> Follower<'a> {
    pub fn follow_all(self) -> Followed {
        let shards = self.program.shards();
        let per_task = shards.len().div_ceil(TASKS_PER_THREAD * rayon::current_num_threads());
        let parts: Vec<_> = shards.par_chunks(per_task.max(1)).map(|it| self.follow(it)).collect();
        let mut all = Followed::default();
        for part in parts {
            let destinations = part.destinations.into_iter();
            let numbers: Vec<_> =
                destinations.map(|it| number(&mut all.destinations, it)).collect();
            all.by_context.extend(part.by_context.iter().map(|&own| numbers[own as usize]));
            all.absent.extend(part.absent);
        }
        all
    }

    fn follow(self, shards: &[Shard]) -> Followed {
        let (mut followed, mut cursors) = (Followed::default(), Numbering::default());
        let start = number(&mut cursors, WalkCursor::default());
        let mut steps = HashMap::<(u32, CallId, bool), u32>::default();
        let mut ends = HashMap::<(u32, bool), u32>::default();
        let mut by_node = Vec::new();
        for shard in shards {
            by_node.clear();
            for node in (0..shard.nodes() as u32).map(|number| shard.node(number)) {
                let (from, gap) = node.parent.map_or((start, false), |it| by_node[it as usize]);
                let to = steps.entry((from, node.step.call(), gap)).or_insert_with(|| {
                    let mut cursor = cursors[from as usize].clone();
                    for frame in self.frames(node.step.call(), gap) {
                        cursor = cursor.step(self.graph, frame);
                        let function = frame.location.function;
                        if cursor.is_lost() && !self.graph.has_function(function) {
                            followed.absent.insert(function);
                        }
                    }
                    number(&mut cursors, cursor)
                });
                by_node.push((*to, node.step.gap()));
            }
            for context in shard.context_ids() {
                let cursor = by_node[shard.leaf(context) as usize].0;
                let is_hintable = self.program.measurement(context).hintable_bytes > 0;
                followed.by_context.push(*ends.entry((cursor, is_hintable)).or_insert_with(|| {
                    let cursor = &cursors[cursor as usize];
                    number(&mut followed.destinations, cursor.destination(self.graph, is_hintable))
                }));
            }
        }
        followed
    }

    /// The frames of a physical call, outermost first.
    pub fn frames(self, call: CallId, follows_gap: bool) -> impl Iterator<Item = WalkFrame<'a>> {
        let frames = self.program.call(call).frames.iter().rev().enumerate();
        frames.map(move |(depth, frame)| WalkFrame {
            location: &self.locations[frame.location().0 as usize],
            is_inlined: depth > 0,
            follows_gap: follows_gap && depth == 0,
        })
    }
}
