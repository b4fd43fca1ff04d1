//! One program joined with its prediction: the source of every figure in every report.

mod figures;
mod live;
mod measure;
mod selection;
mod stacks;

use std::hash::Hash;
use std::sync::OnceLock;

use figures::only_if;
pub use figures::{Figures, Split};
use foldhash::HashMap;
use live::WholeLiveBytes;
pub(crate) use measure::Evidence;
pub use measure::Measure;
use memfleet_hints::walk::{Built, BuiltHint, Walk, WalkError};
use memfleet_ingest::LinkedBinary;
use memfleet_memprof::build_log::BuildLog;
use memfleet_memprof::{AllocType, Thresholds};
use memfleet_merge::{Index, IndexError, LocationId, Program};
use memfleet_model::ContextId;
use rayon::prelude::*;
use regex::Regex;
pub use selection::{Selection, find_program};
pub use stacks::innermost;

use crate::logged::Comparison;
use crate::names::Names;
use crate::output::text::Label;
use memfleet_hints::{CureGain, Prediction, Reason, Stage, Verdict};

/// Contexts that one task sums.
const CHUNK_CONTEXTS: usize = 1 << 14;

/// Why a report could not be made.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    /// The index is damaged.
    #[error(transparent)]
    Index(#[from] IndexError),
    /// The output could not be written.
    #[error(transparent)]
    Output(#[from] std::io::Error),
    /// A hinted binary cannot be read, or is of another program.
    #[error(transparent)]
    Walk(#[from] WalkError),
    /// A program that was asked for is not there.
    #[error("no program is called `{name}`; the programs are: {known}")]
    UnknownProgram {
        /// What was asked for.
        name: String,
        /// What there is.
        known: String,
    },
    /// What was to be explained is not there.
    #[error("no context, site or function is known as `{query}`{similar}")]
    NotFound {
        /// What was asked for.
        query: String,
        /// The rest of the message, if there are names that contain it.
        similar: String,
    },
}

/// Analyzes the selected programs by name, with one in memory at a time.
pub fn for_each_program<E: From<ReportError>>(
    index: &Index,
    thresholds: &Thresholds,
    selection: &Selection,
    mut visit: impl FnMut(Analysis) -> Result<(), E>,
) -> Result<(), E> {
    for position in selection.programs_in(index)? {
        let program = index.load(position).map_err(ReportError::from)?;
        visit(Analysis::new(&program, thresholds, selection))?;
    }
    Ok(())
}

/// A program, what the next build does with it, and the contexts of it that are selected.
pub struct Analysis<'a> {
    program: &'a Program<'a>,
    name: Label,
    prediction: Prediction,
    names: Names<'a>,
    live: WholeLiveBytes,
    comparison: Option<Comparison>,
    walk: Option<Walk>,
    selected: Vec<ContextId>,
    skip: Option<Regex>,
    callers: OnceLock<Vec<Option<LocationId>>>,
}

impl<'a> Analysis<'a> {
    /// Predicts the whole program, since a hint depends on contexts that may not be selected.
    pub fn new(program: &'a Program<'a>, thresholds: &Thresholds, selection: &Selection) -> Self {
        let names = Names::new(program);
        let (prediction, (live, selected)) = rayon::join(
            || memfleet_hints::predict(program, thresholds),
            || (WholeLiveBytes::new(program), select(program, &names, thresholds, selection)),
        );
        Self {
            program,
            name: Label::new(&program.summary().name),
            prediction,
            names,
            live,
            comparison: None,
            walk: None,
            selected,
            skip: selection.skip.clone(),
            callers: OnceLock::new(),
        }
    }

    /// Sets the log of a real build beside the prediction.
    pub fn compare(&mut self, log: &BuildLog) {
        self.comparison = Some(Comparison::new(log, self.program, &self.prediction));
    }

    /// Sets the hints that a real build's executable and libraries give beside the prediction.
    pub fn walk_through(&mut self, binaries: &[LinkedBinary]) -> Result<(), WalkError> {
        self.walk = Some(Walk::new(self.program, binaries)?);
        Ok(())
    }

    /// The walk through the program's hinted binaries, if there are any.
    pub fn walk(&self) -> Option<&Walk> {
        self.walk.as_ref()
    }

    /// What those binaries do with a context.
    #[inline]
    pub fn built(&self, context: ContextId) -> Option<BuiltHint> {
        self.walk().map(|walk| walk.hint(context))
    }

    /// The program beside its build's log, if there is one.
    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref()
    }

    /// The same, unless some contexts are not selected: what a log ties to no context cannot be.
    pub(crate) fn whole_comparison(&self) -> Option<&Comparison> {
        self.comparison().filter(|_| self.selected.len() == self.program.contexts())
    }

    /// The program.
    pub fn program(&self) -> &'a Program<'a> {
        self.program
    }

    /// The program's name.
    pub fn name(&self) -> &Label {
        &self.name
    }

    /// The thresholds of the prediction.
    pub fn thresholds(&self) -> &Thresholds {
        self.prediction.thresholds()
    }

    /// What the next build does.
    pub fn prediction(&self) -> &Prediction {
        &self.prediction
    }

    /// The names of the program's functions.
    pub fn names(&self) -> &Names<'a> {
        &self.names
    }

    /// The selected contexts, in the program's order.
    pub fn selected(&self) -> &[ContextId] {
        &self.selected
    }

    /// What the next build does with a context.
    #[inline]
    pub fn verdict(&self, context: ContextId) -> Verdict {
        self.prediction.verdict(context)
    }

    /// What each cure would win among the selected contexts. It simulates several builds.
    pub fn cures(&self) -> Vec<CureGain> {
        self.prediction.cures(self.program, &self.selected)
    }

    /// Why a cold context is not hinted cold. `None` for any other context.
    #[inline]
    pub fn miss(&self, context: ContextId) -> Option<Reason> {
        let verdict = self.verdict(context);
        verdict.is_missed().then_some(verdict.reason)
    }

    /// A context's innermost location.
    #[inline]
    pub fn site(&self, context: ContextId) -> LocationId {
        self.program.frames(context).next().expect("stacks are not empty").location()
    }

    /// By context, its first location that is neither system code nor to be skipped.
    pub fn callers(&self) -> &[Option<LocationId>] {
        if let Some(callers) = self.callers.get() {
            return callers;
        }
        // Not inside `get_or_init`: a thread that waits for its tasks may take one that asks again.
        let callers = innermost(self.program, |location| !self.is_skipped(location));
        self.callers.get_or_init(|| callers)
    }

    fn is_skipped(&self, location: LocationId) -> bool {
        let is_wrapper = |skip: &Regex| {
            skip.is_match(self.names.function(location))
                || skip.is_match(self.program.place(location).file)
        };
        self.names.is_system(location) || self.skip.as_ref().is_some_and(is_wrapper)
    }

    /// What one context amounts to.
    #[inline]
    pub fn figures(&self, context: ContextId) -> Figures {
        let (measured, verdict) = (self.program.measurement(context), self.verdict(context));
        let is_cold = verdict.alloc_type == AllocType::Cold;
        let is_hintable = verdict.reason.stage() != Some(Stage::Hintable);
        let cold_on_every_host = is_cold && self.thresholds().is_cold(measured.worst);
        let built_cold = self.built(context).map(|hint| hint.built == Built::Cold);
        let split =
            |bytes| Split::new(bytes, verdict, cold_on_every_host, built_cold == Some(true));
        let (bytes, [live, fleet_live]) = (measured.usage.bytes, self.live.of(context));
        Figures {
            contexts: 1,
            allocations: measured.usage.allocations,
            bytes: split(bytes),
            live: split(live),
            fleet_live: split(fleet_live),
            hintable_cold_bytes: only_if(is_cold && is_hintable, bytes),
            missed_bytes: only_if(verdict.is_missed(), bytes),
            notcold_hinted_cold_bytes: only_if(verdict.is_wrongly_cold(), bytes),
            reported_cold_bytes: only_if(verdict.is_reported_cold(), bytes),
            logged_cold_bytes: self.comparison().map_or(0, |log| log.cold_bytes(context)),
            built_missed_bytes: only_if(is_cold && built_cold == Some(false), bytes),
            notcold_built_cold_bytes: only_if(!is_cold && built_cold == Some(true), bytes),
        }
    }

    /// What some contexts amount to.
    pub fn sum(&self, contexts: &[ContextId]) -> Figures {
        let sum_chunk =
            |part: &[ContextId]| part.iter().map(|&at| self.figures(at)).sum::<Figures>();
        contexts.par_chunks(CHUNK_CONTEXTS).map(sum_chunk).sum()
    }

    /// The selected contexts summed by `key`, in the order of keys.
    pub fn sum_by<Key: Copy + Hash + Ord + Send>(
        &self,
        key: impl Fn(ContextId) -> Key + Sync,
    ) -> Vec<(Key, Figures)> {
        let sum_chunk = |contexts: &[ContextId]| {
            let mut sums = HashMap::<Key, Figures>::default();
            for &context in contexts {
                *sums.entry(key(context)).or_default() += self.figures(context);
            }
            sums
        };
        let chunks = self.selected.par_chunks(CHUNK_CONTEXTS).map(sum_chunk);
        let sums = chunks.reduce_with(|mut sums, more| {
            more.into_iter().for_each(|(key, figures)| *sums.entry(key).or_default() += figures);
            sums
        });
        let mut sums: Vec<_> = sums.into_iter().flatten().collect();
        sums.sort_unstable_by_key(|&(key, _)| key);
        sums
    }
}

fn select(
    program: &Program,
    names: &Names,
    thresholds: &Thresholds,
    Selection { focus, types, .. }: &Selection,
) -> Vec<ContextId> {
    let focused = focus.as_ref().map(|focus| {
        let matches = names.judge(|linkage, name| focus.is_match(name) || focus.is_match(linkage));
        innermost(program, |location| matches[location.0 as usize])
    });
    let is_selected = |&context: &ContextId| {
        focused.as_ref().is_none_or(|frames| frames[context.0 as usize].is_some())
            && (types.is_empty() || types.contains(&thresholds.classify(program.usage(context))))
    };
    program.context_ids().filter(is_selected).collect()
}
