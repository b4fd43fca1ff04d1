//! Counts once the blocks that stay live across a run's dumps.
//!
//! A dump lists the blocks freed since the last one, and then every live block as if freed now. A
//! block should count with its latest lifetime and accesses, so its copy is taken out of the earlier
//! record. No field says which blocks were live: `estimate` works it out from a stack's records.

mod estimate;

use foldhash::HashSet;
use memfleet_memprof::{Counters, Field};

use self::estimate::{DumpTime, MibSnapshot, Repeats, repeats};
use super::read::{Hit, ReadDump, RecordChunk};

/// The records of a run's dumps, with each block in only the last that lists it.
#[derive(Default)]
pub(super) struct Corrected {
    /// Their `mib_offset` is twice the position in `counters`.
    pub hits: Vec<Hit>,
    pub counters: Vec<Counters>,
    /// The most bytes that the estimated records can have in common with their successors.
    pub uncertain_bytes: u128,
}

impl Corrected {
    pub fn of(dumps: &[ReadDump]) -> Self {
        let times: Vec<_> = dumps.iter().map(time_of).collect();
        let mut records = Vec::new();
        for (position, read) in dumps.iter().enumerate() {
            let record = |&hit: &Hit| (read.dump.stack_id(hit.mib_offset), position, hit);
            records.extend(read.hits().map(record));
        }
        records.sort_unstable_by_key(|&(stack, dump, hit)| (stack, dump, hit.mib_offset));

        let (mut corrected, mut snapshots) = (Self::default(), Vec::new());
        let mib = |&(_, dump, hit): &(u64, usize, Hit)| dumps[dump].dump.mib(hit.mib_offset);
        for of_stack in records.chunk_by(|a, b| a.0 == b.0) {
            snapshots.clear();
            snapshots.extend(of_stack.iter().map(|record| MibSnapshot::new(mib(record), record.1)));
            let first = of_stack[0].2;
            for (pair, found) in of_stack.windows(2).zip(repeats(&snapshots, &times)) {
                corrected.push_rest(first, [0, 1].map(|it| mib(&pair[it]).counters()), found);
            }
            corrected.push(first, mib(&of_stack[of_stack.len() - 1]).counters());
        }
        corrected
    }

    fn push_rest(&mut self, hit: Hit, [earlier, later]: [Counters; 2], found: Repeats) {
        if matches!(found, Repeats::Oldest(_) | Repeats::Youngest(_)) {
            self.uncertain_bytes += earlier.usage.bytes.min(later.usage.bytes);
        }
        if let Some(rest) = remainder(earlier, &later, found) {
            self.push(hit, rest);
        }
    }

    fn push(&mut self, hit: Hit, counters: Counters) {
        let mib_offset = 2 * self.counters.len() as u32;
        self.hits.push(Hit { bytes: counters.usage.bytes as u64, mib_offset, ..hit });
        self.counters.push(counters);
    }
}

/// Makes sure that a stack is symbolized with the modules of the first dump that lists it. By a later
/// dump its library may have been unloaded, and another may lie at the same addresses.
pub(super) fn forget_repeated_misses(dumps: &mut [ReadDump]) {
    let mut listed = HashSet::default();
    for later in 1..dumps.len() {
        let earlier = &dumps[later - 1];
        listed.extend(earlier.hits().map(|hit| earlier.dump.stack_id(hit.mib_offset)));
        let ReadDump { dump, chunks, .. } = &mut dumps[later];
        for RecordChunk { hits, misses, .. } in chunks {
            misses.retain(|miss| {
                !listed.contains(&dump.stack_id(hits[miss.hit as usize].mib_offset))
            });
        }
    }
}

fn time_of(read: &ReadDump) -> DumpTime {
    let allocations = read.hits().map(|it| read.dump.mib(it.mib_offset).get(Field::AllocTimestamp));
    DumpTime { earliest_start: allocations.max().unwrap_or(0) as f64, end: read.clock().into() }
}

/// What is left of `earlier` without the blocks that `later` repeats, if anything is.
fn remainder(earlier: Counters, later: &Counters, repeats: Repeats) -> Option<Counters> {
    let usage = earlier.usage;
    let blocks = match repeats {
        Repeats::All => later.usage.allocations,
        Repeats::None => 0,
        Repeats::Oldest(blocks) | Repeats::Youngest(blocks) => blocks.into(),
    };
    if blocks == 0 {
        return Some(earlier);
    }
    let kept = usage.allocations.checked_sub(blocks).filter(|&kept| kept > 0)?;
    let share = |sum: u128| sum * kept / usage.allocations;
    let mut rest = earlier;
    rest.usage.allocations = kept;
    rest.usage.bytes = usage.bytes.saturating_sub(repeated_bytes(&earlier, later, blocks));
    rest.accesses = share(earlier.accesses);
    rest.access_density = share(earlier.access_density);

    let [shortest, longest] =
        [earlier.lifetime_span.min, earlier.lifetime_span.max].map(u128::from);
    let (lifetime, density) = match repeats {
        // The dump met them halfway through their lives, on average.
        Repeats::Youngest(_) => (shortest.midpoint(longest), usage.density / usage.allocations),
        _ => (longest, earlier.density_span.min.into()),
    };
    let least = (kept * shortest).min(usage.lifetime);
    rest.usage.lifetime = usage.lifetime.saturating_sub(blocks * lifetime).max(least);
    rest.usage.density = usage.density.saturating_sub(blocks * density);
    Some(rest)
}

/// Blocks that are in both records have sizes that both allow.
fn repeated_bytes(earlier: &Counters, later: &Counters, blocks: u128) -> u128 {
    if blocks == later.usage.allocations {
        return later.usage.bytes;
    }
    let smallest = earlier.size_span.min.max(later.size_span.min);
    let largest = earlier.size_span.max.min(later.size_span.max);
    let average = earlier.usage.bytes * blocks / earlier.usage.allocations;
    average.max(blocks * u128::from(smallest)).min(blocks * u128::from(largest))
}
