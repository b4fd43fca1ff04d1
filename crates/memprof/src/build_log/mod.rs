//! Reads what clang and lld 19 to 22 print about MemProf, amid the rest of a build's output.
//!
//! A context is printed once per module, inlined copy and clone, so lines are keyed by hash and
//! never added. A [`LogTally`] gathers lines, in any order and in any number of parts;
//! [`LogTally::finish`] then settles their conflicts.
//!
//! ```
//! use memfleet_memprof::build_log::{BuildLog, LoggedHint};
//!
//! let line = "MemProf hinting: Total size for full allocation context hash 7 \
//!             and single alloc type cold: 100\n";
//! let log = BuildLog::parse(line.repeat(3).as_bytes());
//! assert_eq!(log.contexts()[0].outcome, LoggedHint::Cold);
//! assert_eq!(log.cold_bytes(), 100);
//! ```

mod line;
mod message;
mod tally;

pub use line::chunks;
pub use tally::LogTally;

use crate::{AllocType, ContextHash, LocationHash};

/// What a build reported for a context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LoggedHint {
    /// A line hints it cold. Any line that disagrees is about a clone that it never reaches.
    Cold,
    /// Lines decide its hint, and none hints it cold.
    NotCold,
    /// No line decides its hint.
    Absent,
}

impl LoggedHint {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cold => "cold",
            Self::NotCold => "notcold",
            Self::Absent => "absent",
        }
    }
}

/// All that the lines with one context hash say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoggedContext {
    /// The context.
    pub hash: ContextHash,
    /// Its `TotalSize` in the profile that the compiler was given.
    pub bytes: u64,
    /// Its type in that profile, if a line tells.
    pub alloc_type: Option<AllocType>,
    /// `Absent` if it was matched to an allocation and then dropped.
    pub outcome: LoggedHint,
    /// Whether it is reported not cold, yet runs with a cold hint because a threshold fired.
    pub overruled: bool,
}

impl LoggedContext {
    /// Its size if it is reported cold, and otherwise 0.
    pub fn cold_bytes(&self) -> u128 {
        if self.outcome == LoggedHint::Cold { self.bytes.into() } else { 0 }
    }
}

/// What LLVM 19, which prints no context hashes, reports at compile time for one allocation site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoggedSite {
    /// The site.
    pub hash: LocationHash,
    /// The sum over its distinct lines.
    pub bytes: u128,
    /// The part of it that is hinted cold.
    pub cold_bytes: u128,
}

/// What LLVM 19 reports at the link, for contexts that it trimmed together and does not name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoggedMib {
    /// Its number in that one link.
    pub number: u64,
    /// The sum of its contexts.
    pub bytes: u64,
    /// Whether it is cold after cloning.
    pub cold: bool,
}

/// How many lines of each kind were read. Other output is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineCounts {
    /// Lines that decide a hint: those of `-memprof-report-hinted-sizes`.
    pub decisions: u64,
    /// Those of them that the link printed.
    pub link_decisions: u64,
    /// Lines that match a context to an allocation: `-memprof-print-match-info`, `-Rpass=memprof`.
    pub matches: u64,
    /// Lines that hold only pieces of messages, as when compilers share one stderr. None is used.
    pub torn: u64,
}

/// The deduplicated content of one build's logs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuildLog {
    contexts: Vec<LoggedContext>,
    /// The sizes that were printed for a hash but lost to another size, sorted.
    outvoted: Vec<(ContextHash, u64)>,
    sites: Vec<LoggedSite>,
    link_entries: Vec<LoggedMib>,
    clones: usize,
    lines: LineCounts,
}

impl BuildLog {
    /// Every context that a line names, by hash.
    pub fn contexts(&self) -> &[LoggedContext] {
        &self.contexts
    }

    /// The context with this hash, if a line names it.
    pub fn context(&self, hash: ContextHash) -> Option<&LoggedContext> {
        let place = self.contexts.binary_search_by_key(&hash, |context| context.hash);
        place.ok().map(|place| &self.contexts[place])
    }

    /// Whether some line gave this size for this context, and other lines prevailed.
    pub fn is_outvoted(&self, hash: ContextHash, bytes: u64) -> bool {
        self.outvoted.binary_search(&(hash, bytes)).is_ok()
    }

    /// LLVM 19's sites, by hash.
    pub fn sites(&self) -> &[LoggedSite] {
        &self.sites
    }

    /// The MIBs that LLVM 19's link reports, by number.
    pub fn link_entries(&self) -> &[LoggedMib] {
        &self.link_entries
    }

    /// How many distinct function clones the link's remarks name.
    pub fn clones(&self) -> usize {
        self.clones
    }

    /// What was read.
    pub fn lines(&self) -> LineCounts {
        self.lines
    }

    /// The bytes that LLVM 19's link reports cold. Its sites may hold some of them too.
    pub fn link_cold_bytes(&self) -> u128 {
        let cold_entries = self.link_entries.iter().filter(|entry| entry.cold);
        cold_entries.map(|entry| u128::from(entry.bytes)).sum()
    }

    /// All bytes reported cold, in every form of line.
    pub fn cold_bytes(&self) -> u128 {
        self.contexts.iter().map(LoggedContext::cold_bytes).sum::<u128>()
            + self.sites.iter().map(|site| site.cold_bytes).sum::<u128>()
            + self.link_cold_bytes()
    }
}
