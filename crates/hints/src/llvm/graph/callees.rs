//! Checks calls against their callees, as LLVM's `handleCallsitesWithMultipleTargets` does, and
//! finds the cycles that remain, as its `markBackedges` does.
//!
//! A node's callee edges are grouped by the function that they lead into. Each function that the
//! call can target gets a node of its own, and the other edges go to an unbound node.

use memfleet_memprof::Guid;

use super::edges::{EdgeEnd, EdgeId, NodeId};
use super::link::Link;

impl Link<'_> {
    /// Leaves each of `bound` with callees in one function that it targets. Other targets get
    /// nodes of their own, which are added to `bound`; what it does not target gets an unbound one.
    pub(super) fn split_by_callee(&mut self, bound: &mut Vec<NodeId>) {
        for place in 0..bound.len() {
            let node = bound[place];
            let callees = self.targets_by_edge(node);
            let Some(first) = callees.iter().find_map(|&(_, target)| target) else {
                if !callees.is_empty() {
                    self.graph.nodes[node].call = None;
                }
                continue;
            };
            let mut parts = vec![(Some(first), node)];
            for (edge, target) in callees {
                let known = parts.iter().find(|part| part.0 == target).map(|part| part.1);
                let part = known.unwrap_or_else(|| {
                    let part = self.graph.add_node(target.and(self.graph.nodes[node].call));
                    self.graph.nodes[part].matching_calls =
                        self.graph.nodes[node].matching_calls.clone();
                    parts.push((target, part));
                    bound.extend(target.map(|_| part));
                    part
                });
                if part != node {
                    self.move_to_caller(edge, part);
                }
            }
        }
    }

    /// The edges to bound callees, each with the callee's function if the call targets it.
    fn targets_by_edge(&self, node: NodeId) -> Vec<(EdgeId, Option<Guid>)> {
        let target_of = |&edge: &EdgeId| {
            let call = self.graph.nodes[node].call?;
            let callee = self.graph.nodes[self.graph.end(edge, EdgeEnd::Callee)].call?;
            let function = self.calls.function(callee);
            Some((edge, self.assumed.targets(self.calls, call, function).then_some(function)))
        };
        self.graph.edges(node, EdgeEnd::Callee).iter().filter_map(target_of).collect()
    }

    /// Hands a callee edge to another caller, along with its MIBs' share of the caller edges.
    fn move_to_caller(&mut self, edge: EdgeId, to: NodeId) {
        let graph = &mut self.graph;
        let from = graph.end(edge, EdgeEnd::Caller);
        let mibs = graph.edges[edge].mibs.clone();
        // A call of itself stays one, wherever it goes.
        let own_loop = graph.find(from, EdgeEnd::Caller, from);
        if own_loop == Some(edge) {
            graph.edges[edge].mibs.take(&mibs);
            graph.remove_if_empty(edge);
            graph.connect(to, EdgeEnd::Caller, to).mibs.add(mibs);
            return;
        }
        graph.redirect(edge, EdgeEnd::Caller, to, &mibs);
        for above in graph.edges(from, EdgeEnd::Caller).to_vec() {
            if Some(above) != own_loop {
                let moved = graph.edges[above].mibs.intersection(&mibs);
                if !moved.is_empty() {
                    graph.redirect(above, EdgeEnd::Callee, to, &moved);
                }
            }
        }
    }

    /// Marks the edges that close a cycle, searching from each of `bound` that has no callers.
    pub(super) fn mark_back_edges(&mut self, bound: &[NodeId]) {
        #[derive(Clone, Copy, PartialEq)]
        enum SearchMark {
            Unseen,
            OnPath,
            Done,
        }
        let graph = &mut self.graph;
        let mut states = vec![SearchMark::Unseen; graph.nodes.len()];
        for &root in bound {
            if graph.nodes[root].call.is_none() || !graph.edges(root, EdgeEnd::Caller).is_empty() {
                continue;
            }
            let mut path = vec![(root, 0)];
            while let Some((node, tried)) = path.pop() {
                let Some(&edge) = graph.edges(node, EdgeEnd::Callee).get(tried) else {
                    states[node] = SearchMark::Done;
                    continue;
                };
                states[node] = SearchMark::OnPath;
                path.push((node, tried + 1));
                let callee = graph.end(edge, EdgeEnd::Callee);
                match states[callee] {
                    SearchMark::Unseen => path.push((callee, 0)),
                    SearchMark::OnPath => graph.edges[edge].back = true,
                    SearchMark::Done => {}
                }
            }
        }
    }
}
