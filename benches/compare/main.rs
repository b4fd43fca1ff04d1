//! `cargo bench --bench compare`: memfleet beside llvm-profdata, in time, memory and result.

mod agreement;
#[path = "../../tests/support/llvm.rs"]
mod llvm;
mod speed;
#[path = "../support/mod.rs"]
pub mod support;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use crate::support::corpus::{PROGRAMS, Workload};
use crate::support::measure::{Job, Method};
use crate::support::parse_args;

/// Times memfleet beside llvm-profdata-22 on the corpus, checks its result, and prints Markdown
#[derive(clap::Parser)]
#[command(bin_name = "cargo bench --bench compare --")]
struct Args {
    /// Where benches/corpus/build and benches/corpus/warehouse/build wrote
    corpus: PathBuf,
    /// Only this part [default: both]
    #[arg(long)]
    only: Option<Check>,
    /// Only these programs
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        default_values = PROGRAMS,
        value_parser = PossibleValuesParser::new(PROGRAMS),
        hide_default_value = true
    )]
    programs: Vec<String>,
    #[command(flatten)]
    method: Method,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Check {
    /// Time and memory
    Speed,
    /// The check against the sum of llvm-profdata's one-dump profiles
    Agreement,
}

fn main() -> Result<()> {
    let args: Args = parse_args();
    let workloads = args.programs.iter().map(|name| Workload::of(&args.corpus, name));
    let workloads = workloads.collect::<Result<Vec<_>>>()?;
    // Beside the build rather than in /tmp, which may be memory: both tools write to a real disk.
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    args.method.begin()?;
    if args.only != Some(Check::Agreement) {
        speed::run(&args.method, &args.corpus, &workloads, scratch.path())?;
    }
    if args.only != Some(Check::Speed) {
        agreement::run(&args.method, &workloads, scratch.path())?;
    }
    Ok(())
}

fn llvm_merge(method: &Method, workload: &Workload, output: &Path) -> Job {
    Job::new("llvm-profdata-22")
        .args(["merge", "--memprof-version=4"])
        .threads(method.threads.get())
        .args(&workload.dumps)
        .option("--profiled-binary", &workload.binary)
        .option("-o", output)
}

fn memfleet_merge(method: &Method, workload: &Workload, output: &Path) -> Job {
    method.merge(&workload.dumps, output).option("--profiled-binary", &workload.binary)
}
