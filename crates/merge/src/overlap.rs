//! Decides which of several indexes can be summed without counting a run twice.
//!
//! An index holds only sums, so a run cannot be taken out of it. An index is therefore added whole,
//! or left out because another holds all its runs, or refused.

use std::cmp::Reverse;

use foldhash::HashMap;
use memfleet_model::{Digest, Run};

/// An index that is to be merged.
pub struct Part {
    /// Each run with the name of its program. Weights are those it is to be merged with.
    pub runs: Vec<(String, Run)>,
    /// [`Index::checksum`](crate::Index::checksum), which breaks ties between equal sets of runs.
    pub checksum: Digest,
}

/// A run that an index holds.
#[derive(Clone, Debug)]
pub struct IndexedRun {
    /// The position of the index among the parts.
    pub part: usize,
    /// The name of the run's program.
    pub program: String,
    /// The run.
    pub run: Run,
}

/// Two indexes that cannot be merged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlap {
    /// Their positions among the parts.
    pub parts: [usize; 2],
    /// What is wrong, as the rest of a sentence that starts with their names.
    pub cause: String,
}

/// The runs of the indexes that are to be added.
#[derive(Debug, Default)]
pub struct IndexedRuns {
    runs: HashMap<Digest, IndexedRun>,
    contained: Vec<bool>,
}

impl IndexedRuns {
    /// Sorts out `parts`. The outcome does not depend on their order.
    pub fn resolve(parts: Vec<Part>) -> Result<Self, Overlap> {
        let mut resolved = Self { contained: vec![false; parts.len()], ..Self::default() };
        let mut largest_first: Vec<_> = parts.into_iter().enumerate().collect();
        largest_first.sort_by_cached_key(|(_, part)| {
            let dumps: u64 = part.runs.iter().map(|(_, run)| u64::from(run.dumps())).sum();
            (Reverse((part.runs.len(), dumps)), part.checksum)
        });
        for (position, part) in largest_first {
            match part.runs.iter().find_map(|(_, run)| resolved.get(run.id)) {
                Some(&IndexedRun { part: holder, .. }) => {
                    (resolved.check_contained(&part, holder))
                        .map_err(|cause| Overlap { parts: [holder, position], cause })?;
                    resolved.contained[position] = true;
                }
                None => {
                    resolved.runs.extend((part.runs.into_iter()).map(|(program, run)| {
                        (run.id, IndexedRun { part: position, program, run })
                    }))
                }
            }
        }
        Ok(resolved)
    }

    /// The indexed run with this id.
    pub fn get(&self, id: Digest) -> Option<&IndexedRun> {
        self.runs.get(&id)
    }

    /// Whether another index holds all of this one's runs, so that it adds nothing.
    pub fn is_contained(&self, part: usize) -> bool {
        self.contained[part]
    }

    fn check_contained(&self, part: &Part, holder: usize) -> Result<(), String> {
        let mut shared = 0;
        for (program, run) in &part.runs {
            if let Some(held) = self.get(run.id).filter(|held| held.part == holder) {
                held.run
                    .check_covers(&held.program, run, Some(program))
                    .map_err(|e| e.to_string())?;
                shared += 1;
            }
        }
        if shared < part.runs.len() {
            return Err(format!(
                "overlap: they share {shared} of their runs, which would be counted twice, and \
                 neither holds all of the other's; merge from the dumps, or from disjoint indexes"
            ));
        }
        Ok(())
    }
}
