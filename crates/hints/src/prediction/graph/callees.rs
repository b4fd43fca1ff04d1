//! Checks bound calls against the functions they can call, and finds the cycles that remain.

use memfleet_memprof::Guid;

use super::Link;
use super::edges::{EdgeId, NodeId, Side};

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
            let callee = self.graph.nodes[self.graph.end(edge, Side::Callee)].call?;
            let function = self.calls.function(callee);
            Some((edge, self.calls.targets(call, function).then_some(function)))
        };
        self.graph.edges(node, Side::Callee).iter().filter_map(target_of).collect()
    }

    /// Hands a callee edge to another caller, along with its entries' share of the caller edges.
    fn move_to_caller(&mut self, edge: EdgeId, to: NodeId) {
        let graph = &mut self.graph;
        let from = graph.end(edge, Side::Caller);
        let entries = graph.edges[edge].entries.clone();
        // A call of itself stays one, wherever it goes.
        let own_loop = graph.find(from, Side::Caller, from);
        if own_loop == Some(edge) {
            graph.edges[edge].entries.take(&entries);
            graph.remove_if_empty(edge);
            graph.connect(to, Side::Caller, to).add(entries);
            return;
        }
        graph.redirect(edge, Side::Caller, to, &entries);
        for above in graph.edges(from, Side::Caller).to_vec() {
            if Some(above) != own_loop {
                let moved = graph.edges[above].entries.intersection(&entries);
                if !moved.is_empty() {
                    graph.redirect(above, Side::Callee, to, &moved);
                }
            }
        }
    }

    /// Marks the edges that close a cycle, searching from each of `bound` that has no callers.
    pub(super) fn mark_back_edges(&mut self, bound: &[NodeId]) {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            Unseen,
            OnPath,
            Done,
        }
        let graph = &mut self.graph;
        let mut states = vec![State::Unseen; graph.nodes.len()];
        for &root in bound {
            if graph.nodes[root].call.is_none() || !graph.edges(root, Side::Caller).is_empty() {
                continue;
            }
            let mut path = vec![(root, 0)];
            while let Some((node, tried)) = path.pop() {
                let Some(&edge) = graph.edges(node, Side::Callee).get(tried) else {
                    states[node] = State::Done;
                    continue;
                };
                states[node] = State::OnPath;
                path.push((node, tried + 1));
                let callee = graph.end(edge, Side::Callee);
                match states[callee] {
                    State::Unseen => path.push((callee, 0)),
                    State::OnPath => graph.edges[edge].back = true,
                    State::Done => {}
                }
            }
        }
    }
}
