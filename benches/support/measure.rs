//! Times whole processes, taking turns so that a change in the machine's load hits all alike.

use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// How to measure.
#[derive(clap::Args)]
pub struct Method {
    /// Measured runs of each command, after one that warms the caches
    #[arg(long, value_name = "N", default_value = "5")]
    pub rounds: NonZero<usize>,
    /// Threads for each command
    #[arg(short = 'j', long, value_name = "N", default_value = "2")]
    pub threads: NonZero<usize>,
    /// Measure this executable instead of the one just built
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_memfleet"), hide_default_value = true)]
    pub memfleet: PathBuf,
}

impl Method {
    /// Gives this process as many threads as the commands get, and prints how figures are taken.
    pub fn begin(&self) -> Result<()> {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads.get()).build_global()?;
        let cpus = std::fs::read_to_string("/proc/cpuinfo")?;
        let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        println!(
            "{}, {} cores, `-j {}`. Timings are of whole processes, interleaved: medians of {}.",
            model.map_or("Unknown CPU", |(_, model)| model),
            std::thread::available_parallelism()?,
            self.threads,
            self.rounds,
        );
        Ok(())
    }

    /// A memfleet command. A later `-j` overrides the method's.
    pub fn memfleet(&self, command: &str) -> Job {
        Job::new(&self.memfleet).args([command, "--timings"]).threads(self.threads.get())
    }

    /// `memfleet merge`.
    pub fn merge(&self, inputs: &[PathBuf], output: &Path) -> Job {
        self.memfleet("merge").args(inputs).option("-o", output)
    }

    /// Runs the trials in turn, round after round, and returns the medians of each.
    pub fn interleave(&self, trials: &[&dyn Trial]) -> Result<Vec<Timing>> {
        let round = || trials.iter().map(|trial| trial.run()).collect::<Result<Vec<_>>>();
        round()?;
        let rounds = (0..self.rounds.get()).map(|_| round()).collect::<Result<Vec<_>>>()?;
        let of_trial = |trial| Vec::from_iter(rounds.iter().map(|round| &round[trial]));
        Ok((0..trials.len()).map(|trial: usize| Timing::median(&of_trial(trial))).collect())
    }

    /// [`Method::interleave`], for a fixed number of trials.
    pub fn compare<const N: usize>(&self, trials: [&dyn Trial; N]) -> Result<[Timing; N]> {
        Ok(self.interleave(&trials)?.try_into().expect("each trial has its sample"))
    }
}

/// What one run took, or the medians of several.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// Wall time.
    pub seconds: f64,
    /// Peak resident set in bytes, mapped pages included. Zero for work done in this process.
    pub peak: u64,
    /// What `--timings` printed, in seconds.
    phases: Vec<(String, f64)>,
}

impl Timing {
    /// Times work done in this process.
    pub fn of<T>(work: impl FnOnce() -> Result<T>) -> Result<Self> {
        let started = Instant::now();
        std::hint::black_box(work()?);
        Ok(Self { seconds: started.elapsed().as_secs_f64(), ..Self::default() })
    }

    /// The seconds spent in one of memfleet's phases, if it ran.
    pub fn phase(&self, name: &str) -> Option<f64> {
        self.phases.iter().find(|phase| phase.0 == name).map(|phase| phase.1)
    }

    fn median(samples: &[&Self]) -> Self {
        let median = |figure: &dyn Fn(&Self) -> f64| {
            let mut values = Vec::from_iter(samples.iter().map(|sample| figure(sample)));
            values.sort_by(f64::total_cmp);
            values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
        };
        let phase = |name: &String| (name.clone(), median(&|it| it.phase(name).unwrap_or(0.0)));
        Self {
            seconds: median(&|sample| sample.seconds),
            peak: median(&|sample| sample.peak as f64) as u64,
            phases: samples[0].phases.iter().map(|(name, _)| phase(name)).collect(),
        }
    }
}

/// Something to measure again and again.
pub trait Trial {
    /// Does it once.
    fn run(&self) -> Result<Timing>;
}

impl<F: Fn() -> Result<Timing>> Trial for F {
    fn run(&self) -> Result<Timing> {
        self()
    }
}

/// A command line.
#[derive(Clone, Debug)]
pub struct Job(Vec<OsString>);

impl Job {
    /// A program with no arguments yet.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self(vec![program.as_ref().into()])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.0.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Adds a flag with its value.
    pub fn option(self, flag: &str, value: impl AsRef<OsStr>) -> Self {
        self.args([flag.as_ref(), value.as_ref()])
    }

    /// Adds `-j`, as memfleet and llvm-profdata both spell it.
    pub fn threads(self, threads: usize) -> Self {
        self.option("-j", threads.to_string())
    }
}

impl Trial for Job {
    fn run(&self) -> Result<Timing> {
        // Linux starts a child's peak RSS at its parent's, so the parent has to be a small process.
        let mut command = Command::new("time");
        command.args(["--format", "%M"]).args(&self.0).stdout(Stdio::null());
        let started = Instant::now();
        let output = command.output().context("cannot run GNU time (Debian package `time`)")?;
        let seconds = started.elapsed().as_secs_f64();
        let messages = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} failed:\n{messages}", self.0[0].display());
        let kibibytes = messages.lines().last().and_then(|line| line.parse::<u64>().ok());
        let peak = 1024 * kibibytes.context("GNU time printed no peak RSS")?;
        Ok(Timing { seconds, peak, phases: messages.lines().filter_map(parse_phase).collect() })
    }
}

/// Reads a line like `symbolize  41.5 ms`.
fn parse_phase(line: &str) -> Option<(String, f64)> {
    let (name, milliseconds) = line.strip_suffix(" ms")?.split_once(' ')?;
    Some((name.into(), milliseconds.trim().parse::<f64>().ok()? / 1e3))
}
