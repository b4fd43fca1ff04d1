//! One executable or shared library, opened so that its addresses can be resolved.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use gimli::SectionId;
use memfleet_memprof::{BuildId, FunctionNames, Guid, canonical_name};
use memfleet_model::{CallTraits, NoFrameReason};
use rayon::prelude::*;

use super::calls::{CallEnds, Code};
use super::debug_info::DebugInfo;
use super::folding::SharedAddresses;
use super::tail_calls::is_hidden_behind_tail_calls;
use super::{DwarfResult, Resolved, no_frames, runtime};
use crate::binaries::{Binaries, BinaryError, BuildFiles};

/// A batch of this many addresses touches so much DWARF that its pages are released before the
/// machine code is read.
const LARGE_BATCH: usize = 2048;

/// An executable or shared library, with what has been read of its debug info.
pub struct Symbolizer {
    pub(crate) files: BuildFiles,
    debug_info: Option<DebugInfo>,
    shared_addresses: SharedAddresses,
}

impl Symbolizer {
    /// Opens a run's main executable, without which the run is of no use.
    pub fn of_executable(binaries: &Binaries, id: &BuildId) -> Result<Self, BinaryError> {
        Self::open(binaries, binaries.find_executable(id)?)
    }

    /// Opens a shared library, or says why it gives no frames.
    pub fn of_library(
        binaries: &Binaries,
        id: &BuildId,
    ) -> Result<Result<Self, NoFrameReason>, BinaryError> {
        match binaries.find_library(id)? {
            Ok(files) => Self::open(binaries, files).map(Ok),
            Err(reason) => Ok(Err(reason)),
        }
    }

    pub(crate) fn open(binaries: &Binaries, files: BuildFiles) -> Result<Self, BinaryError> {
        let places = binaries.split_paths(&files);
        let file = files.dwarf.clone().filter(|_| files.instrumented || files.needs_dwarf);
        let symbols = files.symbols.as_deref().filter(|_| files.instrumented);
        let (debug_info, shared_addresses) = rayon::join(
            || file.map(|file| DebugInfo::open(file, places)).transpose(),
            || symbols.map(SharedAddresses::new).unwrap_or_default(),
        );
        let mut opened = Self { files, debug_info: None, shared_addresses };
        opened.debug_info = opened.verified(debug_info)?;
        Ok(opened)
    }

    /// Resolves ELF addresses, which must be sorted and distinct, in parallel.
    pub fn resolve(&mut self, addresses: &[u64]) -> Result<Vec<Resolved>, BinaryError> {
        Ok(self.resolve_with_ends(addresses)?.0)
    }

    pub(crate) fn resolve_with_ends(
        &mut self,
        addresses: &[u64],
    ) -> Result<(Vec<Resolved>, Vec<CallEnds>), BinaryError> {
        let resolved = match &self.debug_info {
            Some(debug_info) => debug_info.resolve(addresses),
            None if self.files.instrumented => Ok(no_frames(addresses, NoFrameReason::NoDebugInfo)),
            None => Ok(no_frames(addresses, NoFrameReason::NotInstrumented)),
        };
        let resolved = resolved.map(|mut resolved| {
            if addresses.len() >= LARGE_BATCH {
                self.release();
            }
            if self.files.instrumented {
                runtime::mark_entry_points(&self.files, addresses, &mut resolved);
            }
            let ends = self.examine_calls(addresses, &mut resolved);
            (resolved, ends)
        });
        // Later batches bring few new addresses, and would hold all these pages for nothing.
        self.release();
        self.verified(resolved)
    }

    /// Like [`Self::resolve`], but without looking for the MemProf runtime or at the machine code.
    pub(crate) fn frames(&self, addresses: &[u64]) -> Result<Vec<Resolved>, BinaryError> {
        let none = || Ok(no_frames(addresses, NoFrameReason::NoDebugInfo));
        self.verified(self.debug_info.as_ref().map_or_else(none, |it| it.resolve(addresses)))
    }

