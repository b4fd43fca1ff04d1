//! What an export is asked to write, and what a merge needs to know of its files beforehand.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use memfleet_memprof::{Thresholds, indexed};
use memfleet_report::output::folded;

use super::{Encoder, ExportFormat};
use crate::output::is_stream;
use crate::{InputKind, Outputs, kind_of};

/// In a target's name, this stands for each program's name in turn.
pub(super) const PLACEHOLDER: &str = "{program}";

/// What to write of an index, and where.
#[derive(Clone, Debug)]
pub struct Export {
    /// The file. With `{program}` in it, each program gets its own.
    pub target: PathBuf,
    /// What to write.
    pub format: ExportFormat,
    /// The programs to write. Empty means all.
    pub programs: Vec<String>,
    /// Whether several programs may be summed into one LLVM profile.
    pub sum_programs: bool,
    /// The version of an LLVM profile.
    pub version: indexed::Version,
    /// Whether an LLVM profile gets every counter.
    pub full_schema: bool,
    /// What folded stacks count, and how large they may get.
    pub folded: folded::FoldedOptions,
    /// These decide a profile's summary and the order of its callees, and every hint.
    pub thresholds: Thresholds,
}

impl Export {
    /// Every program, in the format that `target`'s name asks for, with LLVM's defaults.
    pub fn to(target: impl Into<PathBuf>) -> Self {
        let target = target.into();
        Self {
            format: ExportFormat::of_name(&target),
            target,
            programs: Vec::new(),
            sum_programs: false,
            version: indexed::Version::V4,
            full_schema: false,
            folded: folded::FoldedOptions::default(),
            thresholds: Thresholds::default(),
        }
    }

    /// Whether a merge can write straight to [`Export::open_index`], with no index in memory.
    pub fn is_whole_index(&self) -> bool {
        let whole = self.programs.is_empty() && !self.is_per_program();
        self.format.is_index() && whole && !is_stream(&self.target)
    }

    /// Outputs for a merge to this target: see [`Outputs::exclusive`].
    pub fn reserve(&self, on_wait: impl FnOnce()) -> io::Result<Outputs> {
        match Outputs::exclusive(&self.target, on_wait) {
            // A directory named after a program is made only once that program is known.
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.is_per_program() => {
                Ok(Outputs::default())
            }
            reserved => reserved,
        }
    }

    /// Opens the target for an index.
    pub fn open_index(&self, outputs: &mut Outputs) -> io::Result<Encoder> {
        Encoder::new(self.format, outputs.create(&self.target)?)
    }

    /// Whether `path` is a profile that this export writes. Merging it would count its runs again.
    pub fn would_replace(&self, path: &Path) -> bool {
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let directory = |path: &Path| Path::new(".").join(path).parent()?.canonicalize().ok();
        let (ours, theirs) = (name(&self.target), name(path));
        let matches = match ours.split_once(PLACEHOLDER) {
            Some((start, end)) => {
                theirs.starts_with(start)
                    && theirs.ends_with(end)
                    && kind_of(path).is_some_and(|kind| {
                        matches!(kind, InputKind::LlvmIndexed | InputKind::LlvmYaml)
                    })
            }
            None => ours == theirs,
        };
        matches && !self.format.is_index() && directory(&self.target) == directory(path)
    }

    pub(super) fn is_per_program(&self) -> bool {
        self.target.to_string_lossy().contains(PLACEHOLDER)
    }

    pub(super) fn target_of(&self, program: &str) -> PathBuf {
        let mut target = Vec::new();
        for chunk in self.target.as_os_str().as_bytes().utf8_chunks() {
            target.extend(chunk.valid().replace(PLACEHOLDER, program).bytes());
            target.extend(chunk.invalid());
        }
        OsString::from_vec(target).into()
    }
}
