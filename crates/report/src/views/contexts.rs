//! One row per context.

use std::sync::Arc;

use memfleet_memprof::build_log::Outcome;
use memfleet_memprof::{AllocType, ContextHash, ContextId};
use rayon::prelude::*;

use super::places::{source_column, spot, spot_columns};
use crate::analysis::{Analysis, Figures, Measure, Selection};
use crate::hints::Verdict;
use crate::names::Spot;
use crate::render::{Cell, Column, Label};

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
    pub site: Arc<Spot>,
    /// Its first frame outside system code.
    pub caller: Arc<Spot>,
    /// The runs it occurred in.
    pub runs: u64,
    /// What the next build does with it.
    pub verdict: Verdict,
    /// What a real build did with it.
    pub logged: Outcome,
    /// What it amounts to.
    pub figures: Figures,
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
            logged: analysis.comparison().map_or(Outcome::Absent, |log| log.outcome(context)),
            figures: analysis.figures(context),
        };
        contexts.par_iter().map(row).collect()
    }

    pub(crate) fn columns(sorted: Measure, with_logs: bool) -> Vec<Column<Self>> {
        let word = |name, read: fn(&Self) -> &'static str| {
            Column::new(name, move |row| Cell::Word(read(row))).shown(name)
        };
        let [function, file, line] = spot_columns(|row: &Self| &row.site);
        let mut columns = vec![
            Column::new("program", |row: &Self| Cell::Text(&row.program))
                .shown("program")
                .ranked(3),
            Column::new("context_hash", |row: &Self| Cell::Hash(row.hash.0)).shown("context hash"),
            Column::new("location_hash", |row: &Self| Cell::Hash(row.site.hash.0)),
            function.shown(""),
            Measure::BYTES.column(sorted),
            Measure::ALLOCATIONS.column(sorted),
            word("type", |row| row.verdict.alloc_type.name()),
            word("hint", |row| hint_name(row.verdict.hint)),
            word("reason", |row| row.verdict.reason.name()).ranked(1),
        ];
        columns.extend(with_logs.then(|| word("logged", |row| row.logged.name())));
        columns.extend(LIVE_MEASURES.map(|measure| match measure {
            _ if measure == Measure::LIVE => measure.column(sorted),
            _ => measure.column(sorted).shown(""),
        }));
        columns.extend([
            Column::new("runs", |row: &Self| Cell::Count(row.runs.into())).shown("runs").ranked(4),
            file,
            line,
            Column::new("caller", |row: &Self| Cell::Function(&row.caller.function))
                .shown("caller"),
            Column::new("caller_file", |row: &Self| Cell::Text(&row.caller.file)),
            Column::new("caller_line", |row: &Self| Cell::Count(row.caller.line.into())),
            source_column(|row: &Self| &row.caller),
        ]);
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
