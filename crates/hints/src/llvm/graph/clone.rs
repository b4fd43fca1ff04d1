//! Clones nodes until each allocation's cold MIBs are on their own, as LLVM's `identifyClones`
//! does.
//!
//! For one allocation at a time, mixed nodes are visited callers first. A caller edge whose MIBs
//! want another hint than the node gives moves to a clone, and takes those MIBs off the callee
//! edges with it. That splits the callees' caller edges in turn. A back edge's caller is visited
//! after its callee.

use super::edges::{CallersFirst, ContextGraph, EdgeEnd, EdgeId, NodeId};
use super::mibs::MibSet;
use crate::llvm::guess::Guess;
use crate::llvm::types::AllocTypes;

/// How many back edges may be followed one inside the other. It bounds our own stack, far above
/// what the depth of a real call stack allows.
const MAX_NESTED_CYCLES: usize = 512;

/// Returns false if it stopped at [`MAX_NESTED_CYCLES`] anywhere.
pub(super) fn identify_clones(
    graph: &mut ContextGraph,
    allocations: impl Iterator<Item = NodeId>,
    guess: Guess,
) -> bool {
    let mut cloner =
        Cloner { graph, guess, visits: Visits::default(), nested_cycles: 0, complete: true };
    for allocation in allocations {
        cloner.visits.round += 1;
        let own = cloner.graph.mibs(allocation);
        cloner.visit(allocation, &own);
    }
    cloner.graph.remove_all_empty_edges();
    cloner.complete
}

/// The nodes visited for the current allocation.
#[derive(Default)]
struct Visits {
    round: u32,
    last_round: Vec<u32>,
}

impl Visits {
    /// Whether `node` is a bound, mixed original that is met for the first time.
    fn admit(&mut self, graph: &ContextGraph, node: NodeId) -> bool {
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
    graph: &'a mut ContextGraph,
    guess: Guess,
    visits: Visits,
    nested_cycles: usize,
    complete: bool,
}

impl Cloner<'_> {
    /// Splits `start` and its callers for the MIBs in `own`. Returns whether it was visited.
    fn visit(&mut self, start: NodeId, own: &MibSet) -> bool {
        if !self.visits.admit(self.graph, start) {
            return false;
        }
        let mut walk = CallersFirst::new(self.graph, start);
        while let Some(node) = walk.next(self.graph, |edge| {
            !self.graph.edges[edge].back
                && self.graph.edges[edge].mibs.common(own).next().is_some()
                && self.visits.admit(self.graph, self.graph.end(edge, EdgeEnd::Caller))
        }) {
            self.split(node, own);
        }
        true
    }

    fn is_worth_splitting(&self, node: NodeId) -> bool {
        self.graph.edges(node, EdgeEnd::Caller).len() > 1 && self.graph.types(node).is_mixed()
    }

    /// Moves callers of `node` to clones, cold ones first, so that the original stays not cold.
    fn split(&mut self, node: NodeId, own: &MibSet) {
        if !self.is_worth_splitting(node) {
            return;
        }
        let mut callers = self.graph.edges(node, EdgeEnd::Caller).to_vec();
        callers.sort_by_key(|&edge| {
            let mibs = &self.graph.edges[edge].mibs;
            let types = self.graph.edges[edge].types();
            let first = mibs.iter().next().map_or(0, |mib| mib.number() as isize);
            let tie = if self.guess.reverses_ties() { -first } else { first };
            (mibs.is_empty(), types.not_cold, !types.cold, tie)
        });
        self.graph.edges_mut(node, EdgeEnd::Caller).clone_from(&callers);
        for &edge in &callers {
            let mibs = self.graph.edges[edge].mibs.intersection(own);
            let caller = self.graph.end(edge, EdgeEnd::Caller);
            if mibs.is_empty() || self.graph.nodes[caller].call.is_none() {
                continue;
            }
            if !self.is_worth_splitting(node) {
                break;
            }
            if self.graph.edges[edge].back {
                let (edge, mibs) = self.follow_back_edge(edge, mibs, &callers);
                if !mibs.is_empty() {
                    self.move_to_matching_clone(node, edge, &mibs);
                }
            } else if mibs.types().is_cold() || !self.callees_agree(node, node, &mibs) {
                self.move_to_matching_clone(node, edge, &mibs);
            }
        }
    }

    /// Splits the caller of a back edge, which was put off until the callee's cold callers had
    /// left. Returns the edge that then carries `mibs`, and those of them that it carries.
    fn follow_back_edge(
        &mut self,
        edge: EdgeId,
        mibs: MibSet,
        known_edges: &[EdgeId],
    ) -> (EdgeId, MibSet) {
        let (node, caller) =
            (self.graph.end(edge, EdgeEnd::Callee), self.graph.end(edge, EdgeEnd::Caller));
        self.nested_cycles += 1;
        self.complete &= self.nested_cycles <= MAX_NESTED_CYCLES;
        let visited = self.nested_cycles <= MAX_NESTED_CYCLES && self.visit(caller, &mibs);
        self.nested_cycles -= 1;
        if !visited {
            return (edge, mibs);
        }
        let graph = &mut *self.graph;
        graph.remove_empty_edges(caller, EdgeEnd::Callee);
        let from_new_clone = graph.edges(node, EdgeEnd::Caller).iter().copied().find(|&other| {
            graph.nodes[graph.end(other, EdgeEnd::Caller)].original == caller
                && graph.edges[other].mibs.common(&mibs).next().is_some()
                && !known_edges.contains(&other)
        });
        let edge = from_new_clone.unwrap_or(edge);
        (edge, graph.edges[edge].mibs.intersection(&mibs))
    }

    /// Whether `mibs` want, of each callee of `node`, the hint that `version` gets from it.
    fn callees_agree(&self, node: NodeId, version: NodeId, mibs: &MibSet) -> bool {
        let graph = &*self.graph;
        graph.edges(node, EdgeEnd::Callee).iter().all(|&edge| {
            let wanted = graph.edges[edge].mibs.common_types(mibs);
            let given = || {
                let edge = graph.find(version, EdgeEnd::Callee, graph.end(edge, EdgeEnd::Callee));
                edge.map_or(AllocTypes::default(), |edge| graph.edges[edge].types())
            };
            wanted.is_empty() || wanted.agrees_with(given())
        })
    }

    fn move_to_matching_clone(&mut self, node: NodeId, edge: EdgeId, mibs: &MibSet) {
        let wanted = mibs.types();
        let matching = self.graph.nodes[node].clones.iter().copied().find(|&clone| {
            let given = self.graph.types(clone);
            given.is_cold() == wanted.is_cold()
                && (!(given | wanted).is_mixed() || self.callees_agree(node, clone, mibs))
        });
        let clone = matching.unwrap_or_else(|| self.graph.add_clone(node));
        self.graph.move_to_clone(edge, clone, mibs);
    }
}
