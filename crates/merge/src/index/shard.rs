//! A shard: a fixed number of neighbouring contexts, as a trie rooted at the outermost call.
//!
//! ```text
//! contexts, outermost first      node    0  1  2  3
//!   main > load > grow           parent  -  0  1  0
//!   main > serve                 step    main  load  grow  serve      leaves 2, 3
//! ```

use memfleet_memprof::MAX_CONTEXT_FRAMES;
use memfleet_model::{ContextId, Step};

use crate::format::columns::COLUMNS;
use crate::format::convert::Stores;
use crate::format::packed::PackedRows;
use crate::format::stored::{ArchivedStoredShard, SHARD_CONTEXTS};

/// One physical call in a shard's trie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShardNode {
    /// The next outer call's node, which has a lower number.
    pub parent: Option<u32>,
    /// The call.
    pub step: Step,
}

/// Neighbouring contexts of a program, as a trie rooted at the outermost call.
///
/// Nodes are numbered depth-first. A context's leaf may have children.
pub struct Shard<'a> {
    first_context: u32,
    nodes: &'a [rkyv::Archived<[u32; 2]>],
    leaves: &'a [rkyv::Archived<u32>],
    pub(super) tallies: PackedRows<'a, COLUMNS>,
}

impl<'a> Shard<'a> {
    /// Returns `None` unless the shard has `contexts` contexts and every number in it is in range.
    pub(super) fn new(
        stored: &'a ArchivedStoredShard,
        position: usize,
        contexts: usize,
        calls: usize,
    ) -> Option<Self> {
        let shard = Self {
            first_context: (position * SHARD_CONTEXTS).try_into().ok()?,
            nodes: &stored.nodes,
            leaves: &stored.leaves,
            tallies: PackedRows::new(&stored.tallies, contexts)?,
        };
        let mut depths = Vec::<u32>::with_capacity(shard.nodes());
        for number in 0..shard.nodes() {
            let ShardNode { parent, step } = shard.node(number as u32);
            let above = parent.map_or(Some(&0), |parent| depths.get(parent as usize))?;
            if step.call().0 as usize >= calls || *above as usize >= MAX_CONTEXT_FRAMES {
                return None;
            }
            depths.push(above + 1);
        }
        let in_range = shard.leaves.iter().all(|leaf| (leaf.to_native() as usize) < shard.nodes());
        (in_range && shard.leaves.len() == contexts).then_some(shard)
    }

    /// The shard's contexts.
    pub fn context_ids(
        &self,
    ) -> impl ExactSizeIterator<Item = ContextId> + DoubleEndedIterator + Clone + use<> {
        (self.first_context..self.first_context + self.leaves.len() as u32).map(ContextId)
    }

    /// The node of the innermost call of one of the shard's contexts.
    #[inline]
    pub fn leaf(&self, context: ContextId) -> u32 {
        self.leaves[(context.0 - self.first_context) as usize].into()
    }

    /// The number of nodes.
    #[inline]
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }

    /// One node.
    #[inline]
    pub fn node(&self, number: u32) -> ShardNode {
        let [parent, step] = self.nodes[number as usize].map(u32::from);
        // The comparison is false for `NO_PARENT`, and ends every walk even if the file changes.
        ShardNode { parent: (parent < number).then_some(parent), step: step.load() }
    }

    /// The steps from a node to the outermost call.
    #[inline]
    pub fn steps_from(&self, number: u32) -> impl Iterator<Item = Step> + Clone {
        let mut next = Some(number);
        std::iter::from_fn(move || {
            let node = self.node(next?);
            next = node.parent;
            Some(node.step)
        })
    }
}
