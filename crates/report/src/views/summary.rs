//! What follows the rows of any view: totals, and what a reader must know to trust them.

use std::io::{self, Write};

use memfleet_memprof::Thresholds;
use serde::Serialize;

use super::log_totals::of_program;
use super::logs::LogSection;
use super::{Funnel, Report, Shortfall, View};
use crate::analysis::{Analysis, Figures, Measure, ReportError};
use crate::output::text::units::{count, counted, size};
use crate::output::text::{Cell, Column, Format, Members, Sheet, write_wrapped};

/// What holds for every figure in a table.
pub(crate) const CAVEAT: &str = "Live bytes are the mean of one process. Hinted cold predicts what \
    the allocator gets from a build by clang and lld 22. A hint frees no memory: it lets the \
    allocator keep cold objects off hot pages.";

/// The programs that a report has covered so far.
pub(super) struct Summary<'a> {
    report: Report<'a>,
    pub view: View,
    pub format: Format,
    pub funnels: Vec<Funnel>,
    pub shortfalls: Vec<Shortfall>,
    logs: Vec<LogSection>,
    model_warnings: Vec<String>,
}

impl<'a> Summary<'a> {
    pub fn new(report: Report<'a>, view: View, format: Format) -> Self {
        Self {
            report,
            view,
            format,
            funnels: Vec::new(),
            shortfalls: Vec::new(),
            logs: Vec::new(),
            model_warnings: Vec::new(),
        }
    }

    pub fn add(&mut self, analysis: &Analysis) {
        let shows_cures = match self.format {
            Format::Table { .. } => self.view == View::Funnel,
            Format::Json => matches!(self.view, View::Funnel | View::Program),
            Format::Csv => false,
        };
        let cures = if shows_cures { analysis.cures() } else { vec![] };
        self.funnels.push(Funnel { cures, ..Funnel::of(analysis) });
        self.model_warnings.extend(analysis.prediction().warning(analysis.name()));
        self.shortfalls.extend(Shortfall::of(analysis));
        let log = self.report.logs.get(&**analysis.name()).zip(analysis.comparison());
        self.logs.extend(log.map(|(log, comparison)| LogSection::new(analysis, log, comparison)));
    }

    /// What the output has no place for: only tables speak of logs, and only funnels of binaries.
    pub fn warnings(&self) -> Vec<String> {
        let is_table = matches!(self.format, Format::Table { .. });
        let logs = self.logs.iter().filter(|_| !is_table);
        let funnels = self.funnels.iter().filter(|_| !is_table || self.view != View::Funnel);
        let built = funnels.filter_map(|it| Some((&*it.program, it.built.as_ref()?.warnings())));
        let untold = logs.map(|log| (log.program(), log.warnings())).chain(built);
        let untold = untold.flat_map(|(program, warnings)| of_program(program, warnings));
        untold.chain(self.model_warnings.iter().cloned()).collect()
    }

    fn total(&self) -> Figures {
        self.funnels.iter().map(|funnel| funnel.figures).sum()
    }

    fn unattributed_bytes(&self) -> u128 {
        let parts = self.funnels.iter().map(|funnel| funnel.summary.losses.unattributed_bytes());
        parts.fold(0, u128::saturating_add)
    }

    /// Writes the top `rows` of `all`, and then this summary.
    pub fn write_after<R: Sync>(
        &self,
        out: &mut dyn Write,
        columns: Vec<Column<R>>,
        rows: &[R],
        all: usize,
    ) -> Result<(), ReportError> {
        Sheet::whole(out, self.format, self.view.name(), columns, rows, &self.json())?;
        if let Format::Table { width } = self.format {
            writeln!(out)?;
            self.write_count(out, rows.len(), all)?;
            self.write_notes(out, width)?;
        }
        Ok(())
    }

    /// Says how many rows a table leaves out, and what all of them add up to.
    pub fn write_count(&self, out: &mut dyn Write, shown: usize, all: usize) -> io::Result<()> {
        let rows = counted(all as u128, self.view.name());
        if shown < all {
            let (shown, by) = (count(shown as u128), self.report.selection.sorted_by().name());
            writeln!(out, "The top {shown} of {rows} by {by}; --top and --sort show others.")?;
        }
        let bytes = self.total().bytes;
        let (all, cold, hinted) = (size(bytes.all), size(bytes.cold), size(bytes.hinted_cold));
        write!(out, "In all: {all} allocated, {cold} cold, {hinted} hinted cold")?;
        if self.report.evidence().binaries {
            write!(out, ", {} cold in the binary", size(bytes.built_cold))?;
        }
        writeln!(out, ".")?;
        match self.unattributed_bytes() {
            0 => Ok(()),
            bytes => writeln!(out, "A further {} is in no context.", size(bytes)),
        }
    }

    /// Ends a table with what the logs say, and what its figures mean.
    pub fn write_notes(&self, out: &mut dyn Write, width: usize) -> Result<(), ReportError> {
        self.logs.iter().try_for_each(|log| log.write(out, width))?;
        let thresholds = self.report.thresholds;
        let seconds = thresholds.ave_lifetime_cold_threshold;
        let density = thresholds.lifetime_access_density_cold_threshold;
        let meaning = format!(
            "Cold means a mean lifetime of {seconds} s or more, and under {density} accesses per \
             byte and second. {CAVEAT}"
        );
        writeln!(out)?;
        write_wrapped(out, "", &meaning, width)?;
        if let Some(longest) = self.longest_run_if_too_short()? {
            let advice = format!(
                "Nothing is cold because the longest run took {:.1} s. Profile for longer, or \
                 lower --memprof-ave-lifetime-cold-threshold here and in the build.",
                f64::from(longest) / 1000.0
            );
            writeln!(out)?;
            write_wrapped(out, "", &advice, width)?;
        }
        Ok(())
    }

    /// The longest run in milliseconds, if nothing is cold and no block can have lived long enough.
    fn longest_run_if_too_short(&self) -> Result<Option<u32>, ReportError> {
        let Report { index, thresholds, selection, .. } = self.report;
        if self.total().bytes.cold > 0 {
            return Ok(None);
        }
        let mut longest = None;
        for position in selection.programs_in(index)? {
            let processes = index.runs(position)?.into_iter().filter_map(|run| run.process);
            longest = longest.max(processes.map(|process| process.duration).max());
        }
        Ok(longest.filter(|longest| longest / 1000 < thresholds.ave_lifetime_cold_threshold))
    }

    /// The members of a JSON report that follow its rows.
    pub fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<Funnels, Log, Built> {
            totals: Members<'static>,
            thresholds: Thresholds,
            #[serde(skip_serializing_if = "Option::is_none")]
            funnels: Option<Funnels>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            build_logs: Vec<Log>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            hinted_binaries: Vec<Built>,
        }
        let total = self.total();
        let totals = Measure::all(self.report.evidence())
            .map(|measure| (measure.name(), measure.cell(&total)));
        let unattributed = ("unattributed_bytes", Cell::Bytes(self.unattributed_bytes()));
        let funnels = || self.funnels.iter().map(Funnel::json).collect::<Vec<_>>();
        Json {
            totals: Members(totals.chain([unattributed]).collect()),
            thresholds: *self.report.thresholds,
            funnels: matches!(self.view, View::Funnel | View::Program).then(funnels),
            build_logs: self.logs.iter().map(LogSection::json).collect(),
            hinted_binaries: (self.funnels.iter())
                .filter_map(|it| Some(it.built.as_ref()?.json(&it.program)))
                .collect(),
        }
    }
}
