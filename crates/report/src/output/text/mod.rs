//! Rows as a terminal's table, as CSV and as JSON.
//!
//! Rows are put together by hand, so that a name is escaped once and not once per row. On every
//! context of the corpus's `rules`, the csv crate takes 6% more CPU time and serde_json 18% more.

mod cell;
mod csv;
mod json;
mod listing;
mod prose;
pub(crate) mod table;
pub mod units;

use std::io::{self, Write};

pub(crate) use cell::{Cell, Column, Members};
pub use listing::{Listed, write_listing};
pub(crate) use prose::write_wrapped;
use serde::Serialize;

pub use crate::names::Label;

/// How rows are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For people: rounded figures, and names cut to fit.
    Table {
        /// The terminal's columns.
        width: usize,
    },
    /// A header and one record a row.
    Csv,
    /// One document with a version.
    Json,
}

/// Writes the rows of one view. CSV and JSON take them in any number of parts.
pub(crate) struct Sheet<'o, R> {
    out: &'o mut dyn Write,
    format: Format,
    columns: Vec<Column<R>>,
    written: usize,
}

impl<'o, R: Sync> Sheet<'o, R> {
    pub(crate) fn begin(
        out: &'o mut dyn Write,
        format: Format,
        view: &str,
        mut columns: Vec<Column<R>>,
    ) -> io::Result<Self> {
        columns.retain(|column| !column.name.is_empty() || matches!(format, Format::Table { .. }));
        match format {
            Format::Table { .. } => {}
            Format::Csv => csv::write_header(out, &columns)?,
            Format::Json => json::begin(out, view)?,
        }
        Ok(Self { out, format, columns, written: 0 })
    }

    /// Writes rows that come in one part.
    pub(crate) fn whole(
        out: &'o mut dyn Write,
        format: Format,
        view: &str,
        columns: Vec<Column<R>>,
        rows: &[R],
        summary: &impl Serialize,
    ) -> io::Result<()> {
        let mut sheet = Self::begin(out, format, view, columns)?;
        sheet.write(rows)?;
        sheet.end(summary)
    }

    pub(crate) fn write(&mut self, rows: &[R]) -> io::Result<()> {
        match self.format {
            Format::Table { width } => table::write(self.out, &self.columns, rows, width)?,
            Format::Csv => csv::write(self.out, &self.columns, rows)?,
            Format::Json => json::write(self.out, &self.columns, rows, self.written)?,
        }
        self.written += rows.len();
        Ok(())
    }

    /// Ends the output. In JSON, the fields of `summary` follow the rows.
    pub(crate) fn end(self, summary: &impl Serialize) -> io::Result<()> {
        if self.format == Format::Json { json::end(self.out, summary) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests;
