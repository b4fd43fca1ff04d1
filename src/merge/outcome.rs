//! What a merge did, however it ended.

use std::io;
use std::path::PathBuf;

use memfleet_ingest::BinaryError;
use memfleet_merge::ProgramSummary;
use serde::Serialize;

use super::ledger::Conflict;
use super::request::FailureMode;
use crate::survey::{Fate, InputFile, path_of};

/// Why a merge has no result.
#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    /// Some inputs are bad, and the [`MergeOutcome`] names them.
    #[error(
        "{0} of {1} inputs cannot be used, so nothing was written; --failure-mode=all leaves bad \
         inputs out"
    )]
    BadInputs(usize, usize),
    /// Every input is bad.
    #[error("no input can be used")]
    NoGoodInput,
    /// The inputs are directories that hold no profile.
    #[error("found no dump, profile or index among the inputs")]
    NoInput,
    /// Two inputs cannot both be counted, and neither is at fault alone.
    #[error("{0} and {1} {2}")]
    Conflict(PathBuf, PathBuf, String),
    /// A profile lies beside these programs, and says nothing of which it belongs to.
    #[error(
        "{0}: an LLVM profile names no program, and there are several beside it ({names}); merge it \
         into an index of its own with --name first",
        names = .1.join(", ")
    )]
    WhichProgram(PathBuf, Vec<String>),
    /// A path given for binaries cannot be used.
    #[error(transparent)]
    Binaries(#[from] BinaryError),
    /// The output cannot be written.
    #[error(transparent)]
    Write(#[from] io::Error),
}

impl MergeError {
    /// A stable name for the kind of error, which programs can branch on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::BadInputs(..) => "bad_inputs",
            Self::NoGoodInput => "no_good_input",
            Self::NoInput => "no_input",
            Self::Conflict(..) => "conflict",
            Self::WhichProgram(..) => "which_program",
            Self::Binaries(_) => "bad_binary_path",
            Self::Write(_) => "other",
        }
    }

    pub(super) fn conflict(files: &[InputFile], ([first, second], cause): Conflict) -> Self {
        Self::Conflict(path_of(files, first), path_of(files, second), cause.to_string())
    }
}

/// Each input's fate, and the programs that came of them.
#[derive(Clone, Debug, Default)]
pub struct MergeOutcome {
    /// In the order they were named or found.
    pub inputs: Vec<InputFile>,
    /// Sorted by name, and empty if the merge stopped early.
    pub programs: Vec<ProgramSummary>,
    /// The indexed profiles whose PGO counters were left out, as positions in `inputs`.
    pub counters_left_out: Vec<usize>,
}

/// The sums of an [`MergeOutcome`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct MergeTotals {
    /// Files that are, or should have been, profiles: all but those passed over.
    pub inputs: usize,
    /// Their size on disk.
    pub input_bytes: u64,
    /// Inputs that added a run.
    pub merged: usize,
    /// Inputs whose runs were all known.
    pub duplicate: usize,
    /// Bad inputs.
    pub skipped: usize,
    /// Files in directories that are plainly not profiles.
    pub passed_over: usize,
    /// Programs in the result.
    pub programs: usize,
    /// Their runs.
    pub runs: u64,
    /// Their contexts.
    pub contexts: u64,
    /// The bytes in those contexts.
    pub bytes: u128,
    /// The bytes in no context.
    pub unattributed_bytes: u128,
}

impl MergeTotals {
    /// All bytes allocated, attributed or not.
    pub fn all_bytes(&self) -> u128 {
        self.bytes.saturating_add(self.unattributed_bytes)
    }

    /// The sums over `programs`, with no inputs.
    pub fn of_programs(programs: &[ProgramSummary]) -> Self {
        let sum = |bytes: fn(&ProgramSummary) -> u128| {
            programs.iter().map(bytes).fold(0, u128::saturating_add)
        };
        Self {
            programs: programs.len(),
            runs: programs.iter().map(|program| program.runs).sum(),
            contexts: programs.iter().map(|program| program.contexts).sum(),
            bytes: sum(|program| program.bytes),
            unattributed_bytes: sum(|program| program.losses.unattributed_bytes()),
            ..Self::default()
        }
    }
}

impl MergeOutcome {
    /// The sums over inputs and programs.
    pub fn totals(&self) -> MergeTotals {
        let mut totals = MergeTotals::of_programs(&self.programs);
        for input in &self.inputs {
            match input.fate {
                Fate::PassedOver(_) => {
                    totals.passed_over += 1;
                    continue;
                }
                Fate::Merged => totals.merged += 1,
                Fate::Duplicate => totals.duplicate += 1,
                Fate::Skipped(_) => totals.skipped += 1,
                Fate::Unused => {}
            }
            totals.inputs += 1;
            totals.input_bytes += input.bytes;
        }
        totals
    }

    /// Fails if no attempt can succeed. `clean` says whether the last one needs no retry.
    pub fn check(&self, mode: FailureMode, clean: bool) -> Result<(), MergeError> {
        let MergeTotals { inputs, skipped, runs, .. } = self.totals();
        if skipped > 0 && skipped == inputs && (runs == 0 || !clean) {
            Err(MergeError::NoGoodInput)
        } else if skipped > 0 && mode == FailureMode::Any {
            Err(MergeError::BadInputs(skipped, inputs))
        } else if clean && runs == 0 {
            Err(MergeError::NoInput)
        } else {
            Ok(())
        }
    }
}
