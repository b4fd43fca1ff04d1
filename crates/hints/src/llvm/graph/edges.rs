//! The graph's nodes and edges, and the few ways in which they change.
//!
//! Each edge carries a set of MIBs, and a node's type is the union of theirs. Every change moves
//! MIBs between edges; `move_to_clone` does what LLVM's `moveEdgeToExistingCalleeClone` does.

use memfleet_model::CallId;

use super::mibs::MibSet;
use crate::llvm::types::AllocTypes;

pub(super) type NodeId = usize;
pub(super) type EdgeId = usize;

/// An end of an edge, or the edges of a node that lead to such ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EdgeEnd {
    Callee,
    Caller,
}

impl EdgeEnd {
    fn opposite(self) -> Self {
        if self == Self::Callee { Self::Caller } else { Self::Callee }
    }
}

/// An allocation, a frame, or a call that some frames were bound to.
#[derive(Debug)]
pub(super) struct ContextNode {
    /// `None` while the node is unbound: it can neither be cloned nor call a clone.
    pub call: Option<CallId>,
    /// Other calls of the same function that the MIBs cannot tell from `call`. Clones list none.
    pub matching_calls: Vec<CallId>,
    /// The node that it is a clone of, or itself.
    pub original: NodeId,
    pub clones: Vec<NodeId>,
    edges: [Vec<EdgeId>; 2],
}

#[derive(Debug)]
pub(super) struct ContextEdge {
    /// An edge may be empty and still count as a caller, as in LLVM. A removed one is empty.
    pub mibs: MibSet,
    /// Whether it closes a cycle.
    pub back: bool,
    ends: [NodeId; 2],
    /// LLVM caches an edge's type, and does not update it when binding takes MIBs off the edge. It
    /// then clones by the old type, which is kept here until LLVM would compute it again.
    stale_types: Option<AllocTypes>,
}

impl ContextEdge {
    /// The type that LLVM takes the edge to have.
    pub fn types(&self) -> AllocTypes {
        self.stale_types.unwrap_or_else(|| self.mibs.types())
    }

    /// Removes `mibs`, and returns those that were there. The edge keeps its type.
    pub fn take_keeping_types(&mut self, mibs: &MibSet) -> MibSet {
        self.stale_types = Some(self.types());
        self.mibs.take(mibs)
    }

    /// Removes `mibs`, and returns those that were there. The edge gets the type of the rest.
    fn take(&mut self, mibs: &MibSet) -> MibSet {
        self.stale_types = None;
        self.mibs.take(mibs)
    }

    /// Adds MIBs that are taken to have `types`.
    fn add(&mut self, mibs: MibSet, types: AllocTypes) {
        let types = self.types() | types;
        self.mibs.add(mibs);
        self.stale_types = (types != self.mibs.types()).then_some(types);
    }
}

#[derive(Debug, Default)]
pub(super) struct ContextGraph {
    pub nodes: Vec<ContextNode>,
    pub edges: Vec<ContextEdge>,
}

impl ContextGraph {
    pub fn add_node(&mut self, call: Option<CallId>) -> NodeId {
        let id = self.nodes.len();
        self.nodes.push(ContextNode {
            call,
            matching_calls: vec![],
            original: id,
            clones: vec![],
            edges: [vec![], vec![]],
        });
        id
    }

    pub fn add_clone(&mut self, node: NodeId) -> NodeId {
        let ContextNode { call, original, .. } = self.nodes[node];
        let clone = self.add_node(call);
        self.nodes[clone].original = original;
        self.nodes[original].clones.push(clone);
        clone
    }

    /// A node and its clones.
    pub fn versions(&self, original: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::once(original).chain(self.nodes[original].clones.iter().copied())
    }

    pub fn edges(&self, node: NodeId, side: EdgeEnd) -> &[EdgeId] {
        &self.nodes[node].edges[side as usize]
    }

    pub fn edges_mut(&mut self, node: NodeId, side: EdgeEnd) -> &mut Vec<EdgeId> {
        &mut self.nodes[node].edges[side as usize]
    }

    pub fn end(&self, edge: EdgeId, side: EdgeEnd) -> NodeId {
        self.edges[edge].ends[side as usize]
    }

    fn all_edges(&self, node: NodeId) -> impl Iterator<Item = &ContextEdge> {
        self.nodes[node].edges.iter().flatten().map(|&edge| &self.edges[edge])
    }

    pub fn mibs(&self, node: NodeId) -> MibSet {
        self.all_edges(node).flat_map(|edge| edge.mibs.iter()).collect()
    }

    pub fn has_mibs(&self, node: NodeId) -> bool {
        self.all_edges(node).any(|edge| !edge.mibs.is_empty())
    }

    pub fn types(&self, node: NodeId) -> AllocTypes {
        AllocTypes::union(self.all_edges(node).map(ContextEdge::types))
    }

    /// The edge from `node` to its neighbour on `side`.
    pub fn find(&self, node: NodeId, side: EdgeEnd, neighbour: NodeId) -> Option<EdgeId> {
        let (near, far) = (self.edges(node, side), self.edges(neighbour, side.opposite()));
        let (edges, side, end) = if near.len() <= far.len() {
            (near, side, neighbour)
        } else {
            (far, side.opposite(), node)
        };
        edges.iter().copied().find(|&edge| self.end(edge, side) == end)
    }

