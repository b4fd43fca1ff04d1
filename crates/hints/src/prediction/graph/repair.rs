//! Restores the true path of the largest cold entries, which binding may have bent in a cycle.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::bind::Binding;
use super::edges::{Graph, NodeId, Side};
use super::entries::{EntryId, EntrySet};
use super::{Frames, Link};

impl Link<'_> {
    pub(super) fn repair_largest(&mut self, count: usize, frames: &Frames, bindings: &[Binding]) {
        // As in LLVM, entries are known here by their size: of two equal ones, the later stays.
        let mut largest = BTreeMap::new();
        for (number, entry) in self.input.entries.iter().enumerate().filter(|(_, entry)| entry.cold)
        {
            largest.insert(entry.bytes.cold, number);
            if largest.len() > count {
                largest.pop_first();
            }
        }
        for number in largest.into_values() {
            let stack = self.input.stacks[number].iter().filter_map(|&at| frames.node(at));
            let entry = EntryId::new(number, true);
            let path = bound_path(entry, &stack.collect::<Vec<_>>(), bindings);
            lay_along(&mut self.graph, entry, &path);
        }
    }
}

/// The bound nodes that spell out the start of `stack`, taking the longest at each step.
fn bound_path(entry: EntryId, mut stack: &[NodeId], bindings: &[Binding]) -> Vec<NodeId> {
    let nodes: HashMap<&[NodeId], NodeId> = (bindings.iter())
        .filter(|binding| binding.entries.contains(entry))
        .map(|binding| (&binding.frames[..], binding.node))
        .collect();
    let longest = nodes.keys().map(|frames| frames.len()).max().unwrap_or(0);
    let mut path = vec![];
    while let Some((length, &node)) = (1..=longest.min(stack.len()))
        .rev()
        .find_map(|length| Some((length, nodes.get(&stack[..length])?)))
    {
        path.push(node);
        stack = &stack[length..];
    }
    path
}

/// Puts `entry` on the edges of `path`, and takes it off those that leave the path.
fn lay_along(graph: &mut Graph, entry: EntryId, path: &[NodeId]) {
    let entry = EntrySet::from_iter([entry]);
    let mut walked = foldhash::HashSet::default();
    for pair in path.windows(2) {
        graph.connect(pair[0], Side::Caller, pair[1]).add(entry.clone());
        walked.insert((pair[0], pair[1]));
        for edge in graph.edges(pair[0], Side::Caller).to_vec() {
            if !walked.contains(&(pair[0], graph.end(edge, Side::Caller))) {
                graph.edges[edge].entries.take(&entry);
            }
        }
    }
}
