//! The one interface through which dumps, profiles, indexes and records in memory are merged.
//!
//! A source describes itself to a [`Sink`] from the inside out, each thing once: physical calls,
//! then stacks of those calls, then the runs that allocated on those stacks.

use std::sync::Arc;

use crate::{Digest, Jagged, Losses, Run};
use memfleet_memprof::{Counters, DataAccess, Frame, Guid};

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
    pub struct CallTraits: u64 {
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
        /// For each [`CodeSize`], one bit for the first frame whose inlined code reaches it.
        const INLINED_SIZES = !0 << CodeSize::FRAMES;
    }
}

/// A size that the machine code of an inlined function may reach, with all that is inlined into it.
///
/// Clang inlines only small functions before it matches a profile, so these sizes bracket the
/// limit of that early inliner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeSize {
    /// 56 bytes.
    Small,
    /// 80 bytes.
    Medium,
    /// 128 bytes.
    Large,
}

impl CodeSize {
    /// How many of a call's frames have their size recorded.
    const FRAMES: usize = 16;
    const BYTES: [(Self, u64); 3] = [(Self::Small, 56), (Self::Medium, 80), (Self::Large, 128)];

    fn first_bit(self) -> usize {
        (1 + self as usize) * Self::FRAMES
    }
}

impl CallTraits {
    /// Records the bytes of code of each inlined frame, innermost first.
    pub fn of_inlined_sizes(bytes: impl Iterator<Item = u64> + Clone) -> Self {
        let bits = CodeSize::BYTES.into_iter().filter_map(|(size, least)| {
            let frame = bytes.clone().take(CodeSize::FRAMES).position(|bytes| bytes >= least)?;
            Some(Self::from_bits_truncate(1 << (size.first_bit() + frame)))
        });
        bits.collect()
    }

    /// The innermost frame whose inlined code is known to reach `size`.
    pub fn first_frame_of(self, size: CodeSize) -> Option<usize> {
        let frame = (self.bits() >> size.first_bit()).trailing_zeros() as usize;
        (frame < CodeSize::FRAMES).then_some(frame)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn united_traits_keep_the_innermost_frame_of_each_size() {
        let frames =
            |traits: CallTraits| CodeSize::BYTES.map(|(size, _)| traits.first_frame_of(size));
        let traits = CallTraits::of_inlined_sizes([10, 56, 79, 80].into_iter());
        assert_eq!(frames(traits), [Some(1), Some(3), None]);
        let other = CallTraits::of_inlined_sizes([10, 20, 200].into_iter());
        assert_eq!(frames(traits | other | CallTraits::PLAIN), [Some(1), Some(2), Some(2)]);
    }
}
