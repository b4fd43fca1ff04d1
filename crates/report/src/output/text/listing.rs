//! A plain table, for commands that list things other than bytes by context.

use std::io::{self, Write};

use super::{Cell, Column, Format, Label, Sheet};

/// One value of a [`write_listing`].
pub enum Listed {
    /// Any text.
    Text(Label),
    /// A number of things.
    Count(u128),
    /// A number of bytes.
    Bytes(u128),
}

impl Listed {
    /// Text that may hold any character.
    pub fn text(text: impl ToString) -> Self {
        Self::Text(Label::new(text.to_string()))
    }
}

/// Writes `rows` under `headings`, as a table or as CSV.
pub fn write_listing<const N: usize>(
    out: &mut dyn Write,
    format: Format,
    headings: [&'static str; N],
    rows: &[[Listed; N]],
) -> io::Result<()> {
    let columns = headings.into_iter().enumerate().map(|(position, heading)| {
        let column = Column::new(heading, move |row: &[Listed; N]| match &row[position] {
            Listed::Text(text) => Cell::Text(text),
            Listed::Count(count) => Cell::Count(*count),
            Listed::Bytes(bytes) => Cell::Bytes(*bytes),
        });
        column.shown(heading)
    });
    Sheet::begin(out, format, "", columns.collect())?.write(rows)
}
