//! Fuses clones that were made for different allocations, as LLVM's `mergeClones` does.
//!
//! Cloning can leave a node with edges to several clones of one callee, but a call has only one
//! target. Callers first, such edges move to one clone, which is shared with callers that have the
//! same need.

use super::edges::{EdgeEnd, EdgeId, NodeId};
use super::link::Link;

impl Link<'_> {
    /// Also merges for nodes that appear meanwhile, as far as the first `limit` nodes.
    pub(super) fn merge_clones(&mut self, limit: usize) {
        let mut seen = vec![false; self.graph.nodes.len()];
        let versions = self.allocations.clone().flat_map(|node| self.graph.versions(node));
        let mut path: Vec<NodeId> = versions.collect();
        path.reverse();
        while let Some(&node) = path.last() {
            seen.resize(self.graph.nodes.len().min(limit), false);
            let callers = self.graph.edges(node, EdgeEnd::Caller).iter();
            let mut callers = callers.map(|&edge| self.graph.end(edge, EdgeEnd::Caller));
            if let Some(caller) = callers.find(|&caller| seen.get(caller) == Some(&false)) {
                seen[caller] = true;
                path.push(caller);
            } else {
                path.pop();
                self.merge_callees(node);
            }
        }
    }

    fn merge_callees(&mut self, node: NodeId) {
        let graph = &self.graph;
        let mut callees: Vec<(NodeId, usize, bool, NodeId)> = (graph
            .edges(node, EdgeEnd::Callee)
            .iter())
        .map(|&edge| graph.end(edge, EdgeEnd::Callee))
        .map(|callee| {
            let original = graph.nodes[callee].original;
            (original, graph.edges(callee, EdgeEnd::Caller).len(), callee == original, callee)
        })
        .collect();
        callees.sort_unstable();
        for versions in callees.chunk_by(|a, b| a.0 == b.0).filter(|versions| versions.len() > 1) {
            self.fuse(node, &versions.iter().map(|version| version.3).collect::<Vec<_>>());
        }
    }

    /// Makes `node` call one clone in place of `versions`, of which the first has fewest callers.
    fn fuse(&mut self, node: NodeId, versions: &[NodeId]) {
        let first_callers = self.graph.edges(versions[0], EdgeEnd::Caller);
        let sharing: Vec<NodeId> = (first_callers.iter())
            .map(|&edge| self.graph.end(edge, EdgeEnd::Caller))
            .filter(|&other| other == node || self.can_share(node, other, versions))
            .collect();
        let reuse = sharing.len() == first_callers.len();
        let fused = if reuse { versions[0] } else { self.graph.add_clone(versions[0]) };
        for &version in versions.iter().filter(|&&version| version != fused) {
            for &caller in &sharing {
                if let Some(edge) = self.graph.find(version, EdgeEnd::Caller, caller) {
                    let mibs = self.graph.edges[edge].mibs.clone();
                    self.graph.move_to_clone(edge, fused, &mibs);
                }
            }
            self.graph.remove_empty_edges(version, EdgeEnd::Callee);
            self.graph.remove_empty_edges(fused, EdgeEnd::Callee);
        }
    }

    /// Whether `other` calls each of `versions` too, and for no allocation that `node` does not.
    fn can_share(&self, node: NodeId, other: NodeId, versions: &[NodeId]) -> bool {
        versions.iter().all(|&version| {
            let edges =
                [node, other].map(|caller| self.graph.find(version, EdgeEnd::Caller, caller));
            let [Some(ours), Some(theirs)] = edges else { return false };
            let mut reached: Vec<usize> = self.allocations_behind(ours).collect();
            reached.sort_unstable();
            self.allocations_behind(theirs).all(|wanted| reached.binary_search(&wanted).is_ok())
        })
    }

    fn allocations_behind(&self, edge: EdgeId) -> impl Iterator<Item = usize> {
        self.graph.edges[edge].mibs.iter().map(|mib| self.source(mib).allocation)
    }
}
