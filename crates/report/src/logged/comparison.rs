//! Joins a build's log with the profile by hash, and holds it against the prediction.

use std::cmp::Reverse;

use foldhash::HashMap;
use memfleet_memprof::build_log::{BuildLog, LoggedContext, LoggedHint, LoggedSite};
use memfleet_memprof::{AllocType, ContextHash};
use memfleet_merge::{LocationId, Program};
use memfleet_model::ContextId;
use rayon::prelude::*;

use super::coverage::LogCoverage;
use super::{LogTotals, names_contexts};
use memfleet_hints::{Prediction, Stage, Verdict};

/// Some contexts, and their bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Portion {
    /// How many.
    pub contexts: u64,
    /// Their sum.
    pub bytes: u128,
}

impl Portion {
    pub(super) fn add(&mut self, bytes: u128) {
        self.contexts += 1;
        self.bytes = self.bytes.saturating_add(bytes);
    }
}

/// How often prediction and log agree on reported cold or not, weighed by the profile's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Agreement {
    /// The contexts on which they agree.
    pub agreed: Portion,
    /// The contexts compared.
    pub total: Portion,
}

impl Agreement {
    fn add(&mut self, agreed: bool, bytes: u128) {
        self.total.add(bytes);
        if agreed {
            self.agreed.add(bytes);
        }
    }
}

/// One program beside the log of its build. Lists are sorted by bytes, largest first.
///
/// Every logged cold byte is in one of [`cold_bytes`](Self::cold_bytes), `sites` and
/// [`unplaced_cold_bytes`](Self::unplaced_cold_bytes).
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// By context.
    logged: Vec<Option<LoggedContext>>,
    link_cold_bytes: u128,
    /// The log's totals, with the profile's size wherever the log gives that and another.
    pub totals: LogTotals,
    /// Which steps the log has lines of. Only the contexts that it covers are compared.
    pub coverage: LogCoverage,
    /// Over all contexts. It and `disagreements` are empty unless the log [`names_contexts`].
    pub all: Agreement,
    /// Over the contexts whose type is cold.
    pub cold: Agreement,
    /// Contexts that either the prediction or the log reports cold, but not both.
    pub disagreements: Vec<ContextId>,
    /// Cold contexts that should have a line and have none: the profile is older than the code.
    pub unmatched: Vec<ContextId>,
    /// Contexts whose logged size is not the profile's: the build was given another profile.
    pub resized: Vec<ContextId>,
    /// Logged contexts that the profile does not have.
    pub unknown: Vec<LoggedContext>,
    /// How many of those have the size of a context that the log lacks. A build that salvages a
    /// stale profile moves contexts to new lines, and so to new hashes.
    pub salvaged: usize,
    /// LLVM 19's sites that the profile has.
    pub sites: Vec<(LocationId, LoggedSite)>,
    /// LLVM 19's sites that it does not have.
    pub unknown_sites: Vec<LoggedSite>,
}

impl Comparison {
    /// Joins the three.
    pub fn new(log: &BuildLog, program: &Program, prediction: &Prediction) -> Self {
        let logged: Vec<_> = (0..program.contexts() as u32)
            .into_par_iter()
            .map(|context| look_up(log, program, ContextId(context)))
            .collect();
        let mut comparison = Self {
            unknown: unknown_contexts(log, &logged),
            link_cold_bytes: log.link_cold_bytes(),
            coverage: LogCoverage::of(log, program, prediction),
            logged,
            ..Self::default()
        };
        let contexts = comparison.logged.iter().flatten().chain(&comparison.unknown);
        comparison.totals = LogTotals::with_contexts(log, contexts);
        comparison.compare(log, program, prediction);
        comparison.place_sites(log, program);
        comparison.salvaged = comparison.count_salvaged(program);
        comparison
    }

    /// What the log says of a context, if any line names it.
    pub fn logged(&self, context: ContextId) -> Option<&LoggedContext> {
        self.logged[context.0 as usize].as_ref()
    }

    /// A context's reported outcome.
    pub fn outcome(&self, context: ContextId) -> LoggedHint {
        self.logged(context).map_or(LoggedHint::Absent, |logged| logged.outcome)
    }

    /// A context's size in the log if it is reported cold, and otherwise 0.
    pub fn cold_bytes(&self, context: ContextId) -> u128 {
        self.logged(context).map_or(0, LoggedContext::cold_bytes)
    }

