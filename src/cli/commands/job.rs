//! `memfleet job`: the rules of `merge`, for a job that spreads a merge over many machines.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use memfleet::{FailureMode, InputFile, MergeError, MergeOutcome, list_files};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::merge::check_skipped;
use crate::cli::args::inputs::InputList;
use crate::cli::exit;
use crate::cli::print::destination::write_json;
use crate::cli::print::summary::error_code;

/// Steps of a merge that is spread over many machines, with JSON on stdout
#[derive(clap::Subcommand)]
pub enum JobCommand {
    /// List the files that `merge` would look at, without opening them
    List(InputList),
    /// Sum the inputs of a summary, and fail as `merge` would on their fates
    Check {
        /// JSON with "inputs", as `merge --summary` writes them
        summary: PathBuf,
        /// What a bad input does
        #[arg(long, value_name = "MODE", value_enum, default_value_t)]
        failure_mode: FailureMode,
        /// Exit with status 3 if more than this share of inputs is skipped
        #[arg(long, value_name = "PERCENT", value_parser = exit::percent)]
        fail_on_skipped: Option<f64>,
    },
}

#[derive(Serialize, Deserialize)]
struct InputsJson<T> {
    inputs: Vec<T>,
}

#[derive(Serialize)]
struct ListedJson {
    #[serde(flatten)]
    file: InputFile,
    named: bool,
    /// Only for a path that is not UTF-8, which `path` cannot spell.
    path_bytes: Option<Vec<u8>>,
}

impl JobCommand {
    pub fn run(self) -> Result<()> {
        match self {
            Self::List(list) => {
                let inputs = list_files(&list.read()?).into_iter().map(|file| {
                    let path = file.path.as_os_str();
                    let path_bytes = path.to_str().is_none().then(|| path.as_bytes().into());
                    ListedJson { named: file.named, path_bytes, file }
                });
                write_json(None, &InputsJson { inputs: inputs.collect() })
            }
            Self::Check { summary, failure_mode, fail_on_skipped } => {
                let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(&summary)?)?);
                let InputsJson { inputs } =
                    read().with_context(|| summary.display().to_string())?;
                let outcome = MergeOutcome { inputs, ..MergeOutcome::default() };
                let totals = outcome.totals();
                let verdict = (|| {
                    ensure!(totals.inputs > 0, MergeError::NoInput);
                    outcome.check(failure_mode, false)?;
                    Ok(check_skipped(fail_on_skipped, &totals)?)
                })();
                let error_code = verdict.as_ref().err().map(error_code);
                write_json(None, &json!({"totals": totals, "error_code": error_code}))?;
                verdict
            }
        }
    }
}
