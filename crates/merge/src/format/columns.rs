//! The columns of a shard's table, which has one row for each context.

use super::convert::Stores;
use crate::tally::Tally;

pub const COLUMNS: usize = 27;

/// How many leading columns make a `Usage`, and a `Measurement`.
pub const USAGE_COLUMNS: usize = 4;
pub const MEASURED_COLUMNS: usize = 10;

macro_rules! columns {
    ($it:ident: $($field:expr,)*) => {
        #[inline(always)]
        pub fn store_row($it: &Tally) -> [u128; COLUMNS] {
            [$(u128::store($field)),*]
        }

        /// Reads the first `N` columns. The other fields keep their defaults.
        #[inline(always)]
        pub fn load_row<const N: usize>(row: [u128; N]) -> Tally {
            let (mut $it, mut cells) = (Tally::default(), row.iter());
            $(if let Some(&cell) = cells.next() { $field = cell.load() })*
            $it
        }
    };
}

columns! { it:
    it.counters.usage.allocations, it.counters.usage.bytes,
    it.counters.usage.lifetime, it.counters.usage.density,
    it.malloc_bytes, it.foreign_bytes, it.live.0, it.runs, it.worst.lifetime, it.worst.density,
    it.counters.accesses, it.counters.access_density,
    it.counters.events[0], it.counters.events[1], it.counters.events[2], it.counters.events[3],
    it.counters.data_type,
    it.counters.access_span.min, it.counters.access_span.max,
    it.counters.size_span.min, it.counters.size_span.max,
    it.counters.lifetime_span.min, it.counters.lifetime_span.max,
    it.counters.access_density_span.min, it.counters.access_density_span.max,
    it.counters.density_span.min, it.counters.density_span.max,
}

#[test]
fn every_column_is_read_back_as_written() {
    let row = std::array::from_fn(|column| 1000 + column as u128);
    assert_eq!(store_row(&load_row(row)), row);
}
