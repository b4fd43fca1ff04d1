//! Turns a build's addresses into the frames that LLVM would give them.
//!
//! Opening a build reads only the first entry of each DWARF unit, for its address ranges. A batch of
//! addresses is then split by unit, and units are worked on in parallel. The first address in a unit
//! has its functions ([`outline`]) and line sequences ([`lines`]) listed, by skipping over their
//! content. Only the functions and sequences that hold an address are ever decoded.

mod calls;
mod debug_info;
mod entries;
mod files;
mod frames;
mod functions;
mod lines;
mod names;
mod outline;
mod runtime;
mod scopes;
mod sections;
mod split;
mod unit;
mod unit_map;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use memfleet_memprof::BuildId;
use memfleet_model::{CallTraits, NamedFrame, NoFrameReason};
use rayon::prelude::*;

pub(crate) use self::calls::Code;
use self::debug_info::DebugInfo;
use crate::BinaryError;
use crate::binaries::{Elf, Parts, SplitPlaces};

type Bytes<'a> = gimli::EndianSlice<'a, gimli::LittleEndian>;
type Dwarf<'a> = gimli::Dwarf<Bytes<'a>>;

/// So many addresses touch enough of the DWARF that its pages are given back before code is read.
const LARGE_BATCH: usize = 2048;

/// Why debug info cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
enum Damage {
    #[error("its DWARF is damaged ({0})")]
    Dwarf(#[from] gimli::Error),
    #[error("its section {0} cannot be decompressed")]
    Compression(String),
    #[error("a call is inlined more than {} deep", memfleet_memprof::MAX_INLINE_DEPTH)]
    InlineDepth,
    #[error("its DWARF is damaged (a function's entry refers to itself or to nothing)")]
    Reference,
    #[error("dwz has moved part of its DWARF to a supplementary file, which is not supported")]
    Supplement,
}

/// What is at an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolved {
    /// A call in the program.
    Call {
        /// Its inline chain, innermost first. Never empty.
        frames: Vec<NamedFrame>,
        /// What the instruction is like. Empty if only a debug file without code was found.
        traits: CallTraits,
    },
    /// An entry point of the MemProf runtime.
    Runtime {
        /// Whether it is an `operator new` that LLVM can hint.
        operator_new: bool,
    },
    /// Code that gives no frames.
    Blind(NoFrameReason),
}

/// An executable or shared library, with what has been read of its debug info.
pub struct Build {
    id: BuildId,
    pub(crate) parts: Parts,
    debug_info: Option<DebugInfo>,
}

impl Build {
    pub(crate) fn open(
        id: BuildId,
        parts: Parts,
        places: SplitPlaces,
    ) -> Result<Self, BinaryError> {
        let file = parts.dwarf.clone().filter(|_| parts.instrumented || parts.needs_dwarf);
        let mut build = Self { id, parts, debug_info: None };
        let opened = file.map(|file| DebugInfo::open(file, places)).transpose();
        build.debug_info = build.verified(opened)?;
        Ok(build)
    }

    /// Resolves ELF addresses, which must be sorted and distinct, in parallel.
    pub fn resolve(&mut self, addresses: &[u64]) -> Result<Vec<Resolved>, BinaryError> {
        let resolved = match &self.debug_info {
            Some(debug_info) => debug_info.resolve(addresses),
            None if self.parts.instrumented => Ok(blind(addresses, NoFrameReason::NoDebugInfo)),
            None => Ok(blind(addresses, NoFrameReason::NotInstrumented)),
        };
        let resolved = resolved.map(|mut resolved| {
            if addresses.len() >= LARGE_BATCH {
                self.release();
            }
            if self.parts.instrumented {
                runtime::mark_entry_points(&self.parts, addresses, &mut resolved);
            }
            self.add_traits(addresses, &mut resolved);
            resolved
        });
        // Later batches bring few new addresses, and would hold all these pages for nothing.
        self.release();
        self.verified(resolved)
    }

    /// The frames at sorted addresses, and nothing that only a profiled build has.
    pub(crate) fn frames(&self, addresses: &[u64]) -> Result<Vec<Resolved>, BinaryError> {
        let none = || Ok(blind(addresses, NoFrameReason::NoDebugInfo));
        self.verified(self.debug_info.as_ref().map_or_else(none, |it| it.resolve(addresses)))
    }

    /// The error for a run none of whose stacks gave a frame, for this reason.
    pub fn explain(&self, blindness: NoFrameReason) -> BinaryError {
        let (id, path) = (self.id.clone(), self.path());
        let missing = self.debug_info.as_ref().and_then(DebugInfo::first_missing_object);
        match (blindness, missing) {
            (NoFrameReason::MissingDwo, Some((object, searched))) => {
                BinaryError::MissingDwo { id, path, object, searched }
            }
            (NoFrameReason::NoProfilingInfo, _) => BinaryError::NoProfilingInfo { id, path },
            _ if !self.parts.instrumented => BinaryError::NotInstrumented { id, path },
            _ => BinaryError::NoDebugInfo { id, path },
        }
    }

    fn add_traits(&self, addresses: &[u64], resolved: &mut [Resolved]) {
        let Some(code) = self.parts.code.as_deref().map(Code::new) else { return };
        resolved.par_iter_mut().zip(addresses).with_min_len(256).for_each(
            |(resolved, &address)| {
                if let Resolved::Call { traits, .. } = resolved {
                    *traits |= code.traits(address);
                }
            },
        );
    }

    fn release(&self) {
        self.parts.files().for_each(Elf::release_all);
    }

    /// A file that changed explains any damage, and spoils any result.
    fn verified<T>(&self, result: Result<T, Damage>) -> Result<T, BinaryError> {
        let split = self.debug_info.iter().flat_map(DebugInfo::split_files);
        for file in self.parts.files().chain(split) {
            file.verify().map_err(|cause| self.unusable(&file.path, cause))?;
        }
        result.map_err(|damage| self.unusable(&self.path(), damage))
    }

    fn unusable(&self, path: &Path, cause: impl Display) -> BinaryError {
        let (id, path, cause) = (self.id.clone(), path.to_owned(), cause.to_string());
        BinaryError::Unusable { id, path, cause }
    }

    fn path(&self) -> PathBuf {
        self.parts.files().next().map(|file| file.path.clone()).unwrap_or_default()
    }
}

fn blind(addresses: &[u64], blindness: NoFrameReason) -> Vec<Resolved> {
    vec![Resolved::Blind(blindness); addresses.len()]
}

/// The indexes of the sorted `addresses` that lie in `range`.
fn within(addresses: &[u64], range: gimli::Range) -> std::ops::Range<usize> {
    let start = addresses.partition_point(|&address| address < range.begin);
    start..start + addresses[start..].iter().take_while(|&&address| address < range.end).count()
}
