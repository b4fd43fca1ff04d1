//! Restores the paths of the largest cold MIBs, as LLVM's `fixupImportantContexts` does.
//!
//! Binding can join the wrong nodes in a cycle. So each such stack is spelled out again in bound
//! nodes, and its MIB is put on the edges between them and taken off the edges that leave that
//! path.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::bind::Binding;
use super::edges::{ContextGraph, EdgeEnd, NodeId};
use super::link::{FrameNodes, Link};
use super::mibs::{MibId, MibSet};

impl Link<'_> {
    pub(super) fn repair_largest(
        &mut self,
        count: usize,
        frames: &FrameNodes,
        bindings: &[Binding],
    ) {
        // As in LLVM, MIBs are known here by their size: of two equal ones, the later stays.
        let mut largest = BTreeMap::new();
        for (number, mib) in self.input.mibs.iter().enumerate().filter(|(_, mib)| mib.cold) {
            largest.insert(mib.bytes.cold, number);
            if largest.len() > count {
                largest.pop_first();
            }
        }
        for number in largest.into_values() {
            let stack = self.input.stacks[number].iter().filter_map(|&at| frames.node(at));
            let mib = MibId::new(number, true);
            let path = bound_path(mib, &stack.collect::<Vec<_>>(), bindings);
            lay_along(&mut self.graph, mib, &path);
        }
    }
}

/// The bound nodes that spell out the start of `stack`, taking the longest at each step.
fn bound_path(mib: MibId, mut stack: &[NodeId], bindings: &[Binding]) -> Vec<NodeId> {
    let nodes: HashMap<&[NodeId], NodeId> = (bindings.iter())
        .filter(|binding| binding.mibs.contains(mib))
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

/// Puts `mib` on the edges of `path`, and takes it off those that leave the path.
fn lay_along(graph: &mut ContextGraph, mib: MibId, path: &[NodeId]) {
    let mib = MibSet::from_iter([mib]);
    let mut walked = foldhash::HashSet::default();
    for pair in path.windows(2) {
        graph.connect(pair[0], EdgeEnd::Caller, pair[1]).mibs.add(mib.clone());
        walked.insert((pair[0], pair[1]));
        for edge in graph.edges(pair[0], EdgeEnd::Caller).to_vec() {
            if !walked.contains(&(pair[0], graph.end(edge, EdgeEnd::Caller))) {
                graph.edges[edge].mibs.take(&mib);
            }
        }
    }
}
