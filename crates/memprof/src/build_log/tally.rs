//! Gathers messages by key, and settles what they disagree on.

use foldhash::{HashMap, HashSet};

use super::line::{self, LogLine};
use super::message::{Facts, Message};
use super::{BuildLog, LineCounts, LoggedContext, LoggedHint, LoggedMib, LoggedSite};
use crate::{AllocType, ContextHash, LocationHash};

/// The lines of some part of a build's output. Merging is associative and commutative.
#[derive(Clone, Debug, Default)]
pub struct LogTally {
    contexts: HashMap<(ContextHash, u64), Votes>,
    /// Copies of one call print one location with different sums, so all three make the key.
    sites: HashSet<(LocationHash, u64, u8)>,
    /// Whether the entry of this number and size is cold in any clone.
    link_entries: HashMap<(u64, u64), bool>,
    clones: HashSet<Box<[u8]>>,
    lines: LineCounts,
}

/// A context and a size, with lines that give it.
type Ballot = ((ContextHash, u64), Votes);

/// The lines that give one size for one context.
#[derive(Clone, Copy, Debug, Default)]
struct Votes {
    facts: Facts,
    decisions: u32,
    matches: u32,
}

impl Votes {
    fn add(&mut self, other: Self) {
        self.facts |= other.facts;
        self.decisions = self.decisions.saturating_add(other.decisions);
        self.matches = self.matches.saturating_add(other.matches);
    }
}

impl BuildLog {
    /// Reads one log on this thread.
    pub fn parse(text: &[u8]) -> Self {
        LogTally::of(text).finish()
    }
}

impl LogTally {
    /// Reads whole lines of output, in any encoding that agrees with ASCII.
    pub fn of(text: &[u8]) -> Self {
        let mut tally = Self::default();
        tally.read(text);
        tally
    }

    /// Reads more whole lines.
    pub fn read(&mut self, text: &[u8]) {
        // Look-ups in a loop of their own overlap their cache misses.
        let mut ballots = Vec::new();
        line::for_each(text, |line| match line {
            LogLine::Whole(message) => self.record(message, &mut ballots),
            LogLine::Torn => self.lines.torn += 1,
            LogLine::Noise => {}
        });
        self.count(ballots);
    }

    fn count(&mut self, ballots: impl IntoIterator<Item = Ballot>) {
        for (key, votes) in ballots {
            self.contexts.entry(key).or_default().add(votes);
        }
    }

    fn record(&mut self, message: Message, ballots: &mut Vec<Ballot>) {
        match message {
            Message::Context { hash, bytes, facts } => {
                let decisions = u32::from(facts.contains(Facts::DECIDED));
                let votes = Votes { facts, decisions, matches: 1 - decisions };
                ballots.push(((hash, bytes), votes));
                self.lines.decisions += u64::from(votes.decisions);
                self.lines.link_decisions += u64::from(facts.contains(Facts::AFTER_CLONING));
                self.lines.matches += u64::from(votes.matches);
            }
            Message::Site { hash, bytes, alloc_type } => {
                self.sites.insert((hash, bytes, alloc_type.bits()));
                self.lines.decisions += 1;
            }
            Message::LoggedMib { number, bytes, cold } => {
                *self.link_entries.entry((number, bytes)).or_default() |= cold;
                self.lines.link_decisions += 1;
                self.lines.decisions += 1;
            }
            Message::Clone { name } => {
                self.clones.insert(name.into());
            }
            Message::Other => {}
        }
    }

    /// The lines of both.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        if self.contexts.len() < other.contexts.len() {
            return other.merge(self);
        }
        self.count(other.contexts);
        for (key, cold) in other.link_entries {
            *self.link_entries.entry(key).or_default() |= cold;
        }
        self.sites.extend(other.sites);
        self.clones.extend(other.clones);
        self.lines.decisions += other.lines.decisions;
        self.lines.matches += other.lines.matches;
        self.lines.link_decisions += other.lines.link_decisions;
        self.lines.torn += other.lines.torn;
        self
    }

    /// Reduces the lines to one outcome and one size for each context.
    pub fn finish(self) -> BuildLog {
        let mut log = BuildLog {
            sites: sum_sites(self.sites),
            link_entries: list_link_entries(self.link_entries),
            clones: self.clones.len(),
            lines: self.lines,
            ..BuildLog::default()
        };
        let mut ballots: Vec<_> = self.contexts.into_iter().collect();
        ballots.sort_unstable_by_key(|&(key, _)| key);
        for rivals in ballots.chunk_by(|(left, _), (right, _)| left.0 == right.0) {
            let winner = elect(rivals, self.lines.torn > 0);
            let facts = rivals.iter().map(|(_, votes)| votes.facts).collect();
            log.contexts.push(settle(winner, facts));
            log.outvoted.extend(rivals.iter().map(|&(key, _)| key).filter(|&key| key != winner));
        }
        log
    }
}

/// Picks the size that most lines give. Sizes of one hash differ for two reasons: tearing, which
/// only adds digits, and equal stacks that LLVM 20 and 21 keep apart, of which 22 keeps the largest.
fn elect(rivals: &[Ballot], log_is_torn: bool) -> (ContextHash, u64) {
    let winner = rivals.iter().max_by_key(|&&((_, bytes), votes)| match log_is_torn {
        true => (votes.decisions.saturating_add(votes.matches), u64::MAX - bytes),
        false => (votes.decisions, bytes),
    });
    winner.expect("a group is never empty").0
}

fn settle((hash, bytes): (ContextHash, u64), facts: Facts) -> LoggedContext {
    let outcome = if facts.contains(Facts::HINTED_COLD) {
        LoggedHint::Cold
    } else if facts.contains(Facts::DECIDED) {
        LoggedHint::NotCold
    } else {
        LoggedHint::Absent
    };
    // Hot comes before not cold, since the link calls a hot context `NotCold`.
    let types = [
        (Facts::IS_COLD, AllocType::Cold),
        (Facts::IS_HOT, AllocType::Hot),
        (Facts::IS_NOT_COLD, AllocType::NotCold),
    ];
    let alloc_type = types.into_iter().find(|&(fact, _)| facts.contains(fact)).map(|found| found.1);
    // A hot context is also `ignored` where nothing at all is cold.
    let outweighed = facts.contains(Facts::IGNORED) && alloc_type != Some(AllocType::Hot);
    let overruled =
        outcome == LoggedHint::NotCold && (outweighed || facts.contains(Facts::DISCARDED));
    LoggedContext { hash, bytes, alloc_type, outcome, overruled }
}

fn sum_sites(lines: HashSet<(LocationHash, u64, u8)>) -> Vec<LoggedSite> {
    let mut lines: Vec<_> = lines.into_iter().collect();
    lines.sort_unstable();
    let sum = |lines: &[(LocationHash, u64, u8)]| {
        let cold = lines.iter().filter(|line| line.2 == Facts::IS_COLD.bits());
        LoggedSite {
            hash: lines[0].0,
            bytes: lines.iter().map(|line| u128::from(line.1)).sum(),
            cold_bytes: cold.map(|line| u128::from(line.1)).sum(),
        }
    };
    lines.chunk_by(|left, right| left.0 == right.0).map(sum).collect()
}

fn list_link_entries(entries: HashMap<(u64, u64), bool>) -> Vec<LoggedMib> {
    let entry = |((number, bytes), cold)| LoggedMib { number, bytes, cold };
    let mut entries: Vec<_> = entries.into_iter().map(entry).collect();
    entries.sort_unstable();
    entries
}
