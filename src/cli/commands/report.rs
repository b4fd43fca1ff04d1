//! `memfleet report`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use memfleet::Timings;
use memfleet::memprof::Thresholds;
use memfleet::report::analysis::{Measure, Selection};
use memfleet::report::output::html;
use memfleet::report::output::text::Format;
use memfleet::report::views::{Findings, LogView, Report, View, write_logs};

use crate::cli::args::build_logs;
use crate::cli::args::hinted_binaries::HintedBinaryArgs;
use crate::cli::args::inputs::{InputArgs, with_index};
use crate::cli::args::selection::SelectionArgs;
use crate::cli::exit::{Gate, percent, say, usage};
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
    hinted: HintedBinaryArgs,
    /// Exit 3 if the cold bytes hinted in the binary, or else in the log, are more than this far below the prediction
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_on_shortfall: Option<f64>,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    /// Sort by a numeric column, or its first words: bytes, hinted, missed, live... [default: cold]
    #[arg(long, value_name = "COLUMN", help_heading = "Selection")]
    sort: Option<Measure>,
    #[command(flatten)]
    thresholds: Thresholds,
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
        let has_build = !self.hinted.is_empty() || !self.build_log.is_empty();
        if self.fail_on_shortfall.is_some() && !has_build {
            return Err(usage("--fail-on-shortfall needs --hinted-binary or --build-log"));
        }
        let needs_profile = !self.hinted.is_empty() || self.fail_on_shortfall.is_some();
        let findings = if self.inputs.list.is_empty() && has_build && !needs_profile {
            Findings { warnings: self.report_logs(&selection)?, shortfalls: Vec::new() }
        } else {
            self.report(&selection, timings)?
        };
        findings.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        let Some(limit) = self.fail_on_shortfall else { return Ok(()) };
        let short = findings.shortfalls.iter().filter(|it| it.exceeds(limit));
        let short: Vec<_> = short.map(ToString::to_string).collect();
        match (findings.shortfalls.len(), short.len()) {
            (0, _) => Err(usage("--fail-on-shortfall: no selected program has a binary or a log")),
            (_, 0) => Ok(()),
            _ => Err(Gate(format!("--fail-on-shortfall {limit}: {}", short.join("; "))).into()),
        }
    }

    fn report(&self, selection: &Selection, timings: &Timings) -> Result<Findings> {
        if self.format() == ReportFormat::Llvm && !self.build_log.is_empty() {
            return Err(usage("--build-log needs --format table, csv, json or html"));
        }
        let mut findings = Findings::default();
        let file = self.inputs.reading.open(self.inputs.list.read()?, timings)?;
        write_to(self.output.as_deref(), |out| {
            with_index(&file, timings, |index| {
                let logs = &build_logs::read(&self.build_log, Some(index), selection)?;
                let binaries = &self.hinted.open(index, selection, &self.inputs.reading)?;
                let report =
                    Report { index, thresholds: &self.thresholds, selection, logs, binaries };
                findings = match self.rows() {
                    Some(format) => report.write(self.view(), format, out)?,
                    None if self.format() == ReportFormat::Llvm => report.write_llvm(out)?,
                    None => html::write(&report, out)?,
                };
                Ok(())
            })
        })?;
        Ok(findings)
    }

    fn report_logs(&self, selection: &Selection) -> Result<Vec<String>> {
        let needs_profile = |what| usage(format!("{what} needs a profile beside the build log"));
        let view = match self.by {
            None | Some(By::Program) => LogView::Program,
            Some(By::Context) => LogView::Context,
            Some(By::Site) => LogView::Site,
            Some(By::Caller | By::Symbol) => return Err(needs_profile("this view")),
        };
        let format = self.rows().ok_or_else(|| needs_profile("this format"))?;
        if selection.filters_contexts() {
            return Err(needs_profile("selecting by --focus or --type"));
        }
        let logs = build_logs::read(&self.build_log, None, selection)?;
        if view == LogView::Site && logs.values().all(|log| log.sites().is_empty()) {
            return Err(needs_profile("only LLVM 19 logs sites, so --by site"));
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
