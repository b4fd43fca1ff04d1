//! What each change to a program or its build would win, found by simulating the changed build.
//!
//! The bytes that a reason loses say little of that: a context often meets several obstacles, and
//! one change can lift several reasons.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use memfleet_memprof::Thresholds;
use memfleet_merge::Program;
use memfleet_model::ContextId;
use rayon::prelude::*;

use super::judge::Prediction;
use super::routes::{Arrival, follow_all};
use super::verdict::Reason;
use crate::labels::BytesByType;
use crate::llvm::assumptions::Assumptions;
use crate::llvm::importing::MissingImports;
use crate::llvm::matching::CallHint;
use crate::rehint::knapsack::{Demand, choose};
use crate::rehint::share_of;

/// The percentage of not-cold bytes that `advise` and `rehint` let run cold, unless told otherwise.
pub const DEFAULT_BUDGET_PERCENT: f64 = 2.0;

/// A change that gets more cold bytes hinted. Of two that win the same, the earlier is cheaper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cure {
    /// Setting the hints in the linked binary, within [`DEFAULT_BUDGET_PERCENT`].
    Rehint,
    /// The lowest cloning threshold that keeps to that budget.
    CloningThreshold,
    /// `-import-instr-limit`.
    ImportLimit,
    /// `-fnew-infallible`.
    NewInfallible,
    /// Listing every call site in the profile.
    CallSites,
    /// Keeping functions from being inlined after the profile is matched.
    NoInline,
    /// Keeping calls from being merged.
    NoMerge,
    /// Replacing indirect calls.
    DirectCalls,
    /// `-fno-exceptions`.
    NoExceptions,
}

/// What one cure does, with nothing else changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CureGain {
    /// The change.
    pub cure: Cure,
    /// How many more cold bytes are hinted cold.
    pub won_bytes: u128,
    /// All not-cold bytes that then run with a cold hint.
    pub wrongly_cold_bytes: u128,
}

impl Cure {
    /// A short, stable name for JSON.
    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    /// What to do.
    pub fn describe(self) -> &'static str {
        self.words()[1]
    }

    fn words(self) -> [&'static str; 2] {
        match self {
            Self::Rehint => ["rehint", "run `memfleet rehint` on the linked binary"],
            Self::CloningThreshold => {
                ["cloning-threshold", "lower -memprof-cloning-cold-threshold (see `advise`)"]
            }
            Self::ImportLimit => ["import-limit", "link with -Wl,-mllvm,-import-instr-limit=1000"],
            Self::NewInfallible => {
                ["new-infallible", "build with -fnew-infallible, if nothing catches bad_alloc"]
            }
            Self::CallSites => ["call-sites", "merge from raw dumps, which list every call site"],
            Self::NoInline => ["noinline", "mark functions inlined through an invoke noinline"],
            Self::NoMerge => ["nomerge", "mark calls without a source line [[clang::nomerge]]"],
            Self::DirectCalls => ["direct-calls", "make the indirect calls on cold paths direct"],
            Self::NoExceptions => {
                ["no-exceptions", "build with -fno-exceptions, if nothing throws"]
            }
        }
    }

    /// The cures that remove the cause of `reason`. A change that the profile says too little of
    /// to simulate it, such as replacing `malloc`, is not among them.
    pub fn lifting(reason: Reason) -> &'static [Self] {
        match reason {
            Reason::NewIsInvoke => &[Self::NewInfallible, Self::NoExceptions],
            Reason::InlinedThroughInvoke => &[Self::NoInline, Self::NoExceptions],
            Reason::IndirectCall => &[Self::DirectCalls],
            Reason::NotImported => &[Self::ImportLimit, Self::DirectCalls],
            Reason::NoSourceLine => &[Self::NoMerge],
            Reason::NoCallSite => &[Self::CallSites],
            Reason::SharedPath => &[Self::CloningThreshold],
            Reason::Misrouted => &[Self::Rehint],
            _ => &[],
        }
    }

    fn apply(self, assumed: &mut Assumptions, thresholds: &mut Thresholds) {
        thresholds.new_infallible |= matches!(self, Self::NewInfallible | Self::NoExceptions);
        assumed.calls_directly |= self == Self::DirectCalls;
        if matches!(self, Self::ImportLimit | Self::DirectCalls) {
            assumed.missing_imports = MissingImports::default();
        }
        for call in assumed.inlining.histories_mut() {
            call.listed |= self == Self::CallSites;
            call.has_lines |= self == Self::NoMerge;
            if matches!(self, Self::NoInline | Self::NoExceptions) {
                call.frames_when_lost = None;
            }
        }
    }
}

