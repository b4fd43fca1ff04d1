//! LLVM's indexed profile, the file that `clang -fmemory-profile-use` reads.
//!
//! ```text
//! header          magic, version and flags, offsets of the parts below
//! PGO summary     empty, as is the table of counters, unless the file serves PGO too
//! PGO table
//! MemProf         version, offsets, summary (4), schema, frames, stacks, records, data access (4)
//! binary ids      empty
//! vtable names    empty
//! ```
//!
//! Integers are little-endian, offsets count from the start of the file, and little is aligned.
//! Version 2 keeps frames and stacks in hash tables; 3 and 4 in the arrays of
//! [`Stacks`](crate::Stacks).

mod bytes;
mod data_access;
mod read;
mod table;
mod write;

pub use read::read;
pub use write::write;

use crate::DepthError;

/// The first bytes of an indexed profile.
pub const MAGIC: [u8; 8] = *b"\xfflprofi\x81";

/// The frames that the stacks of any file may add up to, each counted wherever it is listed.
pub const BASE_EXPANDED_FRAMES: u64 = 1 << 24;

/// How many more they may add up to for each byte of the file. Real profiles have about two.
pub const EXPANDED_FRAMES_PER_BYTE: u64 = 64;

/// The most symbols and file names in a data-access section.
pub const MAX_DATA_STRINGS: u64 = 1 << 21;

/// The most bytes of those, both when decompressed and when counted wherever they are used.
pub const MAX_DATA_TEXT: u64 = 128 << 20;

/// The header flag of a file that has a MemProf section.
const MEMPROF_FLAG: u64 = 1 << 62;

/// A version of the MemProf section that can be written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// Read by clang 19 too. It has no summary, callees or data-access records.
    V3 = 3,
    /// Holds everything.
    #[default]
    V4 = 4,
}

/// Why bytes are not a usable indexed profile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IndexedError {
    /// The magic number is another.
    #[error("not an indexed profile")]
    Magic,
    /// The header is of a later LLVM.
    #[error("indexed profile version {0} is newer than 13, the last one known")]
    HeaderVersion(u32),
    /// The MemProf section is of a later LLVM.
    #[error("MemProf version {0} is newer than 4, the last one known")]
    NewVersion(u64),
    /// The MemProf section is of version 0 or 1.
    #[error("MemProf versions before 2 cannot be read; write it again with --memprof-version=3")]
    OldVersion,
    /// There is no MemProf section.
    #[error(
        "it holds PGO counters and no MemProf data; give clang the two files separately, as \
         -fprofile-use and -fmemory-profile-use"
    )]
    NoMemProf,
    /// A part, or the count it claims, reaches past the end of the file.
    #[error("cut short or damaged: the {0} runs past its end")]
    Truncated(&'static str),
    /// A part contradicts itself or another.
    #[error("damaged: {0}")]
    Damaged(&'static str),
    /// A stack is too deep.
    #[error(transparent)]
    Depth(#[from] DepthError),
    /// See [`EXPANDED_FRAMES_PER_BYTE`].
    #[error("its shared stacks expand past the limit of {0} frames for a file of this size")]
    Expansion(u64),
    /// See [`MAX_DATA_STRINGS`] and [`MAX_DATA_TEXT`].
    #[error(
        "its data-access names pass the limit of {MAX_DATA_STRINGS} strings or {MAX_DATA_TEXT} bytes"
    )]
    DataText,
}