    /// The error to report when no stack of a run gave a frame, given the reason.
    pub fn explain(&self, reason: NoFrameReason) -> BinaryError {
        let (id, path) = (self.files.id.clone(), self.path());
        let missing = self.debug_info.as_ref().and_then(DebugInfo::first_missing_object);
        match (reason, missing) {
            (NoFrameReason::MissingDwo, Some((object, searched))) => {
                BinaryError::MissingDwo { id, path, object, searched }
            }
            (NoFrameReason::NoProfilingInfo, _) => BinaryError::NoProfilingInfo { id, path },
            _ if !self.files.instrumented => BinaryError::NotInstrumented { id, path },
            _ => BinaryError::NoDebugInfo { id, path },
        }
    }

    /// Looks for the names of the `wanted` GUIDs in the debug strings and the symbol table of every
    /// instrumented file in `binaries`.
    pub fn function_names(
        binaries: &Binaries,
        wanted: &HashSet<Guid>,
    ) -> Result<FunctionNames, BinaryError> {
        let mut names = FunctionNames::default();
        for id in binaries.build_ids() {
            let opened = Self::of_library(binaries, id)?;
            names.extend(opened.iter().flat_map(|it| it.own_function_names(wanted)));
        }
        Ok(names)
    }

    fn own_function_names(&self, wanted: &HashSet<Guid>) -> FunctionNames {
        let debug = self.debug_info.iter().map(|info| info.linked().section(SectionId::DebugStr));
        let symbols = self.files.symbols.iter().map(|file| file.content_of(".strtab"));
        let tables: Vec<_> = debug.map(|section| section.slice()).chain(symbols).collect();
        let strings = tables.into_par_iter().flat_map(|table| table.par_split(|&byte| byte == 0));
        (strings.filter_map(|name| str::from_utf8(name).ok()))
            .map(|name| (Guid::of(name), canonical_name(name)))
            .filter(|(guid, _)| wanted.contains(guid))
            .map(|(guid, name)| (guid, name.into()))
            .collect()
    }

    /// Adds what the machine code and the symbol table say of each call.
    fn examine_calls(&self, addresses: &[u64], resolved: &mut [Resolved]) -> Vec<CallEnds> {
        let Some(code) = self.files.code.as_deref().map(Code::new) else {
            return vec![CallEnds::default(); addresses.len()];
        };
        let is_folded = |start: u32| {
            let symbols = self.files.symbols.as_ref();
            symbols.is_some_and(|file| self.shared_addresses.is_folded(file, start.into()))
        };
        let examine = |(resolved, &address): (&mut Resolved, _)| {
            let (found, ends) = code.examine(address);
            if let Resolved::Call { traits, .. } = resolved {
                *traits |= found;
                traits.set(CallTraits::IN_FOLDED_FUNCTION, ends.function.is_some_and(is_folded));
            }
            ends
        };
        resolved.par_iter_mut().zip(addresses).with_min_len(256).map(examine).collect()
    }

    /// Whether lld could not follow the tail calls that lead from one function to another.
    pub(crate) fn is_hidden_behind_tail_calls(&self, from: u32, to: u32) -> bool {
        let code = self.files.code.as_deref().map(Code::new);
        code.is_some_and(|code| is_hidden_behind_tail_calls(&code, from.into(), to.into()))
    }

    fn release(&self) {
        self.files.in_use().for_each(|file| file.bytes.release(&file.bytes));
    }

    /// Fails if a file changed while it was read, which invalidates a result and explains an error.
    fn verified<T>(&self, result: DwarfResult<T>) -> Result<T, BinaryError> {
        let split = self.debug_info.iter().flat_map(DebugInfo::split_files);
        for file in self.files.in_use().chain(split) {
            file.bytes.verify().map_err(|cause| self.unusable(&file.path, cause))?;
        }
        result.map_err(|error| self.unusable(&self.path(), error))
    }

    fn unusable(&self, path: &Path, cause: impl Display) -> BinaryError {
        let (id, path, cause) = (self.files.id.clone(), path.to_owned(), cause.to_string());
        BinaryError::Unusable { id, path, cause }
    }

    fn path(&self) -> PathBuf {
        self.files.in_use().next().map(|file| file.path.clone()).unwrap_or_default()
    }
}
