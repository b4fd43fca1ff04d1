//! `memfleet scan`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use memfleet::memprof::BuildId;
use memfleet::report::names::printable;
use memfleet::report::output::text::units::{counted, size};
use memfleet::report::output::text::{Format, Listed, write_listing};
use memfleet::{FailureMode, Fate, InputFile, Phase, Scan, ScannedBuild, ScannedRun, Timings};
use serde::Serialize;

use crate::cli::args::inputs::{InputArgs, name_bad_inputs};
use crate::cli::print::destination::{TextFormat, write_json, write_to};

/// List each run's id, builds and size, and the binaries that are missing
///
/// Every input is read and checked, and nothing is symbolized. A missing binary is no error here.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: InputArgs,
    /// How to write the list
    #[arg(long, value_enum, default_value_t)]
    format: TextFormat,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(self, timings: &Timings) -> Result<()> {
        let reading = &self.inputs.reading;
        let scanning = timings.start(Phase::Read);
        let scan = Scan::new(&self.inputs.list.read()?, &reading.binaries, &reading.naming()?)?;
        drop(scanning);
        let files = scan.inputs.iter().map(|input| &input.file);
        name_bad_inputs(files.clone(), reading.failure_mode);
        let bad = files.filter(|file| matches!(file.fate, Fate::Skipped(_))).count();
        let failed = bad > 0 && reading.failure_mode == FailureMode::Any;
        // A failed command replaces no file, but the list on stdout is what the user came for.
        match (self.output.as_deref(), self.format.get()) {
            (Some(_), _) if failed => {}
            (output, Format::Json) => {
                let missing_binaries = scan.missing_binaries().map(|it| &it.id).collect();
                write_json(output, &ScanJson { version: 1, scan: &scan, missing_binaries })?;
            }
            (output, format) => write_to(output, |out| write_rows(out, &scan, format))?,
        }
        if failed {
            bail!("{} cannot be used", counted(bad as u128, "input"));
        }
        Ok(())
    }
}

fn write_rows(out: &mut dyn Write, scan: &Scan, format: Format) -> Result<()> {
    let runs = scan.inputs.iter().flat_map(|it| it.runs.iter().map(|run| (&it.file, run)));
    let row = |(file, run): (&InputFile, &ScannedRun)| {
        [
            Listed::text(run.id),
            Listed::text(run.program.as_deref().unwrap_or_default()),
            Listed::text(run.build.clone().unwrap_or_default()),
            Listed::Count(run.dumps.into()),
            Listed::Count(run.stacks.into()),
            Listed::Bytes(run.size.into()),
            Listed::text(file.path.display()),
        ]
    };
    let rows: Vec<_> = runs.clone().map(row).collect();
    let headings = ["run", "program", "build", "dumps", "stacks", "size", "path"];
    write_listing(out, format, headings, &rows)?;
    if format != Format::Csv {
        let bytes = size(runs.map(|(_, run)| u128::from(run.size)).sum());
        writeln!(out, "\n{}, {bytes} of dumps", counted(rows.len() as u128, "run"))?;
    }
    write_builds(out, scan, format)
}

fn write_builds(out: &mut dyn Write, scan: &Scan, format: Format) -> Result<()> {
    let missing = scan.missing_binaries().map(|ScannedBuild { id, runs, .. }| {
        let runs = counted((*runs).into(), "run");
        match id.0.is_empty() {
            true => {
                format!("missing: the executable of {runs} has no build id; link with --build-id")
            }
            false => format!("missing: executable {id}, needed by {runs}; give it with -b"),
        }
    });
    if format == Format::Csv {
        missing.for_each(crate::cli::exit::say);
        return Ok(());
    }
    for ScannedBuild { id, path, .. } in &scan.builds {
        if let Some(path) = path {
            writeln!(out, "found: {id} is {}", printable(path))?;
        }
    }
    Ok(missing.into_iter().try_for_each(|line| writeln!(out, "{line}"))?)
}

#[derive(Serialize)]
struct ScanJson<'a> {
    version: u32,
    #[serde(flatten)]
    scan: &'a Scan,
    missing_binaries: Vec<&'a BuildId>,
}
