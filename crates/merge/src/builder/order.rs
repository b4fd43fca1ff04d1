//! Sorts contexts from the outermost call.
//!
//! Stacks share long outer parts, so comparing them pairwise would read those parts again and
//! again. Instead the next few steps of each stack are packed into one integer above its context's
//! id. The integers are sorted, and each run of equal steps is then sorted by the steps
//! that follow, in parallel.

use memfleet_model::{Step, prefetch};
use rayon::prelude::*;

const ID_BITS: u32 = 32;
const GATHERED: usize = 64;
/// Below this many stacks, one thread is quicker.
const PARALLEL_FROM: usize = 4096;

/// The contexts in the order of their renumbered steps, of which there are `distinct_steps`.
pub(super) fn sort(
    stacks: &[&[Step]],
    distinct_steps: usize,
    renumber: impl Fn(Step) -> u32 + Sync,
) -> Vec<u32> {
    let step_bits = usize::BITS - distinct_steps.max(1).leading_zeros();
    let steps_per_key = ((u128::BITS - ID_BITS) / step_bits) as usize;
    let sorter = Sorter { stacks, renumber, step_bits, steps_per_key };
    let mut keys: Vec<u128> = (0..stacks.len()).into_par_iter().map(|id| id as u128).collect();
    sorter.sort(&mut keys, 0);
    keys.into_iter().map(|key| key as u32).collect()
}

struct Sorter<'a, Renumber> {
    stacks: &'a [&'a [Step]],
    renumber: Renumber,
    step_bits: u32,
    steps_per_key: usize,
}

impl<Renumber: Fn(Step) -> u32 + Sync> Sorter<'_, Renumber> {
    /// Sorts stacks whose outer `depth` steps are equal.
    fn sort(&self, mut keys: &mut [u128], mut depth: usize) {
        let steps = |key: &u128| key >> ID_BITS;
        while keys.len() > 1 {
            let parallel = keys.len() >= PARALLEL_FROM;
            if parallel {
                keys.par_chunks_mut(PARALLEL_FROM / 2)
                    .with_max_len(4)
                    .for_each(|keys| self.refill(keys, depth));
                keys.par_sort_unstable_by_key(steps);
            } else {
                self.refill(keys, depth);
                keys.sort_unstable_by_key(steps);
            }
            depth += self.steps_per_key;
            // Looping on a group that holds most keys bounds the recursion, however deep the stacks.
            let half = keys.len() / 2;
            let groups = keys.chunk_by_mut(|a, b| steps(a) == steps(b));
            let (mut large, small): (Vec<_>, Vec<_>) =
                groups.filter(|group| group.len() > 1).partition(|group| group.len() > half);
            if parallel {
                small.into_par_iter().with_max_len(16).for_each(|group| self.sort(group, depth));
            } else {
                small.into_iter().for_each(|group| self.sort(group, depth));
            }
            keys = large.pop().unwrap_or_default();
        }
    }

    /// Puts the steps from `depth` on into the keys.
    fn refill(&self, keys: &mut [u128], depth: usize) {
        let mut next_steps: [&[Step]; GATHERED] = [&[]; GATHERED];
        for keys in keys.chunks_mut(GATHERED) {
            // Each loop's cache misses overlap, since none waits for another.
            for (next, &key) in next_steps.iter_mut().zip(&*keys) {
                let stack = self.stacks[key as u32 as usize];
                let inner = &stack[..stack.len().saturating_sub(depth)];
                *next = &inner[inner.len().saturating_sub(self.steps_per_key)..];
                prefetch(next, 0, 1);
                prefetch(next, size_of_val(*next), 1);
            }
            for (key, next) in keys.iter_mut().zip(next_steps) {
                *key = self.pack(next) << ID_BITS | u128::from(*key as u32);
            }
        }
    }

    /// A stack that has ended gets zeros, and so sorts before those that go on.
    #[inline]
    fn pack(&self, steps: &[Step]) -> u128 {
        let packed = steps.iter().rev().fold(0, |packed, &step| {
            packed << self.step_bits | u128::from((self.renumber)(step) + 1)
        });
        packed << ((self.steps_per_key - steps.len()) as u32 * self.step_bits)
    }
}
