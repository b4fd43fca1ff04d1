//! The link: one graph of all allocations that are still mixed, cloned as lld clones it.
//!
//! `link` below runs the steps of LLVM's `CallsiteContextGraph` in its order, one module each.

mod bind;
mod callees;
mod clone;
mod edges;
mod link;
mod merge;
mod mibs;
mod repair;

use memfleet_memprof::Thresholds;

pub use self::link::ClonedFunction;
use self::link::Link;
pub(crate) use self::link::{LinkInput, MibInfo};
use super::call_sites::CallSites;
use super::types::MaxColdPercent;

pub(crate) struct LinkOutput {
    /// For each MIB, the cloning thresholds at which it is hinted cold.
    pub levels: Vec<MaxColdPercent>,
    /// The functions with most copies come first.
    pub clones: Vec<ClonedFunction>,
    /// Whether cloning or merging was stopped at one of the limits that bound this model's work.
    pub cut_short: bool,
}

pub(crate) fn link(input: &LinkInput, calls: &CallSites, thresholds: &Thresholds) -> LinkOutput {
    let (mut link, frames) = Link::new(input, calls);
    let bindings = link.bind_calls(&frames);
    if thresholds.fixup_important {
        link.repair_largest(thresholds.top_n_important as usize, &frames, &bindings);
    }
    let mut bound = bindings.into_iter().map(|binding| binding.node).collect();
    link.split_by_callee(&mut bound);
    link.mark_back_edges(&bound);
    let cloned_all = clone::identify_clones(&mut link.graph, link.allocations.clone());
    let cut_short = !(link.merge_clones() && cloned_all);
    LinkOutput { levels: link.levels(), clones: link.cloned_functions(), cut_short }
}
