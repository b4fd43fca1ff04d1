//! Makes the rows of a view from an index, and writes them.

use std::io::Write;

use memfleet_memprof::Thresholds;
use memfleet_merge::Index;

use super::summary::Summary;
use super::symbols::SymbolRow;
use super::{ContextRow, Funnel, Places, contexts, funnel_text};
use crate::analysis::{Analysis, Figures, Measure, ReportError, Selection, for_each_program};
use crate::hints::write_llvm_lines;
use crate::render::{Column, Format, Sheet};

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
}

type Result<T> = std::result::Result<T, ReportError>;

impl Report<'_> {
    /// Writes one view.
    pub fn write(&self, view: View, format: Format, out: &mut dyn Write) -> Result<()> {
        // A wrong name must be found before the first line is written.
        self.selection.programs_in(self.index)?;
        match view {
            View::Funnel | View::Program => self.write_programs(view, format, out),
            View::Context => self.write_contexts(format, out),
            View::Site => self.write_places(Places::sites(), view, format, out),
            View::Caller => self.write_places(Places::callers(), view, format, out),
            View::Symbol => self.write_symbols(format, out),
        }
    }

    /// Writes the decisions as LLVM 22's `MemProf hinting:` lines, program by program.
    pub fn write_llvm(&self, out: &mut dyn Write) -> Result<()> {
        let mut selection = self.selection.clone();
        for_each_program(self.index, self.thresholds, self.selection, |analysis| {
            let has_line = |context| analysis.verdict(context).hint.is_some();
            let (listed, _) = contexts::listed(&analysis, &selection, has_line);
            selection.top = selection.top.map(|top| top - listed.len());
            Ok(write_llvm_lines(analysis.program(), analysis.prediction(), &listed, out)?)
        })
    }

    fn write_programs(&self, view: View, format: Format, out: &mut dyn Write) -> Result<()> {
        let summary = self.analyze(|_| Ok(()))?;
        let rows = self.selection.arrange(&summary.funnels);
        if let (View::Funnel, Format::Table { width }) = (view, format) {
            if summary.funnels.len() > 1 {
                Sheet::begin(out, format, "", Funnel::columns(self.measures()))?.write(&rows)?;
                summary.write_count(out, view, rows.len(), summary.funnels.len())?;
                writeln!(out)?;
            }
            funnel_text::write(out, &rows, width)?;
            return summary.write_notes(out, width);
        }
        let columns = Funnel::columns(self.measures());
        summary.write_view(out, view, format, columns, &rows, summary.funnels.len())
    }

    fn write_places(
        &self,
        mut places: Places,
        view: View,
        format: Format,
        out: &mut dyn Write,
    ) -> Result<()> {
        let summary = self.analyze(|analysis| {
            places.add(analysis);
            Ok(())
        })?;
        let columns = places.columns(self.measures());
        let rows = places.into_rows();
        summary.write_view(out, view, format, columns, &self.selection.arrange(&rows), rows.len())
    }

    fn write_contexts(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        let columns = ContextRow::columns(self.selection.sorted_by(), false);
        let Selection { sort, top, .. } = self.selection;
        if sort.is_none() && top.is_none() && !matches!(format, Format::Table { .. }) {
            return self.stream_contexts(Sheet::begin(out, format, View::Context.name(), columns)?);
        }
        let (mut rows, mut all) = (Vec::new(), 0);
        let summary = self.analyze(|analysis| {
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
        summary.write_view(out, View::Context, format, columns, &rows, all)
    }

    /// Lists contexts program by program, so that a whole fleet's are never held at once.
    fn stream_contexts(&self, mut sheet: Sheet<ContextRow>) -> Result<()> {
        let summary = self.analyze(|analysis| {
            let (listed, _) = contexts::listed(analysis, self.selection, |_| true);
            let mut parts = listed.chunks(STREAMED_ROWS);
            Ok(parts.try_for_each(|part| sheet.write(&ContextRow::of(analysis, part)))?)
        })?;
        Ok(sheet.end(&summary.json(View::Context))?)
    }

    fn write_symbols(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        let (mut rows, mut all) = (Vec::new(), 0);
        for position in self.selection.programs_in(self.index)? {
            let more = SymbolRow::of(&self.index.load(position)?, self.selection);
            all += more.len();
            rows.extend(more);
        }
        SymbolRow::arrange(&mut rows, self.selection);
        let mut sheet = Sheet::begin(out, format, View::Symbol.name(), SymbolRow::columns())?;
        sheet.write(&rows)?;
        sheet.end(&serde_json::json!({ "totals": { "symbols": all } }))?;
        match (format, all) {
            (Format::Table { .. }, 0) => writeln!(out, "\nThere are no data-access records.")?,
            (Format::Table { .. }, _) => {
                writeln!(out, "\n{} of {all}, hottest first.", rows.len())?
            }
            _ => {}
        }
        Ok(())
    }

    fn analyze(&self, mut visit: impl FnMut(&Analysis) -> Result<()>) -> Result<Summary<'_>> {
        let mut summary = Summary::new(*self);
        for_each_program(self.index, self.thresholds, self.selection, |analysis| {
            summary.add(&analysis);
            visit(&analysis)
        })?;
        Ok(summary)
    }

    /// The columns that every sum of contexts has.
    fn measures<R: AsRef<Figures>>(&self) -> Vec<Column<R>> {
        let measures = Measure::all(false);
        measures.map(|measure| measure.column(self.selection.sorted_by())).collect()
    }
}
