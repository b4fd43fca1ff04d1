//! What an index says of a program without loading it.

use std::collections::{BTreeMap, BTreeSet};

use memfleet_memprof::BuildId;
use memfleet_model::{Losses, Run};

/// A program's totals. Bytes are weighted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProgramSummary {
    /// What the program is called.
    pub name: String,
    /// Processes and profiles merged, not weighted.
    pub runs: u64,
    /// The summed weight of the runs that are processes rather than profiles.
    pub process_weight: u128,
    /// The builds of its executable, sorted.
    pub builds: Vec<BuildId>,
    /// Distinct contexts.
    pub contexts: u64,
    /// Bytes in those contexts.
    pub bytes: u128,
    /// Bytes that are missing from the contexts, or in doubt.
    pub losses: Losses,
    /// Runs that share their load addresses with another, as a forked family does.
    pub forked_runs: u64,
    /// The most bytes that those runs can have inherited, and so counted more than once.
    pub fork_shared_bytes: u128,
}

impl ProgramSummary {
    /// The part of a summary that follows from the list of runs.
    pub(crate) fn of_runs(runs: &[Run]) -> Self {
        let mut summary = Self { runs: runs.len() as u64, ..Self::default() };
        let mut builds = BTreeSet::new();
        let mut families = BTreeMap::<_, Vec<u128>>::new();
        for run in runs {
            let Some(process) = &run.process else { continue };
            summary.process_weight += u128::from(run.weight);
            builds.insert(&process.build);
            let bytes = process.bytes.saturating_mul(run.weight.into());
            families.entry(process.family).or_default().push(bytes);
        }
        for mut family in families.into_values().filter(|family| family.len() > 1) {
            summary.forked_runs += family.len() as u64;
            family.sort_unstable();
            family.pop();
            summary.fork_shared_bytes =
                family.into_iter().fold(summary.fork_shared_bytes, u128::saturating_add);
        }
        Self { builds: builds.into_iter().cloned().collect(), ..summary }
    }
}
