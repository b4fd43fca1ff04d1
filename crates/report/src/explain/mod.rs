//! One context, site or function in full: its stack, its counters, and how its hint is decided.

mod built;
mod clones;
mod context;
mod target;
mod trie;

use std::collections::BTreeSet;
use std::io::{self, Write};

use memfleet_merge::LocationId;
use memfleet_model::ContextId;
use target::Target;

use crate::analysis::{Analysis, Evidence, Figures, Measure, ReportError, Selection};
use crate::names::{Names, printable, shorten};
use crate::output::text::units::{counted, size};
use crate::output::text::{table, write_wrapped};
use crate::views::{ContextRow, Layout, Report};

/// The most names that are offered in place of one that was not found.
const SUGGESTIONS: usize = 8;

/// Explains `query` in each selected program that has it, on a terminal of `width` columns.
///
/// It is a context hash, a location hash, or a function's GUID or name. For all but the first, the
/// top contexts are listed, and the one that most needs it is explained.
pub fn explain(
    report: &Report,
    query: &str,
    width: usize,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    let &Report { index, thresholds, selection, .. } = report;
    let (query, mut found, mut similar) = (query.trim(), false, BTreeSet::new());
    for position in selection.programs_in(index)? {
        let program = index.load(position)?;
        let names = Names::new(&program);
        let Some(target) = target::find(&program, &names, query) else {
            if !found && query.parse::<u64>().is_err() {
                similar.extend(target::similar(&program, &names, query));
            }
            continue;
        };
        if std::mem::replace(&mut found, true) {
            writeln!(out)?;
        }
        let mut analysis = Analysis::new(&program, thresholds, &Selection::default());
        report.add_real_build(&mut analysis)?;
        Page { analysis: &analysis, width, out }.target(target, query, selection)?;
    }
    if found {
        return Ok(());
    }
    let similar = Vec::from_iter(similar.into_iter().take(SUGGESTIONS)).join(", ");
    let similar =
        if similar.is_empty() { similar } else { format!("; similar: {}", printable(&similar)) };
    Err(ReportError::NotFound { query: printable(query).into(), similar })
}

/// The text about one program.
struct Page<'a> {
    analysis: &'a Analysis<'a>,
    width: usize,
    out: &'a mut dyn Write,
}

impl Page<'_> {
    fn target(&mut self, target: Target, query: &str, selection: &Selection) -> io::Result<()> {
        let (title, contexts) = match target {
            Target::Context(context) => return self.context(context),
            Target::Function(contexts) => (format!("function {}", printable(query)), contexts),
            Target::Location(location, contexts) => {
                let is_site = contexts.iter().any(|&at| self.analysis.site(at) == location);
                let kind = if is_site { "site" } else { "location" };
                let hash = self.analysis.names().spot(location).hash;
                (format!("{kind} {hash}, {}", self.place(location)), contexts)
            }
        };
        self.title(&title)?;
        self.contexts(&contexts, selection)?;
        let need = |&context: &ContextId| {
            let figures = self.analysis.figures(context);
            (
                figures.built_missed_bytes,
                figures.missed_bytes,
                figures.bytes.cold,
                figures.bytes.all,
            )
        };
        let neediest = contexts.into_iter().rev().max_by_key(need);
        writeln!(self.out)?;
        self.context(neediest.expect("targets have contexts"))
    }

    fn contexts(&mut self, contexts: &[ContextId], selection: &Selection) -> io::Result<()> {
        let analysis = self.analysis;
        let Figures { bytes, live, missed_bytes, built_missed_bytes, .. } = analysis.sum(contexts);
        self.say(&format!(
            "In {}: {} allocated, {} cold, {} hinted cold. Live per process: {}, {} hinted cold.",
            counted(contexts.len() as u128, "context"),
            size(bytes.all),
            size(bytes.cold),
            size(bytes.hinted_cold),
            size(live.all),
            size(live.hinted_cold),
        ))?;
        let top = selection.rank(contexts, |&context| analysis.figures(context));
        let rows = ContextRow::of(analysis, &Vec::from_iter(top.into_iter().copied()));
        writeln!(self.out)?;
        let evidence = Evidence { logs: false, binaries: analysis.walk().is_some() };
        let layout = Layout { sorted: Measure::COLD, evidence, several_programs: false };
        table::write(self.out, &ContextRow::columns(layout), &rows, self.width)?;
        self.clones(contexts)?;
        let kind = match (missed_bytes.max(built_missed_bytes), bytes.cold) {
            (1.., _) => "context that is cold and not hinted",
            (_, 1..) => "cold context",
            _ => "context",
        };
        writeln!(self.out, "\nThe largest {kind} follows; `explain HASH` shows any other.")
    }

    fn title(&mut self, title: &str) -> io::Result<()> {
        writeln!(self.out, "== {}: {title}", printable(self.analysis.name()))
    }

    fn say(&mut self, text: &str) -> io::Result<()> {
        write_wrapped(self.out, "", text, self.width)
    }

    /// A location within a sentence.
    fn place(&self, location: LocationId) -> String {
        let spot = self.analysis.names().spot(location);
        let function = shorten(&spot.function, self.width / 2);
        match table::source(&spot.file, spot.line) {
            source if source.is_empty() => function,
            source => format!("{function} at {source}"),
        }
    }
}
