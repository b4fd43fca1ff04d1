//! The arguments of every command that takes dumps, profiles and indexes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{NonEmptyStringValueParser, OsStringValueParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use memfleet::report::losses;
use memfleet::{
    Binaries, FailureMode, Fate, Index, IndexFile, Input, InputFile, InputKind, Merge,
    MergeOutcome, Naming, Phase, ProgramSummary, Timings, kind_of, read_input_list,
    read_program_map,
};

use crate::cli::exit::{say, usage};

#[derive(clap::Args)]
pub struct InputArgs {
    #[command(flatten)]
    pub list: InputList,
    #[command(flatten)]
    pub reading: ReadArgs,
}

/// The three ways to name inputs.
#[derive(clap::Args)]
pub struct InputList {
    /// Dumps, indexes and LLVM profiles, plain or .zst, and directories to search for them
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A file that lists inputs, as PATH or WEIGHT,PATH on each line
    #[arg(short = 'f', long, value_name = "FILE", help_heading = "Inputs")]
    input_files: Vec<PathBuf>,
    /// An input whose runs each count WEIGHT times
    #[arg(long, value_name = "WEIGHT,PATH", help_heading = "Inputs")]
    #[arg(value_parser = OsStringValueParser::new().try_map(|it| Input::weighted(&it)))]
    weighted_input: Vec<Input>,
}

/// How inputs are read.
#[derive(clap::Args)]
pub struct ReadArgs {
    /// An ELF file, or a directory to search for them; they are matched by build id
    #[arg(short, long, value_name = "PATH", help_heading = "Inputs")]
    #[arg(visible_alias = "profiled-binary")]
    pub binaries: Vec<PathBuf>,
    /// Fetch missing binaries and debug files from DEBUGINFOD_URLS
    #[arg(long, help_heading = "Inputs")]
    debuginfod: bool,
    /// The program that all dumps and LLVM profiles belong to
    #[arg(long, value_parser = NonEmptyStringValueParser::new(), help_heading = "Inputs")]
    name: Option<String>,
    /// A file with a build id and its program's name on each line
    #[arg(long, value_name = "FILE", help_heading = "Inputs")]
    program_map: Option<PathBuf>,
    /// What a bad input does
    #[arg(long, value_name = "MODE", value_enum, default_value_t, help_heading = "Inputs")]
    pub failure_mode: FailureMode,
}

impl InputList {
    /// Whether no input was given in any way.
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.input_files.is_empty() && self.weighted_input.is_empty()
    }

    pub fn read(&self) -> Result<Vec<Input>> {
        if self.is_empty() {
            return Err(usage("no input: name a file or a directory"));
        }
        let mut inputs: Vec<_> = self.inputs.iter().map(Input::from).collect();
        inputs.extend(self.weighted_input.iter().cloned());
        for list in &self.input_files {
            inputs.extend(read_input_list(list)?);
        }
        Ok(inputs)
    }
}

impl ReadArgs {
    pub fn naming(&self) -> Result<Naming> {
        let by_build = self.program_map.as_deref().map(read_program_map).transpose()?;
        Ok(Naming { name: self.name.clone(), by_build: by_build.unwrap_or_default() })
    }

    pub fn search_binaries(&self) -> Result<Binaries> {
        Ok(Binaries::search(&self.binaries, self.debuginfod)?)
    }

    pub fn merge<'a>(&self, inputs: Vec<Input>, timings: &'a Timings) -> Result<Merge<'a>> {
        Ok(Merge {
            inputs,
            binaries: self.binaries.clone(),
            debuginfod: self.debuginfod,
            naming: self.naming()?,
            failure_mode: self.failure_mode,
            timings: Some(timings),
            ..Merge::default()
        })
    }

    /// A lone index is read in place. Anything else is merged in memory.
    pub fn open(&self, inputs: Vec<Input>, timings: &Timings) -> Result<IndexFile> {
        if let [Input { path, weight: 1 }] = inputs.as_slice()
            && kind_of(path) == Some(InputKind::Index)
        {
            return IndexFile::open(path).with_context(|| path.display().to_string());
        }
        let (outcome, index) = run_merge(self.merge(inputs, timings)?, |merge| merge.to_index());
        let index = index?;
        // `merge` would print these losses, and most output formats have no place for them.
        let is_faulty =
            |it: &&ProgramSummary| it.losses.modules.iter().any(|it| it.cause.is_fault());
        for program in outcome.programs.iter().filter(is_faulty) {
            for remark in losses::remarks(program) {
                say(format_args!("warning: {}: {}", program.name, remark.text));
            }
        }
        Ok(index)
    }

    /// [`ReadArgs::open`], for one path.
    pub fn open_one(&self, path: &Path, timings: &Timings) -> Result<IndexFile> {
        self.open(vec![path.into()], timings)
    }
}

/// Runs a merge with a progress bar, if stderr is a terminal, and names its bad inputs.
pub fn run_merge<T>(
    merge: Merge,
    run: impl FnOnce(&Merge) -> (MergeOutcome, T),
) -> (MergeOutcome, T) {
    let style =
        ProgressStyle::with_template("{wide_bar} {decimal_bytes}/{decimal_total_bytes} {eta}");
    let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr())
        .with_style(style.expect("the template is well-formed"));
    let progress = |done, all| {
        bar.set_length(all);
        bar.set_position(done);
    };
    let mode = merge.failure_mode;
    let (outcome, result) = run(&Merge { progress: Some(&progress), ..merge });
    bar.finish_and_clear();
    name_bad_inputs(&outcome.inputs, mode);
    for &input in &outcome.counters_left_out {
        let path = outcome.inputs[input].path.display();
        say(format_args!("note: {path}: only its MemProf data is merged, not its PGO counters"));
    }
    (outcome, result)
}

pub fn name_bad_inputs<'a>(inputs: impl IntoIterator<Item = &'a InputFile>, mode: FailureMode) {
    let lead = if mode == FailureMode::Any { "error:" } else { "warning: skipped" };
    for input in inputs {
        if let Fate::Skipped(cause) = &input.fate {
            say(format_args!("{lead} {}: {cause}", input.path.display()));
        }
    }
}

/// Runs `read` on an index, and names the file if it is damaged or changes meanwhile. Output that
/// `read` writes must not be committed before this returns.
pub fn with_index<T>(
    file: &IndexFile,
    timings: &Timings,
    read: impl FnOnce(&Index) -> Result<T>,
) -> Result<T> {
    let _rendering = timings.start(Phase::Render);
    let name = || file.path().display().to_string();
    let blame = |index: &Index, error: anyhow::Error| match index.is_found_damaged() {
        true => error.context(name()),
        false => error,
    };
    file.read(|index| read(index).map_err(|error| blame(index, error))).with_context(name)?
}
