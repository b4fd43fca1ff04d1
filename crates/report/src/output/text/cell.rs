//! What a table is made of, whatever format it is written in.

use serde::{Serialize, Serializer};

use crate::names::Label;

/// One value of a row.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cell<'a> {
    /// One of our own words, which needs no escaping.
    Word(&'static str),
    /// Text that is never shortened.
    Text(&'a Label),
    /// A demangled name, which a terminal may get shortened.
    Function(&'a Label),
    /// A file and line, of which a terminal may get the end only.
    Source(&'a Label, u32),
    Count(u128),
    Bytes(u128),
    /// How much a number grew, given what it was and what it is. For a terminal only.
    Growth([u128; 2]),
    Hash(u64),
    /// A part and its whole.
    Share(u128, u128),
    /// The row has no such value.
    Missing,
}

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Word(word) => word.serialize(serializer),
            Self::Text(text) | Self::Function(text) | Self::Source(text, _) => {
                text.serialize(serializer)
            }
            Self::Count(number) | Self::Bytes(number) => number.serialize(serializer),
            Self::Hash(hash) => serializer.collect_str(&hash),
            Self::Share(part, whole) => share(part, whole).serialize(serializer),
            Self::Growth(_) | Self::Missing => serializer.serialize_none(),
        }
    }
}

/// A fraction, rounded to six places. It is 0 if the whole is 0.
fn share(part: u128, whole: u128) -> f64 {
    (1e6 * part as f64 / whole.max(1) as f64).round() / 1e6
}

type Read<R> = dyn for<'r> Fn(&'r R) -> Cell<'r> + Sync;

/// A column of rows of type `R`.
pub(crate) struct Column<R> {
    /// What CSV and JSON call it. Empty if they lack it.
    pub(super) name: &'static str,
    /// What a terminal calls it, in up to three lines. Empty if it is never shown.
    pub(super) heading: &'static str,
    /// A narrow terminal loses the highest ranks first, and never rank 0.
    pub(super) rank: u8,
    pub(super) read: Box<Read<R>>,
}

impl<R> Column<R> {
    /// A column of CSV and JSON.
    pub(crate) fn new(name: &'static str, read: impl Fn(&R) -> Cell + Sync + 'static) -> Self {
        Self { name, heading: "", rank: 0, read: Box::new(read) }
    }

    /// A column that only a terminal shows.
    pub(crate) fn aside(heading: &'static str, read: impl Fn(&R) -> Cell + Sync + 'static) -> Self {
        Self::new("", read).shown(heading)
    }

    /// Shows the column on a terminal too.
    pub(crate) fn shown(self, heading: &'static str) -> Self {
        Self { heading, ..self }
    }

    /// Keeps the column from terminals.
    pub(crate) fn hidden(self) -> Self {
        self.shown("")
    }

    /// Lets a narrow terminal leave the column out, before any of lower rank.
    pub(crate) fn ranked(self, rank: u8) -> Self {
        Self { rank, ..self }
    }
}

/// Named cells, which JSON has as an object.
pub(crate) struct Members<'a>(pub Vec<(&'static str, Cell<'a>)>);

impl<'a> Members<'a> {
    /// A row, as it would be among the rows of a document.
    pub(crate) fn of<R>(columns: &[Column<R>], row: &'a R) -> Self {
        let named = columns.iter().filter(|column| !column.name.is_empty());
        Self(named.map(|column| (column.name, (column.read)(row))).collect())
    }
}

impl Serialize for Members<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

/// Appends a cell's number, as CSV and JSON spell it. Other cells append nothing.
#[inline]
pub(super) fn push_number(text: &mut Vec<u8>, cell: Cell) {
    let mut digits = itoa::Buffer::new();
    let number = match cell {
        Cell::Count(0) | Cell::Bytes(0) | Cell::Share(0, _) => "0",
        Cell::Count(count) | Cell::Bytes(count) => match u64::try_from(count) {
            Ok(small) => digits.format(small),
            Err(_) => digits.format(count),
        },
        Cell::Hash(hash) => digits.format(hash),
        Cell::Share(part, whole) => &share(part, whole).to_string(),
        _ => "",
    };
    text.extend_from_slice(number.as_bytes());
}
