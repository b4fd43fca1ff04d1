//! `memfleet diff`.

use std::path::PathBuf;

use anyhow::{Context, Error, Result};
use memfleet::memprof::Thresholds;
use memfleet::report::diff::{Diff, DiffError, Fall};
use memfleet::report::output::text::units::size;
use memfleet::{IndexFile, Phase, Timings};

use crate::cli::args::inputs::ReadArgs;
use crate::cli::args::selection::SelectionArgs;
use crate::cli::exit::{Gate, is_closed_pipe, percent};
use crate::cli::print::destination::{TextFormat, write_to};

/// Say what changed between two indexes, per program and per run
#[derive(clap::Args)]
pub struct Args {
    /// The earlier index, or anything else that `merge` takes
    old: PathBuf,
    /// The later one
    new: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t)]
    format: TextFormat,
    /// Write to this file, and not to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit with 3 if a program's hinted cold live bytes fell by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_on_drop: Option<f64>,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    thresholds: Thresholds,
}

impl Args {
    pub fn run(self, timings: &Timings) -> Result<()> {
        let old = self.reading.open_one(&self.old, timings)?;
        let new = self.reading.open_one(&self.new, timings)?;
        let _rendering = timings.start(Phase::Render);
        let diff = self.compare(&old, &new)?;
        let written =
            write_to(self.output.as_deref(), |out| Ok(diff.write(self.format.get(), out)?));
        let falls = self.fail_on_drop.map(|limit| diff.falls(limit)).unwrap_or_default();
        match written {
            // The gate holds even if nobody reads the report to its end.
            Err(error) if !error.chain().any(is_closed_pipe) => Err(error),
            _ if falls.is_empty() => Ok(()),
            _ => Err(Gate(Vec::from_iter(falls.iter().map(describe)).join("; ")).into()),
        }
    }

    fn compare(&self, old: &IndexFile, new: &IndexFile) -> Result<Diff> {
        let name = |file: &IndexFile| file.path().display().to_string();
        let selection = self.selection.get(matches!(self.format, TextFormat::Table));
        let diff =
            old.read(|old| new.read(|new| Diff::new([old, new], &self.thresholds, &selection)));
        let diff = diff.with_context(|| name(old))?.with_context(|| name(new))?;
        diff.map_err(|error| match error {
            DiffError::Old(_) => Error::new(error).context(name(old)),
            DiffError::New(_) => Error::new(error).context(name(new)),
            DiffError::UnknownProgram(_) => error.into(),
        })
    }
}

fn describe(Fall { program, bytes, percent }: &Fall) -> String {
    let [old, new] = bytes.map(size);
    format!("the hinted cold bytes of {} fell by {percent:.1}%, from {old} to {new}", &**program)
}
