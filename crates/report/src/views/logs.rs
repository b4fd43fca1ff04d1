//! A real build's log beside the prediction: how far they agree, and where they do not.

use std::io::{self, Write};

use memfleet_memprof::build_log::BuildLog;
use memfleet_model::ContextId;
use serde::Serialize;

use super::log_totals::LogRow;
use super::{ContextRow, Layout};
use crate::analysis::{Analysis, Evidence, Measure};
use crate::logged::{Agreement, Comparison, LogCoverage};
use crate::names::printable;
use crate::output::text::units::{counted, percent, size};
use crate::output::text::{Cell, Members, table, write_wrapped};

/// How many contexts of each kind are named. The view by context has them all.
const NAMED: usize = 10;

const LAYOUT: Layout = Layout {
    sorted: Measure::BYTES,
    evidence: Evidence { logs: true, binaries: false },
    several_programs: false,
};

const LINK_ONLY: &str = "only the link printed hints, as when an incremental build compiled \
    nothing, so only the contexts that the link decides are compared";
const COMPILE_ONLY: &str = "the link printed no hint. If its output is in the log, give it \
    -supports-hot-cold-new, without which it strips every hint, and also \
    -enable-memprof-context-disambiguation and -memprof-report-hinted-sizes, each after -Wl,-mllvm,";

/// What a report says of one program's log. It covers all contexts, whatever is selected.
pub(super) struct LogSection {
    log: LogRow,
    predicted_cold_bytes: u128,
    all: Agreement,
    cold: Agreement,
    disagreements: ContextSample,
    unmatched: ContextSample,
    resized_contexts: usize,
    unknown_contexts: usize,
    salvaged_contexts: usize,
    coverage: LogCoverage,
    unplaced_cold_bytes: u128,
}

/// Some contexts, and the largest of them.
struct ContextSample {
    contexts: u128,
    bytes: u128,
    largest: Vec<ContextRow>,
}

impl LogSection {
    pub fn new(analysis: &Analysis, log: &BuildLog, comparison: &Comparison) -> Self {
        let sample = |contexts: &[ContextId]| ContextSample {
            contexts: contexts.len() as u128,
            bytes: analysis.sum(contexts).bytes.all,
            largest: ContextRow::of(analysis, &contexts[..contexts.len().min(NAMED)]),
        };
        let everything: Vec<_> = analysis.program().context_ids().collect();
        Self {
            log: LogRow::new(analysis.name(), log, comparison.totals),
            predicted_cold_bytes: analysis.sum(&everything).reported_cold_bytes,
            all: comparison.all,
            cold: comparison.cold,
            disagreements: sample(&comparison.disagreements),
            unmatched: sample(&comparison.unmatched),
            resized_contexts: comparison.resized.len(),
            unknown_contexts: comparison.unknown.len(),
            salvaged_contexts: comparison.salvaged,
            coverage: comparison.coverage,
            unplaced_cold_bytes: comparison.unplaced_cold_bytes(),
        }
    }

    /// What puts the logged figures in doubt.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.log.warnings();
        let contexts = |number: usize| counted(number as u128, "logged context");
        warnings.extend(match self.coverage {
            LogCoverage::Whole | LogCoverage::Nothing => None,
            LogCoverage::LinkOnly => Some(LINK_ONLY.into()),
            LogCoverage::CompileOnly => Some(COMPILE_ONLY.into()),
        });
        if self.salvaged_contexts > 0 {
            warnings.push(format!(
                "the profile has {} under other hashes: the source has changed, and the build \
                 salvaged them with -memprof-salvage-stale-profile",
                contexts(self.salvaged_contexts)
            ));
        }
        if self.unknown_contexts > self.salvaged_contexts {
            let unknown = contexts(self.unknown_contexts - self.salvaged_contexts);
            warnings
                .push(format!("the profile lacks {unknown}: the build was given another profile"));
        }
        if self.resized_contexts > 0 {
            let resized = contexts(self.resized_contexts);
            warnings.push(format!(
                "the profile has other sizes for {resized}: the build was given another profile, \
                 or one from llvm-profdata, which does not sum equal stacks"
            ));
        }
        if self.unplaced_cold_bytes > 0 {
            let bytes = size(self.unplaced_cold_bytes);
            warnings.push(format!(
                "{bytes} logged cold is in the program's total, but in no other row"
            ));
        }
        warnings
    }

    pub fn program(&self) -> &str {
        &self.log.program
    }

    pub fn write(&self, out: &mut dyn Write, width: usize) -> io::Result<()> {
        writeln!(out, "\n== {}: the build's log beside the prediction", printable(self.program()))?;
        let (predicted, logged) = (self.predicted_cold_bytes, self.log.totals.cold.bytes);
        let mut text =
            format!("Reported cold: {} predicted, {} logged.", size(predicted), size(logged));
        if self.all.total.contexts > 0 {
            let [all, cold] =
                [self.all, self.cold].map(|it| percent(it.agreed.bytes, it.total.bytes));
            text += &format!(" They agree on {all} of all bytes and {cold} of cold bytes.");
        }
        write_wrapped(out, "", &text, width)?;
        for remark in [self.log.describe()].into_iter().chain(self.warnings()) {
            write_wrapped(out, "- ", &remark, width)?;
        }
        self.disagreements.write(out, "Disagreements", width)?;
        self.unmatched.write(out, "Cold but never matched, as when the profile is stale", width)
    }

    pub fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            totals: Members<'a>,
            disagreements: SampleJson<'a>,
            unmatched: SampleJson<'a>,
        }
        let agreement = |it: Agreement| match self.all.total.contexts {
            0 => Cell::Missing,
            _ if it.total.bytes == 0 => Cell::Share(1, 1),
            _ => Cell::Share(it.agreed.bytes, it.total.bytes),
        };
        let mut totals = Members::of(&LogRow::columns(), &self.log);
        totals.0.extend([
            ("predicted_cold_bytes", Cell::Bytes(self.predicted_cold_bytes)),
            ("agreement", agreement(self.all)),
            ("cold_agreement", agreement(self.cold)),
            ("unknown_contexts", Cell::Count(self.unknown_contexts as u128)),
            ("salvaged_contexts", Cell::Count(self.salvaged_contexts as u128)),
            ("coverage", Cell::Word(self.coverage.name())),
            ("resized_contexts", Cell::Count(self.resized_contexts as u128)),
            ("unplaced_cold_bytes", Cell::Bytes(self.unplaced_cold_bytes)),
        ]);
        Json { totals, disagreements: self.disagreements.json(), unmatched: self.unmatched.json() }
    }
}

#[derive(Serialize)]
struct SampleJson<'a> {
    contexts: u128,
    bytes: u128,
    largest: Vec<Members<'a>>,
}

impl ContextSample {
    fn write(&self, out: &mut dyn Write, title: &str, width: usize) -> io::Result<()> {
        if self.contexts == 0 {
            return Ok(());
        }
        let (contexts, bytes) = (counted(self.contexts, "context"), size(self.bytes));
        writeln!(out, "\n{title}: {contexts} of {bytes}. The largest:")?;
        table::write(out, &ContextRow::columns(LAYOUT), &self.largest, width)
    }

    fn json(&self) -> SampleJson<'_> {
        let columns = ContextRow::columns(LAYOUT);
        let largest = self.largest.iter().map(|row| Members::of(&columns, row)).collect();
        SampleJson { contexts: self.contexts, bytes: self.bytes, largest }
    }
}
