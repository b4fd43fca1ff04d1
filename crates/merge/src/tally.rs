//! What is kept of one context, and how runs add to it.

use std::ops::{Add, AddAssign};

use memfleet_memprof::{Counters, Means, Usage};
use memfleet_model::{Allocator, Run, prefetch};

/// Bytes that are live on average over a run, summed over runs by weight.
///
/// The value is fixed-point and is rounded per run, so that sums are exact in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LiveBytes(pub u128);

impl LiveBytes {
    const ONE: f64 = 65_536.0;

    /// The bytes live in the whole fleet: in all runs at once, each as often as its weight.
    pub fn fleet(self) -> f64 {
        self.0 as f64 / Self::ONE
    }

    /// The bytes live in the mean process, given its program's
    /// [`process_weight`](crate::ProgramSummary::process_weight).
    pub fn per_process(self, process_weight: u128) -> f64 {
        self.fleet() / process_weight.max(1) as f64
    }

    /// Computes `TotalSize x min(1, mean lifetime / run length)`.
    #[inline]
    fn of_run(usage: Usage, duration: u32) -> Self {
        // One process cannot pass 63 bits, and the narrow conversions are single instructions.
        let float = |value: u128| value.min(i64::MAX as u128) as i64 as f64;
        let block_time = float(usage.allocations.max(1)) * f64::from(duration.max(1));
        let live = float(usage.bytes) * (float(usage.lifetime) / block_time).min(1.0) * Self::ONE;
        Self(if live < 9e18 { (live + 0.5) as i64 as u128 } else { live as u128 })
    }
}

impl Add for LiveBytes {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for LiveBytes {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// What reports and the prediction read of a context.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    /// The sums that decide its type.
    pub usage: Usage,
    /// Bytes from `operator new` in instrumented code, and all bytes of profiles.
    pub hintable_bytes: u128,
    /// Bytes allocated inside code that gave no frames. The remaining bytes are `malloc`'s.
    pub foreign_bytes: u128,
    /// Mean live bytes. Profiles add none, since they do not say how long they ran.
    pub live: LiveBytes,
    /// The runs it occurred in, not weighted.
    pub runs: u64,
    /// The least mean lifetime and the greatest mean density of any run. If these are cold, the
    /// context is cold on every host.
    pub worst: Means,
}

/// The sum of a context over runs, in four whole cache lines.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct Tally {
    pub runs: u64,
    pub worst: Means,
    pub counters: Counters,
    pub malloc_bytes: u128,
    pub foreign_bytes: u128,
    pub live: LiveBytes,
}

impl Default for Tally {
    #[inline]
    fn default() -> Self {
        Self {
            counters: Counters::default(),
            malloc_bytes: 0,
            foreign_bytes: 0,
            live: LiveBytes(0),
            runs: 0,
            worst: Means { lifetime: f32::INFINITY, density: 0.0 },
        }
    }
}

impl Tally {
    /// Starts loading the tally into the cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(std::slice::from_ref(&self.runs), 0, size_of::<Self>() / align_of::<Self>());
    }

    /// Makes a tally of one MIB.
    #[inline(always)]
    pub fn of_mib((counters, allocator): (Counters, Allocator)) -> Self {
        let bytes_if = |kind| if allocator == kind { counters.usage.bytes } else { 0 };
        Self {
            counters,
            malloc_bytes: bytes_if(Allocator::Malloc),
            foreign_bytes: bytes_if(Allocator::Foreign),
            ..Self::default()
        }
    }

    /// Turns the sum of a run's MIBs into what the run adds to the fleet.
    #[inline(always)]
    pub fn close_run(&mut self, run: &Run) {
        let usage = self.counters.usage;
        self.runs = 1;
        self.worst = match usage.allocations {
            0 => Means { lifetime: 0.0, density: f32::INFINITY },
            _ => usage.means(),
        };
        if let Some(process) = &run.process {
            self.live = LiveBytes::of_run(usage, process.duration);
        }
        self.scale(run.weight);
    }

    #[inline(always)]
    pub fn scale(&mut self, weight: u64) {
        if weight != 1 {
            self.counters.scale(weight);
            for sum in [&mut self.malloc_bytes, &mut self.foreign_bytes, &mut self.live.0] {
                *sum = sum.saturating_mul(weight.into());
            }
        }
    }

    #[inline(always)]
    pub fn merge(&mut self, other: &Self) {
        self.counters.merge(&other.counters);
        self.malloc_bytes = self.malloc_bytes.saturating_add(other.malloc_bytes);
        self.foreign_bytes = self.foreign_bytes.saturating_add(other.foreign_bytes);
        self.live += other.live;
        self.runs = self.runs.saturating_add(other.runs);
        self.worst.lifetime = self.worst.lifetime.min(other.worst.lifetime);
        self.worst.density = self.worst.density.max(other.worst.density);
    }

    #[inline(always)]
    pub fn measurement(&self) -> Measurement {
        let Self { counters: Counters { usage, .. }, foreign_bytes, live, runs, worst, .. } = *self;
        let hintable_bytes =
            usage.bytes.saturating_sub(self.malloc_bytes).saturating_sub(foreign_bytes);
        Measurement { usage, hintable_bytes, foreign_bytes, live, runs, worst }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn live_bytes_are_the_share_of_the_run_that_blocks_lived() {
        let live = |lifetime| {
            let usage = Usage { allocations: 4, bytes: 1000, lifetime, density: 0 };
            LiveBytes::of_run(usage, 100).fleet()
        };
        assert_eq!([live(0), live(100), live(400), live(900)], [0.0, 250.0, 1000.0, 1000.0]);
    }
}
