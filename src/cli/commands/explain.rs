//! `memfleet explain`.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use memfleet::Timings;
use memfleet::memprof::Thresholds;
use memfleet::report::analysis::Selection;
use memfleet::report::explain::explain;
use memfleet::report::views::{BuildLogs, Report};

use crate::cli::args::hinted_binaries::HintedBinaryArgs;
use crate::cli::args::inputs::{ReadArgs, with_index};
use crate::cli::args::selection::row_count;
use crate::cli::print::destination::{table_width, write_to};

/// Show one context, site or function: its stack, its trie, and why it gets its hint
#[derive(clap::Args)]
pub struct Args {
    /// The index, or anything else that `merge` takes
    index: PathBuf,
    /// A context hash, a location hash, or a function's name or GUID
    #[arg(value_name = "HASH|FUNCTION", value_parser = NonEmptyStringValueParser::new())]
    subject: String,
    /// Look only in this program; may be repeated
    #[arg(long, value_name = "NAME")]
    program: Vec<String>,
    /// List this many contexts of a site or function, or `all`
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = row_count)]
    top: usize,
    #[command(flatten)]
    hinted: HintedBinaryArgs,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    thresholds: Thresholds,
}

impl Args {
    pub fn run(self, timings: &Timings) -> Result<()> {
        let selection =
            Selection { programs: self.program, top: Some(self.top), ..Selection::default() };
        with_index(&self.reading.open_one(&self.index, timings)?, timings, |index| {
            let binaries = &self.hinted.open(index, &selection, &self.reading)?;
            let (thresholds, selection, logs) = (&self.thresholds, &selection, &BuildLogs::new());
            let report = Report { index, thresholds, selection, logs, binaries };
            write_to(None, |out| Ok(explain(&report, &self.subject, table_width(), out)?))
        })
    }
}
