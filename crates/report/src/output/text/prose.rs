//! Sentences that fit a terminal.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

/// Longer lines are hard to read, however wide the terminal is.
const WIDEST_PROSE: usize = 100;

/// Writes `text` after `lead`, breaking it at spaces. Further lines are indented as far.
pub(crate) fn write_wrapped(
    out: &mut dyn Write,
    lead: &str,
    text: &str,
    width: usize,
) -> io::Result<()> {
    let room = width.min(WIDEST_PROSE).saturating_sub(lead.width());
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.width() + 1 + word.width() <= room) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    writeln!(out, "{lead}{}", lines.join(&format!("\n{:1$}", "", lead.width())))
}