    /// Logged cold bytes that belong to no context or site of the profile.
    pub fn unplaced_cold_bytes(&self) -> u128 {
        self.unknown.iter().map(LoggedContext::cold_bytes).sum::<u128>()
            + self.unknown_sites.iter().map(|site| site.cold_bytes).sum::<u128>()
            + self.link_cold_bytes
    }

    /// All logged cold bytes.
    pub fn total_cold_bytes(&self) -> u128 {
        self.totals.cold.bytes
    }

    fn compare(&mut self, log: &BuildLog, program: &Program, prediction: &Prediction) {
        let (has_decisions, has_matches) = (names_contexts(log), log.lines().matches > 0);
        let coverage = self.coverage;
        for context in program.context_ids().filter(|&it| coverage.covers(prediction, it)) {
            let (verdict, bytes) = (prediction.verdict(context), program.usage(context).bytes);
            let is_cold = verdict.alloc_type == AllocType::Cold;
            match self.logged(context) {
                Some(logged) if u128::from(logged.bytes) != bytes => self.resized.push(context),
                None if coverage == LogCoverage::CompileOnly
                    && prediction.is_reported_by_link(context) => {}
                None if is_cold && is_printed(verdict, has_decisions, has_matches) => {
                    self.unmatched.push(context);
                }
                _ => {}
            }
            if has_decisions {
                let agreed =
                    verdict.is_reported_cold() == (self.outcome(context) == LoggedHint::Cold);
                self.all.add(agreed, bytes);
                if is_cold {
                    self.cold.add(agreed, bytes);
                }
                if !agreed {
                    self.disagreements.push(context);
                }
            }
        }
        for list in [&mut self.disagreements, &mut self.unmatched, &mut self.resized] {
            list.sort_by_cached_key(|&context| Reverse(program.usage(context).bytes));
        }
    }

    fn count_salvaged(&self, program: &Program) -> usize {
        let mut sizes = HashMap::<u128, usize>::default();
        self.unknown.iter().for_each(|logged| *sizes.entry(logged.bytes.into()).or_default() += 1);
        let unlogged = program.context_ids().filter(|&context| self.logged(context).is_none());
        let takes_one = |&context: &ContextId| {
            let left = sizes.get_mut(&program.usage(context).bytes).filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_some()
        };
        unlogged.filter(takes_one).count()
    }

    fn place_sites(&mut self, log: &BuildLog, program: &Program) {
        if log.sites().is_empty() {
            return;
        }
        let locations: HashMap<_, _> = (0..program.locations() as u32)
            .map(|id| (program.location(LocationId(id)).location_hash(), LocationId(id)))
            .collect();
        let mut sites = log.sites().to_vec();
        sites.sort_by_key(|site| Reverse(site.bytes));
        for site in sites {
            match locations.get(&site.hash) {
                Some(&location) => self.sites.push((location, site)),
                None => self.unknown_sites.push(site),
            }
        }
    }
}

/// Of several sizes printed for one hash, the profile's is the one that was not torn.
fn look_up(log: &BuildLog, program: &Program, context: ContextId) -> Option<LoggedContext> {
    let logged = *log.context(program.context_hash(context))?;
    let size = u64::try_from(program.usage(context).bytes).ok();
    let printed = size.filter(|&size| log.is_outvoted(logged.hash, size));
    Some(LoggedContext { bytes: printed.unwrap_or(logged.bytes), ..logged })
}

fn unknown_contexts(log: &BuildLog, known: &[Option<LoggedContext>]) -> Vec<LoggedContext> {
    let mut known: Vec<ContextHash> = known.iter().flatten().map(|logged| logged.hash).collect();
    known.par_sort_unstable();
    let unknown = log.contexts().iter().filter(|logged| known.binary_search(&logged.hash).is_err());
    let mut unknown: Vec<_> = unknown.copied().collect();
    unknown.sort_by_key(|logged| Reverse(logged.bytes));
    unknown
}

/// Whether a build of the profiled code would name the context in the kinds of line a log has.
fn is_printed(verdict: Verdict, has_decisions: bool, has_matches: bool) -> bool {
    let hintable = verdict.reason.stage() != Some(Stage::Hintable);
    has_matches && hintable || has_decisions && verdict.reported.is_some()
}
