//! The index file, format 1. `docs/index-format.md` describes it for other readers.
//!
//! ```text
//! header     magic, version
//! program    shard, shard, ..., runs, head      once per program, by name
//! directory  each program's summary, and where its runs and head are
//! trailer    the directory's length and checksum, magic
//! ```
//!
//! Each section is an rkyv archive, and whoever points to it holds its checksum. The directory comes
//! last so that an index can be written as a stream.

use memfleet_memprof::DataAccess;
use memfleet_model::Digest;
use rkyv::api::high::{HighDeserializer, HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::{Archive, Deserialize, Serialize};

use crate::ProgramSummary;

/// The first and the last bytes of an index.
pub const MAGIC: [u8; 8] = *b"\x89MFLEET\n";

/// The format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 1;

pub(crate) const HEADER_LEN: usize = 16;
pub(crate) const TRAILER_LEN: usize = 32;

/// Why an index cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IndexError {
    /// The magic number is wrong.
    #[error("not a memfleet index, or its header is damaged")]
    NotAnIndex,
    /// The format is not one that this release knows.
    #[error(
        "index format version {0} is not supported: this memfleet reads version {FORMAT_VERSION}; \
         upgrade it"
    )]
    Version(u64),
    /// The trailer is missing.
    #[error("the index is truncated, or its end is damaged")]
    Truncated,
    /// A section fails its checksum or makes no sense.
    #[error("the index is damaged: bad {0} section")]
    Damaged(&'static str),
}

/// Where a section lies, from the start of its program.
#[derive(Clone, Copy, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Section {
    pub offset: u64,
    pub len: u64,
    pub checksum: Digest,
}

/// A program's line in the directory.
#[derive(Clone, Copy, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Placement {
    /// From the start of the file.
    pub offset: u64,
    pub runs: Section,
    /// The program's last section.
    pub head: Section,
}

#[derive(Debug, Default, Archive, Serialize, Deserialize)]
pub(crate) struct Directory {
    pub summaries: Vec<ProgramSummary>,
    pub placements: Vec<Placement>,
}

#[derive(Archive, Serialize)]
pub(crate) struct Head {
    pub symbols: Symbols,
    pub data_access: DataAccess,
    pub shards: Vec<Section>,
}

/// Everything that steps refer to. Each list is sorted.
#[derive(Default, Archive, Serialize)]
pub(crate) struct Symbols {
    /// Function names and files. The first is empty, and stands for unknown.
    pub strings: Vec<String>,
    pub locations: Vec<StoredLocation>,
    pub calls: Vec<StoredCall>,
}

#[derive(Archive, Serialize)]
pub(crate) struct StoredLocation {
    pub function: u64,
    pub line_offset: u32,
    pub column: u32,
    pub name: u32,
    pub file: u32,
    pub line: u32,
}

#[derive(Archive, Serialize)]
pub(crate) struct StoredCall {
    pub frames: Vec<u32>,
    pub traits: u64,
    /// Each callee that a profile listed, after its best place in such a list.
    pub callees: Vec<(u32, u64)>,
}

/// A section on its way to a file.
pub(crate) struct Sealed {
    pub bytes: Vec<u8>,
    pub checksum: Digest,
}

impl Sealed {
    /// `capacity` is a guess at the length.
    pub fn new<T>(value: &T, capacity: usize) -> Self
    where
        T: for<'a> Serialize<HighSerializer<Vec<u8>, ArenaHandle<'a>, Failure>>,
    {
        let bytes = rkyv::api::high::to_bytes_in(value, Vec::with_capacity(capacity))
            .expect("serializing into memory cannot fail");
        Self { checksum: Digest::of(&bytes), bytes }
    }
}

impl Section {
    /// Checks the section, which lies in `program`, and reads it in place.
    pub fn access<'a, T>(&self, program: &'a [u8], name: &'static str) -> Result<&'a T, IndexError>
    where
        T: rkyv::Portable + for<'v> CheckBytes<HighValidator<'v, Failure>>,
    {
        (program.get(self.offset as usize..).and_then(|rest| rest.get(..self.len as usize)))
            // A fuzzer cannot guess checksums, and is after the checks behind them.
            .filter(|bytes| cfg!(fuzzing) || Digest::of(bytes) == self.checksum)
            .and_then(|bytes| rkyv::access::<T, Failure>(bytes).ok())
            .ok_or(IndexError::Damaged(name))
    }
}

/// Copies a checked value out of its section.
pub(crate) fn copy_out<T>(archived: &impl Deserialize<T, HighDeserializer<Failure>>) -> T {
    rkyv::deserialize(archived).expect("a checked archive deserializes")
}
