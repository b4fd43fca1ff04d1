//! Makes the rows of a view from an index, and writes them.

use std::collections::BTreeMap;
use std::io::Write;

use memfleet_ingest::LinkedBinary;
use memfleet_memprof::Thresholds;
use memfleet_merge::Index;

use super::summary::Summary;
use super::symbols::SymbolRow;
use super::{
    BuildLogs, ContextRow, Funnel, Layout, Places, Shortfall, contexts, funnel_text, symbols,
};
use crate::analysis::{
    Analysis, Evidence, Figures, Measure, ReportError, Selection, for_each_program,
};
use crate::output::text::{Column, Format, Sheet, table};
use memfleet_hints::write_llvm_lines;

/// Rows of contexts that are held at once while all are listed.
const STREAMED_ROWS: usize = 1 << 15;

/// What a report has one row for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// A program, and in a table its whole funnel.
    Funnel,
    /// A program.
    Program,
    /// A context of a program.
    Context,
    /// A location hash, across programs.
    Site,
    /// A first frame outside the standard library and system headers, across programs.
    Caller,
    /// A variable or string literal of a data-access profile.
    Symbol,
}

impl View {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Funnel | Self::Program => "program",
            Self::Context => "context",
            Self::Site => "site",
            Self::Caller => "caller",
            Self::Symbol => "symbol",
        }
    }
}

/// By program: the executable and the shared libraries of a hinted build.
pub type HintedBinaries = BTreeMap<String, Vec<LinkedBinary>>;

/// What a report found that its output does not hold.
#[derive(Debug, Default)]
pub struct Findings {
    /// Warnings about the real builds that the format had no place for.
    pub warnings: Vec<String>,
    /// One for each program that has a hinted binary or a log.
    pub shortfalls: Vec<Shortfall>,
}

/// A question to an index.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    /// The measurements.
    pub index: &'a Index<'a>,
    /// What decides types and hints.
    pub thresholds: &'a Thresholds,
    /// Which of them to report, in what order.
    pub selection: &'a Selection,
    /// What real builds logged, for any of the programs.
    pub logs: &'a BuildLogs,
    /// What real builds linked, for any of the programs.
    pub binaries: &'a HintedBinaries,
}

type Result<T> = std::result::Result<T, ReportError>;

