//! Why a build cannot be used, where memfleet looked, and what to do.

use std::fmt;
use std::path::{Path, PathBuf};

use memfleet_memprof::BuildId;

const GOOD_FLAGS: &str = "-gmlt -fdebug-info-for-profiling (or -g)";

/// A binary or its debug info is missing or unusable.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs)] // The messages say what the fields are.
pub enum BinaryError {
    /// A path to search is not a directory or an ELF file.
    #[error("cannot take binaries from {}: {cause}", path.display())]
    Path { path: PathBuf, cause: String },

    /// The dump gives no build id for its executable.
    #[error(
        "the executable has no build id, so no binary can be matched with it{}; \
         link with -Wl,--build-id and profile again",
        candidates.after("found without one:")
    )]
    NoBuildId { candidates: SearchedPaths },

    /// No file has the build id.
    #[error(
        "no binary has build id {id}{}{}; \
         give the file or its directory with -b, or fetch it with --debuginfod",
        searched.after("looked in"), unreadable.after("could not read")
    )]
    Missing { id: BuildId, searched: SearchedPaths, unreadable: SearchedPaths },

    /// No file of the build has DWARF.
    #[error(
        "{} (build id {id}) is stripped or was built without debug info, and no debug file was \
         found{}; give the debug file with -b, fetch it with --debuginfod, or build with \
         {GOOD_FLAGS}",
        path.display(), searched.after("looked in")
    )]
    Stripped { id: BuildId, path: PathBuf, searched: SearchedPaths },

    /// A file of the build is damaged, changed while it was read, or is for another architecture.
    #[error(
        "cannot use {} (build id {id}): {cause}; give an intact copy of the profiled binary with -b",
        path.display()
    )]
    Unusable { id: BuildId, path: PathBuf, cause: String },

    /// The build has DWARF, but none for the code that allocated.
    #[error(
        "{} (build id {id}) has no debug info for any address in the dump; \
         compile the program's own code with {GOOD_FLAGS} and -fno-omit-frame-pointer",
        path.display()
    )]
    NoDebugInfo { id: BuildId, path: PathBuf },

    /// The build's DWARF is split, and the other part was not found.
    #[error(
        "{} (build id {id}) has split debug info, and {} is missing or from another build{}; \
         put the .dwo files or a .dwp beside the binary, or give their directory with -b",
        path.display(), object.display(), searched.after("looked for")
    )]
    MissingDwo { id: BuildId, path: PathBuf, object: PathBuf, searched: SearchedPaths },

    /// The build's DWARF lacks the linkage names and first lines that frames are made of.
    #[error(
        "{} (build id {id}) was compiled with -gmlt and without -fdebug-info-for-profiling, so no \
         frame would match the compiler's; add that flag, rebuild and profile again",
        path.display()
    )]
    NoProfilingInfo { id: BuildId, path: PathBuf },

    /// The build has no MemProf instrumentation.
    #[error(
        "{} (build id {id}) was built without -fmemory-profile, and no stack has a frame in an \
         instrumented library; give those libraries with -b",
        path.display()
    )]
    NotInstrumented { id: BuildId, path: PathBuf },
}

/// Files, directories or servers, for a message.
#[derive(Clone, Debug, Default)]
pub struct SearchedPaths(Vec<String>);

impl SearchedPaths {
    const SHOWN: usize = 12;

    pub(crate) fn push(&mut self, place: impl fmt::Display) {
        self.0.push(place.to_string());
    }

    /// These places, after the paths that the user gave.
    pub(crate) fn behind(self, roots: &[PathBuf]) -> Self {
        Self([Self::from_iter(roots).0, self.0].concat())
    }

    pub(crate) fn after(&self, lead: &str) -> String {
        let shown = self.0[..self.0.len().min(Self::SHOWN)].join(", ");
        match self.0.len() {
            0 => String::new(),
            1..=Self::SHOWN => format!("; {lead} {shown}"),
            all => format!("; {lead} {shown} and {} more", all - Self::SHOWN),
        }
    }
}

impl<P: AsRef<Path>> FromIterator<P> for SearchedPaths {
    fn from_iter<Paths: IntoIterator<Item = P>>(paths: Paths) -> Self {
        Self(paths.into_iter().map(|path| path.as_ref().display().to_string()).collect())
    }
}
