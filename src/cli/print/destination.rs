//! Where a command's text goes: stdout, or a file that appears whole or not at all.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Context;
use memfleet::Outputs;
use memfleet::report::output::text::Format;

/// Runs `write` on the file at `path`, or on stdout.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let path = path.unwrap_or(Path::new("-"));
    let mut outputs = Outputs::default();
    let mut output = BufWriter::with_capacity(1 << 16, outputs.create(path)?);
    write(&mut output)?;
    output.flush()?;
    outputs.commit().with_context(|| path.display().to_string())
}

pub fn write_json(path: Option<&Path>, json: &impl serde::Serialize) -> anyhow::Result<()> {
    write_to(path, |out| {
        serde_json::to_writer_pretty(&mut *out, json)?;
        Ok(writeln!(out)?)
    })
}

/// The formats of commands that print rows.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum TextFormat {
    #[default]
    Table,
    Csv,
    Json,
}

impl TextFormat {
    pub fn get(self) -> Format {
        match self {
            Self::Table => Format::Table { width: table_width() },
            Self::Csv => Format::Csv,
            Self::Json => Format::Json,
        }
    }
}

/// The columns that a table may take: the terminal's, else `COLUMNS`, else a wide page.
pub fn table_width() -> usize {
    let terminal =
        terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    terminal.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()).unwrap_or(200)
}
