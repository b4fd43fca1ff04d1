//! Counts each run once, however many files and indexes hold it.
//!
//! The first copy of a run to be claimed is summed, and later copies are checked against it. A run
//! cannot be taken out of a sum, which has two consequences:
//!
//! - An index is added whole, or left out because another holds all its runs, or refused. Indexes
//!   therefore claim their runs before any other input does.
//! - If a later copy has more dumps than the one that was summed, the merge must be retried. The
//!   ledger remembers that copy, and turns the shorter ones away in the next attempt.

use std::cmp::Reverse;

use foldhash::HashMap;
use memfleet_model::{Digest, Run};

/// Why two copies of a run cannot be counted as one. Each message follows the two files' names.
#[derive(Debug, thiserror::Error)]
pub(super) enum RunConflict {
    #[error("hold run {0} under two program names, {1:?} and {2:?}")]
    Names(Digest, String, String),
    #[error("hold run {0} with two weights, {1} and {2}")]
    Weights(Digest, u64, u64),
    #[error(
        "hold run {0} with {1} and with {2} dumps, and the shorter copy cannot be taken out of its \
         index; merge again from the dumps"
    )]
    Longer(Digest, u32, u32),
    #[error("hold run {0} with the same first dump and different later ones")]
    Content(Digest),
    #[error(
        "overlap: they share {0} of their runs, which would be counted twice, and neither holds \
         all of the other's; merge from the dumps, or from disjoint indexes"
    )]
    Overlap(usize),
}

/// Two inputs, by position, and why they cannot both be merged.
pub(super) type Conflict = ([usize; 2], RunConflict);

/// The copy of a run that counts.
pub(super) struct Claim {
    program: String,
    run: Run,
    input: usize,
    is_indexed: bool,
    /// The other inputs that hold the run.
    copies: Vec<usize>,
}

impl Claim {
    pub fn new(input: usize, program: &str, run: Run, is_indexed: bool) -> Self {
        Self { program: program.into(), run, input, is_indexed, copies: Vec::new() }
    }

    /// Checks that `copy` adds nothing to this run. Program names are compared only `by_name`.
    fn covers(&self, copy: &Self, by_name: bool) -> Result<(), Conflict> {
        let (ours, theirs, id) = (&self.run, &copy.run, self.run.id);
        let content = |run: &Run| run.process.as_ref().map(|process| process.content);
        let conflict = if by_name && self.program != copy.program {
            RunConflict::Names(id, self.program.clone(), copy.program.clone())
        } else if ours.weight != theirs.weight {
            RunConflict::Weights(id, ours.weight, theirs.weight)
        } else if ours.dumps() < theirs.dumps() {
            RunConflict::Longer(id, ours.dumps(), theirs.dumps())
        } else if ours.dumps() == theirs.dumps() && content(ours) != content(theirs) {
            RunConflict::Content(id)
        } else {
            return Ok(());
        };
        Err(([self.input, copy.input], conflict))
    }
}

/// The runs of one attempt, by id.
#[derive(Default)]
pub(super) struct RunLedger {
    claims: HashMap<Digest, Claim>,
    /// The longest copies of runs that were met too short first. They outlast the attempt.
    longest: HashMap<Digest, Claim>,
    /// Whether this attempt summed a copy that was not the longest.
    pub summed_too_short: bool,
    /// The first conflict between two copies.
    pub conflict: Option<Conflict>,
}

impl RunLedger {
    /// Starts another attempt, in which the bad inputs will not be read.
    pub fn restart(&mut self, is_bad: impl Fn(usize) -> bool) {
        self.longest.retain(|_, copy| !is_bad(copy.input));
        *self = Self { longest: std::mem::take(&mut self.longest), ..Self::default() };
    }

    /// Claims the runs of indexes, and returns the inputs whose runs another index holds. Indexes
    /// come with their checksums, which break ties so that their order does not matter.
    pub fn claim_indexes(
        &mut self,
        mut indexes: Vec<(Vec<Claim>, Digest)>,
    ) -> Result<Vec<usize>, Conflict> {
        indexes.sort_by_cached_key(|(runs, checksum)| {
            let dumps: u64 = runs.iter().map(|it| u64::from(it.run.dumps())).sum();
            (Reverse((runs.len(), dumps)), *checksum)
        });
        let mut contained = Vec::new();
        for (runs, _) in indexes {
            let held = |copy: &Claim| self.claims.get(&copy.run.id);
            let Some(holder) = runs.iter().find_map(held).map(|it| it.input) else {
                self.claims.extend(runs.into_iter().map(|it| (it.run.id, it)));
                continue;
            };
            let shared = runs.iter().filter_map(|copy| Some((held(copy)?, copy)));
            let shared = Vec::from_iter(shared.filter(|(held, _)| held.input == holder));
            shared.iter().try_for_each(|(held, copy)| held.covers(copy, true))?;
            if shared.len() < runs.len() {
                return Err(([holder, runs[0].input], RunConflict::Overlap(shared.len())));
            }
            contained.push(runs[0].input);
        }
        Ok(contained)
    }

    /// Returns whether a run from a dump or profile is to be summed. Unless its program `is_named`,
    /// an index may know the run under any name.
    pub fn claim(&mut self, copy: Claim, is_named: bool) -> bool {
        let id = copy.run.id;
        let longer = self.longest.get(&id).filter(|it| copy.run.dumps() < it.run.dumps());
        let checked = match (self.claims.get_mut(&id), longer) {
            (Some(held), _) if held.is_indexed => held.covers(&copy, is_named),
            (_, Some(longer)) => longer.covers(&copy, false),
            (Some(held), None) => {
                held.copies.push(copy.input);
                let checked = held.covers(&copy, true);
                if let Err((_, RunConflict::Longer(..))) = checked {
                    self.summed_too_short = true;
                    self.longest.insert(id, copy);
                    return false;
                }
                checked
            }
            (None, None) => return self.claims.insert(id, copy).is_none(),
        };
        self.conflict = self.conflict.take().or(checked.err());
        false
    }

    /// Takes back a claim, and returns every input that holds the run.
    pub fn withdraw(&mut self, id: Digest) -> impl Iterator<Item = usize> + use<> {
        self.claims.remove(&id).into_iter().flat_map(|it| it.copies.into_iter().chain([it.input]))
    }

    pub fn is_indexed(&self, id: Digest) -> bool {
        self.claims.get(&id).is_some_and(|claim| claim.is_indexed)
    }

    /// The input of each run that counts.
    pub fn contributors(&self) -> impl Iterator<Item = usize> {
        self.claims.values().map(|claim| claim.input)
    }

    /// The inputs whose longer copies kept shorter ones out, each with whether the run was claimed.
    pub fn awaited(&self) -> impl Iterator<Item = (usize, bool)> {
        self.longest.iter().map(|(id, copy)| (copy.input, self.claims.contains_key(id)))
    }
}
