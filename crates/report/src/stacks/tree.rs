//! A program's stacks as one tree of function names, and the order in which to keep its nodes.
//!
//! Calls from different lines and from different instances of a template share a node, which
//! makes this tree much smaller than the index's tries. What is still too large to show is cut
//! from the lightest end: a subtree that goes is counted under an [`OTHER`] child of its parent.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};
use memfleet_merge::{Program, Shard};
use memfleet_model::ContextId;
use rayon::prelude::*;

use super::outline_functions;
use crate::analysis::{Analysis, Figures};

/// The node of the program itself, above the outermost calls.
pub(crate) const ROOT: u32 = 0;

/// What stands for the subtrees that were cut. No demangled name looks like it.
pub(crate) const OTHER: &str = "(other)";

pub(crate) struct TreeName {
    pub text: String,
    pub is_system: bool,
}

/// Parents come before their children.
pub(crate) struct CallTree {
    pub names: Vec<TreeName>,
    /// Each node's parent and name.
    nodes: Vec<[u32; 2]>,
    /// Each context's innermost node.
    leaves: Vec<u32>,
}

impl CallTree {
    /// Builds a small tree for each shard in parallel, then grafts them together in order.
    pub fn of(analysis: &Analysis) -> Self {
        let program = analysis.program();
        let (names, name_of_location) = distinct_names(analysis);
        let parts: Vec<_> = (program.shards().par_iter())
            .map(|shard| shard_tree(program, shard, &name_of_location))
            .collect();
        let mut whole = Trie::with_capacity(parts.iter().map(|part| part.0.len()).sum());
        let mut leaves = Vec::with_capacity(program.contexts());
        for (nodes, part_leaves) in parts {
            let mut grafted = vec![ROOT];
            for &[parent, name] in &nodes[1..] {
                grafted.push(whole.child(grafted[parent as usize], name));
            }
            leaves.extend(part_leaves.iter().map(|&leaf| grafted[leaf as usize]));
        }
        Self { names, nodes: whole.nodes, leaves }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The root is its own parent.
    #[inline]
    pub fn parent(&self, node: u32) -> u32 {
        self.nodes[node as usize][0]
    }

    /// The place in `names` of any node but the root.
    #[inline]
    pub fn name(&self, node: u32) -> usize {
        self.nodes[node as usize][1] as usize
    }

    #[inline]
    pub fn leaf(&self, context: ContextId) -> u32 {
        self.leaves[context.0 as usize]
    }

    /// For each node, the sum of the selected contexts that end in it.
    pub fn own_sums(
        &self,
        analysis: &Analysis,
        value: impl Fn(&Figures) -> u128 + Sync,
    ) -> Vec<u128> {
        let contexts = analysis.selected();
        let values: Vec<_> = contexts.par_iter().map(|&at| value(&analysis.figures(at))).collect();
        let mut sums = vec![0u128; self.len()];
        for (&context, value) in contexts.iter().zip(values) {
            let sum = &mut sums[self.leaf(context) as usize];
            *sum = sum.saturating_add(value);
        }
        sums
    }

    /// For each node, the sum of its whole subtree.
    pub fn subtree_sums(&self, mut sums: Vec<u128>) -> Vec<u128> {
        for (node, &[parent, _]) in self.nodes.iter().enumerate().skip(1).rev() {
            sums[parent as usize] = sums[parent as usize].saturating_add(sums[node]);
        }
        sums
    }

    /// The nodes below the root that weigh anything. Every beginning of the list is a tree.
    pub fn heaviest_first(subtree_sums: &[u128]) -> Vec<u32> {
        let nodes = subtree_sums.iter().zip(0..).skip(1).filter(|(sum, _)| **sum > 0);
        // Rounding keeps a parent at least as heavy as its children, and ties go to the parent.
        let key = |(&sum, node)| (Reverse((sum as f32).to_bits()), node);
        let mut keys: Vec<(_, u32)> = nodes.map(key).collect();
        keys.par_sort_unstable();
        keys.into_iter().map(|(_, node)| node).collect()
    }
}

/// The sorted names, and each location's place among them.
fn distinct_names(analysis: &Analysis) -> (Vec<TreeName>, Vec<u32>) {
    let (program, functions) = (analysis.program(), outline_functions(analysis));
    let mut order: Vec<_> = (0..functions.len()).collect();
    order.sort_by_key(|&function| &functions[function].name);
    let mut names = Vec::new();
    let mut name_of_function = vec![0; order.len()];
    for same in order.chunk_by(|&a, &b| functions[a].name == functions[b].name) {
        same.iter().for_each(|&function| name_of_function[function] = names.len() as u32);
        names.push(TreeName {
            text: functions[same[0]].name.clone(),
            is_system: same.iter().all(|&function| functions[function].is_system),
        });
    }
    let locations = program.functions().items().iter();
    (names, locations.map(|&at| name_of_function[program.function_of(at)]).collect())
}

/// One shard's nodes, and the leaves of its contexts.
fn shard_tree(program: &Program, shard: &Shard, names: &[u32]) -> (Vec<[u32; 2]>, Vec<u32>) {
    let mut trie = Trie::with_capacity(shard.nodes());
    let mut innermost = Vec::with_capacity(shard.nodes());
    for number in 0..shard.nodes() as u32 {
        let node = shard.node(number);
        let above = node.parent.map_or(ROOT, |parent| innermost[parent as usize]);
        let frames = program.call(node.step.call()).frames.iter().rev();
        let names = frames.map(|frame| names[frame.location().0 as usize]);
        innermost.push(names.fold(above, |parent, name| trie.child(parent, name)));
    }
    let leaves = shard.context_ids().map(|context| innermost[shard.leaf(context) as usize]);
    (trie.nodes, leaves.collect())
}

/// Most nodes have one child, so only the later children are in a hash table.
struct Trie {
    nodes: Vec<[u32; 2]>,
    /// `ROOT` where there is none.
    first_child: Vec<u32>,
    later_children: HashMap<[u32; 2], u32>,
}

impl Trie {
    fn with_capacity(nodes: usize) -> Self {
        let mut trie = Self {
            nodes: Vec::with_capacity(nodes),
            first_child: Vec::with_capacity(nodes),
            later_children: HashMap::new(),
        };
        trie.nodes.push([ROOT, 0]);
        trie.first_child.push(ROOT);
        trie
    }

    #[inline]
    fn child(&mut self, parent: u32, name: u32) -> u32 {
        let new = self.nodes.len() as u32;
        let child = match self.first_child[parent as usize] {
            ROOT => {
                self.first_child[parent as usize] = new;
                new
            }
            first if self.nodes[first as usize][1] == name => first,
            _ => *self.later_children.entry([parent, name]).or_insert(new),
        };
        if child == new {
            self.nodes.push([parent, name]);
            self.first_child.push(ROOT);
        }
        child
    }
}
