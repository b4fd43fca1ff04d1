//! What real builds logged: on its own, and beside a profile and its prediction.

mod comparison;
mod coverage;

pub use comparison::{Agreement, Comparison, Portion};
pub use coverage::LogCoverage;
use memfleet_memprof::AllocType;
use memfleet_memprof::build_log::{self, BuildLog, LogTally, LoggedContext, LoggedHint};
use rayon::prelude::*;

const CHUNK_BYTES: usize = 1 << 20;

/// Reads one log in parallel. Merge the tallies of a build's logs, then finish them.
pub fn read(text: &[u8]) -> LogTally {
    let chunks: Vec<_> = build_log::chunks(text, CHUNK_BYTES).collect();
    // Tables cost more to merge than to fill, so each thread keeps to one.
    let tallies = chunks.into_iter().par_bridge().fold(LogTally::default, |mut tally, chunk| {
        tally.read(chunk);
        tally
    });
    tallies.reduce(LogTally::default, LogTally::merge)
}

/// A log's deduplicated totals, which need no profile.
///
/// LLVM 19's entries and sites count as one context each, since it does not say what is in them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogTotals {
    /// Reported cold.
    pub cold: Portion,
    /// Reported, and not cold.
    pub not_cold: Portion,
    /// The part of `not_cold` whose type is cold: cloning left it mixed.
    pub left_mixed: Portion,
    /// The part of `not_cold` that runs with a cold hint all the same, because a threshold fired.
    pub overruled: Portion,
    /// Matched to an allocation, and then dropped without a decision.
    pub dropped: Portion,
}

impl LogTotals {
    /// Sums a log.
    pub fn of(log: &BuildLog) -> Self {
        Self::with_contexts(log, log.contexts().iter())
    }

    fn with_contexts<'a>(
        log: &BuildLog,
        contexts: impl Iterator<Item = &'a LoggedContext>,
    ) -> Self {
        let mut totals = Self::default();
        if names_contexts(log) || log.lines().decisions == 0 {
            contexts.for_each(|context| totals.add_context(context));
        }
        for site in log.sites() {
            totals.add_parts(site.cold_bytes, site.bytes - site.cold_bytes);
        }
        for entry in log.link_entries() {
            let bytes = entry.bytes.into();
            if entry.cold { totals.add_parts(bytes, 0) } else { totals.add_parts(0, bytes) }
        }
        totals
    }

    fn add_context(&mut self, context: &LoggedContext) {
        let bytes = context.bytes.into();
        match context.outcome {
            LoggedHint::Cold => self.cold.add(bytes),
            LoggedHint::NotCold => self.not_cold.add(bytes),
            LoggedHint::Absent => self.dropped.add(bytes),
        }
        if context.outcome == LoggedHint::NotCold && context.alloc_type == Some(AllocType::Cold) {
            self.left_mixed.add(bytes);
        }
        if context.overruled {
            self.overruled.add(bytes);
        }
    }

    fn add_parts(&mut self, cold: u128, not_cold: u128) {
        for (portion, bytes) in [(&mut self.cold, cold), (&mut self.not_cold, not_cold)] {
            if bytes > 0 {
                portion.add(bytes);
            }
        }
    }
}

/// Whether any decision comes with a context hash. LLVM 19's do not, nor do lines about matching.
pub fn names_contexts(log: &BuildLog) -> bool {
    log.contexts().iter().any(|context| context.outcome != LoggedHint::Absent)
}
