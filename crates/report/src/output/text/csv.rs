//! CSV as RFC 4180 has it, with `\n` between records.

use std::io::{self, Write};

use super::cell::{Cell, Column, push_number};
use crate::names::{escape, is_control};
use crate::output::chunks::write_chunks;

pub(super) fn write_header<R>(out: &mut dyn Write, columns: &[Column<R>]) -> io::Result<()> {
    writeln!(out, "{}", Vec::from_iter(columns.iter().map(|column| column.name)).join(","))
}

pub(super) fn write<R: Sync>(
    out: &mut dyn Write,
    columns: &[Column<R>],
    rows: &[R],
) -> io::Result<()> {
    write_chunks(out, rows, |text, _, rows| {
        for row in rows {
            for column in columns {
                match (column.read)(row) {
                    Cell::Word(word) => text.extend_from_slice(word.as_bytes()),
                    Cell::Text(label) | Cell::Function(label) | Cell::Source(label, _) => {
                        text.extend_from_slice(label.csv(field));
                    }
                    number => push_number(text, number),
                }
                text.push(b',');
            }
            text.pop();
            text.push(b'\n');
        }
    })
}

/// `text` as a field that neither a spreadsheet nor a terminal will act on.
fn field(text: &str) -> Vec<u8> {
    let text = escape(text, |character| is_control(character) && character != '\n');
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    if text.contains([',', ';', '"', '\n']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
    } else {
        format!("{guard}{text}").into()
    }
}
