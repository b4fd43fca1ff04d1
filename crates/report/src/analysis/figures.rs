//! The sums that every view and format is made of.

use std::iter::Sum;
use std::ops::AddAssign;

use memfleet_memprof::AllocType;

use memfleet_hints::Verdict;

/// Some bytes, and the parts of them that hints are about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Split {
    /// All of them.
    pub all: u128,
    /// Those of cold contexts.
    pub cold: u128,
    /// Those whose allocator is predicted to get a cold hint, of which some may not be cold.
    pub hinted_cold: u128,
    /// Those of contexts that were cold in every run they occurred in.
    pub every_host_cold: u128,
    /// Those that a hinted binary gives a cold hint, whatever their type. 0 without the binary.
    pub built_cold: u128,
}

impl Split {
    #[inline]
    pub(super) fn new(
        bytes: u128,
        verdict: Verdict,
        cold_on_every_host: bool,
        built_cold: bool,
    ) -> Self {
        Self {
            all: bytes,
            cold: only_if(verdict.alloc_type == AllocType::Cold, bytes),
            hinted_cold: only_if(verdict.is_hinted_cold(), bytes),
            every_host_cold: only_if(cold_on_every_host, bytes),
            built_cold: only_if(built_cold, bytes),
        }
    }
}

#[inline]
pub(super) fn only_if(condition: bool, bytes: u128) -> u128 {
    if condition { bytes } else { 0 }
}

impl AddAssign for Split {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        add(&mut self.all, other.all);
        add(&mut self.cold, other.cold);
        add(&mut self.hinted_cold, other.hinted_cold);
        add(&mut self.every_host_cold, other.every_host_cold);
        add(&mut self.built_cold, other.built_cold);
    }
}

/// What one context, or any set of contexts, amounts to.
///
/// All are whole numbers, so any way of grouping contexts gives the same totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    /// How many contexts.
    pub contexts: u128,
    /// How many blocks were allocated, weighted.
    pub allocations: u128,
    /// Bytes ever allocated, weighted.
    pub bytes: Split,
    /// Mean live bytes of one process of each program.
    pub live: Split,
    /// Mean live bytes of all runs at once, weighted.
    pub fleet_live: Split,
    /// Cold bytes from an `operator new` that the compiler sees.
    pub hintable_cold_bytes: u128,
    /// Cold bytes that are not hinted cold.
    pub missed_bytes: u128,
    /// Bytes that are not cold and run with a cold hint.
    pub notcold_hinted_cold_bytes: u128,
    /// Bytes that the build's log is predicted to report cold.
    pub reported_cold_bytes: u128,
    /// Bytes that a real build reported cold. 0 without its log.
    pub logged_cold_bytes: u128,
    /// Cold bytes to which a hinted binary gives no cold hint. 0 without the binary.
    pub built_missed_bytes: u128,
    /// Bytes that are not cold, and to which a hinted binary gives a cold hint.
    pub notcold_built_cold_bytes: u128,
}

impl AddAssign for Figures {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        add(&mut self.contexts, other.contexts);
        add(&mut self.allocations, other.allocations);
        self.bytes += other.bytes;
        self.live += other.live;
        self.fleet_live += other.fleet_live;
        add(&mut self.hintable_cold_bytes, other.hintable_cold_bytes);
        add(&mut self.missed_bytes, other.missed_bytes);
        add(&mut self.notcold_hinted_cold_bytes, other.notcold_hinted_cold_bytes);
        add(&mut self.reported_cold_bytes, other.reported_cold_bytes);
        add(&mut self.logged_cold_bytes, other.logged_cold_bytes);
        add(&mut self.built_missed_bytes, other.built_missed_bytes);
        add(&mut self.notcold_built_cold_bytes, other.notcold_built_cold_bytes);
    }
}

impl Sum for Figures {
    fn sum<Parts: Iterator<Item = Self>>(parts: Parts) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

#[inline]
fn add(sum: &mut u128, part: u128) {
    *sum = sum.saturating_add(part);
}
