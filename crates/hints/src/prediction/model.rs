//! A program as the compiler sees it, and the run of one build on it.

use memfleet_memprof::Thresholds;
use memfleet_merge::Program;
use rayon::prelude::*;

use crate::export::Callees;
use crate::labels::LabelTable;
use crate::llvm::assumptions::Assumptions;
use crate::llvm::call_sites::CallSites;
use crate::llvm::graph::{FunctionCopies, LinkInput, MibInfo, link};
use crate::llvm::matching::{CallHint, Matched, TrimmedMib, Undecided, match_site};
use crate::llvm::reports::{Linked, NodeReport, spread};
use crate::llvm::trie::{CallStackTrie, build_tries};

/// The part of a prediction that no percentage threshold changes, so that builds can share it.
pub(super) struct Model {
    pub labels: LabelTable,
    pub calls: CallSites,
    pub tries: Vec<CallStackTrie>,
}

/// The result of one build.
pub(super) struct SimulatedBuild {
    /// For each trie, what the log says of each of its nodes.
    pub reports: Vec<Vec<NodeReport>>,
    /// For each call, what the compiler leaves on it if it allocates.
    pub hints: Vec<CallHint>,
    pub copies: FunctionCopies,
    pub cut_short: bool,
}

impl SimulatedBuild {
    pub fn clone_count(&self) -> u64 {
        self.copies.cloned.iter().map(|function| u64::from(function.copies)).sum()
    }
}

impl Model {
    /// Of `thresholds`, only those that classify contexts are used.
    pub fn new(program: &Program, thresholds: &Thresholds) -> Self {
        let labels = LabelTable::new(program, thresholds);
        let calls = CallSites::new(program, &Callees::of(program, &labels));
        Self { tries: build_tries(program, &calls, &labels), labels, calls }
    }

    /// Compiles and links. The result holds for every cloning threshold.
    pub fn build(&self, assumed: &Assumptions, thresholds: &Thresholds) -> SimulatedBuild {
        let sites: Vec<Matched> = (self.tries.par_iter())
            .map(|trie| match_site(trie, &assumed.inlining, &self.labels, thresholds))
            .collect();
        let mut hints = vec![CallHint::Unmatched; self.calls.ids().count()];
        for &(call, hint) in sites.iter().flat_map(|site| &site.hints) {
            hints[call.0 as usize] = hint;
        }
        let (mut reports, undecided): (Vec<_>, Vec<_>) =
            sites.into_iter().map(|site| (site.reports, site.undecided)).unzip();
        let mut allocations: Vec<(usize, &Undecided)> = (undecided.iter().enumerate())
            .flat_map(|(trie, copies)| copies.iter().map(move |copy| (trie, copy)))
            .collect();
        allocations.sort_by_key(|(_, allocation)| self.calls.place(allocation.call));

        let linked = link(&self.link_input(&allocations), &self.calls, assumed, thresholds);
        let mibs = (allocations.iter())
            .flat_map(|&(trie, allocation)| allocation.mibs.iter().map(move |at| (trie, at)));
        for ((trie, mib), (number, level)) in mibs.zip((1..).zip(linked.levels)) {
            for &member in &mib.members {
                reports[trie][member].add_linked(Some(Linked { level, number }));
            }
        }
        self.tries.par_iter().zip(&mut reports).for_each(|(trie, nodes)| spread(trie, nodes));
        SimulatedBuild { reports, hints, copies: linked.copies, cut_short: linked.cut_short }
    }

    fn link_input(&self, allocations: &[(usize, &Undecided)]) -> LinkInput {
        let mut input = LinkInput::default();
        let mut stack = vec![];
        for (allocation, &(trie, undecided)) in allocations.iter().enumerate() {
            let trie = &self.tries[trie];
            input.allocations.push(undecided.call);
            for mib @ &TrimmedMib { node, cold, .. } in &undecided.mibs {
                input.mibs.push(MibInfo { allocation, cold, bytes: mib.bytes(trie) });
                stack.push(trie.frames(node)[0]);
                for inner in trie.path_to_root(node).skip(1).take_while(|&at| at != undecided.node)
                {
                    stack.extend(trie.frames(inner).iter().rev());
                }
                stack.dedup();
                input.stacks.push(stack.drain(..).rev());
            }
        }
        input
    }
}
