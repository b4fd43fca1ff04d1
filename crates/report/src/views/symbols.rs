//! The static data of data-access profiles, hottest first.

use std::cmp::Reverse;
use std::io::{self, Write};

use memfleet_memprof::DataId;
use memfleet_merge::Program;

use crate::analysis::Selection;
use crate::names::demangle;
use crate::output::text::units::counted;
use crate::output::text::{Cell, Column, Format, Label, Sheet};

/// Writes the hottest rows.
pub(super) fn write(
    mut rows: Vec<SymbolRow>,
    selection: &Selection,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (all, is_table) = (rows.len(), matches!(format, Format::Table { .. }));
    if is_table && all == 0 {
        return writeln!(
            out,
            "No data-access records. They come from LLVM profiles, not from dumps."
        );
    }
    rows.sort_by_key(|row| Reverse(row.accesses));
    rows.truncate(selection.top.unwrap_or(all));
    let summary = serde_json::json!({ "totals": { "symbols": all } });
    Sheet::whole(out, format, "symbol", SymbolRow::columns(), &rows, &summary)?;
    if is_table && rows.len() < all {
        writeln!(out, "\nThe hottest {} of {}.", rows.len(), counted(all as u128, "symbol"))?;
    }
    Ok(())
}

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

    fn columns() -> Vec<Column<Self>> {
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
