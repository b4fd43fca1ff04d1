//! `--build-log [PROGRAM=]FILE`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use memfleet::Index;
use memfleet::memprof::build_log::LogTally;
use memfleet::report::analysis::Selection;
use memfleet::report::logged;
use memfleet::report::views::BuildLogs;
use memfleet_ingest::Mapped;

use super::program_files::{resolve, split};

/// What a log's program is called when nothing names it.
const UNNAMED: &str = "default";

/// Reads the logs of the selected programs. All logs of one program are deduplicated together.
pub fn read(
    arguments: &[PathBuf],
    index: Option<&Index>,
    selection: &Selection,
) -> Result<BuildLogs> {
    let mut tallies = BTreeMap::<String, LogTally>::new();
    for argument in arguments {
        let (program, path) = match (index, split(argument)) {
            (Some(index), _) => resolve("--build-log", argument, index, selection)?,
            (None, (Some(name), path)) => (name, path),
            (None, (None, path)) => {
                (selection.programs.first().map_or(UNNAMED, String::as_str), path)
            }
        };
        if selection.has_program(program) {
            let tally = read_file(path).with_context(|| path.display().to_string())?;
            let earlier = tallies.remove(program).unwrap_or_default();
            tallies.insert(program.into(), earlier.merge(tally));
        }
    }
    Ok(tallies.into_iter().map(|(program, tally)| (program, tally.finish())).collect())
}

fn read_file(path: &Path) -> Result<LogTally> {
    // A build may be piped in as it runs.
    let contents = if path.is_file() {
        Mapped::decompressed(path)?
    } else {
        Mapped::from(std::fs::read(path)?)
    };
    let tally = logged::read(&contents);
    contents.verify()?;
    Ok(tally)
}
