//! The dumps that an instrumented x86-64 process writes, raw versions 3 to 5, read in place.
//!
//! ```text
//! header    magic, version, size, and the offsets of the three sections     6 x u64
//! segments  count, then (start, end, load bias, build id length, build id)  64 bytes each
//! MIBs      count, then (stack id, MemInfoBlock, histogram)                 not aligned
//! stacks    count, then (stack id, depth, PCs from the innermost)           u64s
//! ```
//!
//! A file is one or more dumps back to back. Nothing in it is checksummed, so every count and offset
//! is checked against the others.

mod records;
pub mod synthetic;

pub use records::{RawMib, RawRecord, RawRecords};

use crate::BuildId;

/// The first bytes of a dump.
pub const MAGIC: [u8; 8] = 0xff6d_7072_6f66_7281_u64.to_le_bytes();

/// The most PCs that a stack may have. LLVM's runtime keeps at most 255.
pub const MAX_STACK_DEPTH: usize = 4096;

/// The most segments that a dump may list.
pub const MAX_SEGMENTS: usize = 32_768;

/// The most bytes that a dump may have before its stacks: enough for fourteen million MIBs.
const MAX_MIB_BYTES: u64 = 2 << 30;

const HEADER_LEN: usize = 48;
const SEGMENT_LEN: usize = 64;
const WORD: usize = 8;

/// Why bytes are not a whole dump.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RawError {
    /// The magic number is missing.
    #[error("no dump starts here: the magic number is missing")]
    NoMagic,
    /// The version is not 3, 4 or 5.
    #[error("raw version {0} is not supported: memfleet reads 3 to 5, which LLVM 17 to 22 write")]
    Version(u64),
    /// There are fewer bytes than the header needs or claims.
    #[error("truncated: the dump needs {needed} bytes, and only {found} are there")]
    Truncated {
        /// The bytes that the dump takes, at least.
        needed: u64,
        /// The bytes that are left.
        found: u64,
    },
    /// A stated limit is passed.
    #[error("{what} is {found}, over the limit of {limit}")]
    Limit {
        /// What is too large.
        what: &'static str,
        /// Its value.
        found: u64,
        /// The most that is allowed.
        limit: u64,
    },
    /// Its parts contradict each other.
    #[error("damaged: {0}")]
    Damaged(&'static str),
}

/// Executable code of one module, as it was mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment<'a> {
    /// The first address.
    pub start: u64,
    /// One past the last.
    pub end: u64,
    /// A PC less this is the address in the ELF file.
    pub bias: u64,
    /// Empty if the module has none.
    pub build_id: &'a [u8],
}

impl<'a> Segment<'a> {
    fn parse(entry: &'a [u8; SEGMENT_LEN]) -> Result<Self, RawError> {
        let [start, end, bias, id_len] = words(entry);
        let build_id = entry[4 * WORD..].get(..id_len as usize);
        match build_id {
            Some(build_id) if start <= end && end != 0 => Ok(Self { start, end, bias, build_id }),
            _ => Err(RawError::Damaged("a segment has no valid range or build id")),
        }
    }
}

/// The start of a dump, which says how long it is and which build wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// 3, 4 or 5.
    pub version: u64,
    /// The bytes in the dump. The next one starts there.
    pub size: u64,
    /// The main executable.
    pub build: BuildId,
    segments: usize,
    mibs: usize,
    stacks: usize,
}

impl Header {
    /// The bytes that [`Header::parse`] needs.
    pub const LEN: usize = HEADER_LEN + WORD + SEGMENT_LEN;

    /// Reads the start of a dump.
    pub fn parse(bytes: &[u8]) -> Result<Self, RawError> {
        if !MAGIC.starts_with(&bytes[..bytes.len().min(WORD)]) {
            return Err(RawError::NoMagic);
        }
        if let Some([_, version]) = bytes.get(..2 * WORD).map(words)
            && !(3..=5).contains(&version)
        {
            return Err(RawError::Version(version));
        }
        let head: &[u8; Self::LEN] = (bytes.first_chunk())
            .ok_or(RawError::Truncated { needed: Self::LEN as u64, found: bytes.len() as u64 })?;
        let [_, version, size, segments_offset, mibs, stacks, segments] = words(head);
        within_limit("the end of the MIB section", stacks, MAX_MIB_BYTES)?;
        within_limit("the number of segments", segments, MAX_SEGMENTS as u64)?;
        let segments_end = (HEADER_LEN + WORD + segments as usize * SEGMENT_LEN) as u64;
        let holds_count = |start: u64, end: u64| start.saturating_add(WORD as u64) <= end;
        if segments_offset != HEADER_LEN as u64
            || !(segments > 0 && segments_end <= mibs && mibs % WORD as u64 == 0)
            || !(holds_count(mibs, stacks) && holds_count(stacks, size))
        {
            return Err(RawError::Damaged("the header's sections do not fit its size"));
        }
        let main = Segment::parse(head.last_chunk().expect("the header ends with a segment"))?;
        Ok(Self {
            version,
            size,
            build: BuildId(main.build_id.to_vec()),
            segments: segments as usize,
            mibs: mibs as usize,
            stacks: stacks as usize,
        })
    }

    /// Fails if the dump is longer than the `found` bytes that are left of its file.
    pub fn check_fits(&self, found: u64) -> Result<(), RawError> {
        if self.size > found {
            Err(RawError::Truncated { needed: self.size, found })
        } else {
            Ok(())
        }
    }
}

/// One dump. Its records are checked as they are read.
#[derive(Clone, Debug)]
pub struct Dump<'a> {
    /// Its header.
    pub header: Header,
    /// All its bytes.
    pub bytes: &'a [u8],
    /// Its segments. The first is the main executable's.
    pub segments: Vec<Segment<'a>>,
}

impl<'a> Dump<'a> {
    /// Reads the dump that `bytes` start with.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, RawError> {
        let header = Header::parse(bytes)?;
        header.check_fits(bytes.len() as u64)?;
        let bytes = &bytes[..header.size as usize];
        let entries = bytes[HEADER_LEN + WORD..].as_chunks().0.iter().take(header.segments);
        Ok(Self { segments: entries.map(Segment::parse).collect::<Result<_, _>>()?, header, bytes })
    }

    /// The stack id of the MIB at an [`RawRecord::mib_offset`] of this dump.
    pub fn stack_id(&self, mib_offset: u32) -> u64 {
        words::<1>(&self.bytes[mib_offset as usize - WORD..])[0]
    }
}

#[inline]
fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word]))
}

fn within_limit(what: &'static str, found: u64, limit: u64) -> Result<(), RawError> {
    if found > limit { Err(RawError::Limit { what, found, limit }) } else { Ok(()) }
}
