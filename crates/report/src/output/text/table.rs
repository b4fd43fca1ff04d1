//! Aligned columns that fit a terminal.

use std::io::{self, Write};

use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::cell::{Cell, Column};
use super::units;
use crate::names::{keep_end, printable, shorten};

const GAP: &str = "  ";

/// Optional columns give way until names have this much room.
const ROOMY_NAME: usize = 32;

/// Lines overflow rather than leave names less than this.
const NARROWEST_NAME: usize = 16;

/// A file and line may take the table's width divided by this.
const SOURCE_SHARE: usize = 4;

/// A column's cells as text, under the lines of its heading.
struct Strip<'a, R> {
    column: &'a Column<R>,
    texts: Vec<String>,
    width: usize,
    is_text: bool,
    is_name: bool,
}

/// Writes a table, within `width` columns if it can be done. Names of functions go last.
pub(crate) fn write<R: Sync>(
    out: &mut dyn Write,
    columns: &[Column<R>],
    rows: &[R],
    width: usize,
) -> io::Result<()> {
    let shown = columns.iter().filter(|column| !column.heading.is_empty());
    let strips = shown.map(|column| Strip::new(column, rows, ROOMY_NAME, width));
    let mut strips: Vec<_> = strips.filter(|strip| !strip.is_blank()).collect();
    let used = |strips: &[Strip<R>]| strips.iter().map(|s| s.width + GAP.len()).sum::<usize>();
    while used(&strips) > width + GAP.len() {
        match strips.iter().map(|strip| strip.column.rank).zip(0..).max() {
            Some((1.., least_needed)) => strips.remove(least_needed),
            _ => break,
        };
    }
    strips.sort_by_key(|strip| strip.is_name);
    if let Some(name) = strips.pop_if(|strip| strip.is_name) {
        let room = width.saturating_sub(used(&strips)).max(NARROWEST_NAME);
        strips.push(Strip::new(name.column, rows, room, width));
    }

    let heading_lines = strips.iter().map(|strip| strip.heading().count()).max().unwrap_or(0);
    for line in (0..heading_lines).rev() {
        write_line(out, &strips, |strip| strip.heading().rev().nth(line).unwrap_or(""))?;
    }
    (0..rows.len()).try_for_each(|row| write_line(out, &strips, |strip| &strip.texts[row]))
}

fn write_line<'a, 'c, R>(
    out: &mut dyn Write,
    strips: &'a [Strip<'c, R>],
    text: impl Fn(&'a Strip<'c, R>) -> &'a str,
) -> io::Result<()> {
    let mut line = String::new();
    for strip in strips {
        let text = text(strip);
        let padding = &" ".repeat(strip.width - text.width())[..];
        line.extend(if strip.is_text { [text, padding, GAP] } else { [padding, text, GAP] });
    }
    writeln!(out, "{}", line.trim_end())
}

impl<'a, R: Sync> Strip<'a, R> {
    fn new(column: &'a Column<R>, rows: &[R], name_width: usize, table_width: usize) -> Self {
        let texts: Vec<_> =
            rows.par_iter().map(|row| text((column.read)(row), name_width, table_width)).collect();
        let widths = texts.iter().map(|text| text.width());
        let width = widths.chain(column.heading.lines().map(str::width)).max().unwrap_or(0);
        let mut cells = rows.iter().map(&column.read);
        let first = cells.find(|cell| !matches!(cell, Cell::Missing));
        let is_name = matches!(first, Some(Cell::Function(_)));
        let is_text =
            is_name || matches!(first, Some(Cell::Word(_) | Cell::Text(_) | Cell::Source(..)));
        Self { column, texts, width, is_text, is_name }
    }

    fn heading(&self) -> std::str::Lines<'static> {
        self.column.heading.lines()
    }

    fn is_blank(&self) -> bool {
        !self.texts.is_empty() && self.texts.iter().all(String::is_empty)
    }
}

fn text(cell: Cell, name_width: usize, table_width: usize) -> String {
    match cell {
        Cell::Word(word) => word.into(),
        Cell::Text(text) => printable(text).into(),
        Cell::Function(name) => shorten(name, name_width),
        Cell::Source(file, line) => {
            keep_end(&source(file, line), table_width / SOURCE_SHARE).into()
        }
        Cell::Count(count) => units::count(count),
        Cell::Bytes(bytes) => units::size(bytes),
        Cell::Growth([old, new]) => units::growth(old, new),
        Cell::Hash(hash) => hash.to_string(),
        Cell::Share(part, whole) => units::percent(part, whole),
        Cell::Missing => String::new(),
    }
}

/// A file's own name and a line, like `main.cc:12`. Empty if the file is unknown.
pub(crate) fn source(file: &str, line: u32) -> String {
    match file.rsplit('/').next() {
        None | Some("") => String::new(),
        Some(name) => format!("{}:{line}", printable(name)),
    }
}
