//! Clones nodes, from the callers down, until each allocation's cold entries are on their own.

use super::edges::{CallersFirst, EdgeId, Graph, NodeId, Side};
use super::entries::EntrySet;
use crate::prediction::types::Types;

/// How many back edges may be followed one inside the other. It bounds our own stack, far above
/// what the depth of a real call stack allows.
const MAX_NESTED_CYCLES: usize = 512;

pub(super) fn clone_for(graph: &mut Graph, allocations: impl Iterator<Item = NodeId>) {
    let mut cloner = Cloner { graph, visits: Visits::default(), nested_cycles: 0 };
    for allocation in allocations {
        cloner.visits.round += 1;
        let own = cloner.graph.entries(allocation);
        cloner.visit(allocation, &own);
    }
    graph.remove_all_empty_edges();
}

/// The nodes visited for the current allocation.
#[derive(Default)]
struct Visits {
    round: u32,
    last_round: Vec<u32>,
}

impl Visits {
    /// Whether `node` is a bound, mixed original that is met for the first time.
    fn admit(&mut self, graph: &Graph, node: NodeId) -> bool {
        self.last_round.resize(graph.nodes.len(), 0);
        let admitted = self.last_round[node] != self.round
            && graph.nodes[node].original == node
            && graph.nodes[node].call.is_some()
            && graph.types(node).is_mixed();
        if admitted {
            self.last_round[node] = self.round;
        }
        admitted
    }
}

struct Cloner<'a> {
    graph: &'a mut Graph,
    visits: Visits,
    nested_cycles: usize,
}

impl Cloner<'_> {
    /// Splits `start` and its callers for the entries in `own`. Returns whether it was visited.
    fn visit(&mut self, start: NodeId, own: &EntrySet) -> bool {
        if !self.visits.admit(self.graph, start) {
            return false;
        }
        let mut walk = CallersFirst::new(self.graph, start);
        while let Some(node) = walk.next(self.graph, |edge| {
            !self.graph.edges[edge].back
                && self.graph.edges[edge].entries.common(own).next().is_some()
                && self.visits.admit(self.graph, self.graph.end(edge, Side::Caller))
        }) {
            self.split(node, own);
        }
        true
    }

    fn is_worth_splitting(&self, node: NodeId) -> bool {
        self.graph.edges(node, Side::Caller).len() > 1 && self.graph.types(node).is_mixed()
    }

    /// Moves callers of `node` to clones, cold ones first, so that the original stays not cold.
    fn split(&mut self, node: NodeId, own: &EntrySet) {
        if !self.is_worth_splitting(node) {
            return;
        }
        let mut callers = self.graph.edges(node, Side::Caller).to_vec();
        callers.sort_by_key(|&edge| {
            let entries = &self.graph.edges[edge].entries;
            let types = entries.types();
            (types.is_empty(), types.not_cold, !types.cold, entries.iter().next())
        });
        self.graph.edges_mut(node, Side::Caller).clone_from(&callers);
        for &edge in &callers {
            let entries = self.graph.edges[edge].entries.intersection(own);
            let caller = self.graph.end(edge, Side::Caller);
            if entries.is_empty() || self.graph.nodes[caller].call.is_none() {
                continue;
            }
            if !self.is_worth_splitting(node) {
                break;
            }
            if self.graph.edges[edge].back {
                let (edge, entries) = self.follow_back_edge(edge, entries, &callers);
                if !entries.is_empty() {
                    self.move_to_matching_clone(node, edge, &entries);
                }
            } else if entries.types().is_cold() || !self.callees_agree(node, node, &entries) {
                self.move_to_matching_clone(node, edge, &entries);
            }
        }
    }

    /// Splits the caller of a back edge, which was put off until the callee's cold callers had
    /// left. Returns the edge that then carries `entries`, and those of them that it carries.
    fn follow_back_edge(
        &mut self,
        edge: EdgeId,
        entries: EntrySet,
        known_edges: &[EdgeId],
    ) -> (EdgeId, EntrySet) {
        let (node, caller) =
            (self.graph.end(edge, Side::Callee), self.graph.end(edge, Side::Caller));
        self.nested_cycles += 1;
        let visited = self.nested_cycles <= MAX_NESTED_CYCLES && self.visit(caller, &entries);
        self.nested_cycles -= 1;
        if !visited {
            return (edge, entries);
        }
        let graph = &mut *self.graph;
        graph.remove_empty_edges(caller, Side::Callee);
        let from_new_clone = graph.edges(node, Side::Caller).iter().copied().find(|&other| {
            graph.nodes[graph.end(other, Side::Caller)].original == caller
                && graph.edges[other].entries.common(&entries).next().is_some()
                && !known_edges.contains(&other)
        });
        let edge = from_new_clone.unwrap_or(edge);
        (edge, graph.edges[edge].entries.intersection(&entries))
    }

    /// Whether `entries` want, of each callee of `node`, the hint that `version` gets from it.
    fn callees_agree(&self, node: NodeId, version: NodeId, entries: &EntrySet) -> bool {
        let graph = &*self.graph;
        graph.edges(node, Side::Callee).iter().all(|&edge| {
            let wanted = graph.edges[edge].entries.common_types(entries);
            let given = || {
                let edge = graph.find(version, Side::Callee, graph.end(edge, Side::Callee));
                edge.map_or(Types::default(), |edge| graph.edges[edge].entries.types())
            };
            wanted.is_empty() || wanted.agrees_with(given())
        })
    }

    fn move_to_matching_clone(&mut self, node: NodeId, edge: EdgeId, entries: &EntrySet) {
        let wanted = entries.types();
        let matching = self.graph.nodes[node].clones.iter().copied().find(|&clone| {
            let given = self.graph.types(clone);
            given.is_cold() == wanted.is_cold()
                && (!(given | wanted).is_mixed() || self.callees_agree(node, clone, entries))
        });
        let clone = matching.unwrap_or_else(|| self.graph.add_clone(node));
        self.graph.move_to_clone(edge, clone, entries);
    }
}
