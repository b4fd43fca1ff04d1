//! Records what becomes of each input during one attempt, and whether the attempt must be retried.

use memfleet_ingest::{BinaryError, FoldListener, InputError};
use memfleet_memprof::BuildId;
use memfleet_model::{Digest, Run};

use super::ledger::{Claim, RunLedger};
use super::outcome::MergeError;
use crate::{CauseCode, Fate, InputFile};

/// Inputs are known by position. Positions beyond `files` are profiles in memory.
pub(super) struct Intake<'a> {
    pub files: &'a mut [InputFile],
    pub ledger: &'a mut RunLedger,
    /// The program being merged, and whether it has a name besides its build id.
    pub program: (String, bool),
    /// Set when something was summed, or kept out, that should not have been.
    pub must_retry: bool,
    progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    done_bytes: u64,
    all_bytes: u64,
}

impl<'a> Intake<'a> {
    pub fn new(
        files: &'a mut [InputFile],
        ledger: &'a mut RunLedger,
        progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    ) -> Self {
        let reads = |file: &InputFile| file.bytes * file.builds.len().max(1) as u64;
        let all_bytes = files.iter().filter(|file| file.fate == Fate::Unused).map(reads).sum();
        let program = Default::default();
        Self { files, ledger, program, must_retry: false, progress, done_bytes: 0, all_bytes }
    }

    /// Settles each file's fate, and returns whether the attempt's index is correct.
    pub fn close(mut self) -> Result<bool, MergeError> {
        for (input, was_claimed) in self.ledger.awaited() {
            // A file that was replaced since the last attempt may no longer hold the longer copy.
            if !was_claimed {
                let changed = CauseCode::Changed.with("the file changed while it was being read");
                self.files[input].skip(changed);
            }
            self.must_retry |= self.files[input].is_skipped();
        }
        for input in self.ledger.contributors() {
            match self.files.get_mut(input) {
                Some(file) if file.is_skipped() => self.must_retry = true,
                Some(file) if file.fate == Fate::Duplicate => file.fate = Fate::Merged,
                _ => {}
            }
        }
        let is_clean = !self.must_retry && !self.ledger.summed_too_short;
        // A conflict with a file that turned out bad will be gone in the next attempt.
        let conflict = self.ledger.conflict.take().filter(|_| is_clean);
        conflict.map_or(Ok(is_clean), |conflict| Err(MergeError::conflict(self.files, conflict)))
    }
}

impl FoldListener for Intake<'_> {
    fn claim(&mut self, input: usize, run: &Run) -> bool {
        let (program, is_named) = &self.program;
        self.ledger.claim(Claim::new(input, program, run.clone(), false), *is_named)
    }

    fn reject_run(&mut self, run: Digest, error: &BinaryError, partly_added: bool) {
        self.must_retry |= partly_added;
        self.ledger.withdraw(run).for_each(|input| self.files[input].skip(error));
    }

    fn reject_file(&mut self, input: usize, error: InputError) {
        self.files[input].skip(error);
    }

    fn note_build(&mut self, input: usize, build: &BuildId) {
        let builds = &mut self.files[input].builds;
        if !builds.contains(build) {
            builds.push(build.clone());
            self.must_retry = true;
        }
    }

    fn finish(&mut self, input: usize) {
        let Some(file) = self.files.get_mut(input) else { return };
        if file.fate == Fate::Unused {
            file.fate = Fate::Duplicate;
        }
        self.done_bytes += file.bytes;
        self.progress.inspect(|progress| progress(self.done_bytes, self.all_bytes));
    }
}
