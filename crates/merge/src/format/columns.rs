//! The columns of a shard's table, which has one row for each context.

use memfleet_memprof::{Counters, Means, Span, Usage};

use crate::tally::{LiveBytes, Measurement, Tally};

pub const COLUMNS: usize = 27;

/// Reads the leading columns, which decide a context's type.
#[inline(always)]
pub fn load_usage([allocations, bytes, lifetime, density]: [u128; 4]) -> Usage {
    Usage { allocations, bytes, lifetime, density }
}

impl Tally {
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
    pub(crate) fn from_row(row: [u128; 10]) -> Self {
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
}
