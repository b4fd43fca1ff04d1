//! One program of an index, ready to read.

use std::sync::OnceLock;

use memfleet_memprof::{
    ContextHash, Counters, DataAccess, Frame, Guid, Location, MAX_INLINE_DEPTH, Usage,
};
use memfleet_model::{CallId, CallTraits, ContextId, Jagged, Step};
use rayon::prelude::*;

use super::shard::Shard;
use crate::format::columns::{COLUMNS, MEASURED_COLUMNS, USAGE_COLUMNS, load_row};
use crate::format::container::IndexError;
use crate::format::convert::Stores;
use crate::format::stored::{Head, Placement, SHARD_CONTEXTS, StoredLocation};
use crate::ids::{FrameId, LocationId};
use crate::summary::ProgramSummary;
use crate::tally::{Measurement, Tally};

/// Few contexts have more frames.
const USUAL_FRAMES: usize = 512;

/// A physical call, or a call site that a profile listed.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// At least one, innermost first.
    pub frames: &'a [FrameId],
    /// What the binary or the profile said of it.
    pub traits: CallTraits,
    /// The callees that profiles listed for it, best rank first.
    pub callees: &'a [Guid],
}

/// Where a location is in the source. Unknown parts are empty or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place<'a> {
    /// The function's canonical linkage name.
    pub name: &'a str,
    /// The source file.
    pub file: &'a str,
    /// The line in that file.
    pub line: u32,
}

/// The owner of a mapped index, who can drop pages from memory.
pub trait Pages: Sync {
    /// Says that `part` of the index will not be read again soon.
    fn release(&self, part: &[u8]);
}

/// A program as its index holds it.
pub(crate) struct EncodedProgram<'a> {
    pub version: u64,
    pub placement: Placement,
    pub bytes: &'a [u8],
}

/// A program's contexts and what they refer to. Ids from another program make methods panic.
///
/// Only the shards, which are all integers, are read in place. The rest is copied on loading.
pub struct Program<'a> {
    summary: ProgramSummary,
    pub(crate) strings: Vec<String>,
    pub(crate) locations: Vec<StoredLocation>,
    /// Each function's locations, and each location's function.
    functions: Jagged<LocationId>,
    function_of: Vec<u32>,
    traits: Vec<CallTraits>,
    frames: Jagged<FrameId>,
    /// Each call's locations, as the bytes that LLVM hashes.
    packed: OnceLock<Jagged<[u8; 16]>>,
    callees: Jagged<Guid>,
    pub(crate) callee_ranks: Jagged<u32>,
    data_access: DataAccess,
    shards: Vec<Shard<'a>>,
    pub(crate) encoded: EncodedProgram<'a>,
    pages: Option<&'a dyn Pages>,
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        self.pages.inspect(|pages| pages.release(self.encoded.bytes));
    }
}

impl<'a> Program<'a> {
    pub(super) fn new(
        summary: ProgramSummary,
        encoded: EncodedProgram<'a>,
        pages: Option<&'a dyn Pages>,
    ) -> Result<Self, IndexError> {
        let head: Head = encoded.placement.head.read(encoded.bytes, "head")?;
        let contexts = summary.contexts as usize;
        if !ids_are_in_range(&head) || head.shards.len() != contexts.div_ceil(SHARD_CONTEXTS) {
            return Err(IndexError::Damaged("head"));
        }
        let Head { strings, locations, calls, data_access, shards } = head;
        let shards = shards.par_iter().enumerate().map(|(position, section)| {
            let contexts = SHARD_CONTEXTS.min(contexts - position * SHARD_CONTEXTS);
            Shard::new(section.access(encoded.bytes, "shard")?, position, contexts, calls.len())
                .ok_or(IndexError::Damaged("shard"))
        });
        let (mut functions, mut function_of) = (Jagged::default(), Vec::new());
        for group in locations.chunk_by(|a, b| a.function == b.function) {
            let first = function_of.len() as u32;
            function_of.extend(group.iter().map(|_| functions.len() as u32));
            functions.push((first..function_of.len() as u32).map(LocationId));
        }
        Ok(Self {
            shards: shards.collect::<Result<_, _>>()?,
            traits: calls.iter().map(|call| call.traits.load()).collect(),
            frames: calls.iter().map(|call| call.frames.iter().map(|it| it.load())).collect(),
            callees: calls.iter().map(|call| call.callees.iter().map(|it| Guid(it.1))).collect(),
            callee_ranks: calls.iter().map(|call| call.callees.iter().map(|it| it.0)).collect(),
            packed: OnceLock::new(),
            data_access: data_access.load(),
            strings,
            locations,
            functions,
            function_of,
            summary,
            encoded,
            pages,
        })
    }

    /// The program's name and totals.
    pub fn summary(&self) -> &ProgramSummary {
        &self.summary
    }

