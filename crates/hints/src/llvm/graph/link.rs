//! Builds the link's graph from the MIBs, as LLVM's `addStackNodesForMIB` does, and reads its
//! result.
//!
//! Each allocation and each frame gets one node. An MIB's number is put on the edge between each
//! two neighbours of its stack, so that allocations with common callers share nodes.

use std::collections::BTreeMap;
use std::ops::Range;

use memfleet_memprof::Guid;
use memfleet_merge::LocationId;
use memfleet_model::{CallId, Jagged};

use super::edges::{ContextGraph, EdgeEnd, NodeId};
use super::mibs::MibId;
use crate::labels::BytesByType;
use crate::llvm::call_sites::CallSites;
use crate::llvm::types::MaxColdPercent;

/// What the compiler hands to the link.
#[derive(Default)]
pub(crate) struct LinkInput {
    /// The calls that can be pointed at clones.
    pub annotated_calls: Vec<CallId>,
    pub allocations: Vec<CallId>,
    /// The MIBs are in the order of their allocations.
    pub mibs: Vec<MibInfo>,
    /// Each MIB's frames after those of its allocation, with no frame twice in a row.
    pub stacks: Jagged<LocationId>,
}

pub(crate) struct MibInfo {
    /// Its place in [`LinkInput::allocations`].
    pub allocation: usize,
    pub cold: bool,
    pub bytes: BytesByType,
}

/// A function that the link copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClonedFunction {
    /// The function.
    pub function: Guid,
    /// A location in it, by which to look up its name.
    pub location: LocationId,
    /// How many copies are made, the original not counted.
    pub copies: u32,
}

/// The node of each location that some MIB passes.
pub(super) struct FrameNodes(Vec<Option<u32>>);

impl FrameNodes {
    pub fn node(&self, location: LocationId) -> Option<NodeId> {
        self.0[location.0 as usize].map(|node| node as NodeId)
    }
}

pub(super) struct Link<'a> {
    pub input: &'a LinkInput,
    pub calls: &'a CallSites,
    pub graph: ContextGraph,
    pub allocations: Range<NodeId>,
    /// For each MIB number, the input's MIB that it is or duplicates.
    pub sources: Vec<usize>,
}

impl<'a> Link<'a> {
    pub fn new(input: &'a LinkInput, calls: &'a CallSites) -> (Self, FrameNodes) {
        let mut graph = ContextGraph::default();
        for &call in &input.allocations {
            graph.add_node(Some(call));
        }
        let mut frames = FrameNodes(vec![None; calls.location_count()]);
        // Cold MIBs go first, which keeps every set sorted as it grows.
        for cold in [true, false] {
            for (number, mib) in input.mibs.iter().enumerate().filter(|(_, e)| e.cold == cold) {
                let mut callee = mib.allocation;
                for location in &input.stacks[number] {
                    let node = &mut frames.0[location.0 as usize];
                    let caller = *node.get_or_insert_with(|| graph.add_node(None) as u32) as NodeId;
                    graph.connect(callee, EdgeEnd::Caller, caller).append(MibId::new(number, cold));
                    callee = caller;
                }
            }
        }
        let (allocations, sources) = (0..input.allocations.len(), (0..input.mibs.len()).collect());
        (Self { input, calls, graph, allocations, sources }, frames)
    }

    pub fn source(&self, mib: MibId) -> &MibInfo {
        &self.input.mibs[self.sources[mib.number()]]
    }

    pub fn levels(&self) -> Vec<MaxColdPercent> {
        let mut levels = vec![MaxColdPercent::NEVER; self.input.mibs.len()];
        for version in self.allocations.clone().flat_map(|node| self.graph.versions(node)) {
            let mibs = self.graph.mibs(version);
            let level = match mibs.types() {
                types if types.is_cold() => MaxColdPercent::ALWAYS,
                types if !types.is_mixed() => MaxColdPercent::NEVER,
                _ => MaxColdPercent::of(mibs.iter().map(|mib| self.source(mib).bytes).sum()),
            };
            for mib in mibs.iter() {
                let known = &mut levels[self.sources[mib.number()]];
                *known = level.max(*known);
            }
        }
        levels
    }

    /// A function needs as many copies as the most cloned of its calls.
    pub fn cloned_functions(&self) -> Vec<ClonedFunction> {
        let mut functions = BTreeMap::new();
        for (id, node) in self.graph.nodes.iter().enumerate() {
            let Some(call) = node.call.filter(|_| !node.clones.is_empty()) else { continue };
            let in_use = self.graph.versions(id).filter(|&at| !self.graph.types(at).is_empty());
            let copies = in_use.count().saturating_sub(1) as u32;
            let (function, location) = (self.calls.function(call), self.calls.outermost(call));
            let known =
                functions.entry(function).or_insert(ClonedFunction { function, location, copies });
            known.copies = known.copies.max(copies);
        }
        let mut functions: Vec<_> = functions.into_values().filter(|f| f.copies > 0).collect();
        functions.sort_by_key(|function| std::cmp::Reverse(function.copies));
        functions
    }
}
