//! An index that is ready to read, from a file or from a merge in memory.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};

use memfleet_ingest::{InputError, Mapped};
use memfleet_merge::{Index, IndexError, Pages};

/// The bytes of an index.
pub struct IndexFile {
    path: PathBuf,
    contents: Mapped,
}

/// Why an index file cannot be read. Whoever reports it adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum IndexFileError {
    /// The file cannot be read, or changed while it was.
    #[error(transparent)]
    Input(#[from] InputError),
    /// It is not a sound index.
    #[error(transparent)]
    Index(#[from] IndexError),
}

impl IndexFile {
    /// Maps an index, or decompresses an `.mfi.zst`.
    pub fn open(path: &Path) -> Result<Self, IndexFileError> {
        Ok(Self { path: path.to_owned(), contents: Mapped::decompressed(path)? })
    }

    /// An index in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { path: "the merged inputs".into(), contents: Mapped::from(bytes) }
    }

    /// What to call it in a message.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads the index's directory.
    pub fn index(&self) -> Result<Index<'_>, IndexFileError> {
        Ok(Index::open(&self.contents)?.releasing(self))
    }

    /// Fails if the file was changed in place since it was opened, which spoils what was read.
    pub fn verify(&self) -> Result<(), IndexFileError> {
        Ok(self.contents.verify().map_err(InputError::from)?)
    }

    /// Runs `read`, and verifies the file after it.
    ///
    /// Sections are checked once and then trusted, so `read` may panic if they turn to zeros under it.
    /// That becomes the file's error. Any other panic goes on.
    pub fn read<T>(&self, read: impl FnOnce(&Index) -> T) -> Result<T, IndexFileError> {
        let result = catch_unwind(AssertUnwindSafe(|| self.index().map(|index| read(&index))));
        self.verify()?;
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Pages for IndexFile {
    fn release(&self, part: &[u8]) {
        self.contents.release(part);
    }
}