    /// The data-access records of its profiles.
    pub fn data_access(&self) -> &DataAccess {
        &self.data_access
    }

    /// The number of contexts.
    pub fn contexts(&self) -> usize {
        self.summary.contexts as usize
    }

    /// Every context, sorted from the outermost call.
    pub fn context_ids(
        &self,
    ) -> impl ExactSizeIterator<Item = ContextId> + DoubleEndedIterator + Clone + use<> {
        (0..self.contexts() as u32).map(ContextId)
    }

    /// The tries that hold the contexts, in their order.
    pub fn shards(&self) -> &[Shard<'a>] {
        &self.shards
    }

    /// The shard that holds a context.
    #[inline]
    fn shard_of(&self, context: ContextId) -> &Shard<'a> {
        &self.shards[context.0 as usize / SHARD_CONTEXTS]
    }

    /// A context's physical calls, innermost first.
    #[inline]
    pub fn stack(&self, context: ContextId) -> impl Iterator<Item = Step> + Clone {
        let shard = self.shard_of(context);
        shard.steps_from(shard.leaf(context))
    }

    /// A context's frames, innermost first.
    #[inline]
    pub fn frames(&self, context: ContextId) -> impl Iterator<Item = FrameId> + Clone {
        self.stack(context).flat_map(|step| &self.frames[step.call().0 as usize]).copied()
    }

    /// LLVM's hash of a context. It takes about a microsecond.
    pub fn context_hash(&self, context: ContextId) -> ContextHash {
        let pack = |frame: &FrameId| self.location(frame.location()).to_bytes();
        let calls = || self.frames.iter().map(|frames| frames.iter().map(pack)).collect();
        let calls = self.packed.get_or_init(calls);
        let mut packed = Vec::with_capacity(USUAL_FRAMES);
        self.stack(context).for_each(|step| packed.extend(&calls[step.call().0 as usize]));
        ContextHash::of_packed(&packed)
    }

    /// The sums that decide a context's type.
    #[inline]
    pub fn usage(&self, context: ContextId) -> Usage {
        self.tally::<USAGE_COLUMNS>(context).counters.usage
    }

    /// A context's usage, with its allocators, live bytes and runs.
    #[inline]
    pub fn measurement(&self, context: ContextId) -> Measurement {
        self.tally::<MEASURED_COLUMNS>(context).measurement()
    }

    /// All of LLVM's counters for a context.
    #[inline]
    pub fn counters(&self, context: ContextId) -> Counters {
        self.tally::<COLUMNS>(context).counters
    }

    #[inline(always)]
    pub(crate) fn tally<const N: usize>(&self, context: ContextId) -> Tally {
        load_row(self.shard_of(context).tallies.row::<N>(context.0 as usize % SHARD_CONTEXTS))
    }

    /// The number of calls. They are sorted by frames, and some are in no stack.
    pub fn calls(&self) -> usize {
        self.frames.len()
    }

    /// One call.
    #[inline]
    pub fn call(&self, CallId(call): CallId) -> Call<'_> {
        Call {
            frames: &self.frames[call as usize],
            traits: self.traits[call as usize],
            callees: &self.callees[call as usize],
        }
    }

    /// The number of locations.
    pub fn locations(&self) -> usize {
        self.locations.len()
    }

    /// One location.
    #[inline]
    pub fn location(&self, location: LocationId) -> Location {
        let StoredLocation { function, line_offset, column, .. } =
            self.locations[location.0 as usize];
        Location { function: Guid(function), line_offset, column }
    }

    /// The locations of each function. Functions are sorted by GUID, and none is empty.
    pub fn functions(&self) -> &Jagged<LocationId> {
        &self.functions
    }

    /// The position in [`Program::functions`] of the function that holds a location.
    #[inline]
    pub fn function_of(&self, location: LocationId) -> usize {
        self.function_of[location.0 as usize] as usize
    }

    /// One frame.
    #[inline]
    pub fn frame(&self, frame: FrameId) -> Frame {
        Frame { location: self.location(frame.location()), inline: frame.inline() }
    }

    /// Where a location is in the source.
    pub fn place(&self, location: LocationId) -> Place<'_> {
        let StoredLocation { name, file, line, .. } = self.locations[location.0 as usize];
        Place { name: &self.strings[name as usize], file: &self.strings[file as usize], line }
    }
}

fn ids_are_in_range(head: &Head) -> bool {
    let is_string = |id: u32| (id as usize) < head.strings.len();
    let is_frame = |id: FrameId| (id.location().0 as usize) < head.locations.len();
    head.locations.iter().all(|at| is_string(at.name) && is_string(at.file))
        && head.calls.iter().all(|call| {
            (1..=MAX_INLINE_DEPTH).contains(&call.frames.len())
                && call.frames.iter().all(|frame| is_frame(frame.load()))
        })
}
