//! What build logs say on their own, without a profile to name their hashes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use memfleet_memprof::build_log::{BuildLog, LineCounts, LoggedContext, LoggedSite};
use serde::Serialize;

use crate::analysis::{Measure, Selection};
use crate::logged::{LogTotals, Portion};
use crate::names::printable;
use crate::output::text::units::{count, counted, size};
use crate::output::text::{Cell, Column, Format, Label, Members, Sheet, write_wrapped};

/// The deduplicated logs of builds, by program.
pub type BuildLogs = BTreeMap<String, BuildLog>;

/// The totals of one program's logs.
pub(super) struct LogRow {
    pub program: Label,
    pub totals: LogTotals,
    lines: LineCounts,
    clones: usize,
    link_cold_bytes: u128,
}

impl LogRow {
    pub fn new(program: &str, log: &BuildLog, totals: LogTotals) -> Self {
        let (lines, clones) = (log.lines(), log.clones());
        Self {
            program: Label::new(program),
            totals,
            lines,
            clones,
            link_cold_bytes: log.link_cold_bytes(),
        }
    }

    pub fn describe(&self) -> String {
        let LogTotals { cold, not_cold, left_mixed, overruled, dropped } = self.totals;
        let mut text = format!(
            "{} lines, each context counted once: {} is hinted cold and {} is not",
            count((self.lines.decisions + self.lines.matches).into()),
            size(cold.bytes),
            size(not_cold.bytes),
        );
        let parts = [
            (left_mixed, "of that is cold, and left mixed by cloning"),
            (overruled, "of that runs with a cold hint because a threshold fired"),
            (dropped, "more was matched and then dropped"),
        ];
        for (part, what) in parts.into_iter().filter(|(part, _)| part.bytes > 0) {
            text += &format!("; {} {what}", size(part.bytes));
        }
        text
    }

    pub fn warnings(&self) -> Vec<String> {
        let torn = format!(
            "{} ignored: compilers that share a stderr mix their lines, so log each on its own",
            counted(self.lines.torn.into(), "torn line")
        );
        let silent = "no line reports a hint. An incremental build that had nothing to do prints none; \
            otherwise compile and link with -memprof-report-hinted-sizes";
        let unnamed = format!(
            "{} logged cold is from LLVM 19's link, which names no site and may repeat a site's bytes",
            size(self.link_cold_bytes)
        );
        let warnings = [
            (self.lines.torn > 0, torn),
            (self.lines.decisions == 0, silent.into()),
            (self.link_cold_bytes > 0, unnamed),
        ];
        warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
    }

    pub fn columns() -> Vec<Column<Self>> {
        let bytes = |name, part: fn(&LogTotals) -> Portion| {
            Column::new(name, move |row: &Self| Cell::Bytes(part(&row.totals).bytes))
        };
        let number = |name, read: fn(&Self) -> u64| {
            Column::new(name, move |row: &Self| Cell::Count(read(row).into()))
        };
        vec![
            Column::new("program", |row: &Self| Cell::Text(&row.program)),
            number("logged_contexts", |row| {
                row.totals.cold.contexts + row.totals.not_cold.contexts
            }),
            number("logged_cold_contexts", |row| row.totals.cold.contexts),
            bytes("logged_cold_bytes", |totals| totals.cold),
            bytes("logged_notcold_bytes", |totals| totals.not_cold),
            bytes("left_mixed_bytes", |totals| totals.left_mixed),
            bytes("overruled_bytes", |totals| totals.overruled),
            bytes("dropped_bytes", |totals| totals.dropped),
            number("logged_clones", |row| row.clones as u64),
            number("lines", |row| row.lines.decisions + row.lines.matches),
            number("torn_lines", |row| row.lines.torn),
        ]
    }
}

/// What a report of logs alone has one row for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogView {
    /// A program.
    Program,
    /// A context hash.
    Context,
    /// A location hash, which only LLVM 19 prints.
    Site,
}

