//! The trie of each allocation site, rooted at the site and trimmed as LLVM trims it.
//!
//! A site's contexts are partitioned frame by frame, each with a cursor into the index, and a
//! group is left alone as soon as it agrees on cold or not. Most frames are thus never read.
//! Sites are independent, and are built in parallel.

use std::ops::Range;

use memfleet_merge::{LocationId, Program, Shard};
use memfleet_model::{CallId, ContextId};
use rayon::prelude::*;

use super::call_sites::CallSites;
use super::types::AllocTypes;
use crate::labels::{BytesByType, LabelTable};

/// A node's place in its trie. Nodes are in pre-order, so a subtree is a range of them.
pub(crate) type TrieIndex = usize;

/// A run of frames that the same contexts share.
#[derive(Debug)]
pub(crate) struct StackNode {
    /// The root is its own parent.
    pub parent: TrieIndex,
    /// One past the last node of its subtree.
    pub end: TrieIndex,
    /// The place of its first frame in a context.
    pub first_frame: usize,
    pub types: AllocTypes,
    /// Whether a hintable allocation's frames end here or above.
    pub hintable: bool,
    /// The bytes of all contexts that pass it.
    pub bytes: BytesByType,
    /// The bytes of those that get an MIB, which a context that ends at a mixed node does not.
    pub mib_bytes: BytesByType,
    frames: Range<u32>,
    /// The node's own contexts come first.
    contexts: Range<u32>,
    own_contexts: u32,
}

/// The contexts of one site.
///
/// Every frame of an allocating call has a node to itself, mixed or not, so that each inlined
/// copy of the allocation is a subtree.
#[derive(Debug)]
pub(crate) struct CallStackTrie {
    pub nodes: Vec<StackNode>,
    /// The hintable allocating calls, and the node of each one's outermost frame, in pre-order.
    pub allocations: Vec<(TrieIndex, CallId)>,
    locations: Vec<LocationId>,
    contexts: Vec<ContextId>,
}

impl CallStackTrie {
    pub fn site(&self) -> LocationId {
        self.locations[0]
    }

    pub fn frames(&self, node: TrieIndex) -> &[LocationId] {
        let frames = &self.nodes[node].frames;
        &self.locations[frames.start as usize..frames.end as usize]
    }

    /// All contexts that pass `node`.
    pub fn contexts(&self, node: TrieIndex) -> &[ContextId] {
        let contexts = &self.nodes[node].contexts;
        &self.contexts[contexts.start as usize..contexts.end as usize]
    }

    /// The contexts that pass `node` and none of its children.
    pub fn own_contexts(&self, node: TrieIndex) -> &[ContextId] {
        &self.contexts(node)[..self.nodes[node].own_contexts as usize]
    }

    pub fn subtree(&self, node: TrieIndex) -> Range<TrieIndex> {
        node..self.nodes[node].end
    }

    /// In ascending order of location hash, as LLVM visits them.
    pub fn children(&self, node: TrieIndex) -> impl Iterator<Item = TrieIndex> {
        let end = self.nodes[node].end;
        let within = move |child| (child < end).then_some(child);
        std::iter::successors(within(node + 1), move |&child| within(self.nodes[child].end))
    }

    /// `node`, its parent, and so on up to the root.
    pub fn path_to_root(&self, node: TrieIndex) -> impl Iterator<Item = TrieIndex> {
        std::iter::successors(Some(node), |&node| (node > 0).then(|| self.nodes[node].parent))
    }

    /// The highest node, from `node` up, that is not mixed. Its frame is the deciding one.
    pub fn deciding(&self, node: TrieIndex) -> Option<TrieIndex> {
        self.path_to_root(node).take_while(|&above| !self.nodes[above].types.is_mixed()).last()
    }

