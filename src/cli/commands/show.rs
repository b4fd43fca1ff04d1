//! `memfleet show`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use memfleet::hints::export::{self, ExportOptions};
use memfleet::memprof::{FunctionNames, Profile, yaml};
use memfleet::memprof::{Thresholds, indexed::Version};
use memfleet::report::analysis::Selection;
use memfleet::report::names::printable;
use memfleet::report::output::text::{Format, Listed, write_listing};
use memfleet::{
    ExportError, Index, InputKind, MergeTotals, Phase, ProgramSummary, Timings, kind_of,
    read_profile,
};
use memfleet_ingest::{Binaries, Symbolizer};

use crate::cli::args::inputs::{ReadArgs, with_index};
use crate::cli::print::destination::{TextFormat, write_json, write_to};
use crate::cli::print::totals::{self, ProgramJson};

/// Summarize an index, or print a profile or a dump as llvm-profdata's YAML
#[derive(clap::Args)]
pub struct Args {
    /// An index, an LLVM profile, or a dump with its --profiled-binary
    file: PathBuf,
    /// Print YAML, as is the default for anything but an index
    #[arg(long, value_name = "BOOL", default_value_t = false)]
    memory: bool,
    /// In YAML, print function names for GUIDs where they are known
    #[arg(long)]
    names: bool,
    /// The program of an index to print as YAML
    #[arg(long, value_name = "NAME")]
    program: Option<String>,
    /// How to write an index's summary
    #[arg(long, value_enum, default_value_t, conflicts_with = "memory")]
    format: TextFormat,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    thresholds: Thresholds,
}

impl Args {
    pub fn run(self, timings: &Timings) -> Result<()> {
        let (output, kind) = (self.output.as_deref(), kind_of(&self.file));
        if let Some(InputKind::LlvmIndexed | InputKind::LlvmYaml) = kind {
            return self.print_profile(timings);
        }
        let file = self.reading.open_one(&self.file, timings)?;
        if self.memory || kind != Some(InputKind::Index) {
            return write_to(output, |out| {
                with_index(&file, timings, |index| self.print_program(index, kind, out))
            });
        }
        let programs = with_index(&file, timings, |index| Ok(index.programs().to_vec()))?;
        match self.format.get() {
            Format::Json => {
                let programs = programs.iter().map(Into::into).collect();
                write_json(output, &IndexJson { version: 1, programs })
            }
            format => write_to(output, |out| write_rows(out, &programs, format)),
        }
    }

    fn print_profile(&self, timings: &Timings) -> Result<()> {
        let reading = timings.start(Phase::Read);
        let profile = read_profile(&self.file).with_context(|| self.file.display().to_string())?;
        let profile = profile.with_thresholds(self.thresholds);
        let names = self.names.then(|| self.names_of(&profile)).transpose()?;
        drop(reading);
        let _rendering = timings.start(Phase::Render);
        write_to(self.output.as_deref(), |out| Ok(yaml::write(&profile, names.as_ref(), out)?))
    }

    /// The names that a profile has, and those that the binaries have for its records.
    fn names_of(&self, profile: &Profile) -> Result<FunctionNames> {
        let functions = profile.records().iter().map(|record| record.function).collect();
        let binaries = Binaries::search(&self.reading.binaries, false)?;
        let mut names = Symbolizer::function_names(&binaries, &functions)?;
        names.extend(profile.names().clone());
        Ok(names)
    }

    fn print_program(
        &self,
        index: &Index,
        kind: Option<InputKind>,
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        let selection = Selection::of_programs(self.program.clone());
        let program =
            index.load(selection.only_program_in(index, ExportError::SeveralPrograms)?)?;
        // llvm-profdata prints every counter of a dump.
        let options =
            ExportOptions { version: Version::V4, full_schema: kind == Some(InputKind::Dumps) };
        let profile = export::export(&program, &self.thresholds, options);
        let names: Option<FunctionNames> = self.names.then(|| export::function_names(&program));
        Ok(yaml::write(&profile, names.as_ref(), out)?)
    }
}

#[derive(serde::Serialize)]
struct IndexJson<'a> {
    version: u32,
    programs: Vec<ProgramJson<'a>>,
}

fn write_rows(out: &mut dyn Write, programs: &[ProgramSummary], format: Format) -> Result<()> {
    let row = |program: &ProgramSummary| {
        let builds: Vec<_> = program.builds.iter().map(ToString::to_string).collect();
        [
            Listed::text(&program.name),
            Listed::Count(program.runs.into()),
            Listed::Count(program.contexts.into()),
            Listed::Bytes(program.bytes),
            Listed::Bytes(program.losses.unattributed_bytes()),
            Listed::text(builds.join(" ")),
        ]
    };
    let headings = ["program", "runs", "contexts", "bytes", "unattributed_bytes", "builds"];
    write_listing(out, format, headings, &programs.iter().map(row).collect::<Vec<_>>())?;
    if format != Format::Csv {
        let totals = MergeTotals::of_programs(programs);
        writeln!(out, "\n{}", totals::headline(&totals))?;
        for line in totals::attribution(&totals, programs) {
            writeln!(out, "{}", printable(&line))?;
        }
    }
    Ok(())
}
