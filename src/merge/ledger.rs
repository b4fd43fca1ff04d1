//! Counts each run once, and knows whether what was summed can stand.

use std::path::PathBuf;

use foldhash::HashMap;
use memfleet_ingest::{BinaryError, InputError};
use memfleet_memprof::BuildId;
use memfleet_merge::IndexedRuns;
use memfleet_model::{Digest, Run, RunConflict};

use super::MergeError;
use crate::{CauseCode, Fate, InputFile};

/// What earlier attempts learnt, besides the bad files.
#[derive(Default)]
pub(super) struct Hindsight {
    /// For runs that were met too short first: the longest copy, and the input that has it.
    longest: HashMap<Digest, (Run, usize)>,
}

struct Claim {
    program: String,
    run: Run,
    /// The input that it was taken from, then those that hold copies.
    inputs: Vec<usize>,
}

/// The books of one attempt. Inputs are known by position; those beyond `files` are in memory.
pub(super) struct Ledger<'a> {
    pub files: &'a mut [InputFile],
    hindsight: &'a mut Hindsight,
    /// The indexes' runs, and the input of each index.
    indexed: (&'a IndexedRuns, &'a [usize]),
    claims: HashMap<Digest, Claim>,
    /// The program being merged, and whether anything but a build id calls it that.
    pub program: (String, bool),
    spoiled: bool,
    conflict: Option<MergeError>,
    progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    done_bytes: u64,
    all_bytes: u64,
}

impl<'a> Ledger<'a> {
    pub fn new(
        files: &'a mut [InputFile],
        hindsight: &'a mut Hindsight,
        indexed: (&'a IndexedRuns, &'a [usize]),
        progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    ) -> Self {
        hindsight.longest.retain(|_, (_, input)| !matches!(files[*input].fate, Fate::Skipped(_)));
        let reads = |file: &InputFile| file.bytes * file.builds.len().max(1) as u64;
        Self {
            all_bytes: files.iter().filter(|file| file.fate == Fate::Unused).map(reads).sum(),
            files,
            hindsight,
            indexed,
            claims: HashMap::default(),
            program: Default::default(),
            spoiled: false,
            conflict: None,
            progress,
            done_bytes: 0,
        }
    }

    /// Marks a file bad. Its first cause stays.
    pub fn skip(&mut self, input: usize, cause: Fate) {
        if !matches!(self.files[input].fate, Fate::Skipped(_)) {
            self.files[input].fate = cause;
        }
    }

    /// Says that this attempt cannot stand.
    pub fn spoil(&mut self) {
        self.spoiled = true;
    }

    /// Settles each file's fate, and says whether the attempt stands.
    pub fn close(mut self) -> Result<bool, MergeError> {
        // A file that was replaced since the last attempt may no longer hold the copy awaited from it.
        let unmet = self.hindsight.longest.iter().filter(|(id, _)| !self.claims.contains_key(id));
        for input in unmet.map(|(_, &(_, input))| input).collect::<Vec<_>>() {
            self.skip(
                input,
                Fate::Skipped(CauseCode::Changed.with("the file changed while it was being read")),
            );
        }
        let is_bad = |input: usize| {
            self.files.get(input).is_some_and(|file| matches!(file.fate, Fate::Skipped(_)))
        };
        let spoiled = self.spoiled
            || self.claims.values().any(|claim| is_bad(claim.inputs[0]))
            || self.hindsight.longest.values().any(|&(_, input)| is_bad(input));
        for claim in self.claims.values() {
            let file = self.files.get_mut(claim.inputs[0]);
            file.filter(|file| file.fate == Fate::Duplicate).into_iter().for_each(|file| {
                file.fate = Fate::Merged;
            });
        }
        // A conflict with a file that turned out bad is none, and the next attempt will tell.
        self.conflict.filter(|_| !spoiled).map_or(Ok(!spoiled), Err)
    }

    /// Whether an index holds this run, under whatever name.
    pub fn is_indexed(&self, id: Digest) -> bool {
        self.indexed.0.get(id).is_some()
    }

    fn note_conflict(&mut self, inputs: [usize; 2], conflict: &RunConflict) {
        let path = |input| match self.files.get(input) {
            Some(InputFile { path, .. }) => path.clone(),
            None => PathBuf::from("a profile in memory"),
        };
        let error = MergeError::Conflict(path(inputs[0]), path(inputs[1]), conflict.to_string());
        self.conflict.get_or_insert(error);
    }
}

impl memfleet_ingest::Ledger for Ledger<'_> {
    fn claim(&mut self, input: usize, run: &Run) -> bool {
        let (program, is_named) = &self.program;
        if let Some(held) = self.indexed.0.get(run.id) {
            let name = is_named.then_some(program.as_str());
            if let Err(conflict) = held.run.check_covers(&held.program, run, name) {
                self.note_conflict([self.indexed.1[held.part], input], &conflict);
            }
            return false;
        }
        if let Some((longest, holder)) = self.hindsight.longest.get(&run.id)
            && run.dumps() < longest.dumps()
        {
            if let Err(conflict) = longest.check_covers(program, run, None) {
                self.note_conflict([*holder, input], &conflict);
            }
            return false;
        }
        let Some(claim) = self.claims.get_mut(&run.id) else {
            let claim = Claim { program: program.clone(), run: run.clone(), inputs: vec![input] };
            self.claims.insert(run.id, claim);
            return true;
        };
        claim.inputs.push(input);
        let inputs = [claim.inputs[0], input];
        match claim.run.check_covers(&claim.program, run, Some(program)) {
            Ok(()) => {}
            Err(RunConflict::Longer(..)) => {
                self.spoiled = true;
                self.hindsight.longest.insert(run.id, (run.clone(), input));
            }
            Err(conflict) => self.note_conflict(inputs, &conflict),
        }
        false
    }

    fn void(&mut self, run: Digest, error: &BinaryError, partly_added: bool) {
        self.spoiled |= partly_added;
        for input in self.claims.remove(&run).into_iter().flat_map(|claim| claim.inputs) {
            self.skip(input, Fate::Skipped(error.into()));
        }
    }

    fn reject(&mut self, input: usize, error: InputError) {
        self.skip(input, Fate::Skipped(error.into()));
    }

    fn note_build(&mut self, input: usize, build: &BuildId) {
        let builds = &mut self.files[input].builds;
        if !builds.contains(build) {
            builds.push(build.clone());
            self.spoiled = true;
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
