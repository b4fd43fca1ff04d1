//! `--build-log [PROGRAM=]FILE`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use memfleet::Index;
use memfleet::memprof::build_log::LogTally;
use memfleet::report::analysis::{Selection, find_program, list_programs};
use memfleet::report::logged;
use memfleet::report::views::BuildLogs;
use memfleet_ingest::Contents;

use crate::cli::exit::Usage;

/// What a log's program is called when nothing names it.
const UNNAMED: &str = "default";

/// Reads the logs of the selected programs. All logs of one program are deduplicated together.
pub fn read(
    arguments: &[PathBuf],
    index: Option<&Index>,
    selection: &Selection,
) -> Result<BuildLogs> {
    let mut tallies = BTreeMap::<String, LogTally>::new();
    for (program, path) in arguments.iter().map(|argument| split(argument)) {
        let program = match (program, index) {
            (Some(name), Some(index)) => &index.programs()[find_program(index, name)?].name,
            (Some(name), None) => name,
            (None, Some(index)) => only_program(index, selection, path)?,
            (None, None) => selection.programs.first().map_or(UNNAMED, String::as_str),
        };
        if selection.has_program(program) {
            let tally = read_file(path).with_context(|| path.display().to_string())?;
            let earlier = tallies.remove(program).unwrap_or_default();
            tallies.insert(program.into(), earlier.merge(tally));
        }
    }
    Ok(tallies.into_iter().map(|(program, tally)| (program, tally.finish())).collect())
}

/// A file that exists is meant as it is, whatever its name.
fn split(argument: &Path) -> (Option<&str>, &Path) {
    match argument.to_str().and_then(|text| text.split_once('=')) {
        Some((program, file)) if !argument.exists() => (Some(program), Path::new(file)),
        _ => (None, argument),
    }
}

fn only_program<'a>(index: &'a Index, selection: &Selection, log: &Path) -> Result<&'a str> {
    let [only] = selection.programs_in(index)?[..] else {
        let (log, programs) = (log.display(), list_programs(index));
        let advice = format!("say whose log it is, as in --build-log PROGRAM={log}");
        return Err(Usage(format!("the programs are {programs}: {advice}")).into());
    };
    Ok(&index.programs()[only].name)
}

fn read_file(path: &Path) -> Result<LogTally> {
    // A build may be piped in as it runs.
    let contents =
        if path.is_file() { Contents::open(path)? } else { Contents::Owned(std::fs::read(path)?) };
    let tally = logged::read(&contents);
    contents.verify()?;
    Ok(tally)
}
