//! The static data of data-access profiles, hottest first.

use std::cmp::Reverse;

use memfleet_memprof::DataId;
use memfleet_merge::Program;

use crate::analysis::Selection;
use crate::names::demangle;
use crate::render::{Cell, Column, Label};

/// A variable or a string literal of one program.
pub(super) struct SymbolRow {
    program: Label,
    kind: &'static str,
    /// The linkage name, or the hash of the string.
    symbol: Label,
    name: Label,
    /// `None` if it is known to be cold.
    accesses: Option<u128>,
    locations: Label,
}

impl SymbolRow {
    /// The rows of one program that match the focus.
    pub fn of(program: &Program, selection: &Selection) -> Vec<Self> {
        let (data, name) = (program.data_access(), Label::new(&program.summary().name));
        let sampled = (data.sampled.iter())
            .map(|record| Self::new(&name, &record.id, Some(record.accesses), &record.locations));
        let cold = data.known_cold.iter().map(|id| Self::new(&name, id, None, &[]));
        let is_focused = |row: &Self| {
            let mut focus = selection.focus.iter();
            focus.all(|focus| focus.is_match(&row.name) || focus.is_match(&row.symbol))
        };
        sampled.chain(cold).filter(is_focused).collect()
    }

    fn new(program: &Label, id: &DataId, accesses: Option<u128>, lines: &[(String, u32)]) -> Self {
        let (kind, symbol) = match id {
            DataId::Symbol(symbol) => ("variable", Label::new(symbol)),
            DataId::StringHash(hash) => ("string", Label::new(hash.to_string())),
        };
        let lines: Vec<_> = lines.iter().map(|(file, line)| format!("{file}:{line}")).collect();
        let (name, locations) = (Label::new(demangle(&symbol)), Label::new(lines.join(" ")));
        Self { program: program.clone(), kind, symbol, name, accesses, locations }
    }

    /// Keeps the hottest rows, in order.
    pub fn arrange(rows: &mut Vec<Self>, selection: &Selection) {
        rows.sort_by_key(|row| Reverse(row.accesses));
        rows.truncate(selection.top.unwrap_or(usize::MAX));
    }

    pub fn columns() -> Vec<Column<Self>> {
        let state = |row: &Self| if row.accesses.is_some() { "sampled" } else { "known-cold" };
        vec![
            Column::new("program", |row: &Self| Cell::Text(&row.program)).shown("program"),
            Column::new("symbol", |row: &Self| Cell::Text(&row.symbol)),
            Column::new("name", |row: &Self| Cell::Function(&row.name)).shown("name"),
            Column::new("accesses", |row: &Self| Cell::Count(row.accesses.unwrap_or(0)))
                .shown("accesses"),
            Column::new("kind", |row: &Self| Cell::Word(row.kind)).shown("kind"),
            Column::new("state", move |row| Cell::Word(state(row))).shown("state"),
            Column::new("locations", |row: &Self| Cell::Text(&row.locations))
                .shown("defined at")
                .ranked(1),
        ]
    }
}
