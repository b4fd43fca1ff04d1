//! Call stacks that share their outer frames, in LLVM's array form.
//!
//! A stack is a length followed by frame numbers, innermost first. A negative word in place of a
//! frame number jumps that far ahead, into a stack with the same outer frames:
//!
//! ```text
//! frames    0 = foo   1 = main   2 = bar
//! in file   3  0  2  -3  2  0  1       [foo, bar, main] and [foo, main]
//! here      1  0  2  -3  2  0  3
//! ```
//!
//! The array is kept last word first, so that it grows at its end and ids never change.

use foldhash::HashMap;

use crate::{Frame, MAX_CONTEXT_FRAMES, MAX_INLINE_DEPTH};

/// A stack of a [`StackArray`]. Equal stacks may have different ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StackId(pub u32);

/// The outer frames of stacks yet to be finished. The default has no frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tail {
    /// One past the position of the innermost frame.
    end: u32,
    depth: u32,
}

/// Stacks of frame numbers, built from the outside in.
#[derive(Clone, Debug, Default)]
pub struct StackArray {
    pub(crate) words: Vec<i32>,
}

impl StackArray {
    /// An empty array with room for `stacks` stacks that add `frames` frames in all.
    pub fn with_capacity(stacks: usize, frames: usize) -> Self {
        Self { words: Vec::with_capacity(2 * stacks + frames) }
    }

    /// Puts `frames`, given innermost first, inside `outer`.
    #[inline]
    pub fn extend(&mut self, outer: Tail, frames: &[u32]) -> Tail {
        if frames.is_empty() {
            return outer;
        }
        self.continue_from(outer);
        self.words.extend(frames.iter().rev().map(|&frame| frame as i32));
        Tail { end: self.words.len() as u32, depth: outer.depth + frames.len() as u32 }
    }

    /// Makes a stack of `tail`, which can still be extended.
    #[inline]
    pub fn finish(&mut self, tail: Tail) -> StackId {
        self.continue_from(tail);
        self.words.push(tail.depth as i32);
        StackId(self.words.len() as u32 - 1)
    }

    /// Adds a stack that shares nothing.
    pub fn push(&mut self, frames: &[u32]) -> StackId {
        let tail = self.extend(Tail::default(), frames);
        self.finish(tail)
    }

    /// Adds the stacks of `other`, and returns by how much their ids grow.
    pub fn append(&mut self, other: &Self) -> u32 {
        let shift = self.words.len() as u32;
        self.words.extend_from_slice(&other.words);
        shift
    }

    #[inline]
    fn continue_from(&mut self, tail: Tail) {
        let distance = self.words.len() as u32 - tail.end;
        if tail.depth > 0 && distance > 0 {
            self.words.push(-1 - distance as i32);
        }
    }
}

/// The frames and stacks of a profile.
#[derive(Clone, Debug, Default)]
pub struct Stacks {
    pub(crate) frames: Vec<Frame>,
    pub(crate) array: StackArray,
}

impl Stacks {
    /// Stacks whose frame numbers are positions in `frames`.
    pub fn new(frames: Vec<Frame>, array: StackArray) -> Self {
        Self { frames, array }
    }

    /// The frames of a stack, innermost first.
    pub fn frames(&self, stack: StackId) -> impl ExactSizeIterator<Item = Frame> {
        self.frame_numbers(stack).map(|number| self.frames[number])
    }

    /// The frame with a number that [`Stacks::frame_numbers`] gave.
    #[inline]
    pub fn frame(&self, number: u32) -> Frame {
        self.frames[number as usize]
    }

    /// The numbers of a stack's frames, innermost first.
    #[inline]
    pub fn frame_numbers(&self, stack: StackId) -> impl ExactSizeIterator<Item = usize> {
        let words = &self.array.words[..];
        let mut position = stack.0 as usize;
        (0..words[position] as usize).map(move |_| {
            position -= 1;
            if words[position] < 0 {
                position -= words[position].unsigned_abs() as usize;
            }
            words[position] as usize
        })
    }

    /// The frames of a stack's first physical call.
    pub fn first_call(&self, stack: StackId) -> impl Iterator<Item = Frame> {
        let mut inside = true;
        self.frames(stack).take_while(move |frame| std::mem::replace(&mut inside, frame.inline))
    }

