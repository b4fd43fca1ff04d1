//! What changed between two indexes: per program and per run, so that fleets of any size compare.

mod join;
mod output;
mod side;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use join::ContextPair;
use memfleet_memprof::Thresholds;
use memfleet_merge::{Index, IndexError};
use rayon::prelude::*;
use serde::Serialize;
use side::{ContextState, DiffSide, LoadedProgram, RunAverages, load};

use crate::analysis::Selection;
use crate::names::printable;
use crate::output::text::Label;
use crate::views::ContextRow;

/// Why two indexes could not be compared.
#[derive(Debug, thiserror::Error)]
pub enum DiffError {
    /// The old one is damaged.
    #[error(transparent)]
    Old(IndexError),
    /// The new one is damaged.
    #[error(transparent)]
    New(IndexError),
    /// A program that was asked for is in neither.
    #[error("neither index has a program called `{0}`")]
    UnknownProgram(String),
}

/// The programs of two indexes side by side, and the contexts that changed.
pub struct Diff {
    thresholds: Thresholds,
    programs: Vec<ProgramDiff>,
    /// The largest changes, in descending order.
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct ProgramDiff {
    program: Label,
    old: Option<RunAverages>,
    new: Option<RunAverages>,
    appeared: Turnover,
    vanished: Turnover,
    changed_type: Turnover,
    changed_hint: Turnover,
}

/// The contexts of a program that changed in one way.
#[derive(Clone, Copy, Default, Serialize)]
struct Turnover {
    contexts: u128,
    bytes_per_run: u128,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ChangeKind {
    Appeared,
    Vanished,
    Type,
    Hint,
}

struct Change<Context = ContextRow> {
    kind: ChangeKind,
    states: [Option<ContextState>; 2],
    /// Its two ids at first. If it is shown, its row as the new index has it, or else the old one.
    context: Context,
}

/// A program whose hinted cold bytes fell.
#[derive(Clone, Debug, PartialEq)]
pub struct Fall {
    /// The program.
    pub program: Label,
    /// Its hinted cold live bytes before and after.
    pub bytes: [u128; 2],
    /// The share of those bytes that was lost.
    pub percent: f64,
}

impl Diff {
    /// Compares the selected programs, one pair in memory at a time. A context is selected if it
    /// is in either index.
    pub fn new(
        [old, new]: [&Index; 2],
        thresholds: &Thresholds,
        selection: &Selection,
    ) -> Result<Self, DiffError> {
        let names = old.programs().iter().chain(new.programs()).map(|program| &*program.name);
        let names: BTreeSet<&str> = names.filter(|name| selection.has_program(name)).collect();
        if let Some(unknown) = selection.programs.iter().find(|name| !names.contains(&***name)) {
            return Err(DiffError::UnknownProgram(printable(unknown).into()));
        }
        let mut diff = Self { thresholds: *thresholds, programs: vec![], changes: vec![] };
        for name in names {
            let old = load(old, name).map_err(DiffError::Old)?;
            let new = load(new, name).map_err(DiffError::New)?;
            diff.add(name, [old.as_ref(), new.as_ref()], selection);
        }
        diff.sort();
        Ok(diff)
    }

    /// The programs that lost more than `percent` of their hinted cold live bytes, or vanished.
    ///
    /// Where profiles leave live bytes unknown, hinted cold bytes per run stand in for them.
    pub fn falls(&self, percent: f64) -> Vec<Fall> {
        let fall = |diff: &ProgramDiff| {
            let bytes = diff.hinted();
            let lost = 100.0 * bytes[0].checked_sub(bytes[1])? as f64 / bytes[0] as f64;
            (lost > percent).then(|| Fall { program: diff.program.clone(), bytes, percent: lost })
        };
        self.programs.iter().filter_map(fall).collect()
    }

