//! `memfleet merge`.

use std::path::{Path, PathBuf, absolute};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use memfleet::report::output::text::units::percent;
use memfleet::{Export, Fate, Merge, MergeOutcome, MergeTotals, Timings, is_stream};

use super::export::{OutputArgs, commit, stage};
use crate::cli::args::inputs::{InputArgs, run_merge};
use crate::cli::exit::{self, Gate, usage};
use crate::cli::print::summary::Ending;

/// Merge dumps, indexes and LLVM profiles into an index or a profile
///
/// Each run counts once, however often it is met, so `merge fleet.mfi new/ -o fleet.mfi` adds only
/// what is new. The output is replaced whole or not at all.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: InputArgs,
    /// Exit with status 3, writing nothing, if more than this share of inputs is skipped
    #[arg(long, value_name = "PERCENT", value_parser = exit::percent, help_heading = "Nightly jobs")]
    fail_on_skipped: Option<f64>,
    /// Exit with status 3, writing nothing, if more than this share of bytes is in no context
    #[arg(long, value_name = "PERCENT", value_parser = exit::percent, help_heading = "Nightly jobs")]
    fail_on_unattributed: Option<f64>,
    /// Write each input's fate, totals and timings as JSON, however the merge ends
    #[arg(long, value_name = "FILE", help_heading = "Nightly jobs")]
    summary: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self, timings: &Timings) -> Result<()> {
        let started = Instant::now();
        let (export, mut outcome) = (self.output.export(), MergeOutcome::default());
        let unfinished = Ending {
            output: &export.target,
            outcome: &MergeOutcome::default(),
            result: None,
            timings,
            elapsed: Duration::ZERO,
        };
        self.start_summary(&unfinished)?;
        let result = self.merge(&export, &mut outcome, timings);
        let elapsed = started.elapsed();
        let ending = Ending { outcome: &outcome, result: Some(&result), elapsed, ..unfinished };
        if result.is_ok() {
            ending.say();
        }
        // The merge's own result decides the exit status, which says whether the output was replaced.
        if let Some(Err(error)) = self.summary.as_deref().map(|path| ending.write_json(path)) {
            exit::say(format_args!("error: {error:#}"));
        }
        result
    }

    /// Replaces the last run's summary at once, so that a merge that is killed does not seem done.
    fn start_summary(&self, unfinished: &Ending) -> Result<()> {
        match self.summary.as_deref() {
            Some(path) if is_stream(path) => Ok(()),
            Some(path) if absolute(path)? == absolute(unfinished.output)? => {
                Err(usage("--summary and --output name the same file"))
            }
            Some(path) => unfinished.write_json(path).context("the summary cannot be written"),
            None => Ok(()),
        }
    }

    fn merge(&self, export: &Export, outcome: &mut MergeOutcome, timings: &Timings) -> Result<()> {
        let is_output = |path: &Path| export.would_replace(path);
        let merge = Merge {
            refuse_counters: export.format.is_llvm_profile(),
            is_output: Some(&is_output),
            ..self.inputs.reading.merge(self.inputs.list.read()?, timings)?
        };
        let target = export.target.display();
        let mut outputs = export
            .reserve(|| exit::say(format_args!("note: waiting for another merge into {target}")))?;
        if export.is_whole_index() {
            let written;
            (*outcome, written) =
                run_merge(merge, |it| it.write_index(|| export.open_index(&mut outputs)));
            written?.finish()?;
            self.check(outcome, &export.target)?;
        } else {
            let index;
            (*outcome, index) = run_merge(merge, |merge| merge.to_index());
            let index = index?;
            self.check(outcome, &export.target)?;
            stage(export, &index, &mut outputs, timings)?;
        }
        commit(outputs, &export.target, timings)
    }

    /// Whether the result may replace `target`.
    fn check(&self, outcome: &MergeOutcome, target: &Path) -> Result<()> {
        let totals = outcome.totals();
        check_skipped(self.fail_on_skipped, &totals)?;
        let lost = [totals.unattributed_bytes, totals.all_bytes()];
        check_gate("unattributed", self.fail_on_unattributed, lost, "the bytes are in no context")?;
        let Ok(replaced) = target.canonicalize() else { return Ok(()) };
        let mut lost = (outcome.inputs.iter())
            .filter(|input| matches!(input.fate, Fate::Skipped(_)))
            .filter(|input| input.path.metadata().is_ok_and(|it| it.len() > 0));
        ensure!(
            !lost.any(|input| input.path.canonicalize().is_ok_and(|path| path == replaced)),
            "{} was skipped as an input, and replacing it would lose all that it holds; restore it, \
             or move it away",
            target.display()
        );
        Ok(())
    }
}

/// Applies `--fail-on-skipped`.
pub fn check_skipped(limit: Option<f64>, totals: &MergeTotals) -> Result<(), Gate> {
    let share = [totals.skipped as u128, totals.inputs as u128];
    check_gate("skipped", limit, share, "the inputs were skipped")
}

fn check_gate(flag: &str, limit: Option<f64>, share: [u128; 2], what: &str) -> Result<(), Gate> {
    let [part, whole] = share;
    match limit {
        Some(limit) if 100.0 * part as f64 > limit * whole as f64 => Err(Gate(format!(
            "{} of {what}, more than --fail-on-{flag}={limit} allows; nothing was written",
            percent(part, whole)
        ))),
        _ => Ok(()),
    }
}
