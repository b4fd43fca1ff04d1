//! The two kinds of list file: inputs with weights, and build ids with program names.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memfleet_memprof::BuildId;

/// What spreadsheets put between columns.
const SEPARATORS: &[u8] = b",;\t";
/// The same, and a space.
const PADDING: &[u8] = b",;\t ";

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

impl Input {
    /// Reads `WEIGHT,PATH`.
    pub fn weighted(text: &OsStr) -> Result<Self, String> {
        let (weight, path) = split(text.as_bytes(), SEPARATORS).ok_or("expected WEIGHT,PATH")?;
        let weight = String::from_utf8_lossy(weight);
        match weight.parse() {
            Ok(0) | Err(_) => Err(format!("the weight {weight:?} is not a positive integer")),
            Ok(_) if path.is_empty() => Err("no path follows the weight".into()),
            Ok(weight) => Ok(Self { path: OsStr::from_bytes(path).into(), weight }),
        }
    }
}

/// Why a list file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ListError {
    /// It cannot be read.
    #[error("{0}: {1}")]
    Read(PathBuf, std::io::Error),
    /// A line is wrong: the file, the line and column counted from 1, and the cause.
    #[error("{0}:{1}:{2}: {3}")]
    Line(PathBuf, usize, usize, String),
}

/// Reads llvm-profdata's `--input-files`: a `PATH` or `WEIGHT,PATH` on each line.
pub fn read_input_list(path: &Path) -> Result<Vec<Input>, ListError> {
    let mut inputs = Vec::new();
    for_each_line(path, |line| {
        // A separator is part of the path after a URL's scheme, or if there is such a file.
        let whole = Path::new(OsStr::from_bytes(unquote(line)));
        let is_plain =
            split(line, SEPARATORS).is_none_or(|(first, _)| is_url(first)) || whole.exists();
        inputs.push(if is_plain {
            whole.into()
        } else {
            Input::weighted(OsStr::from_bytes(line))?
        });
        Ok(())
    })?;
    Ok(inputs)
}

/// Reads `--program-map`: a build id in hex and a program name on each line.
pub fn read_program_map(path: &Path) -> Result<HashMap<BuildId, String>, ListError> {
    let mut names = HashMap::new();
    for_each_line(path, |line| {
        let comment = line.windows(2).position(|it| it[0].is_ascii_whitespace() && it[1] == b'#');
        let (id, name) = split(&line[..comment.unwrap_or(line.len())], PADDING)
            .filter(|(id, name)| !id.is_empty() && !name.is_empty())
            .ok_or("expected a build id and a program name")?;
        let is_quoted = line.contains(&b'"') && !name.contains(&b'"');
        if !is_quoted && name.iter().any(|byte| SEPARATORS.contains(byte)) {
            return Err("expected two columns; put quotes around a name with a comma".into());
        }
        let name = str::from_utf8(name).ok().filter(|name| !name.contains(char::is_control));
        let name = name.ok_or("the name is not printable UTF-8")?;
        let id = String::from_utf8_lossy(id);
        let id: BuildId = id.parse().map_err(|_| format!("{id:?} is not a build id in hex"))?;
        match names.insert(id.clone(), name.to_owned()) {
            Some(other) if other != name => Err(format!("build {id} is already named {other:?}")),
            _ => Ok(()),
        }
    })?;
    Ok(names)
}

/// Visits the trimmed lines that are not blank, comments or a spreadsheet's empty rows. They are bytes,
/// as paths are.
fn for_each_line(
    path: &Path,
    mut visit: impl FnMut(&[u8]) -> Result<(), String>,
) -> Result<(), ListError> {
    let source = if path == "-" { Path::new("/dev/stdin") } else { path };
    let mut bytes = std::fs::read(source).map_err(|error| ListError::Read(path.into(), error))?;
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(&bytes) {
        bytes = encoding.decode(&bytes).0.into_owned().into_bytes();
    }
    for (line, number) in bytes.split(|&byte| byte == b'\n').zip(1..) {
        for record in line.split(|&byte| byte == b'\r') {
            let trimmed = trim(record, PADDING);
            if !trimmed.is_empty() && !trimmed.starts_with(b"#") {
                let column = 1 + record.len() - record.trim_ascii_start().len();
                let at = |cause| ListError::Line(path.into(), number, column, cause);
                visit(trimmed).map_err(at)?;
            }
        }
    }
    Ok(())
}

/// The two fields on either side of the first run of `separators`.
fn split<'a>(line: &'a [u8], separators: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (first, rest) = line.split_at(line.iter().position(|byte| separators.contains(byte))?);
    Some((unquote(first), unquote(trim(rest, separators))))
}

/// `merge` cannot open a URL, but `job list` hands it on to a job that can.
fn is_url(path: &[u8]) -> bool {
    memchr::memmem::find(path, b"://").is_some()
}

fn trim<'a>(text: &'a [u8], padding: &[u8]) -> &'a [u8] {
    let is_content = |byte| !padding.contains(byte);
    let start = text.iter().position(is_content).unwrap_or(0);
    &text[start..text.iter().rposition(is_content).map_or(0, |last| last + 1)]
}

/// Spreadsheets and file managers put quotes around paths.
fn unquote(text: &[u8]) -> &[u8] {
    match text.trim_ascii() {
        [b'"', quoted @ .., b'"'] => quoted,
        plain => plain,
    }
}
