//! Wires the pipeline: inputs of every kind to one index.
//!
//! Programs are merged one at a time and written at once, so memory follows the largest. That is
//! optimistic: a file can turn out bad, or a run can turn up longer, after part of it was summed.
//! Sums cannot be undone, so the attempt is then finished only to learn of all such cases, and the
//! merge starts over knowing them. The index is always that of a single clean attempt.

mod attempt;
mod ledger;
mod outcome;
mod plan;
mod profiles;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memfleet_ingest::{Binaries, Phase, Timings};
use memfleet_memprof::Profile;

use self::attempt::Attempt;
use self::ledger::Hindsight;
pub use self::outcome::{MergeError, MergeOutcome, MergeTotals};
pub use self::profiles::read_profile;
use crate::survey::{Rules, survey};
use crate::{IndexFile, Input, Naming};

/// What a bad input does to a merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FailureMode {
    /// One bad input fails the merge, after all bad inputs are named
    #[default]
    Any,
    /// Bad inputs are named and left out whole; the merge fails if none is good
    #[value(alias = "warn")]
    All,
}

/// A merge of dumps, indexes and LLVM profiles. It runs on rayon's current thread pool.
#[derive(Default)]
pub struct Merge<'a> {
    /// Files, and directories to search.
    pub inputs: Vec<Input>,
    /// Already symbolized profiles, each merged as one run.
    pub profiles: Vec<Profile>,
    /// ELF files, and directories to search for them.
    pub binaries: Vec<PathBuf>,
    /// Whether to fetch missing binaries from `DEBUGINFOD_URLS`.
    pub debuginfod: bool,
    /// What programs are called.
    pub naming: Naming,
    /// What a bad input does.
    pub failure_mode: FailureMode,
    /// Whether an input with PGO counters is bad, as it is when the result is to replace it.
    pub refuse_counters: bool,
    /// Tells the files in input directories that the caller will overwrite, which are passed over.
    pub is_output: Option<&'a (dyn Fn(&Path) -> bool + Sync)>,
    /// Hears how many bytes of input are done, and how many there are.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    /// Collects the time that each phase takes.
    pub timings: Option<&'a Timings>,
}

impl Merge<'_> {
    /// Writes the index to what `open` returns, and hands that back. If `open` is called again, the
    /// earlier output is void; so is all output if the merge fails.
    pub fn write_index<W: Write + Send>(
        &self,
        mut open: impl FnMut() -> io::Result<W>,
    ) -> (MergeOutcome, Result<W, MergeError>) {
        let surveying = self.timings().start(Phase::Survey);
        let rules = Rules {
            refuse_counters: self.refuse_counters,
            is_output: self.is_output,
            list_only: false,
        };
        let (inputs, binaries) = rayon::join(
            || survey(&self.inputs, rules),
            || Binaries::search(&self.binaries, self.debuginfod),
        );
        drop(surveying);
        let mut outcome = MergeOutcome { inputs, ..MergeOutcome::default() };
        let written = binaries.map_err(MergeError::from).and_then(|binaries| {
            let mut hindsight = Hindsight::default();
            loop {
                let attempt = Attempt::new(self, &binaries, &mut outcome, &mut hindsight);
                let output = attempt.run(open()?)?;
                outcome.check(self.failure_mode, output.is_some())?;
                if let Some(output) = output {
                    return Ok(output);
                }
            }
        });
        (outcome, written)
    }

    fn timings(&self) -> &Timings {
        static UNREAD: LazyLock<Timings> = LazyLock::new(Timings::default);
        self.timings.unwrap_or(&UNREAD)
    }

    /// Merges in memory.
    pub fn to_index(&self) -> (MergeOutcome, Result<IndexFile, MergeError>) {
        let (outcome, written) = self.write_index(|| Ok(Vec::new()));
        (outcome, written.map(IndexFile::from_bytes))
    }
}
