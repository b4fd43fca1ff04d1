//! `memfleet report`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use memfleet::Timings;
use memfleet::report::analysis::{Measure, Selection};
use memfleet::report::output::html;
use memfleet::report::output::text::Format;
use memfleet::report::views::{LogView, Report, View, write_logs};

use crate::cli::args::build_logs;
use crate::cli::args::inputs::{InputArgs, with_index};
use crate::cli::args::selection::SelectionArgs;
use crate::cli::args::thresholds::ThresholdArgs;
use crate::cli::exit::{Usage, say};
use crate::cli::print::destination::{TextFormat, write_to};

/// Say what is cold, what the next build hints cold, and why not more
///
/// Without --by, it prints a funnel for each program.
#[derive(clap::Args)]
pub struct Args {
    /// What to have one row for
    #[arg(long, value_name = "VIEW", value_enum)]
    by: Option<By>,
    /// What to write [default: by FILE's extension, else table]
    #[arg(long, value_enum)]
    format: Option<ReportFormat>,
    /// Write to this file, and not to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Compare with the output of a build with -memprof-report-hinted-sizes; may be repeated
    #[arg(long, value_name = "[PROGRAM=]FILE")]
    build_log: Vec<PathBuf>,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    /// Sort by a numeric column, or its first words: bytes, hinted, missed, live... [default: cold]
    #[arg(long, value_name = "COLUMN", help_heading = "Selection")]
    sort: Option<Measure>,
    #[command(flatten)]
    thresholds: ThresholdArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum By {
    /// A program
    Program,
    /// A whole allocation stack
    Context,
    /// The innermost frame, across programs
    Site,
    /// The first frame outside the standard library and system headers
    Caller,
    /// A variable or string of a data-access profile
    Symbol,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ReportFormat {
    /// The top rows, for a terminal
    Table,
    /// Every row
    Csv,
    /// Every row, and totals
    Json,
    /// The `MemProf hinting:` lines of LLVM 22, each context once
    Llvm,
    /// One page that works offline
    Html,
}

impl Args {
    pub fn run(self, timings: &Timings) -> Result<()> {
        let is_table = self.format() == ReportFormat::Table;
        let selection = Selection { sort: self.sort, ..self.selection.get(is_table) };
        let warnings = if self.inputs.list.is_empty() && !self.build_log.is_empty() {
            self.report_logs(&selection)?
        } else {
            self.report(&selection, timings)?
        };
        warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        Ok(())
    }

    fn report(&self, selection: &Selection, timings: &Timings) -> Result<Vec<String>> {
        if self.format() == ReportFormat::Llvm && !self.build_log.is_empty() {
            return Err(Usage("--build-log needs --format table, csv, json or html".into()).into());
        }
        let mut warnings = Vec::new();
        let file = self.inputs.reading.open(self.inputs.list.read()?, timings)?;
        write_to(self.output.as_deref(), |out| {
            with_index(&file, timings, |index| {
                let logs = &build_logs::read(&self.build_log, Some(index), selection)?;
                let report = Report { index, thresholds: &self.thresholds.get(), selection, logs };
                match self.rows() {
                    Some(format) => warnings = report.write(self.view(), format, out)?,
                    None if self.format() == ReportFormat::Llvm => report.write_llvm(out)?,
                    None => html::write(&report, out)?,
                }
                Ok(())
            })
        })?;
        Ok(warnings)
    }

    fn report_logs(&self, selection: &Selection) -> Result<Vec<String>> {
        let needs_profile = |what| Usage(format!("{what} needs a profile beside the build log"));
        let view = match self.by {
            None | Some(By::Program) => LogView::Program,
            Some(By::Context) => LogView::Context,
            Some(By::Site) => LogView::Site,
            Some(By::Caller | By::Symbol) => return Err(needs_profile("this view").into()),
        };
        let format = self.rows().ok_or_else(|| needs_profile("this format"))?;
        if selection.filters_contexts() {
            return Err(needs_profile("selecting by --focus or --type").into());
        }
        let logs = build_logs::read(&self.build_log, None, selection)?;
        if view == LogView::Site && logs.values().all(|log| log.sites().is_empty()) {
            return Err(needs_profile("only LLVM 19 logs sites, so --by site").into());
        }
        let mut warnings = Vec::new();
        write_to(self.output.as_deref(), |out| {
            warnings = write_logs(&logs, selection, view, format, out)?;
            Ok(())
        })?;
        Ok(warnings)
    }

    fn view(&self) -> View {
        match self.by {
            None => View::Funnel,
            Some(By::Program) => View::Program,
            Some(By::Context) => View::Context,
            Some(By::Site) => View::Site,
            Some(By::Caller) => View::Caller,
            Some(By::Symbol) => View::Symbol,
        }
    }

    fn format(&self) -> ReportFormat {
        let extension = || self.output.as_ref()?.extension()?.to_str();
        let implied = || ReportFormat::from_str(extension()?, true).ok();
        self.format.or_else(implied).unwrap_or(ReportFormat::Table)
    }

    /// The format, if it is one of rows.
    fn rows(&self) -> Option<Format> {
        match self.format() {
            ReportFormat::Table => Some(TextFormat::Table.get()),
            ReportFormat::Csv => Some(Format::Csv),
            ReportFormat::Json => Some(Format::Json),
            ReportFormat::Llvm | ReportFormat::Html => None,
        }
    }
}
