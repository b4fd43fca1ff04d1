//! Wires the pipeline: inputs of every kind to one index.
//!
//! Programs are merged one at a time and written at once, so memory follows the largest. That is
//! optimistic: a file can turn out bad, or a longer copy of a run can turn up, after part of it was
//! summed. Sums cannot be undone, so the attempt then goes on only to find all such cases, and the
//! merge is retried knowing them. The index is always that of a single clean attempt.

mod attempt;
mod intake;
mod ledger;
mod outcome;
mod plan;
mod profiles;
mod request;

use std::io::{self, Write};

use memfleet_ingest::{Binaries, Phase};

use self::attempt::attempt;
use self::ledger::RunLedger;
pub use self::outcome::{MergeError, MergeOutcome, MergeTotals};
pub use self::profiles::read_profile;
pub use self::request::{FailureMode, Merge};
use crate::IndexFile;
use crate::survey::{SurveyRules, survey};

impl Merge<'_> {
    /// Writes the index to what `open` returns, and hands that back. A retry calls `open` again.
    /// The caller must then discard the earlier output, and all output if the merge fails.
    pub fn write_index<W: Write + Send>(
        &self,
        mut open: impl FnMut() -> io::Result<W>,
    ) -> (MergeOutcome, Result<W, MergeError>) {
        let surveying = self.timings().start(Phase::Survey);
        let rules =
            SurveyRules { refuse_counters: self.refuse_counters, is_output: self.is_output };
        let (inputs, binaries) = rayon::join(
            || survey(&self.inputs, rules),
            || Binaries::search(&self.binaries, self.debuginfod),
        );
        drop(surveying);
        let mut outcome = MergeOutcome { inputs, ..MergeOutcome::default() };
        let written = binaries.map_err(MergeError::from).and_then(|binaries| {
            let mut ledger = RunLedger::default();
            loop {
                let output = attempt(self, &binaries, &mut outcome, &mut ledger, &mut open)?;
                outcome.check(self.failure_mode, output.is_some())?;
                if let Some(output) = output {
                    return Ok(output);
                }
            }
        });
        (outcome, written)
    }

    /// Merges in memory.
    pub fn to_index(&self) -> (MergeOutcome, Result<IndexFile, MergeError>) {
        let (outcome, written) = self.write_index(|| Ok(Vec::new()));
        (outcome, written.map(IndexFile::from_bytes))
    }
}
