//! Sorts contexts from the outermost call.
//!
//! Stacks share long outer parts, so comparing them pairwise would read those parts again and
//! again. Instead the next few steps of each stack are packed into one integer above its context's
//! id. The integers are sorted, and each run of equal steps is sorted on, in parallel.

use memfleet_memprof::Step;
use rayon::prelude::*;

use super::stacks::Stacks;

const ID_BITS: u32 = 32;
/// Below this many stacks, one thread is quicker.
const PARALLEL_FROM: usize = 4096;

/// The contexts in the order of their renumbered steps, of which there are `distinct_steps`.
pub(super) fn sort(
    stacks: &Stacks,
    distinct_steps: usize,
    renumber: impl Fn(Step) -> Step + Sync,
) -> Vec<u32> {
    let step_bits = usize::BITS - distinct_steps.max(1).leading_zeros();
    let sorter = Sorter { stacks, renumber, step_bits };
    let mut keys: Vec<u128> = (0..stacks.len() as u128).collect();
    sorter.sort(&mut keys, 0);
    keys.into_iter().map(|key| key as u32).collect()
}

struct Sorter<'a, Renumber> {
    stacks: &'a Stacks,
    renumber: Renumber,
    step_bits: u32,
}

impl<Renumber: Fn(Step) -> Step + Sync> Sorter<'_, Renumber> {
    fn steps_per_key(&self) -> usize {
        ((u128::BITS - ID_BITS) / self.step_bits) as usize
    }

    /// Sorts stacks whose outer `depth` steps are equal.
    fn sort(&self, mut keys: &mut [u128], mut depth: usize) {
        let steps = |key: &u128| key >> ID_BITS;
        while keys.len() > 1 {
            let parallel = keys.len() >= PARALLEL_FROM;
            if parallel {
                keys.par_iter_mut().with_min_len(1024).for_each(|key| self.refill(key, depth));
                keys.par_sort_unstable_by_key(steps);
            } else {
                keys.iter_mut().for_each(|key| self.refill(key, depth));
                keys.sort_unstable_by_key(steps);
            }
            depth += self.steps_per_key();
            // Looping on a group that holds most keys bounds the recursion, however deep the stacks.
            let half = keys.len() / 2;
            let groups = keys.chunk_by_mut(|a, b| steps(a) == steps(b));
            let (mut large, small): (Vec<_>, Vec<_>) =
                groups.filter(|group| group.len() > 1).partition(|group| group.len() > half);
            if parallel {
                small.into_par_iter().for_each(|group| self.sort(group, depth));
            } else {
                small.into_iter().for_each(|group| self.sort(group, depth));
            }
            keys = large.pop().unwrap_or_default();
        }
    }

    /// A stack that has ended gets zeros, and so sorts before those that go on.
    #[inline]
    fn refill(&self, key: &mut u128, depth: usize) {
        let stack = self.stacks.get(*key as u32);
        let inner = &stack[..stack.len().saturating_sub(depth)];
        let next = &inner[inner.len().saturating_sub(self.steps_per_key())..];
        let packed = next.iter().rev().fold(0, |packed, &step| {
            packed << self.step_bits | u128::from((self.renumber)(step).0 + 1)
        });
        let missing = (self.steps_per_key() - next.len()) as u32;
        *key = packed << (missing * self.step_bits) << ID_BITS | u128::from(*key as u32);
    }
}
