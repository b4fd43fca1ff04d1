//! Many builds of one program, each summed up, for a search among the percentage thresholds.

use memfleet_memprof::Thresholds;
use memfleet_merge::Program;
use memfleet_model::ContextId;
use rayon::prelude::*;

use super::model::Model;
use super::routes::follow;
use crate::llvm::assumptions::Assumptions;
use crate::llvm::guess::Guess;
use crate::rehint::Footprint;

/// Following a context through one call costs about this many times less than linking a frame.
const CALLS_PER_FRAME: usize = 16;

/// What runs with a cold hint in one build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BuildTotals {
    /// The cold contexts that do.
    pub cold_hinted: Footprint,
    /// The other contexts that do.
    pub wrongly_cold: Footprint,
    /// How many copies of functions the link makes.
    pub clones: u64,
}

/// One build's totals at each cloning threshold from 0 to 100.
pub(crate) type Sweep = [BuildTotals; 101];

/// A program with its contexts classified and its tries built.
pub(crate) struct Trials<'a> {
    program: &'a Program<'a>,
    model: Model,
    /// In the order of [`Guess::ALL`].
    assumptions: [Assumptions; 3],
    /// One for each context.
    footprints: Vec<Footprint>,
}

impl<'a> Trials<'a> {
    /// Of `thresholds`, only those that classify contexts are used.
    pub fn new(program: &'a Program<'a>, thresholds: &Thresholds) -> Self {
        let model = Model::new(program, thresholds);
        let contexts = (0..program.contexts() as u32).into_par_iter().map(ContextId);
        Self {
            program,
            assumptions: Guess::ALL.map(|guess| Assumptions::new(program, &model.calls, guess)),
            footprints: contexts.map(|context| Footprint::of(program, context)).collect(),
            model,
        }
    }

    /// All cold contexts, or all others.
    pub fn footprint(&self, cold: bool) -> Footprint {
        let contexts = self.footprints.iter().zip(&self.model.labels.0);
        let of_type = contexts.filter(|(_, label)| label.is_cold() == cold);
        of_type.fold(Footprint::default(), |sum, (&own, _)| sum + own)
    }

    /// Whether any cold context allocates with an invoke.
    pub fn has_cold_invoke(&self) -> bool {
        let inlining = &self.assumptions[Guess::Likely as usize].inlining;
        self.model.tries.iter().any(|trie| {
            let mut copies = trie.allocations.iter();
            copies.any(|&(node, call)| trie.nodes[node].types.cold && inlining.of(call).is_invoke)
        })
    }

    /// About how much work one build takes, in frames that the link has to follow.
    pub fn frames_per_build(&self) -> usize {
        let nodes = self.model.tries.iter().flat_map(|trie| &trie.nodes);
        let linked = nodes.filter(|node| !node.types.is_mixed()).map(|node| node.first_frame + 1);
        let followed = self.program.shards().iter().map(|shard| shard.nodes() / CALLS_PER_FRAME);
        linked.chain(followed).sum()
    }

    pub fn sweep(&self, thresholds: &Thresholds, guess: Guess) -> Sweep {
        let build = self.model.build(&self.assumptions[guess as usize], thresholds);
        let mut sweep = [BuildTotals { clones: build.clone_count(), ..Default::default() }; 101];
        for shard in self.program.shards() {
            for (context, arrival) in follow(shard, &self.model, &build) {
                let Some(highest) = arrival.level.percent() else { continue };
                let BuildTotals { cold_hinted, wrongly_cold, .. } = &mut sweep[highest];
                let sum =
                    if self.model.labels[context].is_cold() { cold_hinted } else { wrongly_cold };
                *sum = *sum + self.footprints[context.0 as usize];
            }
        }
        // What is cold at one threshold is cold at every lower one.
        for threshold in (0..100).rev() {
            let (higher, totals) = (sweep[threshold + 1], &mut sweep[threshold]);
            totals.cold_hinted = totals.cold_hinted + higher.cold_hinted;
            totals.wrongly_cold = totals.wrongly_cold + higher.wrongly_cold;
        }
        sweep
    }
}
