//! A comparison as tables, CSV or JSON.

use std::io::{self, Write};

use memfleet_memprof::Thresholds;
use serde::Serialize;

use super::{Change, ChangeKind, ContextState, Diff, ProgramDiff, RunAverages, Turnover};
use crate::output::text::units::{count, counted};
use crate::output::text::{Cell, Column, Format, Label, Sheet, table, write_wrapped};
use crate::views::{caller_columns, hint_name, source_column, spot_columns};

impl Diff {
    /// Writes the contexts that changed. A table and JSON also have each program's totals.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct DiffJson<'a> {
            programs: &'a [ProgramDiff],
            thresholds: Thresholds,
        }
        if let Format::Table { width } = format {
            return self.write_tables(width, out);
        }
        let json = DiffJson { programs: &self.programs, thresholds: self.thresholds };
        let columns = change_columns(self.programs.len() > 1);
        Sheet::whole(out, format, "diff", columns, &self.changes, &json)
    }

    fn write_tables(&self, width: usize, out: &mut dyn Write) -> io::Result<()> {
        table::write(out, &program_columns(), &self.programs, width)?;
        let turnovers: Vec<_> = self.programs.iter().flat_map(ProgramDiff::turnovers).collect();
        if turnovers.is_empty() {
            return writeln!(out, "\nNo context appeared, vanished, or changed its type or hint.");
        }
        writeln!(out)?;
        table::write(out, &turnover_columns(), &turnovers, width)?;
        writeln!(out)?;
        table::write(out, &change_columns(self.programs.len() > 1), &self.changes, width)?;
        let all = turnovers.iter().map(|(_, _, turnover)| turnover.contexts).sum();
        let note = format!(
            "The largest {} of {}, by bytes per run. Live bytes are the mean of one process, and \
             hints are predictions.",
            count(self.changes.len() as u128),
            counted(all, "changed context"),
        );
        writeln!(out)?;
        write_wrapped(out, "", &note, width)
    }
}

impl ChangeKind {
    fn name(self) -> &'static str {
        match self {
            Self::Appeared => "appeared",
            Self::Vanished => "vanished",
            Self::Type => "changed-type",
            Self::Hint => "changed-hint",
        }
    }
}

type TurnoverRow = (Label, ChangeKind, Turnover);

impl ProgramDiff {
    fn turnovers(&self) -> impl Iterator<Item = TurnoverRow> {
        let kinds =
            [ChangeKind::Appeared, ChangeKind::Vanished, ChangeKind::Type, ChangeKind::Hint];
        let turnovers = [self.appeared, self.vanished, self.changed_type, self.changed_hint];
        let rows = kinds.into_iter().zip(turnovers).filter(|(_, turnover)| turnover.contexts > 0);
        rows.map(|(kind, turnover)| (self.program.clone(), kind, turnover))
    }
}

fn program_columns() -> Vec<Column<ProgramDiff>> {
    let both = |[old, new]: [&'static str; 2], rank, read: fn(RunAverages) -> Cell<'static>| {
        let cell = move |totals: Option<RunAverages>| totals.map_or(Cell::Missing, read);
        [
            Column::aside(old, move |row: &ProgramDiff| cell(row.old)).ranked(rank),
            Column::aside(new, move |row: &ProgramDiff| cell(row.new)).ranked(rank),
        ]
    };
    let mut columns = vec![Column::aside("program", |row: &ProgramDiff| Cell::Text(&row.program))];
    columns.extend(
        [
            both(["runs\nold", "new"], 0, |it| Cell::Count(it.runs.into())),
            both(["allocated\nper run\nold", "new"], 3, |it| Cell::Bytes(it.bytes_per_run)),
            both(["hinted\nper run\nold", "new"], 2, |it| {
                Cell::Bytes(it.hinted_cold_bytes_per_run)
            }),
            both(["live\nheap\nold", "new"], 1, |it| Cell::Bytes(it.live_bytes)),
            both(["live\ncold\nold", "new"], 4, |it| Cell::Bytes(it.cold_live_bytes)),
            both(["live\nhinted\nold", "new"], 0, |it| Cell::Bytes(it.hinted_cold_live_bytes)),
        ]
        .into_iter()
        .flatten(),
    );
    columns.push(Column::aside("change", |row: &ProgramDiff| Cell::Growth(row.hinted())));
    columns
}

fn turnover_columns() -> Vec<Column<TurnoverRow>> {
    vec![
        Column::aside("program", |row: &TurnoverRow| Cell::Text(&row.0)),
        Column::aside("change", |row: &TurnoverRow| Cell::Word(row.1.name())),
        Column::aside("contexts", |row: &TurnoverRow| Cell::Count(row.2.contexts)),
        Column::aside("bytes per run", |row: &TurnoverRow| Cell::Bytes(row.2.bytes_per_run)),
    ]
}

fn change_columns(several_programs: bool) -> Vec<Column<Change>> {
    let state = |name, side: usize, read: fn(ContextState) -> Cell<'static>| {
        Column::new(name, move |row: &Change| row.states[side].map_or(Cell::Missing, read))
    };
    let alloc_type = |state: ContextState| Cell::Word(state.verdict.alloc_type.name());
    let hint = |state: ContextState| Cell::Word(hint_name(state.verdict.hint));
    let reason = |state: ContextState| Cell::Word(state.verdict.reason.name());
    let bytes = |state: ContextState| Cell::Bytes(state.bytes_per_run.round() as u128);
    let live = |state: ContextState| Cell::Bytes(state.live_bytes);
    let [function, file, line] = spot_columns(|row: &Change| &row.context.site);
    let [caller, caller_file, caller_line] = caller_columns(|row: &Change| &row.context.caller);
    let program = Column::new("program", |row: &Change| Cell::Text(&row.context.program));
    vec![
        if several_programs { program.shown("program") } else { program },
        Column::new("change", |row: &Change| Cell::Word(row.kind.name())).shown("change"),
        Column::new("context_hash", |row: &Change| Cell::Hash(row.context.hash.0))
            .shown("context hash"),
        Column::new("location_hash", |row: &Change| Cell::Hash(row.context.site.hash.0)),
        function.hidden(),
        Column::aside("bytes\nper run", |row: &Change| {
            Cell::Bytes(super::size(&row.states).round() as u128)
        }),
        state("old_bytes_per_run", 0, bytes),
        state("new_bytes_per_run", 1, bytes),
        state("old_live_bytes", 0, live),
        state("new_live_bytes", 1, live),
        state("old_type", 0, alloc_type).shown("old\ntype").ranked(1),
        state("new_type", 1, alloc_type).shown("new\ntype").ranked(1),
        state("old_hint", 0, hint).shown("old\nhint"),
        state("new_hint", 1, hint).shown("new\nhint"),
        state("old_reason", 0, reason),
        state("new_reason", 1, reason).shown("new\nreason").ranked(5),
        file,
        line,
        caller.shown("caller"),
        caller_file,
        caller_line,
        source_column(|row: &Change| &row.context.caller).ranked(2),
    ]
}
