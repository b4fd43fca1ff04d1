//! The link: one graph of all allocations that are still mixed, cloned as lld clones it.
//!
//! `link` below runs the steps of LLVM's `CallsiteContextGraph` in its order, one module each.

mod assign;
mod bind;
mod callees;
mod clone;
mod copies;
mod edges;
mod link;
mod merge;
mod mibs;
mod repair;

use memfleet_memprof::Thresholds;

pub use self::copies::ClonedFunction;
pub(crate) use self::copies::FunctionCopies;
use self::link::Link;
pub(crate) use self::link::{LinkInput, MibInfo};
use super::assumptions::Assumptions;
use super::call_sites::CallSites;
use super::types::MaxColdPercent;

/// How many times over merging and dealing may multiply the graph's nodes. Each makes nodes that
/// need the same in turn, and in a cycle nothing else proves that this ends.
const MAX_GROWTH: usize = 16;

pub(crate) struct LinkOutput {
    /// For each MIB, the cloning thresholds at which it is hinted cold.
    pub levels: Vec<MaxColdPercent>,
    pub copies: FunctionCopies,
    /// Whether a step was stopped at one of the limits that bound this model's work.
    pub cut_short: bool,
}

pub(crate) fn link(
    input: &LinkInput,
    calls: &CallSites,
    assumed: &Assumptions,
    thresholds: &Thresholds,
) -> LinkOutput {
    let (mut link, frames) = Link::new(input, calls, assumed);
    let bindings = link.bind_calls(&frames);
    if thresholds.fixup_important {
        link.repair_largest(thresholds.top_n_important as usize, &frames, &bindings);
    }
    let mut bound = bindings.into_iter().map(|binding| binding.node).collect();
    link.split_by_callee(&mut bound);
    link.mark_back_edges(&bound);
    let cloned_all =
        clone::identify_clones(&mut link.graph, link.allocations.clone(), assumed.guess);
    let node_limit = link.graph.nodes.len() * MAX_GROWTH;
    link.merge_clones(node_limit);
    let copies = link.copy_functions(node_limit);
    let cut_short = !cloned_all || link.graph.nodes.len() > node_limit;
    LinkOutput { levels: link.levels(), copies, cut_short }
}
