//! Many builds of one program, each summed up, for a search among the percentage thresholds.

use memfleet_memprof::Thresholds;
use memfleet_merge::Program;
use memfleet_model::CodeSize;

use super::model::Model;
use crate::labels::BytesByType;
use crate::llvm::inlining::{Inlining, LIKELY_LIMIT};
use crate::llvm::types::MaxColdPercent;

/// What the early inliner is supposed to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Guess {
    /// What [`predict`](super::predict) supposes.
    Likely,
    Less,
    More,
}

impl Guess {
    pub const ALL: [Self; 3] = [Self::Likely, Self::Less, Self::More];
}

/// What a build comes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BuildTotals {
    /// Cold bytes that are hinted cold.
    pub cold_hinted: u128,
    /// What the log totals as hinted cold, which includes bytes that are not cold.
    pub logged_cold: u128,
    /// Bytes that are not cold and run with a cold hint, whether or not the log says so.
    pub wrongly_cold: u128,
    /// Function copies.
    pub clones: u64,
}

/// One build's totals at each cloning threshold from 0 to 100.
pub(crate) type Sweep = [BuildTotals; 101];

/// A program with its contexts classified and its tries built.
pub(crate) struct Trials {
    model: Model,
    /// In the order of [`Guess::ALL`].
    inlinings: [Inlining; 3],
}

impl Trials {
    /// Of `thresholds`, only those that classify contexts are used.
    pub fn new(program: &Program, thresholds: &Thresholds) -> Self {
        let model = Model::new(program, thresholds);
        let limits = [LIKELY_LIMIT, CodeSize::Small, CodeSize::Large];
        Self { inlinings: limits.map(|limit| Inlining::new(program, &model.calls, limit)), model }
    }

    /// The bytes of all contexts.
    pub fn bytes(&self) -> BytesByType {
        self.model.labels.0.iter().map(|label| label.bytes_by_type()).sum()
    }

    /// About how many frames the link has to follow in one build.
    pub fn frames_per_build(&self) -> usize {
        let nodes = self.model.tries.iter().flat_map(|trie| &trie.nodes);
        nodes.filter(|node| !node.types.is_mixed()).map(|node| node.first_frame + 1).sum()
    }

    pub fn sweep(&self, thresholds: &Thresholds, guess: Guess) -> Sweep {
        let build = self.model.build(&self.inlinings[guess as usize], thresholds);
        let (mut cold, mut logged, mut wrongly) = <(ByLevel, ByLevel, ByLevel)>::default();
        for (trie, reports) in self.model.tries.iter().zip(&build.reports) {
            for (node, report) in trie.nodes.iter().zip(reports) {
                cold.add(report.hinted_level(true), node.own_bytes.cold);
                logged.add(report.hinted_level(false), node.own_bytes.not_cold);
                wrongly.add(report.wrongly_cold_level(), node.own_bytes.not_cold);
            }
        }
        std::array::from_fn(|threshold| BuildTotals {
            cold_hinted: cold.reaching(threshold),
            logged_cold: cold.reaching(threshold).saturating_add(logged.reaching(threshold)),
            wrongly_cold: wrongly.reaching(threshold),
            clones: build.clone_count(),
        })
    }
}

/// Bytes by the highest cloning threshold at which they count.
struct ByLevel([u128; 101]);

impl Default for ByLevel {
    fn default() -> Self {
        Self([0; 101])
    }
}

impl ByLevel {
    fn add(&mut self, level: MaxColdPercent, bytes: u128) {
        if let Some(percent) = level.percent() {
            self.0[percent] = self.0[percent].saturating_add(bytes);
        }
    }

    fn reaching(&self, threshold: usize) -> u128 {
        self.0[threshold..].iter().fold(0, |sum, &bytes| sum.saturating_add(bytes))
    }
}
