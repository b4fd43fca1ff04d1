//! Deals the clones of each call to copies of its function, as LLVM's `assignFunctions` does.
//!
//! Functions are taken one at a time, and within one its allocations and then its other calls. The
//! n-th version of a call opens the n-th copy of the function if there is none yet, and ties its
//! callers to that copy. Later calls must go where their callers are tied; a version whose callers
//! are tied to several copies, or to one that another version holds, is cloned again. The deal is
//! greedy and sees only MIBs, so a context can end up in a copy that was made for others.

use std::collections::VecDeque;

use memfleet_memprof::Guid;

use super::edges::{ContextGraph, EdgeEnd, EdgeId, NodeId};

/// One copy of a function. Number 0 is the original, and number n is `NAME.memprof.n`.
pub(super) type FunctionClone = (Guid, u32);

/// Where a node's call is, and where it goes.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    /// The copy of its function that holds the call.
    pub copy: u32,
    /// The copy that holds its matching calls. LLVM moves those of the original node when it places
    /// a clone, so this can differ from `copy`.
    pub matching_copy: u32,
    pub callee: Option<FunctionClone>,
}

/// A function with bound calls.
pub(super) struct DealtFunction {
    pub function: Guid,
    /// The original node of each call, in the order of dealing.
    pub nodes: Vec<NodeId>,
    /// The original counts as one, from the moment that a call is placed in it.
    pub copies: u32,
}

pub(super) struct Dealer<'a> {
    graph: &'a mut ContextGraph,
    /// One for each node of the graph.
    pub placements: Vec<Placement>,
    /// The number of nodes at which dealing stops. In a cycle nothing else proves that it ends.
    node_limit: usize,
}

/// The versions of one call while they are dealt.
struct Hand {
    function: Guid,
    /// For each copy of the function, the version that it holds.
    holders: Vec<Option<NodeId>>,
    waiting: VecDeque<NodeId>,
}

impl<'a> Dealer<'a> {
    pub fn new(graph: &'a mut ContextGraph, node_limit: usize) -> Self {
        Self { placements: vec![Placement::default(); graph.nodes.len()], graph, node_limit }
    }

    pub fn deal(&mut self, function: &mut DealtFunction) {
        for &original in &function.nodes {
            if self.graph.nodes[original].clones.is_empty() {
                continue;
            }
            let emptied = !self.graph.has_mibs(original);
            let mut hand = Hand {
                function: function.function,
                holders: vec![None; function.copies as usize],
                waiting: self.graph.versions(original).skip(emptied.into()).collect(),
            };
            let mut dealt = 0;
            while let Some(version) = hand.waiting.pop_front()
                && self.graph.nodes.len() <= self.node_limit
            {
                dealt += 1;
                if dealt > hand.holders.len() {
                    self.open_copy(&mut hand, version);
                } else {
                    self.follow_callers(&mut hand, version);
                }
            }
            function.copies = hand.holders.len() as u32;
        }
    }

    /// The edges from the bound callers of `node`.
    fn caller_edges(&self, node: NodeId) -> Vec<(EdgeId, NodeId)> {
        let edges = self.graph.edges(node, EdgeEnd::Caller).iter();
        let callers = edges.map(|&edge| (edge, self.graph.end(edge, EdgeEnd::Caller)));
        callers.filter(|&(_, caller)| self.graph.nodes[caller].call.is_some()).collect()
    }

    /// Adds a copy of the function for `version`. Callers that were tied to the copy of its first
    /// tied caller move there, and take with them the other calls that they reach.
    fn open_copy(&mut self, hand: &mut Hand, version: NodeId) {
        let copy = hand.holders.len() as u32;
        hand.holders.push(None);
        let callers = self.caller_edges(version);
        let tied = callers.iter().find_map(|&(_, caller)| self.placements[caller].callee);
        if copy == 0 || tied.is_none() {
            self.place(hand, version, copy);
            for (_, caller) in callers {
                self.placements[caller].callee = Some((hand.function, copy));
            }
            return;
        }
        for (edge, caller) in callers {
            if self.graph.edges[edge].mibs.is_empty() || self.placements[caller].callee != tied {
                continue;
            }
            self.placements[caller].callee = Some((hand.function, copy));
            for other in self.graph.edges(caller, EdgeEnd::Callee).to_vec() {
                let callee = self.graph.end(other, EdgeEnd::Callee);
                if ![version, caller].contains(&callee)
                    && self.graph.nodes[callee].call.is_some()
                    && !self.graph.edges[other].mibs.is_empty()
                {
                    let clone = self.split_off(other, None);
                    (self.placements[clone].copy, self.placements[clone].matching_copy) =
                        (copy, copy);
                }
            }
        }
        self.follow_callers(hand, version);
    }

    /// Places `version` where its first caller wants it. Callers that are tied elsewhere get
    /// clones, one for each copy, which wait for their own turn.
    fn follow_callers(&mut self, hand: &mut Hand, version: NodeId) {
        let mut home = None;
        let mut clones: Vec<(FunctionClone, NodeId)> = vec![];
        for (edge, caller) in self.caller_edges(version) {
            if self.graph.edges[edge].mibs.is_empty() {
                continue;
            }
            let Some(tied @ (function, copy)) = self.placements[caller].callee else {
                let copy = *home.get_or_insert_with(|| self.place_anywhere(hand, version));
                self.placements[caller].callee = Some((hand.function, copy));
                continue;
            };
            if function != hand.function {
                continue;
            }
            if home.is_none() && hand.holders[copy as usize].is_none() {
                self.place(hand, version, copy);
                home = Some(copy);
            } else if home != Some(copy) {
                let known = clones.iter().find(|clone| clone.0 == tied).map(|clone| clone.1);
                let clone = self.split_off(edge, known);
                if known.is_none() {
                    clones.push((tied, clone));
                    hand.waiting.push_back(clone);
                }
            }
        }
        if home.is_none() {
            self.place_anywhere(hand, version);
        }
    }

    /// No more versions have been dealt than there are copies, so one copy is free.
    fn place_anywhere(&mut self, hand: &mut Hand, version: NodeId) -> u32 {
        let copy = hand.holders.iter().position(Option::is_none).unwrap_or(0) as u32;
        self.place(hand, version, copy);
        copy
    }

    fn place(&mut self, hand: &mut Hand, version: NodeId, copy: u32) {
        hand.holders[copy as usize] = Some(version);
        self.placements[version].copy = copy;
        let original = &mut self.placements[self.graph.nodes[version].original];
        if original.matching_copy == 0 {
            original.matching_copy = copy;
        }
    }

    /// Moves a whole edge to a clone of its callee, which is made unless one is given.
    fn split_off(&mut self, edge: EdgeId, clone: Option<NodeId>) -> NodeId {
        let callee = self.graph.end(edge, EdgeEnd::Callee);
        let clone = clone.unwrap_or_else(|| {
            self.placements.push(self.placements[callee]);
            self.graph.add_clone(callee)
        });
        let mibs = self.graph.edges[edge].mibs.clone();
        self.graph.move_to_clone(edge, clone, &mibs);
        self.graph.remove_empty_edges(clone, EdgeEnd::Callee);
        self.graph.remove_empty_edges(callee, EdgeEnd::Callee);
        clone
    }
}
