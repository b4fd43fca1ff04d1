//! One program of an index, ready to read.

use std::sync::OnceLock;

use memfleet_memprof::{
    ContextHash, Counters, DataAccess, Frame, Guid, Location, MAX_INLINE_DEPTH, Usage,
};
use memfleet_model::{CallId, CallTraits, ContextId, Jagged, Step};
use rayon::prelude::*;

use crate::layout::{
    ArchivedHead, ArchivedStoredLocation, ArchivedSymbols, IndexError, Section, copy_out,
};
use crate::shard::SHARD_CONTEXTS;
use crate::tally::Tally;
use crate::{Measurement, Pages, ProgramSummary, Shard};

/// Few contexts have more frames.
const USUAL_FRAMES: usize = 512;

/// A location of one program. In an index, ids are in the order of their locations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocationId(pub u32);

/// A location of one program, with its inline flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameId(pub u32);

impl FrameId {
    /// Ids are below twice the number of locations.
    #[inline]
    pub fn new(location: LocationId, inline: bool) -> Self {
        Self(location.0 << 1 | u32::from(inline))
    }

    /// Where the call is made.
    #[inline]
    pub fn location(self) -> LocationId {
        LocationId(self.0 >> 1)
    }

    /// Whether the function was inlined into the next outer frame's.
    #[inline]
    pub fn inline(self) -> bool {
        self.0 & 1 == 1
    }
}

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

/// A program's contexts and what they refer to. Ids from another program make methods panic.
pub struct Program<'a> {
    summary: ProgramSummary,
    // rkyv's pointers are all followed on loading, so that none is read after the file may change.
    pub(crate) strings: Vec<&'a str>,
    pub(crate) locations: &'a [ArchivedStoredLocation],
    traits: Vec<CallTraits>,
    frames: Jagged<FrameId>,
    /// By call: its locations as they are hashed.
    packed: OnceLock<Jagged<[u8; 16]>>,
    callees: Jagged<Guid>,
    pub(crate) callee_ranks: Jagged<u32>,
    data_access: DataAccess,
    shards: Vec<Shard<'a>>,
    bytes: &'a [u8],
    pages: Option<&'a dyn Pages>,
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        self.pages.inspect(|pages| pages.release(self.bytes));
    }
}

impl<'a> Program<'a> {
    pub(crate) fn new(
        summary: ProgramSummary,
        head: &'a ArchivedHead,
        bytes: &'a [u8],
        pages: Option<&'a dyn Pages>,
    ) -> Result<Self, IndexError> {
        let (symbols, contexts) = (&head.symbols, summary.contexts as usize);
        if !ids_are_in_range(symbols) || head.shards.len() != contexts.div_ceil(SHARD_CONTEXTS) {
            return Err(IndexError::Damaged("head"));
        }
        let shards = head.shards.par_iter().enumerate().map(|(position, section)| {
            let stored = copy_out::<Section>(section).access(bytes, "shard")?;
            let contexts = SHARD_CONTEXTS.min(contexts - position * SHARD_CONTEXTS);
            Shard::new(stored, position, contexts, symbols.calls.len())
                .ok_or(IndexError::Damaged("shard"))
        });
        Ok(Self {
            shards: shards.collect::<Result<_, _>>()?,
            frames: (symbols.calls.iter())
                .map(|call| call.frames.iter().map(|frame| FrameId(frame.into())))
                .collect(),
            callees: (symbols.calls.iter())
                .map(|call| call.callees.iter().map(|ranked| Guid(ranked.1.into())))
                .collect(),
            packed: OnceLock::new(),
            data_access: copy_out(&head.data_access),
            callee_ranks: (symbols.calls.iter())
                .map(|call| call.callees.iter().map(|ranked| ranked.0.into()))
                .collect(),
            traits: (symbols.calls.iter())
                .map(|call| CallTraits::from_bits_truncate(call.traits.into()))
                .collect(),
            strings: symbols.strings.iter().map(|string| string.as_str()).collect(),
            locations: &symbols.locations,
            summary,
            bytes,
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
    pub fn shard_of(&self, context: ContextId) -> &Shard<'a> {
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
        let [allocations, bytes, lifetime, density] = self.row(context);
        Usage { allocations, bytes, lifetime, density }
    }

    /// A context's usage, and what only dumps say of it.
    #[inline]
    pub fn measurement(&self, context: ContextId) -> Measurement {
        Measurement::from_row(self.row(context))
    }

    /// All of LLVM's counters for a context.
    #[inline]
    pub fn counters(&self, context: ContextId) -> Counters {
        Tally::from_row(self.row(context)).counters
    }

    #[inline]
    pub(crate) fn row<const N: usize>(&self, context: ContextId) -> [u128; N] {
        self.shard_of(context).tallies.row(context.0 as usize % SHARD_CONTEXTS)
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
        let stored = &self.locations[location.0 as usize];
        Location {
            function: Guid(stored.function.into()),
            line_offset: stored.line_offset.into(),
            column: stored.column.into(),
        }
    }

    /// One frame.
    #[inline]
    pub fn frame(&self, frame: FrameId) -> Frame {
        Frame { location: self.location(frame.location()), inline: frame.inline() }
    }

    /// Where a location is in the source.
    pub fn place(&self, location: LocationId) -> Place<'a> {
        let stored = &self.locations[location.0 as usize];
        let string = |id: u32| self.strings[id as usize];
        Place {
            name: string(stored.name.into()),
            file: string(stored.file.into()),
            line: stored.line.into(),
        }
    }
}

fn ids_are_in_range(symbols: &ArchivedSymbols) -> bool {
    let is_string = |id: u32| (id as usize) < symbols.strings.len();
    let is_frame = |id: u32| (FrameId(id).location().0 as usize) < symbols.locations.len();
    symbols.locations.iter().all(|at| is_string(at.name.into()) && is_string(at.file.into()))
        && symbols.calls.iter().all(|call| {
            (1..=MAX_INLINE_DEPTH).contains(&call.frames.len())
                && call.frames.iter().all(|frame| is_frame(frame.into()))
        })
}