    /// The number of frames that a stack from a file claims to have.
    pub(crate) fn claimed_depth(&self, stack: StackId) -> Option<usize> {
        usize::try_from(*self.array.words.get(stack.0 as usize)?).ok()
    }

    /// Whether the `depth` frames of a stack from a file all exist.
    pub(crate) fn is_whole(&self, stack: StackId, depth: usize) -> bool {
        let words = &self.array.words[..];
        let step = |position: usize, _| {
            let next = position.checked_sub(1)?;
            let next = next.checked_sub(words[next].min(0).unsigned_abs() as usize)?;
            (usize::try_from(words[next]).ok()? < self.frames.len()).then_some(next)
        };
        (0..depth).try_fold(stack.0 as usize, step).is_some()
    }

    /// Checks an allocation's stack against the limits on depth.
    pub(crate) fn check_context(&self, stack: StackId) -> Result<(), DepthError> {
        let frames = self.frames(stack);
        if frames.len() > MAX_CONTEXT_FRAMES {
            return Err(DepthError::Context);
        }
        if frames.len() > MAX_INLINE_DEPTH {
            let mut depth = 0;
            for frame in frames {
                if depth == MAX_INLINE_DEPTH {
                    return Err(DepthError::Call);
                }
                depth = if frame.inline { depth + 1 } else { 0 };
            }
        }
        Ok(())
    }

    /// Checks a call site's stack against the limit on depth.
    pub(crate) fn check_call_site(&self, stack: StackId) -> Result<(), DepthError> {
        if self.frames(stack).len() > MAX_INLINE_DEPTH { Err(DepthError::Call) } else { Ok(()) }
    }

    /// Returns a function that hashes a stack by its frames, and caches the hash of each id.
    pub fn hasher(&self, with_inline_flags: bool) -> impl FnMut(StackId) -> u128 {
        let mut known = HashMap::default();
        let mut packed = Vec::new();
        move |stack| {
            *known.entry(stack).or_insert_with(|| {
                packed.clear();
                packed.extend(self.frames(stack).map(|frame| {
                    Frame { inline: frame.inline && with_inline_flags, ..frame }.to_bytes()
                }));
                xxhash_rust::xxh3::xxh3_128(packed.as_flattened())
            })
        }
    }
}

/// A stack is deeper than any real one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DepthError {
    /// See [`MAX_CONTEXT_FRAMES`].
    #[error("a stack is deeper than the limit of {MAX_CONTEXT_FRAMES} frames")]
    Context,
    /// See [`MAX_INLINE_DEPTH`].
    #[error("a call is inlined deeper than the limit of {MAX_INLINE_DEPTH} frames")]
    Call,
}

/// Builds [`Stacks`] in which equal stacks have equal ids and all outer frames are shared.
#[derive(Debug, Default)]
pub(crate) struct StackInterner {
    pub(crate) stacks: Stacks,
    numbers: HashMap<Frame, u32>,
    children: HashMap<(Tail, u32), Tail>,
    finished: HashMap<Tail, StackId>,
}

impl StackInterner {
    pub(crate) fn number(&mut self, frame: Frame) -> u32 {
        *self.numbers.entry(frame).or_insert_with(|| {
            self.stacks.frames.push(frame);
            self.stacks.frames.len() as u32 - 1
        })
    }

    /// The stack of these frame numbers, innermost first.
    pub(crate) fn stack(&mut self, frames: &[u32]) -> StackId {
        let array = &mut self.stacks.array;
        let tail = frames.iter().rev().fold(Tail::default(), |outer, &frame| {
            *self.children.entry((outer, frame)).or_insert_with(|| array.extend(outer, &[frame]))
        });
        *self.finished.entry(tail).or_insert_with(|| array.finish(tail))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_stack_jumps_into_the_first() {
        let mut interner = StackInterner::default();
        let ids = [&[0, 1][..], &[0, 2, 1], &[0, 1], &[1], &[]].map(|stack| interner.stack(stack));
        assert_eq!(interner.stacks.array.words, [1, 0, 2, -3, 2, 0, 3, -7, 1, 0]);
        assert_eq!(ids, [2, 6, 2, 8, 9].map(StackId));
        assert!(interner.stacks.frame_numbers(ids[1]).eq([0, 2, 1]));
        assert!(interner.stacks.frame_numbers(ids[3]).eq([1]));
    }
}
