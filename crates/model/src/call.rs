//! Physical calls and the stacks that are made of them.
//!
//! A physical call is one call instruction. It has a frame for each function that was inlined at
//! that address, and a last one for the function that contains the instruction.

use std::sync::Arc;

use memfleet_memprof::Frame;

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
        /// The profile lists it as a call site in the function of each of its frames.
        const CALL_SITE = 1;
        /// The profile lists it in each function but the innermost, as it does an allocating call.
        const OUTER_CALL_SITE = 1 << 1;
        /// The instruction names its target.
        const DIRECT = 1 << 2;
        /// The instruction calls through a pointer.
        const INDIRECT = 1 << 3;
        /// The instruction has a landing pad.
        const INVOKE = 1 << 4;
        /// The instruction has no landing pad.
        const PLAIN = 1 << 5;
        /// It allocated with `operator new`, but calls a function that ends in a tail call of that.
        const TAIL_CALLS_NEW = 1 << 6;
        /// It reaches the next frame's function through more tail calls than lld searches, or
        /// through several chains of them.
        const HIDDEN_CALLEE = 1 << 7;
        /// Its function has lost an argument or its result, so that calls of it were rewritten.
        const IN_REWRITTEN_FUNCTION = 1 << 8;
        /// The linker has folded its function with an identical one.
        const IN_FOLDED_FUNCTION = 1 << 9;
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
    const ALL: [Self; 3] = [Self::Small, Self::Medium, Self::Large];

    /// The size in bytes.
    pub const fn bytes(self) -> u64 {
        [56, 80, 128][self as usize]
    }

    fn first_bit(self) -> usize {
        (1 + self as usize) * Self::FRAMES
    }
}

impl CallTraits {
    /// Records the bytes of code of each inlined frame, innermost first.
    pub fn of_inlined_sizes(bytes: impl Iterator<Item = u64> + Clone) -> Self {
        let first = |size: CodeSize| {
            let frame = bytes.clone().take(CodeSize::FRAMES).position(|it| it >= size.bytes())?;
            Some(Self::reaching(size, frame))
        };
        CodeSize::ALL.into_iter().filter_map(first).collect()
    }

    /// The flag that marks `frame` as the innermost whose inlined code reaches `size`.
    pub fn reaching(size: CodeSize, frame: usize) -> Self {
        Self::from_bits_truncate(1 << (size.first_bit() + frame))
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

/// An allocation context: a distinct sequence of locations, from the allocation outwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContextId(pub u32);

/// One physical call of a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step(pub u32);

impl Step {
    /// Packs a call with the flag that [`Step::gap`] describes.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn united_traits_keep_the_innermost_frame_of_each_size() {
        let frames = |traits: CallTraits| CodeSize::ALL.map(|size| traits.first_frame_of(size));
        let traits = CallTraits::of_inlined_sizes([10, 56, 79, 80].into_iter());
        assert_eq!(frames(traits), [Some(1), Some(3), None]);
        let other = CallTraits::of_inlined_sizes([10, 20, 200].into_iter());
        assert_eq!(frames(traits | other | CallTraits::PLAIN), [Some(1), Some(2), Some(2)]);
    }
}