    /// Fills in what each node sums over its subtree.
    fn sum_subtrees(&mut self) {
        for id in (1..self.nodes.len()).rev() {
            let StackNode { parent, end, bytes, mib_bytes, .. } = self.nodes[id];
            let parent = &mut self.nodes[parent];
            parent.end = parent.end.max(end);
            parent.bytes += bytes;
            parent.mib_bytes += mib_bytes;
        }
    }
}

/// Builds the trie of every site that has a hintable allocation, in order of site.
pub(crate) fn build_tries(
    program: &Program,
    calls: &CallSites,
    labels: &LabelTable,
) -> Vec<CallStackTrie> {
    let stepper = FrameStepper { shards: program.shards(), calls };
    let mut cursors: Vec<FrameCursor> = (program.shards().par_iter().enumerate())
        .flat_map_iter(|(number, shard)| {
            let cold = |context: ContextId| labels[context].is_cold();
            shard.context_ids().map(move |context| stepper.start(number, context, cold(context)))
        })
        .collect();
    cursors.par_sort_by_key(|cursor| stepper.location(cursor));
    cursors
        .par_chunk_by_mut(|a, b| a.rank == b.rank)
        .filter(|site| site.iter().any(|cursor| labels[cursor.context].hintable))
        .map(|site| TrieBuilder::new(stepper, labels).build(site))
        .collect()
}

/// One frame of one context.
#[derive(Clone, Copy)]
struct FrameCursor {
    /// [`CallSites::rank`] of the frame's location, or [`FrameCursor::ENDED`].
    rank: u32,
    context: ContextId,
    shard: u32,
    node: u32,
    call: CallId,
    /// The frame's place in `call`.
    offset: u16,
    cold: bool,
    /// Whether `call` is the context's first.
    allocating: bool,
}

impl FrameCursor {
    /// Sorts before every rank.
    const ENDED: u32 = 0;
}

/// Moves cursors outwards.
#[derive(Clone, Copy)]
struct FrameStepper<'a> {
    shards: &'a [Shard<'a>],
    calls: &'a CallSites,
}

impl FrameStepper<'_> {
    fn start(self, shard: usize, context: ContextId, cold: bool) -> FrameCursor {
        let node = self.shards[shard].leaf(context);
        let call = self.shards[shard].node(node).step.call();
        let rank = self.calls.rank(self.calls.locations(call)[0]);
        FrameCursor {
            rank,
            context,
            shard: shard as u32,
            node,
            call,
            offset: 0,
            cold,
            allocating: true,
        }
    }

    fn location(self, cursor: &FrameCursor) -> LocationId {
        self.calls.locations(cursor.call)[usize::from(cursor.offset)]
    }

    /// Moves by `frames`, which must not lead beyond the first frame of the next call.
    #[inline]
    fn advance(self, cursor: &mut FrameCursor, frames: usize) {
        cursor.offset += frames as u16;
        if usize::from(cursor.offset) == self.calls.locations(cursor.call).len() {
            let shard = &self.shards[cursor.shard as usize];
            cursor.allocating = false;
            let Some(parent) = shard.node(cursor.node).parent else {
                cursor.rank = FrameCursor::ENDED;
                return;
            };
            (cursor.node, cursor.offset) = (parent, 0);
            cursor.call = shard.node(parent).step.call();
        }
        cursor.rank = self.calls.rank(self.location(cursor));
    }
}

struct TrieBuilder<'a> {
    stepper: FrameStepper<'a>,
    labels: &'a LabelTable,
    trie: CallStackTrie,
}

impl<'a> TrieBuilder<'a> {
    fn new(stepper: FrameStepper<'a>, labels: &'a LabelTable) -> Self {
        let trie = CallStackTrie {
            nodes: vec![],
            allocations: vec![],
            locations: vec![],
            contexts: vec![],
        };
        Self { stepper, labels, trie }
    }

