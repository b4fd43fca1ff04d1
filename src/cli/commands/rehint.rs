//! `memfleet rehint`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use memfleet::hints::DEFAULT_BUDGET_PERCENT;
use memfleet::hints::rehint::{Budget, Rehinted, rehint};
use memfleet::memprof::Thresholds;
use memfleet::report::views::write_rehinted;
use memfleet::{LinkedBinary, Outputs, Timings};

use crate::cli::args::inputs::{ReadArgs, with_index};
use crate::cli::args::selection::chosen_program;
use crate::cli::exit::{percent, say, usage};
use crate::cli::print::destination::{TextFormat, write_to};

/// Set the hints in a linked binary, so that the most cold bytes run cold
///
/// Only hint constants and calls of operator new change. Of the thresholds, only those that
/// classify contexts are used.
#[derive(clap::Args)]
pub struct Args {
    /// The index, or anything else that `merge` takes
    index: PathBuf,
    /// The executable or shared library of a hinted build
    binary: PathBuf,
    /// The file to write, which may be BINARY
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The program that BINARY belongs to, if there are several
    #[arg(long, value_name = "NAME")]
    program: Option<String>,
    /// The share of not-cold bytes that may run with a cold hint
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_BUDGET_PERCENT, value_parser = percent)]
    budget: f64,
    /// The share of all accesses that may go to those bytes
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    access_budget: Option<f64>,
    /// How to print the figures before and after
    #[arg(long, value_enum, default_value_t)]
    format: TextFormat,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    thresholds: Thresholds,
}

impl Args {
    pub fn run(self, timings: &Timings) -> Result<()> {
        if self.output == *"-" || self.output == *"/dev/stdout" {
            return Err(usage("the figures go to stdout, so -o must name a file"));
        }
        let file = self.reading.open_one(&self.index, timings)?;
        let binary = LinkedBinary::open(&self.binary, &self.reading.search_binaries()?)?;
        let budget = Budget { bytes: self.budget, accesses: self.access_budget };
        let (rehinted, summary) = with_index(&file, timings, |index| {
            let program = index.load(chosen_program(index, self.program.as_deref())?)?;
            Ok((rehint(&program, &self.thresholds, &binary, budget)?, program.summary().clone()))
        })?;
        self.write_binary(&binary, &rehinted)?;
        if rehinted.all.cold.bytes == 0 {
            say("warning: nothing is cold; see --memprof-ave-lifetime-cold-threshold");
        } else if !rehinted.is_within_budget {
            say("warning: calls that cannot be changed exceed the budget by themselves");
        }
        write_to(None, |out| Ok(write_rehinted(&rehinted, &summary, self.format.get(), out)?))
    }

    fn write_binary(&self, binary: &LinkedBinary, rehinted: &Rehinted) -> Result<()> {
        let original = self.binary.metadata().with_context(|| self.binary.display().to_string())?;
        let mut outputs = Outputs::default();
        let mut output = std::io::BufWriter::new(outputs.create(&self.output)?);
        rehinted.write(&mut output)?;
        output.flush()?;
        output.get_ref().take_mode_of(&original)?;
        binary.verify()?;
        outputs.commit().with_context(|| self.output.display().to_string())
    }
}
