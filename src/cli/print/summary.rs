//! What `merge` says when it ends: a few lines for people, and JSON for jobs.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use memfleet::report::output::text::units::{counted, size};
use memfleet::{InputFile, MergeError, MergeOutcome, MergeTotals, Timings};
use serde::Serialize;

use super::destination::write_json;
use super::totals::{self, ProgramJson};
use crate::cli::exit::{Gate, say};

pub struct Ending<'a> {
    pub output: &'a Path,
    pub outcome: &'a MergeOutcome,
    /// `None` while the merge runs.
    pub result: Option<&'a Result<()>>,
    pub timings: &'a Timings,
    pub elapsed: Duration,
}

#[derive(Serialize)]
struct SummaryJson<'a> {
    version: u32,
    status: &'static str,
    error: Option<String>,
    error_code: Option<&'static str>,
    output: String,
    totals: MergeTotals,
    /// In seconds.
    timings: BTreeMap<&'static str, f64>,
    programs: Vec<ProgramJson<'a>>,
    inputs: &'a [InputFile],
}

impl Ending<'_> {
    pub fn say(&self) {
        let totals = self.outcome.totals();
        say(format_args!("Wrote {}: {}", self.output.display(), totals::headline(&totals)));
        totals::attribution(&totals, &self.outcome.programs).iter().for_each(say);
        let set_aside = [
            (totals.duplicate, "known already"),
            (totals.skipped, "skipped"),
            (totals.passed_over, "passed over"),
        ];
        let set_aside = set_aside
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("; {} {what}", counted(*count as u128, "file")));
        let seconds = self.elapsed.as_secs_f64();
        say(format_args!(
            "Read {} of {} in {seconds:.2} s, {}/s{}",
            counted(totals.inputs as u128, "input"),
            size(totals.input_bytes.into()),
            size((totals.input_bytes as f64 / seconds) as u128),
            set_aside.collect::<String>(),
        ));
    }

    pub fn write_json(&self, path: &Path) -> Result<()> {
        let timings = self.timings.phases().chain([("total", self.elapsed)]);
        let error = self.result.and_then(|result| result.as_ref().err());
        let json = SummaryJson {
            version: 1,
            status: match self.result {
                None => "unfinished",
                Some(Ok(())) => "done",
                Some(Err(error)) if error.is::<Gate>() => "gate_tripped",
                Some(Err(_)) => "failed",
            },
            error: error.map(|error| format!("{error:#}")),
            error_code: error.map(error_code),
            output: self.output.display().to_string(),
            totals: self.outcome.totals(),
            timings: timings.map(|(phase, time)| (phase, time.as_secs_f64())).collect(),
            programs: self.outcome.programs.iter().map(ProgramJson::from).collect(),
            inputs: &self.outcome.inputs,
        };
        write_json(Some(path), &json)
    }
}

/// The stable name of the way in which a merge failed.
pub fn error_code(error: &anyhow::Error) -> &'static str {
    match error.downcast_ref::<MergeError>() {
        Some(error) => error.code(),
        None if error.is::<Gate>() => "gate",
        None => "other",
    }
}