    fn build(mut self, cursors: &mut [FrameCursor]) -> CallStackTrie {
        let mut pending = vec![(0, 0..cursors.len())];
        while let Some((parent, range)) = pending.pop() {
            let id = self.trie.nodes.len();
            let group = &mut cursors[range.clone()];
            let own = self.add_node(parent, range.start, group);
            let mut end = range.end;
            for child in group[own..].chunk_by(|a, b| a.rank == b.rank).rev() {
                pending.push((id, end - child.len()..end));
                end -= child.len();
            }
        }
        self.trie.contexts = cursors.iter().map(|cursor| cursor.context).collect();
        self.trie.sum_subtrees();
        self.trie
    }

    /// Adds the node of a group whose cursors are at one location, and moves them past it.
    /// Returns how many contexts stay there; the others follow them, sorted by their next frame.
    fn add_node(
        &mut self,
        parent: TrieIndex,
        first_context: usize,
        group: &mut [FrameCursor],
    ) -> usize {
        let id = self.trie.nodes.len();
        let types = AllocTypes::union(group.iter().map(|cursor| AllocTypes::of(cursor.cold)));
        let first_location = self.trie.locations.len() as u32;
        let allocating = group.iter().any(|cursor| cursor.allocating);
        let allocates = allocating && self.add_allocation(id, group);
        if allocating {
            self.pass_frames(group, 1);
        } else if types.is_mixed() {
            self.pass_shared_frames(group);
        } else {
            self.trie.locations.push(self.stepper.location(&group[0]));
        }

        let mut own = group.len();
        if types.is_mixed() || (allocating && group.iter().any(|cursor| cursor.allocating)) {
            group.sort_unstable_by_key(|cursor| cursor.rank);
            own = group.partition_point(|cursor| cursor.rank == FrameCursor::ENDED);
        }
        let bytes_of = |c: &FrameCursor| self.labels[c.context].bytes_by_type();
        let own_bytes = group[..own].iter().map(bytes_of).sum();
        let above = self.trie.nodes.get(parent);
        self.trie.nodes.push(StackNode {
            parent,
            end: id + 1,
            first_frame: above.map_or(0, |above| above.first_frame + above.frames.len()),
            types,
            hintable: allocates || above.is_some_and(|above| above.hintable),
            bytes: own_bytes,
            mib_bytes: if types.is_mixed() { BytesByType::default() } else { own_bytes },
            frames: first_location..self.trie.locations.len() as u32,
            contexts: first_context as u32..(first_context + group.len()) as u32,
            own_contexts: own as u32,
        });
        own
    }

    /// Records the hintable call whose outermost frame the group is at, if there is one.
    fn add_allocation(&mut self, node: TrieIndex, group: &[FrameCursor]) -> bool {
        let ends_here = group.iter().find(|cursor| {
            cursor.allocating
                && usize::from(cursor.offset) + 1 == self.stepper.calls.locations(cursor.call).len()
                && self.labels[cursor.context].hintable
        });
        self.trie.allocations.extend(ends_here.map(|cursor| (node, cursor.call)));
        ends_here.is_some()
    }

    /// Passes frames until the group forks or a context ends, a whole call at a time if it can.
    fn pass_shared_frames(&mut self, group: &mut [FrameCursor]) {
        loop {
            let FrameCursor { call, offset, .. } = group[0];
            let in_step = group.iter().all(|cursor| (cursor.call, cursor.offset) == (call, offset));
            let rest_of_call = self.stepper.calls.locations(call).len() - usize::from(offset);
            self.pass_frames(group, if in_step { rest_of_call } else { 1 });
            let rank = group[0].rank;
            if rank == FrameCursor::ENDED || group.iter().any(|cursor| cursor.rank != rank) {
                return;
            }
        }
    }

    fn pass_frames(&mut self, group: &mut [FrameCursor], frames: usize) {
        let locations = &self.stepper.calls.locations(group[0].call)[group[0].offset.into()..];
        self.trie.locations.extend_from_slice(&locations[..frames]);
        group.iter_mut().for_each(|cursor| self.stepper.advance(cursor, frames));
    }
}
