//! What is kept of one context, and how runs add to it.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use memfleet_memprof::{Counters, Means, Span, Usage};
use memfleet_model::{Allocator, Run, prefetch};

/// Bytes that are live on average over a run, summed over runs by weight.
///
/// Fixed-point, and rounded per run, so that sums are exact in any order.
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

    /// `TotalSize x min(1, mean lifetime / run length)`.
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

impl Sum for LiveBytes {
    fn sum<Parts: Iterator<Item = Self>>(parts: Parts) -> Self {
        parts.fold(Self::default(), Add::add)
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

/// The leading columns of a row that a [`Measurement`] is made of.
pub(crate) const MEASURED_COLUMNS: usize = 10;
pub(crate) const COLUMNS: usize = 27;

/// The sum of a context over runs, in four whole cache lines.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct Tally {
    runs: u64,
    worst: Means,
    pub counters: Counters,
    malloc_bytes: u128,
    foreign_bytes: u128,
    live: LiveBytes,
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
    /// Starts loading all of it.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(std::slice::from_ref(&self.runs), 0, size_of::<Self>() / align_of::<Self>());
    }

    /// One entry of a run.
    #[inline(always)]
    pub fn of_entry((counters, allocator): (Counters, Allocator)) -> Self {
        let bytes_if = |kind| if allocator == kind { counters.usage.bytes } else { 0 };
        Self {
            counters,
            malloc_bytes: bytes_if(Allocator::Malloc),
            foreign_bytes: bytes_if(Allocator::Foreign),
            ..Self::default()
        }
    }

    /// Turns the sum of a run's entries into what the run adds to the fleet.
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

    /// The columns of the index, in their order.
    #[inline(always)]
    pub fn to_row(self) -> [u128; COLUMNS] {
        let counters = &self.counters;
        [
            counters.usage.allocations,
            counters.usage.bytes,
            counters.usage.lifetime,
            counters.usage.density,
            self.malloc_bytes,
            self.foreign_bytes,
            self.live.0,
            self.runs.into(),
            self.worst.lifetime.to_bits().into(),
            self.worst.density.to_bits().into(),
            counters.accesses,
            counters.access_density,
            counters.events[0].into(),
            counters.events[1].into(),
            counters.events[2].into(),
            counters.events[3].into(),
            counters.data_type.into(),
            counters.access_span.min.into(),
            counters.access_span.max.into(),
            counters.size_span.min.into(),
            counters.size_span.max.into(),
            counters.lifetime_span.min.into(),
            counters.lifetime_span.max.into(),
            counters.access_density_span.min.into(),
            counters.access_density_span.max.into(),
            counters.density_span.min.into(),
            counters.density_span.max.into(),
        ]
    }

    #[inline(always)]
    pub fn from_row(row: [u128; COLUMNS]) -> Self {
        let measured = Measurement::from_row(std::array::from_fn(|column| row[column]));
        let span = |column: usize| Span { min: row[column] as u32, max: row[column + 1] as u32 };
        Self {
            counters: Counters {
                usage: measured.usage,
                accesses: row[10],
                access_density: row[11],
                events: std::array::from_fn(|event| row[12 + event] as u64),
                data_type: row[16] as u64,
                access_span: Span { min: row[17] as u64, max: row[18] as u64 },
                size_span: span(19),
                lifetime_span: span(21),
                access_density_span: span(23),
                density_span: span(25),
            },
            malloc_bytes: row[4],
            foreign_bytes: measured.foreign_bytes,
            live: measured.live,
            runs: measured.runs,
            worst: measured.worst,
        }
    }
}

impl Measurement {
    #[inline(always)]
    pub(crate) fn from_row(row: [u128; MEASURED_COLUMNS]) -> Self {
        let [allocations, bytes, lifetime, density, malloc, foreign, live, runs, least, most] = row;
        Self {
            usage: Usage { allocations, bytes, lifetime, density },
            hintable_bytes: bytes.saturating_sub(malloc).saturating_sub(foreign),
            foreign_bytes: foreign,
            live: LiveBytes(live),
            runs: runs as u64,
            worst: Means {
                lifetime: f32::from_bits(least as u32),
                density: f32::from_bits(most as u32),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_is_read_back_as_written() {
        let row = std::array::from_fn(|column| 1000 + column as u128);
        assert_eq!(Tally::from_row(row).to_row(), row);
    }

    #[test]
    fn live_bytes_are_the_share_of_the_run_that_blocks_lived() {
        let live = |lifetime| {
            let usage = Usage { allocations: 4, bytes: 1000, lifetime, density: 0 };
            LiveBytes::of_run(usage, 100).fleet()
        };
        assert_eq!([live(0), live(100), live(400), live(900)], [0.0, 250.0, 1000.0, 1000.0]);
    }
}
