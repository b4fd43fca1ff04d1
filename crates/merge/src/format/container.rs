//! The header, the trailer and the checksummed sections between them.

use memfleet_model::Digest;
use rkyv::api::high::{HighDeserializer, HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::{Archive, Deserialize, Portable, Serialize};

use super::stored::{Directory, Placement, Section};

/// The first and the last bytes of an index.
pub const MAGIC: [u8; 8] = *b"\x89MFLEET\n";

/// The format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 1;

pub const HEADER: [[u8; 8]; 2] = [MAGIC, FORMAT_VERSION.to_le_bytes()];
pub const HEADER_LEN: u64 = size_of_val(&HEADER) as u64;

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

/// Reads the format version from the header.
pub fn read_version(file: &[u8]) -> Result<u64, IndexError> {
    if !file.starts_with(&MAGIC) && !MAGIC.starts_with(file) {
        return Err(IndexError::NotAnIndex);
    }
    match u64::from_le_bytes(*file.as_chunks().0.get(1).ok_or(IndexError::Truncated)?) {
        FORMAT_VERSION => Ok(FORMAT_VERSION),
        other => Err(IndexError::Version(other)),
    }
}

/// Reads the directory and its checksum, and checks that the programs are sorted and contiguous.
pub fn read_directory(file: &[u8]) -> Result<(Directory, Digest), IndexError> {
    let section = read_trailer(file).ok_or(IndexError::Truncated)?;
    let directory: Directory = section.read(file, "directory")?;
    let Directory { summaries, placements } = &directory;
    let end = placements.iter().try_fold(HEADER_LEN, |start, Placement { offset, head, .. }| {
        (*offset == start).then_some(start)?.checked_add(head.offset)?.checked_add(head.len)
    });
    let is_sorted = summaries.is_sorted_by(|a, b| a.name < b.name);
    if summaries.len() != placements.len() || !is_sorted || end != Some(section.offset) {
        return Err(IndexError::Damaged("directory"));
    }
    Ok((directory, Digest(section.checksum)))
}

fn read_trailer(file: &[u8]) -> Option<Section> {
    let (rest, checksum) = file.strip_suffix(&MAGIC)?.split_last_chunk()?;
    let (body, len) = rest.split_last_chunk()?;
    let (len, checksum) = (u64::from_le_bytes(*len), u128::from_le_bytes(*checksum));
    Some(Section { offset: (body.len() as u64).checked_sub(len)?, len, checksum })
}

/// Encodes the directory and the trailer, which end the file.
pub fn encode_end(directory: &Directory) -> Vec<u8> {
    let Sealed { bytes, checksum } = Sealed::new(directory, 0);
    [&bytes[..], &(bytes.len() as u64).to_le_bytes(), &checksum.to_le_bytes(), &MAGIC].concat()
}

/// An encoded section, ready to be written.
pub struct Sealed {
    pub bytes: Vec<u8>,
    pub checksum: u128,
}

impl Sealed {
    /// `capacity` is a guess at the length.
    pub fn new<T>(value: &T, capacity: usize) -> Self
    where
        T: for<'a> Serialize<HighSerializer<Vec<u8>, ArenaHandle<'a>, Failure>>,
    {
        let bytes = rkyv::api::high::to_bytes_in(value, Vec::with_capacity(capacity))
            .expect("serializing into memory cannot fail");
        Self { checksum: Digest::of(&bytes).0, bytes }
    }
}

impl Section {
    /// Checks the section, which lies in `bytes`, and returns it in place. A mapped file can change
    /// after the check, so this is only for sections of integers, which are valid in any state.
    pub fn access<'a, T>(self, bytes: &'a [u8], name: &'static str) -> Result<&'a T, IndexError>
    where
        T: Portable + for<'v> CheckBytes<HighValidator<'v, Failure>>,
    {
        self.slice(bytes)
            // A fuzzer cannot guess checksums, and has to reach the checks behind them.
            .filter(|bytes| cfg!(fuzzing) || Digest::of(bytes).0 == self.checksum)
            .and_then(|bytes| rkyv::access::<T, Failure>(bytes).ok())
            .ok_or(IndexError::Damaged(name))
    }

    /// Decodes the section from a private copy, so that its strings stay valid UTF-8.
    pub fn read<T: Archive>(self, bytes: &[u8], name: &'static str) -> Result<T, IndexError>
    where
        T::Archived: for<'v> CheckBytes<HighValidator<'v, Failure>>,
        T::Archived: Deserialize<T, HighDeserializer<Failure>>,
    {
        let copy = self.slice(bytes).ok_or(IndexError::Damaged(name))?.to_vec();
        let archived = Self { offset: 0, ..self }.access::<T::Archived>(&copy, name)?;
        Ok(rkyv::deserialize(archived).expect("a checked archive deserializes"))
    }

    fn slice(self, bytes: &[u8]) -> Option<&[u8]> {
        bytes.get(self.offset as usize..)?.get(..self.len as usize)
    }
}