/// Writes the deduplicated totals of logs. Returns warnings that the output had no place for.
pub fn write_logs(
    logs: &BuildLogs,
    selection: &Selection,
    view: LogView,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<Vec<String>> {
    #[derive(Serialize)]
    struct Json<'a> {
        build_logs: Vec<Members<'a>>,
    }
    let programs: Vec<_> =
        logs.iter().map(|(name, log)| LogRow::new(name, log, LogTotals::of(log))).collect();
    let columns = LogRow::columns();
    let json = Json { build_logs: programs.iter().map(|row| Members::of(&columns, row)).collect() };
    let has_sites = logs.values().any(|log| !log.sites().is_empty());
    match (view, format) {
        (LogView::Program, Format::Csv | Format::Json) => {
            Sheet::whole(out, format, "logged-program", columns, &programs, &json)?;
        }
        _ if view == LogView::Site || view == LogView::Program && has_sites => {
            let rows = top(logs, selection, BuildLog::sites, |site| (site.cold_bytes, site.bytes));
            Sheet::whole(out, format, "logged-site", site_columns(), &rows, &json)?;
        }
        _ => {
            let sizes = |context: &LoggedContext| (context.cold_bytes(), context.bytes.into());
            let rows = top(logs, selection, BuildLog::contexts, sizes);
            Sheet::whole(out, format, "logged-context", context_columns(), &rows, &json)?;
        }
    }
    let Format::Table { width } = format else {
        return Ok(programs
            .iter()
            .flat_map(|row| of_program(&row.program, row.warnings()))
            .collect());
    };
    for row in &programs {
        let cold = count(row.totals.cold.bytes);
        writeln!(out, "\n== {}: {cold} bytes logged cold", printable(&row.program))?;
        for remark in [row.describe()].into_iter().chain(row.warnings()) {
            write_wrapped(out, "- ", &remark, width)?;
        }
    }
    writeln!(out, "\nGive the build's profile or index too, and the hashes get names.")?;
    Ok(Vec::new())
}

/// Warnings that say which program's log they are about.
pub(super) fn of_program(program: &str, warnings: Vec<String>) -> impl Iterator<Item = String> {
    warnings.into_iter().map(move |warning| format!("the log of {program}: {warning}"))
}

/// The top items of all logs with their programs, given each one's cold bytes and bytes.
fn top<T: Copy>(
    logs: &BuildLogs,
    selection: &Selection,
    items: fn(&BuildLog) -> &[T],
    sizes: impl Fn(&T) -> (u128, u128),
) -> Vec<(Label, T)> {
    let mut rows = Vec::new();
    for (program, log) in logs {
        let program = Label::new(program);
        rows.extend(items(log).iter().map(|&item| (program.clone(), item)));
    }
    let by_bytes = selection.sort == Some(Measure::BYTES);
    rows.sort_by_key(|(_, item)| {
        let (cold, bytes) = sizes(item);
        Reverse((if by_bytes { bytes } else { cold }, bytes))
    });
    rows.truncate(selection.top.unwrap_or(usize::MAX));
    rows
}

fn context_columns() -> Vec<Column<(Label, LoggedContext)>> {
    type LoggedContextRow = (Label, LoggedContext);
    let alloc_type =
        |row: &LoggedContextRow| row.1.alloc_type.map_or(Cell::Missing, |it| Cell::Word(it.name()));
    vec![
        Column::new("program", |row: &LoggedContextRow| Cell::Text(&row.0)).shown("program"),
        Column::new("context_hash", |row: &LoggedContextRow| Cell::Hash(row.1.hash.0))
            .shown("context hash"),
        Column::new("bytes", |row: &LoggedContextRow| Cell::Bytes(row.1.bytes.into()))
            .shown("allocated"),
        Column::new("type", move |row| alloc_type(row)).shown("type"),
        Column::new("logged", |row: &LoggedContextRow| Cell::Word(row.1.outcome.name()))
            .shown("logged"),
    ]
}

fn site_columns() -> Vec<Column<(Label, LoggedSite)>> {
    type LoggedSiteRow = (Label, LoggedSite);
    vec![
        Column::new("program", |row: &LoggedSiteRow| Cell::Text(&row.0)).shown("program"),
        Column::new("location_hash", |row: &LoggedSiteRow| Cell::Hash(row.1.hash.0))
            .shown("location hash"),
        Column::new("bytes", |row: &LoggedSiteRow| Cell::Bytes(row.1.bytes)).shown("allocated"),
        Column::new("logged_cold_bytes", |row: &LoggedSiteRow| Cell::Bytes(row.1.cold_bytes))
            .shown("logged cold"),
    ]
}
