//! Ties the graph's frames to the calls of the program, which may hold several each.
//!
//! Edges remember which entries pass them but not when, so in a cycle the result can differ from
//! the stacks. LLVM's does too, and that is why recursion costs hints.

use memfleet_model::CallId;

use super::edges::{CallersFirst, Graph, NodeId, Side};
use super::entries::{EntryId, EntrySet};
use super::{Frames, Link};

/// A call, cut at its first frame that no entry passes.
struct Chain {
    call: CallId,
    /// The frames' nodes, innermost first.
    frames: Vec<NodeId>,
    is_cut: bool,
    claim: EntrySet,
}

/// A node that stands for a run of frames.
pub(super) struct Binding {
    pub node: NodeId,
    pub frames: Vec<NodeId>,
    pub entries: EntrySet,
}

impl Link<'_> {
    /// Binds every annotated call that some entry passes. Returns the bindings in the order made.
    pub(super) fn bind_calls(&mut self, frames: &Frames) -> Vec<Binding> {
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
                let seen = seen.get_mut(self.graph.end(edge, Side::Caller));
                !self.graph.edges[edge].entries.is_empty()
                    && seen.is_some_and(|seen| !std::mem::replace(seen, true))
            }) {
                bind_frame(&mut self.graph, node, std::mem::take(&mut chains[node]), &mut bindings);
            }
        }
        bindings
    }

    fn chains_by_last_frame(&self, frames: &Frames) -> Vec<Vec<Chain>> {
        let mut chains: Vec<Vec<Chain>> = self.graph.nodes.iter().map(|_| vec![]).collect();
        for &call in &self.input.annotated_calls {
            let locations = self.calls.locations(call);
            let frames: Vec<NodeId> = locations.iter().map_while(|&at| frames.node(at)).collect();
            if let Some(&last) = frames.last() {
                let is_cut = frames.len() < locations.len();
                chains[last].push(Chain { call, frames, is_cut, claim: EntrySet::default() });
            }
        }
        chains
    }

    /// Shares out the entries of frame `last` among the chains that end at it, longest first.
    fn claim(&mut self, last: NodeId, chains: &mut [Chain]) {
        let calls = self.calls;
        chains.sort_by_cached_key(|chain| {
            let locations = &calls.locations(chain.call)[..chain.frames.len()];
            let ranks: Vec<u32> = locations.iter().map(|&at| calls.rank(at)).collect();
            (std::cmp::Reverse(ranks.len()), ranks, calls.function(chain.call))
        });
        let mut unclaimed = self.graph.entries(last);
        for equal in chains.chunk_by_mut(|a, b| a.frames == b.frames) {
            let mut functions = equal
                .chunk_by_mut(|a, b| calls.function(a.call) == calls.function(b.call))
                .peekable();
            while let Some([chain, ..]) = functions.next() {
                let mut claim = along(&self.graph, &chain.frames, &unclaimed);
                if chain.is_cut {
                    for &edge in self.graph.edges(last, Side::Caller) {
                        claim.take(&self.graph.edges[edge].entries);
                    }
                }
                // Equal calls of one function share a node; other functions need their own entries.
                chain.claim = match functions.peek() {
                    Some(_) => claim.iter().map(|entry| self.duplicate(entry)).collect(),
                    None => unclaimed.take(&claim),
                };
            }
        }
    }

    fn duplicate(&mut self, entry: EntryId) -> EntryId {
        self.sources.push(entry.number());
        EntryId::new(self.sources.len() - 1, entry.is_cold())
    }

    /// Puts each duplicate on all edges of the entry that it copies.
    fn spread_duplicates(&mut self, originals: usize) {
        let mut duplicates: Vec<Vec<usize>> = vec![vec![]; originals];
        for (number, &source) in self.sources.iter().enumerate().skip(originals) {
            duplicates[source].push(number);
        }
        for edge in &mut self.graph.edges {
            let copies = edge.entries.iter().flat_map(|entry| {
                let numbers = duplicates[entry.number()].iter();
                numbers.map(move |&number| EntryId::new(number, entry.is_cold()))
            });
            let copies = copies.collect();
            edge.entries.add(copies);
        }
    }
}

/// Whether a frame's only call has no other frame, so that it can have the frame's node.
fn is_lone_frame(chains: &[Chain]) -> bool {
    matches!(chains, [only] if only.frames.len() == 1)
}

/// Those of `entries` that lie on every edge of a run of frames.
fn along(graph: &Graph, frames: &[NodeId], entries: &EntrySet) -> EntrySet {
    let mut common: Option<EntrySet> = None;
    for pair in frames.windows(2) {
        let Some(edge) = graph.find(pair[0], Side::Caller, pair[1]) else {
            return EntrySet::default();
        };
        common = Some(graph.edges[edge].entries.intersection(common.as_ref().unwrap_or(entries)));
    }
    common.unwrap_or_else(|| entries.clone())
}

/// Gives a node to each chain that ends at frame `last` and still has some of its claim.
fn bind_frame(graph: &mut Graph, last: NodeId, chains: Vec<Chain>, bindings: &mut Vec<Binding>) {
    if chains.is_empty() {
        return;
    }
    let present = graph.entries(last);
    if is_lone_frame(&chains) {
        graph.nodes[last].call = Some(chains[0].call);
        bindings.push(Binding { node: last, frames: vec![last], entries: present });
        return;
    }
    for Chain { call, frames, claim, .. } in chains {
        let entries = along(graph, &frames, &claim.intersection(&present));
        if entries.is_empty() {
            continue;
        }
        let node = graph.add_node(Some(call));
        graph.transfer(frames[0], node, Side::Callee, &entries);
        graph.transfer(last, node, Side::Caller, &entries);
        for pair in frames.windows(2) {
            if let Some(edge) = graph.find(pair[0], Side::Caller, pair[1]) {
                graph.edges[edge].entries.take(&entries);
                graph.remove_if_empty(edge);
            }
        }
        bindings.push(Binding { node, frames, entries });
    }
}
