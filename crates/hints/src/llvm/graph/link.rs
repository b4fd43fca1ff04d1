//! Builds the link's graph from the MIBs, as LLVM's `addStackNodesForMIB` does, and reads its
//! result.
//!
//! Each allocation and each frame gets one node. An MIB's number is put on the edge between each
//! two neighbours of its stack, so that allocations with common callers share nodes.

use std::ops::Range;

use memfleet_merge::LocationId;
use memfleet_model::{CallId, Jagged};

use super::edges::{ContextGraph, EdgeEnd, NodeId};
use super::mibs::MibId;
use crate::labels::BytesByType;
use crate::llvm::assumptions::Assumptions;
use crate::llvm::call_sites::CallSites;
use crate::llvm::types::MaxColdPercent;

/// What the compiler hands to the link.
#[derive(Default)]
pub(crate) struct LinkInput {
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
    pub assumed: &'a Assumptions,
    pub graph: ContextGraph,
    pub allocations: Range<NodeId>,
    /// For each MIB number, the input's MIB that it is or duplicates.
    pub sources: Vec<usize>,
}

impl<'a> Link<'a> {
    pub fn new(
        input: &'a LinkInput,
        calls: &'a CallSites,
        assumed: &'a Assumptions,
    ) -> (Self, FrameNodes) {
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
                    graph
                        .connect(callee, EdgeEnd::Caller, caller)
                        .mibs
                        .append(MibId::new(number, cold));
                    callee = caller;
                }
            }
        }
        let (allocations, sources) = (0..input.allocations.len(), (0..input.mibs.len()).collect());
        (Self { input, calls, assumed, graph, allocations, sources }, frames)
    }

    pub fn source(&self, mib: MibId) -> &MibInfo {
        &self.input.mibs[self.sources[mib.number()]]
    }

    /// The cloning thresholds at which a version of an allocation is hinted cold.
    pub fn level(&self, version: NodeId) -> MaxColdPercent {
        let mibs = self.graph.mibs(version);
        match self.graph.types(version) {
            types if types.is_cold() => MaxColdPercent::ALWAYS,
            types if !types.is_mixed() => MaxColdPercent::NEVER,
            _ => MaxColdPercent::of(mibs.iter().map(|mib| self.source(mib).bytes).sum()),
        }
    }

    /// For each MIB of the input, the highest level of the versions that hold it.
    pub fn levels(&self) -> Vec<MaxColdPercent> {
        let mut levels = vec![MaxColdPercent::NEVER; self.input.mibs.len()];
        for version in self.allocations.clone().flat_map(|node| self.graph.versions(node)) {
            let level = self.level(version);
            for mib in self.graph.mibs(version).iter() {
                let known = &mut levels[self.sources[mib.number()]];
                *known = level.max(*known);
            }
        }
        levels
    }
}
