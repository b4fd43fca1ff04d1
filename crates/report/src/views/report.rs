//! Makes the rows of a view from an index, and writes them.

use std::io::Write;

use memfleet_memprof::Thresholds;
use memfleet_merge::Index;

use super::summary::Summary;
use super::symbols::SymbolRow;
use super::{BuildLogs, ContextRow, Funnel, Layout, Places, contexts, funnel_text, symbols};
use crate::analysis::{Analysis, Figures, Measure, ReportError, Selection, for_each_program};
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
}

type Result<T> = std::result::Result<T, ReportError>;

impl Report<'_> {
    /// Writes one view. Returns warnings about the logs that its format had no place for.
    pub fn write(&self, view: View, format: Format, out: &mut dyn Write) -> Result<Vec<String>> {
        let mut summary = Summary::new(*self, view, format);
        match view {
            View::Funnel | View::Program => self.write_programs(&mut summary, out)?,
            View::Context => self.write_contexts(&mut summary, out)?,
            View::Site => self.write_places(Places::sites(), &mut summary, out)?,
            View::Caller => self.write_places(Places::callers(), &mut summary, out)?,
            View::Symbol => self.write_symbols(format, out)?,
        }
        Ok(summary.warnings())
    }

    /// Writes the decisions as LLVM 22's `MemProf hinting:` lines, program by program.
    pub fn write_llvm(&self, out: &mut dyn Write) -> Result<()> {
        self.check()?;
        let mut selection = self.selection.clone();
        for_each_program(self.index, self.thresholds, self.selection, |analysis| {
            let has_line = |context| analysis.verdict(context).hint.is_some();
            let (listed, _) = contexts::listed(&analysis, &selection, has_line);
            selection.top = selection.top.map(|top| top - listed.len());
            Ok(write_llvm_lines(analysis.program(), analysis.prediction(), &listed, out)?)
        })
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
            with_logs: self.has_logs(),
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

    fn write_symbols(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        let mut rows = Vec::new();
        for position in self.selection.programs_in(self.index)? {
            rows.extend(SymbolRow::of(&self.index.load(position)?, self.selection));
        }
        Ok(symbols::write(rows, self.selection, format, out)?)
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
            if let Some(log) = self.logs.get(&**analysis.name()) {
                analysis.compare(log);
            }
            summary.add(&analysis);
            visit(&analysis)
        })
    }

    pub(super) fn has_logs(&self) -> bool {
        !self.logs.is_empty()
    }

    /// The columns that every sum of contexts has.
    fn measures<R: AsRef<Figures>>(&self) -> Vec<Column<R>> {
        let measures = Measure::all(self.has_logs());
        measures.map(|measure| measure.column(self.selection.sorted_by())).collect()
    }
}
