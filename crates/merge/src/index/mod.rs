//! Reads an index in place. Opening it touches only the header and the directory.

pub mod program;
pub mod shard;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use memfleet_model::{Digest, Run};

use self::program::{EncodedProgram, Pages, Program};
use crate::format::container::{IndexError, read_directory, read_version};
use crate::format::convert::Stores;
use crate::format::stored::{Directory, Placement, StoredRun};
use crate::summary::ProgramSummary;

/// An index, read in place. Each section is checked when it is first needed.
pub struct Index<'a> {
    bytes: &'a [u8],
    version: u64,
    programs: Vec<ProgramSummary>,
    placements: Vec<Placement>,
    checksum: Digest,
    pages: Option<&'a dyn Pages>,
    found_damaged: AtomicBool,
}

impl<'a> Index<'a> {
    /// Reads the header and the directory.
    pub fn open(bytes: &'a [u8]) -> Result<Self, IndexError> {
        let version = read_version(bytes)?;
        let (Directory { summaries, placements }, checksum) = read_directory(bytes)?;
        let (programs, found_damaged) = (summaries.load(), AtomicBool::new(false));
        Ok(Self { bytes, version, programs, placements, checksum, pages: None, found_damaged })
    }

    /// Releases a program's pages when it is dropped, so that memory follows the programs in use.
    pub fn releasing(self, pages: &'a dyn Pages) -> Self {
        Self { pages: Some(pages), ..self }
    }

    /// The programs, by name. Other methods take a position in this list.
    pub fn programs(&self) -> &[ProgramSummary] {
        &self.programs
    }

    /// The position of the program called `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.programs().binary_search_by(|program| program.name.as_str().cmp(name)).ok()
    }

    /// A program's runs, by id.
    pub fn runs(&self, program: usize) -> Result<Vec<Run>, IndexError> {
        let EncodedProgram { placement, bytes, .. } = self.encoded(program);
        self.note(placement.runs.read::<Vec<StoredRun>>(bytes, "runs")).map(Stores::load)
    }

    /// Checks a program's sections and makes them ready to read.
    pub fn load(&self, program: usize) -> Result<Program<'a>, IndexError> {
        self.note(Program::new(self.programs[program].clone(), self.encoded(program), self.pages))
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

    fn encoded(&self, program: usize) -> EncodedProgram<'a> {
        let placement @ Placement { offset, head, .. } = self.placements[program];
        let bytes = &self.bytes[offset as usize..][..(head.offset + head.len) as usize];
        EncodedProgram { version: self.version, placement, bytes }
    }
}