    /// The edge between `node` and its neighbour on `side`, which is added if there is none.
    pub fn connect(&mut self, node: NodeId, side: EdgeEnd, neighbour: NodeId) -> &mut ContextEdge {
        let edge = self.find(node, side, neighbour).unwrap_or_else(|| {
            let edge = self.edges.len();
            let ends = if side == EdgeEnd::Caller { [node, neighbour] } else { [neighbour, node] };
            self.edges.push(ContextEdge {
                mibs: MibSet::default(),
                back: false,
                ends,
                stale_types: None,
            });
            self.edges_mut(node, side).push(edge);
            self.edges_mut(neighbour, side.opposite()).push(edge);
            edge
        });
        &mut self.edges[edge]
    }

    fn detach(&mut self, edge: EdgeId, side: EdgeEnd) {
        self.edges_mut(self.end(edge, side), side.opposite()).retain(|&other| other != edge);
    }

    pub fn remove_if_empty(&mut self, edge: EdgeId) {
        if self.edges[edge].mibs.is_empty() {
            self.detach(edge, EdgeEnd::Callee);
            self.detach(edge, EdgeEnd::Caller);
        }
    }

    pub fn remove_empty_edges(&mut self, node: NodeId, side: EdgeEnd) {
        for edge in self.edges(node, side).to_vec() {
            self.remove_if_empty(edge);
        }
    }

    pub fn remove_all_empty_edges(&mut self) {
        for edges in self.nodes.iter_mut().flat_map(|node| &mut node.edges) {
            edges.retain(|&edge| !self.edges[edge].mibs.is_empty());
        }
    }

    /// Gives `mibs` of an edge another end on `side`.
    pub fn redirect(&mut self, edge: EdgeId, side: EdgeEnd, to: NodeId, mibs: &MibSet) {
        let fixed = self.end(edge, side.opposite());
        let whole = mibs.len() == self.edges[edge].mibs.len();
        if whole && self.find(fixed, side, to).is_none() {
            self.detach(edge, side);
            self.edges[edge].ends[side as usize] = to;
            self.edges_mut(to, side.opposite()).push(edge);
        } else {
            let types = if whole { self.edges[edge].types() } else { mibs.types() };
            let moved = self.edges[edge].take(mibs);
            self.connect(fixed, side, to).add(moved, types);
            self.remove_if_empty(edge);
        }
    }

    /// Moves `mibs` from the edges on one side of `from` to the like edges of `to`.
    pub fn transfer(&mut self, from: NodeId, to: NodeId, side: EdgeEnd, mibs: &MibSet) {
        for edge in self.edges(from, side).to_vec() {
            let moved = self.edges[edge].take_keeping_types(mibs);
            if !moved.is_empty() {
                self.connect(to, side, self.end(edge, side)).mibs.add(moved);
                self.remove_if_empty(edge);
            }
        }
    }

    /// Makes `mibs` of a caller edge call `clone`, and takes them along to its callees.
    pub fn move_to_clone(&mut self, edge: EdgeId, clone: NodeId, mibs: &MibSet) {
        let node = self.end(edge, EdgeEnd::Callee);
        self.redirect(edge, EdgeEnd::Callee, clone, mibs);
        for below in self.edges(node, EdgeEnd::Callee).to_vec() {
            let callee = self.end(below, EdgeEnd::Callee);
            if callee == node && below == edge {
                continue;
            }
            let moved = self.edges[below].take(mibs);
            let types = moved.types();
            self.connect(clone, EdgeEnd::Callee, if callee == node { clone } else { callee })
                .add(moved, types);
        }
    }
}

/// A depth-first walk towards the callers that yields each node after its callers.
///
/// It does not borrow the graph, which may change between steps, and it uses no recursion, since
/// stacks can be tens of thousands of frames deep.
pub(super) struct CallersFirst {
    /// The path from the start, with each node's caller edges that are still to be tried.
    path: Vec<(NodeId, std::vec::IntoIter<EdgeId>)>,
}

impl CallersFirst {
    pub fn new(graph: &ContextGraph, start: NodeId) -> Self {
        let mut walk = Self { path: vec![] };
        walk.enter(graph, start);
        walk
    }

    fn enter(&mut self, graph: &ContextGraph, node: NodeId) {
        let callers = graph.edges(node, EdgeEnd::Caller).to_vec();
        self.path.push((node, callers.into_iter()));
    }

    /// `follow` says whether to go on to an edge's caller. It must not say so twice for one node.
    pub fn next(
        &mut self,
        graph: &ContextGraph,
        mut follow: impl FnMut(EdgeId) -> bool,
    ) -> Option<NodeId> {
        while let Some(edge) = self.path.last_mut()?.1.find(|&edge| follow(edge)) {
            self.enter(graph, graph.end(edge, EdgeEnd::Caller));
        }
        self.path.pop().map(|(node, _)| node)
    }
}
