//! `memfleet advise`.

use std::path::PathBuf;

use anyhow::Result;
use memfleet::Timings;
use memfleet::hints::DEFAULT_BUDGET_PERCENT;
use memfleet::hints::advise::advise;
use memfleet::memprof::Thresholds;
use memfleet::report::views::write_advice;

use crate::cli::args::inputs::{ReadArgs, with_index};
use crate::cli::args::selection::chosen_program;
use crate::cli::exit::percent;
use crate::cli::print::destination::{TextFormat, write_to};

/// Find the compile and link flags with which the most cold bytes reach the allocator as cold
///
/// The matching, callsite and cloning thresholds and --memprof-keep-all-not-cold-contexts are
/// searched, whatever they are given as. The other thresholds and -fnew-infallible are used and passed on.
#[derive(clap::Args)]
pub struct Args {
    /// The index, or anything else that `merge` takes
    index: PathBuf,
    /// The program to advise on, if there are several
    #[arg(long, value_name = "NAME")]
    program: Option<String>,
    /// The share of not-cold bytes that may run with a cold hint
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_BUDGET_PERCENT, value_parser = percent)]
    budget: f64,
    /// The exported profile, to be named in the compile flags
    #[arg(long, value_name = "PATH")]
    profile: Option<String>,
    /// CSV has the trade-off only
    #[arg(long, value_enum, default_value_t)]
    format: TextFormat,
    /// The file to write [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    thresholds: Thresholds,
}

impl Args {
    pub fn run(self, timings: &Timings) -> Result<()> {
        let advice = with_index(&self.reading.open_one(&self.index, timings)?, timings, |index| {
            let program = index.load(chosen_program(index, self.program.as_deref())?)?;
            Ok(advise(&program, &self.thresholds, self.budget))
        })?;
        write_to(self.output.as_deref(), |out| {
            Ok(write_advice(&advice, self.format.get(), self.profile.as_deref(), out)?)
        })
    }
}
