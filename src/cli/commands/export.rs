//! `memfleet export`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bytesize::ByteSize;
use memfleet::memprof::{Thresholds, indexed::Version};
use memfleet::report::analysis::Measure;
use memfleet::report::output::folded;
use memfleet::{Export, ExportFormat, IndexFile, Outputs, Phase, Timings};

use crate::cli::args::inputs::with_index;
use crate::cli::exit::say;

/// Write an index as a profile for clang, for pprof or for flame graphs
#[derive(clap::Args)]
pub struct Args {
    /// The index
    index: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
}

/// What `export` and `merge` write.
#[derive(clap::Args)]
pub struct OutputArgs {
    /// The file to write, or - for stdout; with {program} in it, one file per program
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// What to write [default: by OUT's extension, else memprofdata]
    #[arg(long, value_enum)]
    format: Option<ExportFormat>,
    /// Write only this program; may be repeated
    #[arg(long, value_name = "NAME")]
    program: Vec<String>,
    /// Sum the programs into one LLVM profile
    #[arg(long)]
    all_programs: bool,
    /// The version of an LLVM profile; clang 19 and 20 read only 3
    #[arg(long, value_name = "3|4", default_value_t = 4, value_parser = clap::value_parser!(u8).range(3..=4))]
    memprof_version: u8,
    /// Write every counter into an LLVM profile, not only the four that clang reads
    #[arg(long, value_name = "BOOL", default_value_t = false)]
    memprof_full_schema: bool,
    /// The column of reports that folded stacks count, such as hinted_cold_bytes or live_bytes
    #[arg(long, value_name = "COLUMN", default_value = "bytes", value_parser = summable)]
    folded_value: Measure,
    /// The most that folded stacks may take; the lightest beyond it are counted under "(other)"
    #[arg(long, value_name = "SIZE")]
    folded_limit: Option<ByteSize>,
    #[command(flatten)]
    thresholds: Thresholds,
}

impl Args {
    pub fn run(self, timings: &Timings) -> Result<()> {
        let export = self.output.export();
        let file =
            IndexFile::open(&self.index).with_context(|| self.index.display().to_string())?;
        let mut outputs = Outputs::default();
        stage(&export, &file, &mut outputs, timings)?;
        commit(outputs, &export.target, timings)
    }
}

impl OutputArgs {
    pub fn export(&self) -> Export {
        Export {
            target: self.output.clone(),
            format: self.format.unwrap_or_else(|| ExportFormat::of_name(&self.output)),
            programs: self.program.clone(),
            sum_programs: self.all_programs,
            version: if self.memprof_version == 3 { Version::V3 } else { Version::V4 },
            full_schema: self.memprof_full_schema,
            folded: folded::FoldedOptions {
                value: self.folded_value,
                limit: self.folded_limit.map(|size| size.0),
            },
            thresholds: self.thresholds,
        }
    }
}

fn summable(column: &str) -> Result<Measure, String> {
    let measure: Measure = column.parse()?;
    measure.is_sum().then_some(measure).ok_or_else(|| "a share does not add up over stacks".into())
}

pub fn stage(
    export: &Export,
    file: &IndexFile,
    outputs: &mut Outputs,
    timings: &Timings,
) -> Result<()> {
    let notes = with_index(file, timings, |index| Ok(export.write(index, outputs)?))?;
    notes.iter().for_each(|note| say(format_args!("warning: {note}")));
    Ok(())
}

pub fn commit(outputs: Outputs, target: &Path, timings: &Timings) -> Result<()> {
    let _syncing = timings.start(Phase::Sync);
    outputs.commit().with_context(|| target.display().to_string())
}