    fn add(&mut self, name: &str, loaded: [Option<&LoadedProgram>; 2], selection: &Selection) {
        let side = |at: usize| loaded[at].map(|it| DiffSide::new(it, &self.thresholds, selection));
        let ((old, new), pairs) = rayon::join(
            || rayon::join(|| side(0), || side(1)),
            || join::pair(loaded.map(|loaded| Some(&loaded?.program))),
        );
        let sides = [old.as_ref(), new.as_ref()];
        let mut found: Vec<_> = pairs.into_par_iter().filter_map(|it| change(sides, it)).collect();
        let turnover = |kind| {
            let sizes = found.iter().filter(|it| it.kind == kind).map(|it| size(&it.states));
            let bytes_per_run = sizes.clone().sum::<f64>().round() as u128;
            Turnover { contexts: sizes.count() as u128, bytes_per_run }
        };
        self.programs.push(ProgramDiff {
            program: Label::new(name),
            old: sides[0].map(DiffSide::totals),
            new: sides[1].map(DiffSide::totals),
            appeared: turnover(ChangeKind::Appeared),
            vanished: turnover(ChangeKind::Vanished),
            changed_type: turnover(ChangeKind::Type),
            changed_hint: turnover(ChangeKind::Hint),
        });

        let top = selection.top.unwrap_or(usize::MAX);
        found.sort_by_cached_key(|it| Reverse(size(&it.states).to_bits()));
        found.truncate(top);
        self.changes.extend(describe(sides, &found));
        if self.changes.len() > top {
            self.sort();
            self.changes.truncate(top);
        }
    }

    fn sort(&mut self) {
        self.changes.sort_by_cached_key(|change| Reverse(size(&change.states).to_bits()));
    }
}

impl ProgramDiff {
    /// The hinted cold bytes that `--fail-on-drop` compares, before and after.
    fn hinted(&self) -> [u128; 2] {
        let sides = [self.old, self.new];
        let live_is_known = sides.iter().flatten().all(|totals| totals.processes > 0);
        sides.map(|totals| match totals.unwrap_or_default() {
            totals if live_is_known => totals.hinted_cold_live_bytes,
            totals => totals.hinted_cold_bytes_per_run,
        })
    }
}

fn change(sides: [Option<&DiffSide>; 2], pair: ContextPair) -> Option<Change<ContextPair>> {
    let present = [0, 1].map(|at| sides[at].zip(pair[at]));
    let kind = match present.map(|it| it.map(|(side, context)| side.analysis.verdict(context))) {
        [None, _] => ChangeKind::Appeared,
        [_, None] => ChangeKind::Vanished,
        [Some(old), Some(new)] if old.alloc_type != new.alloc_type => ChangeKind::Type,
        [Some(old), Some(new)] if old.hint != new.hint => ChangeKind::Hint,
        _ => return None,
    };
    let is_selected =
        |&(side, at): &(&DiffSide, _)| side.analysis.selected().binary_search(&at).is_ok();
    let states = || present.map(|it| it.map(|(side, context)| side.state(context)));
    present.iter().flatten().any(is_selected).then(|| Change {
        kind,
        states: states(),
        context: pair,
    })
}

/// What changes are ranked by: the bytes per run of the larger side.
fn size(states: &[Option<ContextState>; 2]) -> f64 {
    states.iter().flatten().map(|state| state.bytes_per_run).fold(0.0, f64::max)
}

fn describe(sides: [Option<&DiffSide>; 2], found: &[Change<ContextPair>]) -> Vec<Change> {
    let named_by = |kind| usize::from(kind != ChangeKind::Vanished);
    let mut rows = [0, 1].map(|at| {
        let pairs = found.iter().filter(|it| named_by(it.kind) == at);
        let contexts: Vec<_> = pairs.filter_map(|it| it.context[at]).collect();
        sides[at].map_or(vec![], |side| ContextRow::of(&side.analysis, &contexts)).into_iter()
    });
    let change = |&Change { kind, states, .. }: &Change<_>| {
        Some(Change { kind, states, context: rows[named_by(kind)].next()? })
    };
    found.iter().filter_map(change).collect()
}
