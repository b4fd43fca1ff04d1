//! One side of a comparison: a program, measured per run.

use memfleet_memprof::Thresholds;
use memfleet_merge::{Index, IndexError, Program};
use memfleet_model::ContextId;
use serde::Serialize;

use crate::analysis::{Analysis, Figures, Selection};
use memfleet_hints::Verdict;

/// One program's figures in one index. Bytes are means per run, or per process if they are live.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct RunAverages {
    pub runs: u64,
    pub processes: u128,
    pub contexts: u128,
    pub bytes_per_run: u128,
    pub cold_bytes_per_run: u128,
    pub hinted_cold_bytes_per_run: u128,
    pub live_bytes: u128,
    pub cold_live_bytes: u128,
    pub hinted_cold_live_bytes: u128,
}

/// One context in one index.
#[derive(Clone, Copy)]
pub(super) struct ContextState {
    pub verdict: Verdict,
    pub bytes_per_run: f64,
    pub live_bytes: u128,
}

pub(super) struct LoadedProgram<'a> {
    pub program: Program<'a>,
    /// The sum of the weights of its runs, including those that are LLVM profiles.
    weight: u128,
}

pub(super) fn load<'a>(
    index: &Index<'a>,
    name: &str,
) -> Result<Option<LoadedProgram<'a>>, IndexError> {
    let Some(position) = index.find(name) else { return Ok(None) };
    let weight: u128 = index.runs(position)?.iter().map(|run| u128::from(run.weight)).sum();
    Ok(Some(LoadedProgram { program: index.load(position)?, weight: weight.max(1) }))
}

pub(super) struct DiffSide<'a> {
    pub analysis: Analysis<'a>,
    weight: u128,
}

impl<'a> DiffSide<'a> {
    pub fn new(loaded: &'a LoadedProgram, thresholds: &Thresholds, selection: &Selection) -> Self {
        let analysis = Analysis::new(&loaded.program, thresholds, selection);
        Self { analysis, weight: loaded.weight }
    }

    pub fn totals(&self) -> RunAverages {
        let Figures { contexts, bytes, live, .. } = self.analysis.sum(self.analysis.selected());
        let per_run = |bytes: u128| bytes.saturating_add(self.weight / 2) / self.weight;
        let summary = self.analysis.program().summary();
        RunAverages {
            runs: summary.runs,
            processes: summary.process_weight,
            contexts,
            bytes_per_run: per_run(bytes.all),
            cold_bytes_per_run: per_run(bytes.cold),
            hinted_cold_bytes_per_run: per_run(bytes.hinted_cold),
            live_bytes: live.all,
            cold_live_bytes: live.cold,
            hinted_cold_live_bytes: live.hinted_cold,
        }
    }

    pub fn state(&self, context: ContextId) -> ContextState {
        let figures = self.analysis.figures(context);
        ContextState {
            verdict: self.analysis.verdict(context),
            bytes_per_run: figures.bytes.all as f64 / self.weight as f64,
            live_bytes: figures.live.all,
        }
    }
}
