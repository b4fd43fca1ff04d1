//! What a set of hints does to a program's bytes.

use std::iter::Sum;
use std::ops::Add;

use memfleet_memprof::{AllocType, Thresholds};
use memfleet_merge::{LiveBytes, Program};
use memfleet_model::ContextId;

use crate::walk::{Built, Destination, Passed, Walk};

/// What some contexts amount to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// Bytes ever allocated.
    pub bytes: u128,
    /// Bytes that are live on average.
    pub live: LiveBytes,
    /// Loads and stores. A profile has them only if it has the full schema.
    pub accesses: u128,
}

impl Footprint {
    pub(crate) fn of(program: &Program, context: ContextId) -> Self {
        let (measured, counters) = (program.measurement(context), program.counters(context));
        Self { bytes: measured.usage.bytes, live: measured.live, accesses: counters.accesses }
    }
}

impl Add for Footprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_add(other.bytes),
            live: self.live + other.live,
            accesses: self.accesses.saturating_add(other.accesses),
        }
    }
}

/// Some contexts, by type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByType {
    /// The cold ones.
    pub cold: Footprint,
    /// All others.
    pub not_cold: Footprint,
    /// The bytes of the hot ones among those.
    pub(super) hot_bytes: u128,
}

impl Add for ByType {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cold: self.cold + other.cold,
            not_cold: self.not_cold + other.not_cold,
            hot_bytes: self.hot_bytes.saturating_add(other.hot_bytes),
        }
    }
}

impl Sum for ByType {
    fn sum<Parts: Iterator<Item = Self>>(parts: Parts) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

/// The contexts that end up at each destination of `walk`.
pub(super) fn sum_by_destination(
    program: &Program,
    thresholds: &Thresholds,
    walk: &Walk,
) -> Vec<ByType> {
    let mut sums = vec![ByType::default(); walk.destinations.len()];
    for (context, &destination) in program.context_ids().zip(&walk.by_context) {
        let own = Footprint::of(program, context);
        let own = match thresholds.classify(program.usage(context)) {
            AllocType::Cold => ByType { cold: own, ..ByType::default() },
            AllocType::NotCold => ByType { not_cold: own, ..ByType::default() },
            AllocType::Hot => ByType { not_cold: own, hot_bytes: own.bytes, ..ByType::default() },
        };
        sums[destination as usize] = sums[destination as usize] + own;
    }
    sums
}

/// The cold contexts that surely run cold, and the others that may, given what each slot passes.
pub(super) fn running_cold(walk: &Walk, sums: &[ByType], passed: &[Passed]) -> ByType {
    let part = |(destination, sum): (&Destination, &ByType)| {
        let passed = || destination.slots.iter().map(|&slot| passed[slot as usize]);
        let only_if = |condition, part| if condition { part } else { Footprint::default() };
        ByType {
            cold: only_if(Built::of(destination, passed()) == Built::Cold, sum.cold),
            not_cold: only_if(passed().any(Passed::may_be_cold), sum.not_cold),
            hot_bytes: 0,
        }
    };
    walk.destinations.iter().zip(sums).map(part).sum()
}
