//! `cargo bench --bench scale`: how time and memory grow with the fleet, on one machine.

mod dumps;
mod indexes;
mod lab;
#[path = "../support/mod.rs"]
pub mod support;

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::lab::Lab;
use crate::support::measure::Method;
use crate::support::{named, parse_args};

/// Measures memfleet on fleets generated from the corpus, and prints Markdown
#[derive(clap::Parser)]
#[command(bin_name = "cargo bench --bench scale --")]
struct Args {
    /// Where benches/corpus/build and benches/corpus/warehouse/build wrote
    corpus: PathBuf,
    /// A directory on a disk with 11 GB free; each part removes what it puts there
    scratch: PathBuf,
    /// Only these parts [default: all]
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    only: Vec<Part>,
    /// Make every fleet this many times smaller, for a quick look
    #[arg(long, value_name = "N", default_value = "1")]
    shrink: NonZero<usize>,
    #[command(flatten)]
    method: Method,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// 320 warehouse runs against 32
    Runs,
    /// 200 programs against the largest of them
    Programs,
    /// Merging indexes of many runs, and of many programs
    Indexes,
    /// Writing and reading an index over 4 GiB
    Large,
    /// From one thread to one for each core
    Threads,
    /// 50,000 dumps of 50 stacks against 5,000
    Tiny,
    /// 256 runs of one build against the same number of 16 and of 256 builds
    Builds,
    /// Compressed dumps against plain ones
    Zst,
    /// A cold page cache against just reading the same files cold
    Cold,
}

fn main() -> Result<()> {
    let Args { corpus, scratch, only, shrink, method } = parse_args();
    std::fs::create_dir_all(&scratch).with_context(|| named(&scratch))?;
    method.begin()?;
    for part in if only.is_empty() { Part::value_variants() } else { &only } {
        let scratch = tempfile::tempdir_in(&scratch)?;
        let lab = Lab { method: &method, corpus: &corpus, scratch: scratch.path(), shrink };
        match part {
            Part::Runs => dumps::runs(&lab),
            Part::Programs => dumps::programs(&lab),
            Part::Indexes => indexes::merging(&lab),
            Part::Large => indexes::large(&lab),
            Part::Threads => dumps::threads(&lab),
            Part::Tiny => dumps::tiny(&lab),
            Part::Builds => dumps::builds(&lab),
            Part::Zst => dumps::zst(&lab),
            Part::Cold => dumps::cold(&lab),
        }?;
    }
    Ok(())
}
