//! JSON documents: a version, the view's name, one row a line, and then whatever sums them up.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::cell::{Cell, Column, push_number};
use crate::names::is_control;
use crate::output::chunks::write_chunks;

/// Raised when a member is removed or changes its meaning, and not when one is added.
const VERSION: u32 = 2;

pub(super) fn begin(out: &mut dyn Write, view: &str) -> io::Result<()> {
    write!(out, "{{\"version\":{VERSION},\"view\":\"{view}\",\"rows\":[")
}

/// Writes rows that follow `earlier` ones.
pub(super) fn write<R: Sync>(
    out: &mut dyn Write,
    columns: &[Column<R>],
    rows: &[R],
    earlier: usize,
) -> io::Result<()> {
    let keys: Vec<_> = columns.iter().map(|column| format!("\"{}\":", column.name)).collect();
    write_chunks(out, rows, |text, first, rows| {
        for (row, number) in rows.iter().zip(earlier + first..) {
            text.extend_from_slice(if number == 0 { b"\n{" } else { b",\n{" });
            for (column, key) in columns.iter().zip(&keys) {
                text.extend_from_slice(key.as_bytes());
                push_value(text, (column.read)(row));
                text.push(b',');
            }
            text.pop();
            text.push(b'}');
        }
    })
}

/// Ends the rows, and the document with the fields of `summary`, which must be a non-empty struct.
pub(super) fn end(out: &mut dyn Write, summary: &impl Serialize) -> io::Result<()> {
    out.write_all(b"\n],\n")?;
    out.write_all(&to_vec(summary)[1..])?;
    out.write_all(b"\n")
}

#[inline]
fn push_value(text: &mut Vec<u8>, cell: Cell) {
    match cell {
        Cell::Text(label) | Cell::Function(label) | Cell::Source(label, _) => {
            text.extend_from_slice(label.json(|text| to_vec(&text)));
        }
        Cell::Word(word) => ["\"", word, "\""].iter().for_each(|part| text.extend(part.bytes())),
        // Most readers keep only 53 bits of a number.
        Cell::Hash(_) => {
            text.push(b'"');
            push_number(text, cell);
            text.push(b'"');
        }
        Cell::Missing => text.extend_from_slice(b"null"),
        number => push_number(text, number),
    }
}

fn to_vec(value: &impl Serialize) -> Vec<u8> {
    let mut serializer = Serializer::with_formatter(Vec::new(), TerminalSafe);
    value.serialize(&mut serializer).expect("reports hold only strings, numbers and structs");
    serializer.into_inner()
}

/// Also escapes the control characters that JSON would let through.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((start, control)) = text.char_indices().find(|&(_, c)| is_control(c)) {
            write!(out, "{}\\u{:04x}", &text[..start], u32::from(control))?;
            text = &text[start + control.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}
