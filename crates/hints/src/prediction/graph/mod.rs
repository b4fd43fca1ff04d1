//! The link: one graph of all allocations that are still mixed, cloned as lld clones it.
//!
//! Each entry's stack becomes a path of frames. Frames are bound to calls, the largest entries are
//! repaired, calls are checked against their callees, and then nodes are cloned and fused.

mod bind;
mod callees;
mod clone;
mod edges;
mod entries;
mod merge;
mod repair;

use std::collections::BTreeMap;
use std::ops::Range;

use memfleet_memprof::Thresholds;
use memfleet_merge::LocationId;
use memfleet_model::{CallId, Jagged};

use self::edges::{Graph, NodeId, Side};
use self::entries::EntryId;
use super::ClonedFunction;
use super::calls::Calls;
use super::types::{Bytes, Level};

/// What the compiler hands to the link.
#[derive(Default)]
pub(super) struct LinkInput {
    /// The calls that can be pointed at clones.
    pub annotated_calls: Vec<CallId>,
    pub allocations: Vec<CallId>,
    /// In order of allocation.
    pub entries: Vec<LinkEntry>,
    /// Each entry's frames after those of its allocation, with no frame twice in a row.
    pub stacks: Jagged<LocationId>,
}

pub(super) struct LinkEntry {
    /// Its place in [`LinkInput::allocations`].
    pub allocation: usize,
    pub cold: bool,
    pub bytes: Bytes,
}

pub(super) struct LinkOutput {
    /// For each entry, the cloning thresholds at which it is hinted cold.
    pub levels: Vec<Level>,
    /// Most copies first.
    pub clones: Vec<ClonedFunction>,
}

pub(super) fn link(input: &LinkInput, calls: &Calls, thresholds: &Thresholds) -> LinkOutput {
    let (mut link, frames) = Link::new(input, calls);
    let bindings = link.bind_calls(&frames);
    if thresholds.fixup_important {
        link.repair_largest(thresholds.top_n_important as usize, &frames, &bindings);
    }
    let mut bound = bindings.into_iter().map(|binding| binding.node).collect();
    link.split_by_callee(&mut bound);
    link.mark_back_edges(&bound);
    clone::clone_for(&mut link.graph, link.allocations.clone());
    link.merge_clones();
    LinkOutput { levels: link.levels(), clones: link.cloned_functions() }
}

/// The node of each location that some entry passes.
struct Frames(Vec<Option<u32>>);

impl Frames {
    fn node(&self, location: LocationId) -> Option<NodeId> {
        self.0[location.0 as usize].map(|node| node as NodeId)
    }
}

struct Link<'a> {
    input: &'a LinkInput,
    calls: &'a Calls,
    graph: Graph,
    allocations: Range<NodeId>,
    /// For each entry number, the input's entry that it is or duplicates.
    sources: Vec<usize>,
}

impl<'a> Link<'a> {
    fn new(input: &'a LinkInput, calls: &'a Calls) -> (Self, Frames) {
        let mut graph = Graph::default();
        for &call in &input.allocations {
            graph.add_node(Some(call));
        }
        let mut frames = Frames(vec![None; calls.location_count()]);
        // Cold entries go first, which keeps every set sorted as it grows.
        for cold in [true, false] {
            for (number, entry) in input.entries.iter().enumerate().filter(|(_, e)| e.cold == cold)
            {
                let mut callee = entry.allocation;
                for location in &input.stacks[number] {
                    let node = &mut frames.0[location.0 as usize];
                    let caller = *node.get_or_insert_with(|| graph.add_node(None) as u32) as NodeId;
                    graph.connect(callee, Side::Caller, caller).append(EntryId::new(number, cold));
                    callee = caller;
                }
            }
        }
        let (allocations, sources) =
            (0..input.allocations.len(), (0..input.entries.len()).collect());
        (Self { input, calls, graph, allocations, sources }, frames)
    }

    fn source(&self, entry: EntryId) -> &LinkEntry {
        &self.input.entries[self.sources[entry.number()]]
    }

    fn levels(&self) -> Vec<Level> {
        let mut levels = vec![Level::NEVER; self.input.entries.len()];
        for version in self.allocations.clone().flat_map(|node| self.graph.versions(node)) {
            let entries = self.graph.entries(version);
            let level = match entries.types() {
                types if types.is_cold() => Level::ALWAYS,
                types if !types.is_mixed() => Level::NEVER,
                _ => entries.iter().map(|entry| self.source(entry).bytes).sum::<Bytes>().level(),
            };
            for entry in entries.iter() {
                let known = &mut levels[self.sources[entry.number()]];
                *known = level.max(*known);
            }
        }
        levels
    }

    /// A function needs as many copies as the most cloned of its calls.
    fn cloned_functions(&self) -> Vec<ClonedFunction> {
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
