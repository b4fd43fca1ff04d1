//! Opens an index, touching only its directory.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use memfleet_model::{Digest, Run};
use rkyv::Archived;

use crate::layout::{
    Directory, FORMAT_VERSION, HEADER_LEN, Head, IndexError, MAGIC, Placement, Section,
    TRAILER_LEN, copy_out,
};
use crate::{Program, ProgramSummary};

/// An index, read in place. Each section is checked when it is first needed.
pub struct Index<'a> {
    bytes: &'a [u8],
    directory: Directory,
    checksum: Digest,
    pages: Option<&'a dyn Pages>,
    found_damaged: AtomicBool,
}

/// Whoever maps an index can be told which of its pages are done with.
pub trait Pages: Sync {
    /// `part` of the index will not be read again soon.
    fn release(&self, part: &[u8]);
}

impl<'a> Index<'a> {
    /// Reads the header and the directory.
    pub fn open(bytes: &'a [u8]) -> Result<Self, IndexError> {
        if !bytes.starts_with(&MAGIC) {
            let cut = MAGIC.starts_with(bytes);
            return Err(if cut { IndexError::Truncated } else { IndexError::NotAnIndex });
        }
        let version = bytes[MAGIC.len()..].first_chunk().ok_or(IndexError::Truncated)?;
        match u64::from_le_bytes(*version) {
            FORMAT_VERSION => {}
            other => return Err(IndexError::Version(other)),
        }
        let section = directory_section(bytes).ok_or(IndexError::Truncated)?;
        let directory: Directory =
            copy_out(section.access::<Archived<Directory>>(bytes, "directory")?);
        if programs_end(&directory) != Some(section.offset) {
            return Err(IndexError::Damaged("directory"));
        }
        Ok(Self {
            bytes,
            directory,
            checksum: section.checksum,
            pages: None,
            found_damaged: false.into(),
        })
    }

    /// Releases a program's pages when it is dropped, so that memory follows the programs in use.
    pub fn releasing(self, pages: &'a dyn Pages) -> Self {
        Self { pages: Some(pages), ..self }
    }

    /// The programs, by name. Other methods take a position in this list.
    pub fn programs(&self) -> &[ProgramSummary] {
        &self.directory.summaries
    }

    /// The position of the program called `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.programs().binary_search_by(|program| program.name.as_str().cmp(name)).ok()
    }

    /// A program's runs, by id.
    pub fn runs(&self, program: usize) -> Result<Vec<Run>, IndexError> {
        let (placement, bytes) = self.placement(program);
        self.note(placement.runs.access::<Archived<Vec<Run>>>(bytes, "runs").map(copy_out))
    }

    /// Checks a program's sections and makes them ready to read.
    pub fn load(&self, program: usize) -> Result<Program<'a>, IndexError> {
        let (placement, bytes) = self.placement(program);
        let head = placement.head.access::<Archived<Head>>(bytes, "head");
        let summary = self.programs()[program].clone();
        self.note(head.and_then(|head| Program::new(summary, head, bytes, self.pages)))
    }

    /// Whether reading any section has failed so far.
    pub fn is_found_damaged(&self) -> bool {
        self.found_damaged.load(Relaxed)
    }

    fn note<T>(&self, read: Result<T, IndexError>) -> Result<T, IndexError> {
        read.inspect_err(|_| self.found_damaged.store(true, Relaxed))
    }

    /// A hash that covers the whole index.
    pub fn checksum(&self) -> Digest {
        self.checksum
    }

    pub(crate) fn placement(&self, program: usize) -> (Placement, &'a [u8]) {
        let placement = self.directory.placements[program];
        let len = placement.head.offset + placement.head.len;
        (placement, &self.bytes[placement.offset as usize..][..len as usize])
    }
}

fn directory_section(bytes: &[u8]) -> Option<Section> {
    let (body, trailer) = bytes.split_last_chunk::<TRAILER_LEN>()?;
    let (len, rest) = trailer.split_first_chunk()?;
    let checksum = Digest(u128::from_le_bytes(rest.strip_suffix(&MAGIC)?.try_into().ok()?));
    let len = u64::from_le_bytes(*len);
    Some(Section { offset: (body.len() as u64).checked_sub(len)?, len, checksum })
}

/// Where the programs end, if they are sorted and lie back to back.
fn programs_end(directory: &Directory) -> Option<u64> {
    let Directory { summaries, placements } = directory;
    if summaries.len() != placements.len() || !summaries.is_sorted_by(|a, b| a.name < b.name) {
        return None;
    }
    placements.iter().try_fold(HEADER_LEN as u64, |start, Placement { offset, head, .. }| {
        (*offset == start).then_some(start)?.checked_add(head.offset)?.checked_add(head.len)
    })
}
