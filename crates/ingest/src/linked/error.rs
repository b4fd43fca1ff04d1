//! Why a hinted binary cannot be read.

use std::io;
use std::path::PathBuf;

use crate::{BinaryError, SearchedPaths};

/// A hinted binary, or its debug info, is missing or unusable.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)] // The messages say what the fields are.
pub enum LinkedError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },

    #[error(
        "{} has no linked code: give the executable or shared library itself, and its debug file \
         with -b",
        path.display()
    )]
    NotLinked { path: PathBuf },

    #[error(
        "{} lacks debug info or a symbol table, and no debug file was found{}; give the debug file \
         with -b, fetch it with --debuginfod, or build with -gmlt -fdebug-info-for-profiling",
        path.display(), searched.after("looked in")
    )]
    Stripped { path: PathBuf, searched: SearchedPaths },

    #[error(
        "{} was compiled with -gmlt and without -fdebug-info-for-profiling, so its calls cannot be \
         matched with the profile; add that flag to the hinted build",
        path.display()
    )]
    NoProfilingInfo { path: PathBuf },

    #[error(transparent)]
    DebugInfo(#[from] BinaryError),
}