impl Report<'_> {
    /// Writes one view.
    pub fn write(&self, view: View, format: Format, out: &mut dyn Write) -> Result<Findings> {
        let mut summary = Summary::new(*self, view, format);
        match view {
            View::Funnel | View::Program => self.write_programs(&mut summary, out)?,
            View::Context => self.write_contexts(&mut summary, out)?,
            View::Site => self.write_places(Places::sites(), &mut summary, out)?,
            View::Caller => self.write_places(Places::callers(), &mut summary, out)?,
            View::Symbol => self.write_symbols(&mut summary, out)?,
        }
        Ok(Findings { warnings: summary.warnings(), shortfalls: summary.shortfalls })
    }

    /// Writes the decisions as LLVM 22's `MemProf hinting:` lines, program by program.
    pub fn write_llvm(&self, out: &mut dyn Write) -> Result<Findings> {
        self.check()?;
        let mut selection = self.selection.clone();
        let mut summary = Summary::new(*self, View::Context, Format::Csv);
        self.analyze(&mut summary, |analysis| {
            let has_line = |context| analysis.verdict(context).reported.is_some();
            let (listed, _) = contexts::listed(analysis, &selection, has_line);
            selection.top = selection.top.map(|top| top - listed.len());
            Ok(write_llvm_lines(analysis.program(), analysis.prediction(), &listed, out)?)
        })?;
        Ok(Findings { warnings: summary.warnings(), shortfalls: summary.shortfalls })
    }

    fn write_programs(&self, summary: &mut Summary, out: &mut dyn Write) -> Result<()> {
        self.analyze(summary, |_| Ok(()))?;
        let (rows, all) = (self.selection.arrange(&summary.funnels), summary.funnels.len());
        let columns = Funnel::columns(self.measures());
        let (View::Funnel, Format::Table { width }) = (summary.view, summary.format) else {
            return summary.write_after(out, columns, &rows, all);
        };
        if all != 1 {
            table::write(out, &columns, &rows, width)?;
            summary.write_count(out, rows.len(), all)?;
            writeln!(out)?;
        }
        funnel_text::write(out, &rows, width)?;
        summary.write_notes(out, width)
    }

    fn write_places(
        &self,
        mut places: Places,
        summary: &mut Summary,
        out: &mut dyn Write,
    ) -> Result<()> {
        self.analyze(summary, |analysis| {
            places.add(analysis);
            Ok(())
        })?;
        let columns = places.columns(self.measures());
        let rows = places.into_rows();
        summary.write_after(out, columns, &self.selection.arrange(&rows), rows.len())
    }

    fn write_contexts(&self, summary: &mut Summary, out: &mut dyn Write) -> Result<()> {
        let columns = ContextRow::columns(Layout {
            sorted: self.selection.sorted_by(),
            evidence: self.evidence(),
            several_programs: self.selection.programs_in(self.index)?.len() > 1,
        });
        let Selection { sort, top, .. } = self.selection;
        if sort.is_none() && top.is_none() && !matches!(summary.format, Format::Table { .. }) {
            self.check()?;
            let sheet = Sheet::begin(out, summary.format, summary.view.name(), columns)?;
            return self.stream_contexts(summary, sheet);
        }
        let (mut rows, mut all) = (Vec::new(), 0);
        self.analyze(summary, |analysis| {
            let (listed, count) = contexts::listed(analysis, self.selection, |_| true);
            rows.extend(ContextRow::of(analysis, &listed));
            all += count;
            if top.is_some() {
                rows = self.selection.arrange(&rows);
            }
            Ok(())
        })?;
        if top.is_none() && summary.funnels.len() > 1 {
            rows = self.selection.arrange(&rows);
        }
        summary.write_after(out, columns, &rows, all)
    }

    /// Lists contexts program by program, so that a whole fleet's are never held at once.
    fn stream_contexts(&self, summary: &mut Summary, mut sheet: Sheet<ContextRow>) -> Result<()> {
        self.analyze(summary, |analysis| {
            let (listed, _) = contexts::listed(analysis, self.selection, |_| true);
            let mut parts = listed.chunks(STREAMED_ROWS);
            Ok(parts.try_for_each(|part| sheet.write(&ContextRow::of(analysis, part)))?)
        })?;
        Ok(sheet.end(&summary.json())?)
    }

    fn write_symbols(&self, summary: &mut Summary, out: &mut dyn Write) -> Result<()> {
        if !self.logs.is_empty() || !self.binaries.is_empty() {
            self.analyze(summary, |_| Ok(()))?;
        }
        let mut rows = Vec::new();
        for position in self.selection.programs_in(self.index)? {
            rows.extend(SymbolRow::of(&self.index.load(position)?, self.selection));
        }
        Ok(symbols::write(rows, self.selection, summary.format, out)?)
    }

    /// Finds a wrong name or a damaged program before a stream of rows has begun.
    fn check(&self) -> Result<()> {
        let mut positions = self.selection.programs_in(self.index)?.into_iter();
        Ok(positions.try_for_each(|position| self.index.load(position).map(drop))?)
    }

    fn analyze(
        &self,
        summary: &mut Summary,
        mut visit: impl FnMut(&Analysis) -> Result<()>,
    ) -> Result<()> {
        for_each_program(self.index, self.thresholds, self.selection, |mut analysis| {
            self.add_real_build(&mut analysis)?;
            summary.add(&analysis);
            visit(&analysis)
        })
    }

    /// Gives an analysis the log and the binaries of its program, where the report has them.
    pub(crate) fn add_real_build(&self, analysis: &mut Analysis) -> Result<()> {
        if let Some(log) = self.logs.get(&**analysis.name()) {
            analysis.compare(log);
        }
        let binaries = self.binaries.get(&**analysis.name());
        Ok(binaries.map_or(Ok(()), |binaries| analysis.walk_through(binaries))?)
    }

    pub(super) fn evidence(&self) -> Evidence {
        Evidence { logs: !self.logs.is_empty(), binaries: !self.binaries.is_empty() }
    }

    /// The columns that every sum of contexts has.
    fn measures<R: AsRef<Figures>>(&self) -> Vec<Column<R>> {
        let measures = Measure::all(self.evidence());
        measures.map(|measure| measure.column(self.selection.sorted_by())).collect()
    }
}
