//! The two kinds of list file: inputs with weights, and build ids with program names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use memfleet_memprof::BuildId;

/// A file or directory to merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// A directory is searched recursively.
    pub path: PathBuf,
    /// How many runs each of its runs stands for. At least 1.
    pub weight: u64,
}

impl<P: Into<PathBuf>> From<P> for Input {
    fn from(path: P) -> Self {
        Self { path: path.into(), weight: 1 }
    }
}

/// Reads `WEIGHT,PATH`.
impl FromStr for Input {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (weight, path) = text.split_once(',').ok_or("expected WEIGHT,PATH")?;
        match weight.trim().parse() {
            Ok(0) | Err(_) => Err(format!("the weight {weight:?} is not a positive integer")),
            Ok(_) if path.trim().is_empty() => Err("no path follows the weight".into()),
            Ok(weight) => Ok(Self { path: unquote(path).into(), weight }),
        }
    }
}

/// Why a list file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ListError {
    /// It cannot be read as text.
    #[error("{0}: {1}")]
    Read(PathBuf, std::io::Error),
    /// One of its lines is wrong.
    #[error("{path}:{line}:{column}: {cause}")]
    Line {
        /// The list file.
        path: PathBuf,
        /// From 1.
        line: usize,
        /// From 1.
        column: usize,
        /// What is wrong.
        cause: String,
    },
}

/// Reads llvm-profdata's `--input-files`: a `PATH` or `WEIGHT,PATH` on each line.
pub fn read_input_list(path: &Path) -> Result<Vec<Input>, ListError> {
    let mut inputs = Vec::new();
    for_each_line(path, |line| {
        // A comma is part of the path if there is such a file.
        let whole = Path::new(unquote(line));
        inputs.push(if !line.contains(',') || whole.exists() {
            whole.into()
        } else {
            line.parse()?
        });
        Ok(())
    })?;
    Ok(inputs)
}

/// Reads `--program-map`: a build id in hex and a program name on each line.
pub fn read_program_map(path: &Path) -> Result<HashMap<BuildId, String>, ListError> {
    let mut names = HashMap::new();
    for_each_line(path, |line| {
        let (id, name) = (line.split_once([' ', '\t', ',']))
            .map(|(id, name)| (unquote(id), unquote(name.trim_start_matches([' ', '\t', ',']))))
            .filter(|(id, name)| !id.is_empty() && !name.is_empty())
            .ok_or("expected a build id and a program name")?;
        let id: BuildId = id.parse().map_err(|_| format!("{id:?} is not a build id in hex"))?;
        match names.insert(id.clone(), name.to_owned()) {
            Some(other) if other != name => Err(format!("build {id} is already named {other:?}")),
            _ => Ok(()),
        }
    })?;
    Ok(names)
}

/// Visits the trimmed lines that are neither blank nor comments.
fn for_each_line(
    path: &Path,
    mut visit: impl FnMut(&str) -> Result<(), String>,
) -> Result<(), ListError> {
    let bytes = std::fs::read(path).map_err(|error| ListError::Read(path.into(), error))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    for (line, number) in text.lines().zip(1..) {
        let trimmed = line.trim();
        if !trimmed.is_empty() && !trimmed.starts_with('#') {
            let column = 1 + line.chars().take_while(|it| it.is_whitespace()).count();
            let error = |cause| ListError::Line { path: path.into(), line: number, column, cause };
            visit(trimmed).map_err(error)?;
        }
    }
    Ok(())
}

/// Spreadsheets and file managers put quotes around paths.
fn unquote(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}
