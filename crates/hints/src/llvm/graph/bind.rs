//! Ties the graph's frames to the program's calls, as LLVM's `updateStackNodes` does.
//!
//! A call with inlined frames spans a chain of frame nodes. Longest chains first, each claims the
//! MIBs that lie on all its edges. Then, callers first, each claim gets a node that replaces its
//! chain. Edges record which MIBs pass them but not in what order, so in a cycle the result can
//! differ from the stacks. LLVM's does too, and that is why recursion costs hints.

use memfleet_model::CallId;

use super::edges::{CallersFirst, ContextGraph, EdgeEnd, NodeId};
use super::link::{FrameNodes, Link};
use super::mibs::{MibId, MibSet};

/// The frames of a call, from the innermost up to the last that has a node in the graph.
struct Chain {
    call: CallId,
    /// The frames' nodes, innermost first.
    frames: Vec<NodeId>,
    matching_calls: Vec<CallId>,
    is_cut: bool,
    claim: MibSet,
}

/// A node that stands for a run of frames.
pub(super) struct Binding {
    pub node: NodeId,
    pub frames: Vec<NodeId>,
    pub mibs: MibSet,
}

impl Link<'_> {
    /// Binds every annotated call that some MIB passes. Returns the bindings in the order made.
    pub(super) fn bind_calls(&mut self, frames: &FrameNodes) -> Vec<Binding> {
        let mut chains = self.chains_by_last_frame(frames);
        let originals = self.sources.len();
        for (last, chains) in chains.iter_mut().enumerate() {
            if !chains.is_empty() && !is_lone_frame(chains) {
                self.claim(last, chains);
            }
        }
        self.spread_duplicates(originals);

        let mut bindings = vec![];
        let mut seen = vec![false; chains.len()];
        for allocation in self.allocations.clone() {
            let mut walk = CallersFirst::new(&self.graph, allocation);
            while let Some(node) = walk.next(&self.graph, |edge| {
                let seen = seen.get_mut(self.graph.end(edge, EdgeEnd::Caller));
                !self.graph.edges[edge].mibs.is_empty()
                    && seen.is_some_and(|seen| !std::mem::replace(seen, true))
            }) {
                bind_frame(&mut self.graph, node, std::mem::take(&mut chains[node]), &mut bindings);
            }
        }
        bindings
    }

    fn chains_by_last_frame(&self, frames: &FrameNodes) -> Vec<Vec<Chain>> {
        let mut chains: Vec<Vec<Chain>> = self.graph.nodes.iter().map(|_| vec![]).collect();
        for call in self.calls.ids().filter(|&it| self.assumed.inlining.of(it).is_annotated()) {
            let locations = self.calls.locations(call);
            let frames: Vec<NodeId> = locations.iter().map_while(|&at| frames.node(at)).collect();
            if let Some(&last) = frames.last() {
                let is_cut = frames.len() < locations.len();
                chains[last].push(Chain {
                    call,
                    frames,
                    matching_calls: vec![],
                    is_cut,
                    claim: MibSet::default(),
                });
            }
        }
        chains
    }

    /// Shares out the MIBs of frame `last` among the chains that end at it, longest first.
    fn claim(&mut self, last: NodeId, chains: &mut [Chain]) {
        let calls = self.calls;
        chains.sort_by_cached_key(|chain| {
            let locations = &calls.locations(chain.call)[..chain.frames.len()];
            let ranks: Vec<u32> = locations.iter().map(|&at| calls.rank(at)).collect();
            (std::cmp::Reverse(ranks.len()), ranks, calls.place(chain.call))
        });
        let mut unclaimed = self.graph.mibs(last);
        for equal in chains.chunk_by_mut(|a, b| a.frames == b.frames) {
            let mut functions = equal
                .chunk_by_mut(|a, b| calls.function(a.call) == calls.function(b.call))
                .peekable();
            while let Some([chain, matching @ ..]) = functions.next() {
                chain.matching_calls = matching.iter().map(|other| other.call).collect();
                let mut claim = along(&self.graph, &chain.frames, &unclaimed);
                if chain.is_cut {
                    for &edge in self.graph.edges(last, EdgeEnd::Caller) {
                        claim.take(&self.graph.edges[edge].mibs);
                    }
                }
                // Equal calls of one function share a node; other functions need their own MIBs.
                chain.claim = match functions.peek() {
                    Some(_) => claim.iter().map(|mib| self.duplicate(mib)).collect(),
                    None => unclaimed.take(&claim),
                };
            }
        }
    }

    fn duplicate(&mut self, mib: MibId) -> MibId {
        self.sources.push(mib.number());
        MibId::new(self.sources.len() - 1, mib.is_cold())
    }

    /// Puts each duplicate on all edges of the MIB that it copies.
    fn spread_duplicates(&mut self, originals: usize) {
        let mut duplicates: Vec<Vec<usize>> = vec![vec![]; originals];
        for (number, &source) in self.sources.iter().enumerate().skip(originals) {
            duplicates[source].push(number);
        }
        for edge in &mut self.graph.edges {
            let copies = edge.mibs.iter().flat_map(|mib| {
                let numbers = duplicates[mib.number()].iter();
                numbers.map(move |&number| MibId::new(number, mib.is_cold()))
            });
            let copies = copies.collect();
            edge.mibs.add(copies);
        }
    }
}

/// Whether a frame's only call has no other frame, so that it can have the frame's node.
fn is_lone_frame(chains: &[Chain]) -> bool {
    matches!(chains, [only] if only.frames.len() == 1)
}

/// Those of `mibs` that lie on every edge of a run of frames.
fn along(graph: &ContextGraph, frames: &[NodeId], mibs: &MibSet) -> MibSet {
    let mut common: Option<MibSet> = None;
    for pair in frames.windows(2) {
        let Some(edge) = graph.find(pair[0], EdgeEnd::Caller, pair[1]) else {
            return MibSet::default();
        };
        common = Some(graph.edges[edge].mibs.intersection(common.as_ref().unwrap_or(mibs)));
    }
    common.unwrap_or_else(|| mibs.clone())
}

/// Gives a node to each chain that ends at frame `last` and still has some of its claim.
fn bind_frame(
    graph: &mut ContextGraph,
    last: NodeId,
    chains: Vec<Chain>,
    bindings: &mut Vec<Binding>,
) {
    if chains.is_empty() {
        return;
    }
    let present = graph.mibs(last);
    if is_lone_frame(&chains) {
        graph.nodes[last].call = Some(chains[0].call);
        bindings.push(Binding { node: last, frames: vec![last], mibs: present });
        return;
    }
    for Chain { call, frames, matching_calls, claim, .. } in chains {
        let mibs = along(graph, &frames, &claim.intersection(&present));
        if mibs.is_empty() {
            continue;
        }
        let node = graph.add_node(Some(call));
        graph.nodes[node].matching_calls = matching_calls;
        graph.transfer(frames[0], node, EdgeEnd::Callee, &mibs);
        graph.transfer(last, node, EdgeEnd::Caller, &mibs);
        for pair in frames.windows(2) {
            if let Some(edge) = graph.find(pair[0], EdgeEnd::Caller, pair[1]) {
                graph.edges[edge].take_keeping_types(&mibs);
                graph.remove_if_empty(edge);
            }
        }
        bindings.push(Binding { node, frames, mibs });
    }
}