impl Prediction {
    /// The cures that win cold bytes among `contexts`, those that win most first. Most of them take
    /// a simulated build each.
    pub fn cures(&self, program: &Program, contexts: &[ContextId]) -> Vec<CureGain> {
        let missed = contexts.iter().map(|&at| self.verdict(at)).filter(|it| it.is_missed());
        let mut cures = BTreeSet::from([Cure::Rehint, Cure::CloningThreshold]);
        cures.extend(missed.flat_map(|verdict| Cure::lifting(verdict.reason)));

        let labels = &self.model.labels;
        let sum = |is_cold: &dyn Fn(ContextId) -> bool| -> BytesByType {
            contexts.iter().filter(|&&at| is_cold(at)).map(|&at| labels[at].bytes_by_type()).sum()
        };
        let now = sum(&|context| self.verdict(context).is_hinted_cold());
        let budget = share_of(labels.bytes().not_cold, DEFAULT_BUDGET_PERCENT);
        let gain = |cure| {
            let is_cold = match cure {
                Cure::Rehint => self.cold_when_rehinted(budget),
                Cure::CloningThreshold => self.cold_at_lowest_threshold(budget),
                _ => self.cold_when_rebuilt(program, cure),
            };
            let then = sum(&|context| is_cold[context.0 as usize]);
            let won_bytes = then.cold.saturating_sub(now.cold);
            (won_bytes > 0).then_some(CureGain {
                cure,
                won_bytes,
                wrongly_cold_bytes: then.not_cold,
            })
        };
        let mut gains: Vec<_> = cures.into_par_iter().filter_map(gain).collect();
        gains.sort_by_key(|gain| Reverse(gain.won_bytes));
        gains
    }

    /// Whether each context runs cold in a build that has `cure`.
    fn cold_when_rebuilt(&self, program: &Program, cure: Cure) -> Vec<bool> {
        let (mut assumed, mut thresholds) = (self.assumed.clone(), *self.thresholds());
        cure.apply(&mut assumed, &mut thresholds);
        let arrivals = follow_all(program, &self.model, &self.model.build(&assumed, &thresholds));
        arrivals.iter().map(|it| it.level.reaches(thresholds.cloning_cold_threshold)).collect()
    }

    /// Whether each context runs cold at the lowest cloning threshold that keeps to `budget`.
    fn cold_at_lowest_threshold(&self, budget: u128) -> Vec<bool> {
        let mut by_level = [BytesByType::default(); 101];
        for (arrival, label) in self.arrivals.iter().zip(&self.model.labels.0) {
            if let Some(highest) = arrival.level.percent() {
                by_level[highest] += label.bytes_by_type();
            }
        }
        let cold_at = |threshold: usize| by_level[threshold..].iter().copied().sum::<BytesByType>();
        let lowest = (0..100).find(|&it| cold_at(it).not_cold <= budget).unwrap_or(100);
        self.arrivals.iter().map(|arrival| arrival.level.reaches(lowest as u32)).collect()
    }

    /// Whether each context runs cold once `rehint` has chosen among the predicted calls of `new`.
    fn cold_when_rehinted(&self, budget: u128) -> Vec<bool> {
        let call = |it: &Arrival| (it.hint != CallHint::NoNew).then_some((it.call, it.copy));
        let mut calls = BTreeMap::<_, BytesByType>::new();
        for (arrival, label) in self.arrivals.iter().zip(&self.model.labels.0) {
            if let Some(call) = call(arrival) {
                *calls.entry(call).or_default() += label.bytes_by_type();
            }
        }
        let demand = |(call, bytes): (u32, &BytesByType)| Demand {
            calls: vec![call],
            cold_bytes: bytes.cold,
            harm: [bytes.not_cold, 0],
        };
        let demands: Vec<_> = (0..).zip(calls.values()).map(demand).collect();
        let chosen = choose(&demands, &vec![None; demands.len()], [budget, 0]);
        let chosen: BTreeMap<_, _> = calls.into_keys().zip(chosen).collect();
        self.arrivals.iter().map(|arrival| call(arrival).is_some_and(|it| chosen[&it])).collect()
    }
}
