//! What every part needs: fleets in its scratch directory, and a table of cases.

use std::fs::File;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::support::corpus::Workload;
use crate::support::fleet::{Fleet, Recipe};
use crate::support::measure::{Job, Method, Timing, Trial};
use crate::support::table::{print_heading, print_row, rate, size, time, times};
use crate::support::{files, total_size};

/// The programs whose binaries are small enough to copy hundreds of times. The last is the largest.
pub const SERVICES: [&str; 3] = ["routes", "catalog", "rules"];

pub struct Lab<'a> {
    pub method: &'a Method,
    pub corpus: &'a Path,
    pub scratch: &'a Path,
    pub shrink: NonZero<usize>,
}

/// One row of a table.
pub struct Scenario {
    label: String,
    input_bytes: u64,
    trial: Box<dyn Trial>,
}

impl Scenario {
    /// `inputs` are the files and directories that the trial is given.
    pub fn new(
        label: impl Into<String>,
        inputs: &[PathBuf],
        trial: impl Trial + 'static,
    ) -> Result<Self> {
        let input_bytes = inputs.iter().map(|it| total_size(&files(it)?)).sum::<Result<_>>()?;
        Ok(Self { label: label.into(), input_bytes, trial: Box::new(trial) })
    }
}

impl Lab<'_> {
    /// A full-size count, after `--shrink`.
    pub fn scaled(&self, count: usize) -> usize {
        count.div_ceil(self.shrink.get())
    }

    /// Generates a fleet from these programs of the corpus.
    pub fn fleet(&self, programs: &[&str], recipe: Recipe) -> Result<Fleet> {
        let workloads = programs.iter().map(|name| Workload::of(self.corpus, name));
        let root = tempfile::tempdir_in(self.scratch)?.keep().join("fleet");
        let fleet = recipe.generate(&workloads.collect::<Result<Vec<_>>>()?, &root)?;
        // Pages still on their way to the disk would slow the runs, and cannot be evicted.
        rustix::fs::syncfs(File::open(&root)?)?;
        Ok(fleet)
    }

    /// Merges some of a fleet's dumps into `output`.
    pub fn merge_to(&self, fleet: &Fleet, inputs: &[PathBuf], output: &Path) -> Job {
        self.method.merge(inputs, output).option("-b", &fleet.binaries)
    }

    /// Merges some of a fleet's dumps into an index that nobody reads.
    pub fn merge(&self, fleet: &Fleet, inputs: &[PathBuf]) -> Job {
        self.merge_to(fleet, inputs, &self.scratch.join("out.mfi"))
    }

    /// The case of [`Lab::merge`].
    pub fn case(
        &self,
        label: impl Into<String>,
        fleet: &Fleet,
        inputs: &[PathBuf],
    ) -> Result<Scenario> {
        Scenario::new(label, inputs, self.merge(fleet, inputs))
    }

    /// Measures the cases in turn, and prints each beside the first.
    pub fn report(&self, title: &str, cases: &[Scenario]) -> Result<()> {
        let samples = self.method.interleave(&Vec::from_iter(cases.iter().map(|it| &*it.trial)))?;
        print_heading(
            title,
            &["Case", "Input", "Time", "To first row", "Input rate", "Peak RSS", "To first row"],
        );
        let first = &samples[0];
        for (Scenario { label, input_bytes, .. }, sample) in cases.iter().zip(&samples) {
            let Timing { seconds, peak, .. } = *sample;
            let speed = [time(seconds), times(seconds, first.seconds), rate(*input_bytes, seconds)];
            let memory = [size(peak), times(peak as f64, first.peak as f64)];
            print_row(label, [size(*input_bytes)].into_iter().chain(speed).chain(memory));
        }
        Ok(())
    }
}

/// A recipe for this many runs of each build.
pub fn with_runs(runs: usize) -> Recipe {
    Recipe { runs: NonZero::new(runs), ..Recipe::default() }
}
