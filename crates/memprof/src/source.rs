//! The one interface through which dumps, profiles, indexes and records in memory are merged.
//!
//! A source describes itself to a [`Sink`] from the inside out, each thing once: physical calls,
//! then stacks of those calls, then the runs that allocated on those stacks.

use std::sync::Arc;

use crate::{Counters, DataAccess, Digest, Frame, Guid, Jagged, Losses, Run};

/// The most frames that one physical call may have.
pub const MAX_INLINE_DEPTH: usize = 4096;

/// The most frames that one context may have.
pub const MAX_CONTEXT_FRAMES: usize = 65_536;

/// A frame with what the debug info says of it. Unknown parts are empty or 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NamedFrame {
    /// The frame as LLVM stores it.
    pub frame: Frame,
    /// The function's canonical linkage name.
    pub name: Arc<str>,
    /// The source file of the call.
    pub file: Arc<str>,
    /// The line in that file.
    pub line: u32,
}

impl From<Frame> for NamedFrame {
    fn from(frame: Frame) -> Self {
        Self { frame, ..Self::default() }
    }
}

bitflags::bitflags! {
    /// What is known of a physical call. Instructions with equal frames unite their traits.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct CallTraits: u32 {
        /// It is a call site of the function of each of its frames.
        const CALL_SITE = 1;
        /// It is a call site of the function of each frame but the first, as allocating calls are.
        const OUTER_CALL_SITE = 1 << 1;
        /// The instruction names its target.
        const DIRECT = 1 << 2;
        /// The instruction calls through a pointer.
        const INDIRECT = 1 << 3;
        /// The instruction has a landing pad.
        const INVOKE = 1 << 4;
        /// The instruction has no landing pad.
        const PLAIN = 1 << 5;
    }
}

/// A physical call: the frames of one call instruction, innermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallId(pub u32);

/// A distinct sequence of locations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContextId(pub u32);

/// One physical call of a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step(pub u32);

impl Step {
    /// See [`Step::gap`].
    #[inline]
    pub fn new(call: CallId, gap: bool) -> Self {
        Self(call.0 << 1 | u32::from(gap))
    }

    /// The call.
    #[inline]
    pub fn call(self) -> CallId {
        CallId(self.0 >> 1)
    }

    /// Whether frames were dropped, or the module changes, between this call and the next inner
    /// one. Neither callee GUIDs nor clones cross a gap. The innermost step has none.
    #[inline]
    pub fn gap(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Who served an allocation, as far as hints are concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Allocator {
    /// `operator new`, called from instrumented code; or unknown, as in a profile.
    Hintable,
    /// `malloc` and its kin, called from instrumented code.
    Malloc,
    /// Any allocator, called from code that gave no frames.
    Foreign,
}

/// What one run allocated, as entries that are read on demand so that dumps need no copying.
pub trait Samples: Sync {
    /// The run.
    fn run(&self) -> &Run;

    /// Each entry's context and its key for [`Samples::sample`], sorted by context.
    fn entries(&self) -> &[(ContextId, u32)];

    /// One entry.
    fn sample(&self, key: u32) -> (Counters, Allocator);

    /// Says that an entry will be read soon.
    fn prefetch(&self, _key: u32) {}
}

/// Receives the measurements of one program.
pub trait Sink {
    /// Names a physical call, or a call site, of at least one frame. Equal frames get equal ids.
    fn add_call(&mut self, frames: &[NamedFrame]) -> CallId;

    /// Adds to what is known of a call.
    fn add_traits(&mut self, call: CallId, traits: CallTraits);

    /// Adds the callees that a profile lists for a call site, in its order.
    fn add_callees(&mut self, call: CallId, callees: &[Guid]);

    /// Returns the context of each stack. Stacks are not empty and run from the innermost call.
    /// Batches are worked on in parallel, so a few thousand stacks make a good one.
    fn add_stacks(&mut self, batches: Vec<Jagged<Step>>) -> Vec<ContextId>;

    /// Adds whole runs. Entries of one run and context are summed first.
    fn add_runs(&mut self, runs: &[impl Samples]);

    /// Adds bytes that are in no context or in doubt, already weighted.
    fn add_losses(&mut self, losses: &Losses);

    /// Adds a data-access profile, `weight` times.
    fn add_data_access(&mut self, data: &DataAccess, weight: u64);
}

/// An already symbolized profile, which is merged as one run.
pub trait Source {
    /// A hash of the content, so that a profile met twice counts once.
    fn id(&self) -> Digest;

    /// Adds the whole profile to `sink` as `run`.
    fn feed(&self, run: &Run, sink: &mut impl Sink);
}
