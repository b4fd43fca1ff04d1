//! One row per context.

use std::sync::Arc;

use memfleet_memprof::build_log::LoggedHint;
use memfleet_memprof::{AllocType, ContextHash};
use memfleet_model::ContextId;
use rayon::prelude::*;

use super::places::{caller_columns, source_column, spot, spot_columns};
use crate::analysis::{Analysis, Evidence, Figures, Measure, Selection};
use crate::names::SourceLocation;
use crate::output::text::{Cell, Column, Label};
use memfleet_hints::Verdict;
use memfleet_hints::walk::{BuiltHint, BuiltLoss};

/// What a context's row has besides bytes and allocations. Its type and hint imply the rest.
const LIVE_MEASURES: [Measure; 6] = [
    Measure::LIVE,
    Measure::COLD_LIVE,
    Measure::HINTED_LIVE,
    Measure::HINTED_SHARE,
    Measure::EVERY_HOST_LIVE,
    Measure::FLEET_LIVE,
];

/// A context, with all that reports show of it.
#[derive(Clone, Debug)]
pub struct ContextRow {
    /// Its program.
    pub program: Label,
    /// What LLVM calls it.
    pub hash: ContextHash,
    /// Its innermost frame.
    pub site: Arc<SourceLocation>,
    /// Its first frame outside system code.
    pub caller: Arc<SourceLocation>,
    /// The runs it occurred in.
    pub runs: u64,
    /// What the next build does with it.
    pub verdict: Verdict,
    /// What a real build did with it.
    pub logged: LoggedHint,
    /// What a hinted binary does with it.
    pub built: Option<BuiltHint>,
    /// What it amounts to.
    pub figures: Figures,
}

/// What decides the columns of a list of contexts.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub sorted: Measure,
    pub evidence: Evidence,
    /// Whether a terminal needs to be told each row's program.
    pub several_programs: bool,
}

impl ContextRow {
    /// The rows of `contexts`, in their order.
    pub fn of(analysis: &Analysis, contexts: &[ContextId]) -> Vec<Self> {
        let (program, callers) = (analysis.program(), analysis.callers());
        let row = |&context: &ContextId| Self {
            program: analysis.name().clone(),
            hash: program.context_hash(context),
            site: spot(analysis, Some(analysis.site(context))),
            caller: spot(analysis, callers[context.0 as usize]),
            runs: program.measurement(context).runs,
            verdict: analysis.verdict(context),
            logged: analysis.comparison().map_or(LoggedHint::Absent, |log| log.outcome(context)),
            built: analysis.built(context),
            figures: analysis.figures(context),
        };
        contexts.par_iter().map(row).collect()
    }

    pub(crate) fn columns(
        Layout { sorted, evidence, several_programs }: Layout,
    ) -> Vec<Column<Self>> {
        let word = |name, read: fn(&Self) -> &'static str| {
            Column::new(name, move |row| Cell::Word(read(row))).shown(name)
        };
        let program = Column::new("program", |row: &Self| Cell::Text(&row.program));
        let [function, file, line] = spot_columns(|row: &Self| &row.site);
        let [caller, caller_file, caller_line] = caller_columns(|row: &Self| &row.caller);
        let mut columns = vec![
            if several_programs { program.shown("program") } else { program },
            Column::new("context_hash", |row: &Self| Cell::Hash(row.hash.0)).shown("context hash"),
            Column::new("location_hash", |row: &Self| Cell::Hash(row.site.hash.0)),
            function.hidden(),
            Measure::BYTES.column(sorted),
            Measure::ALLOCATIONS.column(sorted),
            word("type", |row| row.verdict.alloc_type.name()),
            word("hint", |row| hint_name(row.verdict.hint)),
            word("reason", |row| row.verdict.reason.name()).ranked(1),
        ];
        // A terminal shows the prediction of the log only beside a real one.
        let reported = word("reported", |row| hint_name(row.verdict.reported));
        columns.extend([
            word("guessed", |row| if row.verdict.guessed { "yes" } else { "no" }).ranked(5),
            if evidence.logs { reported } else { reported.hidden() },
        ]);
        columns.extend(evidence.logs.then(|| word("logged", |row| row.logged.name())));
        if evidence.binaries {
            let built = |name, read: fn(BuiltHint) -> Option<&'static str>| {
                Column::new(name, move |row: &Self| {
                    row.built.and_then(read).map_or(Cell::Missing, Cell::Word)
                })
            };
            columns.extend([
                built("built", |hint| Some(hint.built.name())).shown("built"),
                built("built_reason", |hint| hint.loss.map(BuiltLoss::name))
                    .shown("built\nreason")
                    .ranked(3),
            ]);
        }
        columns.extend(LIVE_MEASURES.map(|measure| match measure.column(sorted) {
            column if measure == Measure::LIVE || measure == sorted => column,
            column => column.hidden(),
        }));
        let runs = Column::new("runs", |row: &Self| Cell::Count(row.runs.into()));
        columns.extend([runs.shown("runs").ranked(4), file, line]);
        columns.extend([caller.shown("caller"), caller_file, caller_line]);
        columns.push(source_column(|row: &Self| &row.caller));
        columns
    }
}

impl AsRef<Figures> for ContextRow {
    fn as_ref(&self) -> &Figures {
        &self.figures
    }
}

pub(crate) fn hint_name(hint: Option<AllocType>) -> &'static str {
    hint.map_or("none", AllocType::name)
}

/// The `wanted` contexts that a list shows, in order, and how many it would show without a limit.
pub(super) fn listed(
    analysis: &Analysis,
    selection: &Selection,
    wanted: impl Fn(ContextId) -> bool,
) -> (Vec<ContextId>, usize) {
    let mut contexts = analysis.selected().to_vec();
    contexts.retain(|&context| analysis.prediction().is_listed(context) && wanted(context));
    let top = selection.rank(&contexts, |&context| analysis.figures(context));
    (top.into_iter().copied().collect(), contexts.len())
}
