//! The first pass over a command's inputs, which reads only headers.

use std::path::{Path, PathBuf};

use memfleet_ingest::{DirectoryWalker, InputError, Probe, WalkedFile};
use memfleet_memprof::BuildId;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::output::is_staging;
use crate::sniff::{Sniffed, sniff};
use crate::{Cause, CauseCode, Input, InputKind};

/// What became of an input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "fate", rename_all = "snake_case")]
pub enum Fate {
    /// It is sound as far as it was read, and the command ended before it was used.
    Unused,
    /// It added at least one run.
    Merged,
    /// All its runs were known already.
    Duplicate,
    /// It was met in a directory and is plainly not a profile.
    PassedOver(Cause),
    /// It is bad, and added nothing.
    Skipped(Cause),
}

/// One file among a command's inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InputFile {
    /// As it was named or found.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// What it holds, if that is known.
    pub kind: Option<InputKind>,
    /// Its size on disk.
    pub bytes: u64,
    /// How many runs each of its runs stands for.
    pub weight: u64,
    /// What became of it.
    #[serde(flatten)]
    pub fate: Fate,
    /// Whether it was named, and not met in a directory, so that it must be a profile.
    #[serde(skip)]
    pub named: bool,
    /// The executables that it is known to hold dumps of.
    #[serde(skip)]
    pub(crate) builds: Vec<BuildId>,
    /// About its size after decompression.
    #[serde(skip)]
    pub(crate) size: u64,
}

impl InputFile {
    /// Whether it is of this kind and not known to be bad.
    pub(crate) fn is_sound(&self, kind: InputKind) -> bool {
        self.kind == Some(kind) && !self.is_skipped()
    }

    pub(crate) fn is_skipped(&self) -> bool {
        matches!(self.fate, Fate::Skipped(_))
    }

    /// Marks the file bad. It keeps the first cause that it is given.
    pub(crate) fn skip(&mut self, cause: impl Into<Cause>) {
        if !self.is_skipped() {
            self.fate = Fate::Skipped(cause.into());
        }
    }
}

/// What a message calls the input at this position.
pub(crate) fn path_of(files: &[InputFile], input: usize) -> PathBuf {
    files.get(input).map_or("a profile in memory".into(), |file| file.path.clone())
}

fn lossy_path<S: serde::Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&path.display())
}

const COUNTERS_ADVICE: &str = "it holds PGO counters, which memfleet does not merge; merge them \
    with llvm-profdata, and give clang the two files separately, as -fprofile-use and \
    -fmemory-profile-use";

/// How files that are met in a directory are treated.
#[derive(Clone, Copy, Default)]
pub(crate) struct SurveyRules<'a> {
    /// Whether a file of PGO counters is bad rather than passed over.
    pub refuse_counters: bool,
    /// Whether a file is one that the command is about to replace, and must not read.
    pub is_output: Option<&'a (dyn Fn(&Path) -> bool + Sync)>,
}

/// The reason given for an input that holds PGO counters.
pub(crate) fn refused_counters() -> Cause {
    CauseCode::PgoCounters.with(COUNTERS_ADVICE)
}

/// Finds the files that a merge of `inputs` would look at, in their order, and opens none of them.
pub fn list_files(inputs: &[Input]) -> Vec<InputFile> {
    // A directory that is given with two weights is searched twice, so that the conflict shows.
    let mut walkers = foldhash::HashMap::<u64, DirectoryWalker>::default();
    let mut files = Vec::new();
    for input in inputs {
        let found = walkers.entry(input.weight).or_default().walk(&input.path, is_staging);
        files.extend(found.into_iter().map(|(path, found)| InputFile {
            named: path == input.path,
            fate: fate_unopened(&path, found),
            path,
            kind: None,
            bytes: 0,
            weight: input.weight,
            builds: vec![],
            size: 0,
        }));
    }
    files
}

/// Finds the files, and tells from its start what each is.
pub(crate) fn survey(inputs: &[Input], rules: SurveyRules) -> Vec<InputFile> {
    let mut files = list_files(inputs);
    files.par_iter_mut().filter(|file| file.fate == Fate::Unused).for_each(|file| {
        file.fate = probe(file, rules).unwrap_or_else(|it| Fate::Skipped(it.into()));
    });
    files
}

fn fate_unopened(path: &Path, found: WalkedFile) -> Fate {
    let unreadable = |text| Fate::Skipped(CauseCode::Unreadable.with(text));
    match found {
        // Walks leave these out, but a list that `find` made may name them.
        _ if is_staging(path) => {
            Fate::PassedOver(CauseCode::OwnOutput.with("a merge's temporary file"))
        }
        WalkedFile::File => Fate::Unused,
        WalkedFile::SearchedDirectory => Fate::PassedOver(
            CauseCode::SearchedAlready.with("a directory that was searched already"),
        ),
        WalkedFile::Special(what) => unreadable(format!("{what}, not a regular file")),
        WalkedFile::Unreadable(error) if path.is_symlink() => {
            unreadable(format!("a dangling or looping link: {error}"))
        }
        WalkedFile::Unreadable(error) => unreadable(error.to_string()),
    }
}

fn probe(file: &mut InputFile, rules: SurveyRules) -> Result<Fate, InputError> {
    if !file.named && rules.is_output.is_some_and(|is_output| is_output(&file.path)) {
        return Ok(Fate::PassedOver(CauseCode::OwnOutput.with("this command's own output")));
    }
    let probe = Probe::open(&file.path)?;
    (file.bytes, file.size) = (probe.file_size, probe.size);
    Ok(match sniff(&file.path, &probe.head)? {
        Sniffed::Known(kind) => {
            file.kind = Some(kind);
            if kind == InputKind::Dumps {
                file.builds = probe.builds()?;
            }
            Fate::Unused
        }
        Sniffed::Counters if file.named || rules.refuse_counters => {
            Fate::Skipped(refused_counters())
        }
        Sniffed::Counters => Fate::PassedOver(CauseCode::PgoCounters.with("PGO counters")),
        Sniffed::Other if file.named => Fate::Skipped(
            CauseCode::NotAProfile.with("not a MemProf dump, an LLVM profile or a memfleet index"),
        ),
        Sniffed::Other => Fate::PassedOver(CauseCode::NotAProfile.with("not a profile")),
        Sniffed::Bad(cause) => Fate::Skipped(CauseCode::Invalid.with(cause)),
    })
}
