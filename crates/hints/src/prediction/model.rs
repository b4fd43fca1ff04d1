//! A program as the compiler sees it, and the run of one build on it.

use memfleet_memprof::Thresholds;
use memfleet_merge::Program;
use memfleet_model::ContextId;
use rayon::prelude::*;

use super::ClonedFunction;
use super::calls::Calls;
use super::graph::{LinkEntry, LinkInput, link};
use super::inlining::Inlining;
use super::matching::{Entry, Matched, Undecided, match_site};
use super::outcome::{Linked, Outcome, spread};
use super::trie::{Sample, Trie, build_tries};

/// All that the percentage thresholds do not change, so that many can be tried on it.
pub(super) struct Model {
    /// By context.
    pub samples: Vec<Sample>,
    pub calls: Calls,
    pub tries: Vec<Trie>,
}

/// The result of one build.
pub(super) struct Build {
    /// By trie and node.
    pub outcomes: Vec<Vec<Outcome>>,
    pub clones: Vec<ClonedFunction>,
}

impl Build {
    pub fn clone_count(&self) -> u64 {
        self.clones.iter().map(|function| u64::from(function.copies)).sum()
    }
}

impl Model {
    /// Of `thresholds`, only those that classify contexts are used.
    pub fn new(program: &Program, thresholds: &Thresholds) -> Self {
        let sample = |context| {
            let measured = program.measurement(ContextId(context));
            Sample {
                alloc_type: thresholds.classify(measured.usage),
                hintable: measured.hintable_bytes > 0 || measured.usage.bytes == 0,
                bytes: measured.usage.bytes,
            }
        };
        let samples: Vec<_> = (0..program.contexts() as u32).into_par_iter().map(sample).collect();
        let calls = Calls::new(program, thresholds);
        Self { tries: build_tries(program, &calls, &samples), samples, calls }
    }

    /// Compiles and links. The outcomes hold for every cloning threshold.
    pub fn build(&self, inlining: &Inlining, thresholds: &Thresholds) -> Build {
        let sites: Vec<Matched> = (self.tries.par_iter())
            .map(|trie| match_site(trie, inlining, &self.samples, thresholds))
            .collect();
        let (mut outcomes, undecided): (Vec<_>, Vec<_>) =
            sites.into_iter().map(|site| (site.outcomes, site.undecided)).unzip();
        let mut allocations: Vec<(usize, &Undecided)> = (undecided.iter().enumerate())
            .flat_map(|(trie, copies)| copies.iter().map(move |copy| (trie, copy)))
            .collect();
        // The link takes functions in the order of their GUIDs.
        allocations.sort_by_key(|(_, allocation)| self.calls.function(allocation.call));

        let linked = link(&self.link_input(&allocations, inlining), &self.calls, thresholds);
        let entries = (allocations.iter())
            .flat_map(|&(trie, allocation)| allocation.entries.iter().map(move |at| (trie, at)));
        for ((trie, entry), (number, level)) in entries.zip((1..).zip(linked.levels)) {
            for &member in &entry.members {
                outcomes[trie][member].add_linked(Some(Linked { level, number }));
            }
        }
        self.tries.par_iter().zip(&mut outcomes).for_each(|(trie, nodes)| spread(trie, nodes));
        Build { outcomes, clones: linked.clones }
    }

    fn link_input(&self, allocations: &[(usize, &Undecided)], inlining: &Inlining) -> LinkInput {
        let annotated = self.calls.ids().filter(|&call| inlining.of(call).is_annotated());
        let mut input = LinkInput { annotated_calls: annotated.collect(), ..LinkInput::default() };
        let mut stack = vec![];
        for (allocation, &(trie, undecided)) in allocations.iter().enumerate() {
            let trie = &self.tries[trie];
            input.allocations.push(undecided.call);
            for entry @ &Entry { node, cold, .. } in &undecided.entries {
                input.entries.push(LinkEntry { allocation, cold, bytes: entry.bytes(trie) });
                stack.push(trie.label(node)[0]);
                for inner in trie.path_to_root(node).skip(1).take_while(|&at| at != undecided.node)
                {
                    stack.extend(trie.label(inner).iter().rev());
                }
                stack.dedup();
                input.stacks.push(stack.drain(..).rev());
            }
        }
        input
    }
}
