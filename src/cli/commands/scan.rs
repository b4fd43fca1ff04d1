//! `memfleet scan`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use memfleet::report::names::printable;
use memfleet::report::output::text::units::{counted, size};
use memfleet::report::output::text::{Format, Value, write_listing};
use memfleet::{FailureMode, Fate, InputFile, Phase, Scan, ScannedRun, Timings};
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
        let scan = Scan::new(&self.inputs.list()?, &reading.binaries, &reading.naming()?)?;
        drop(scanning);
        let files = scan.inputs.iter().map(|(file, _)| file);
        name_bad_inputs(files.clone(), reading.failure_mode);
        let bad = files.filter(|file| matches!(file.fate, Fate::Skipped(_))).count();
        let failed = bad > 0 && reading.failure_mode == FailureMode::Any;
        // A failed command replaces no file, but the list on stdout is what the user came for.
        match (self.output.as_deref(), self.format.get()) {
            (Some(_), _) if failed => {}
            (output, Format::Json) => write_json(output, &Json::of(&scan))?,
            (output, format) => write_to(output, |out| write_rows(out, &scan, format))?,
        }
        if failed {
            bail!("{} cannot be used", counted(bad as u128, "input"));
        }
        Ok(())
    }
}

fn write_rows(out: &mut dyn Write, scan: &Scan, format: Format) -> Result<()> {
    let runs = scan.inputs.iter().flat_map(|(file, runs)| runs.iter().map(move |run| (file, run)));
    let row = |(file, run): (&InputFile, &ScannedRun)| {
        [
            Value::text(run.id),
            Value::text(run.program.as_deref().unwrap_or_default()),
            Value::text(run.build.clone().unwrap_or_default()),
            Value::Count(run.dumps.into()),
            Value::Count(run.stacks.into()),
            Value::Bytes(run.size.into()),
            Value::text(file.path.display()),
        ]
    };
    let rows: Vec<_> = runs.clone().map(row).collect();
    write_listing(
        out,
        format,
        ["run", "program", "build", "dumps", "stacks", "size", "path"],
        &rows,
    )?;
    if format != Format::Csv {
        let bytes = size(runs.map(|(_, run)| u128::from(run.size)).sum());
        writeln!(out, "\n{}, {bytes} of dumps", counted(rows.len() as u128, "run"))?;
    }
    write_builds(out, scan, format)
}

fn write_builds(out: &mut dyn Write, scan: &Scan, format: Format) -> Result<()> {
    let missing = scan.missing_binaries().map(|(id, build)| {
        let runs = counted(build.runs.into(), "run");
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
    for (id, build) in &scan.builds {
        if let Some(path) = &build.path {
            writeln!(out, "found: {id} is {}", printable(&path.to_string_lossy()))?;
        }
    }
    Ok(missing.into_iter().try_for_each(|line| writeln!(out, "{line}"))?)
}

#[derive(Serialize)]
struct Json<'a> {
    version: u32,
    inputs: Vec<InputJson<'a>>,
    builds: Vec<BuildJson<'a>>,
    missing_binaries: Vec<String>,
    binaries: Vec<BinaryJson<'a>>,
}

#[derive(Serialize)]
struct InputJson<'a> {
    #[serde(flatten)]
    file: &'a InputFile,
    runs: Vec<RunJson<'a>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    id: String,
    content: Option<String>,
    weight: u64,
    program: Option<&'a str>,
    build: Option<String>,
    libraries: Vec<String>,
    dumps: u32,
    stacks: u64,
    size: u64,
}

#[derive(Serialize)]
struct BuildJson<'a> {
    id: String,
    executable: bool,
    name: Option<&'a str>,
    path: Option<String>,
    runs: u64,
}

#[derive(Serialize)]
struct BinaryJson<'a> {
    path: String,
    build: Option<String>,
    name: Option<&'a str>,
}

impl<'a> Json<'a> {
    fn of(scan: &'a Scan) -> Self {
        let run = |run: &'a ScannedRun| RunJson {
            id: run.id.to_string(),
            content: run.content.map(|content| content.to_string()),
            weight: run.weight,
            program: run.program.as_deref(),
            build: run.build.as_ref().map(ToString::to_string),
            libraries: run.libraries.iter().map(ToString::to_string).collect(),
            dumps: run.dumps,
            stacks: run.stacks,
            size: run.size,
        };
        let inputs = scan.inputs.iter();
        let builds = scan.builds.iter().map(|(id, build)| BuildJson {
            id: id.to_string(),
            executable: build.executable,
            name: build.name.as_deref(),
            path: build.path.as_ref().map(|path| path.display().to_string()),
            runs: build.runs,
        });
        let binaries = scan.binaries.iter().map(|file| BinaryJson {
            path: file.path.display().to_string(),
            build: file.build.as_ref().map(ToString::to_string),
            name: file.name.as_deref(),
        });
        Self {
            version: 1,
            inputs: inputs
                .map(|(file, runs)| InputJson { file, runs: runs.iter().map(run).collect() })
                .collect(),
            builds: builds.collect(),
            missing_binaries: scan.missing_binaries().map(|(id, _)| id.to_string()).collect(),
            binaries: binaries.collect(),
        }
    }
}
