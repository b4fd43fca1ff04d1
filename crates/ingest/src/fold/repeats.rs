//! Counts once the blocks that stay live across a run's dumps.
//!
//! A dump lists the blocks freed since the last one, and every live block as if freed now. A block
//! should count with its latest lifetime and accesses, so its copy is taken out of the earlier entry.
//! No field says which blocks were live. The times in two successive entries of a stack settle it in
//! the common cases; in the others it is estimated, and the bytes at stake are reported.

use memfleet_memprof::raw::Mib;
use memfleet_memprof::{Counters, Field};

/// An entry's blocks and times, in milliseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sighting {
    blocks: f64,
    total_lifetime: f64,
    shortest: f64,
    longest: f64,
    /// When the last block was freed or dumped.
    last_seen: f64,
}

impl From<Mib<'_>> for Sighting {
    fn from(mib: Mib) -> Self {
        let get = |field| mib.get(field) as f64;
        Self {
            blocks: get(Field::AllocCount),
            total_lifetime: get(Field::TotalLifetime),
            shortest: get(Field::MinLifetime),
            longest: get(Field::MaxLifetime),
            last_seen: get(Field::DeallocTimestamp),
        }
    }
}

/// How many blocks of an entry were in the stack's entry of the dump before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Repeats {
    All,
    None,
    About(u64),
}

/// `dumped` is when the dump that holds `earlier` was written.
pub(super) fn repeats(earlier: Sighting, later: Sighting, dumped: u32) -> Repeats {
    let dumped = f64::from(dumped);
    // Times are whole milliseconds, and a dump stamps its blocks one after another.
    let slack = 2.0 + (later.last_seen - dumped).max(0.0) / 32.0;
    if later.last_seen - later.shortest < dumped {
        return Repeats::All;
    }
    if later.last_seen - later.longest > dumped && earlier.last_seen + slack < dumped {
        return Repeats::None;
    }
    let most = earlier.blocks.min(later.blocks);
    let interval = (later.last_seen - earlier.last_seen).max(0.0);
    let oldest_lives_on = later.longest + slack >= earlier.longest + interval
        && later.longest >= interval / 2.0
        && later.total_lifetime >= interval.max(1.0);
    let estimate = if oldest_lives_on {
        // Every block that stays alive adds the interval to the total lifetime.
        let growth = later.total_lifetime - earlier.total_lifetime;
        let short_lived = interval <= slack && later.total_lifetime < later.blocks;
        match growth >= most * (interval - 1.0) {
            _ if short_lived => 0.0,
            true => most,
            false => growth / interval.max(1.0),
        }
    } else if later.longest > interval + slack {
        // Blocks outlive the interval and then die, as in a queue. At a steady rate, with lifetime L,
        // an entry has the blocks of `interval + L`, and those of L are repeats.
        let mean = later.total_lifetime / later.blocks.max(1.0);
        let lifetime = mean - interval + mean.hypot(interval);
        later.blocks * lifetime / (interval + lifetime)
    } else {
        0.0
    };
    Repeats::About(estimate.clamp(0.0, most).round() as u64)
}

/// What is left of `earlier` without the blocks that `later` repeats, if anything is.
pub(super) fn remainder(earlier: Counters, later: &Counters, repeats: Repeats) -> Option<Counters> {
    let usage = earlier.usage;
    let blocks = match repeats {
        Repeats::All => later.usage.allocations,
        Repeats::None => 0,
        Repeats::About(blocks) => blocks.into(),
    };
    if blocks == 0 {
        return Some(earlier);
    }
    let kept = usage.allocations.checked_sub(blocks).filter(|&kept| kept > 0)?;
    let share = |sum: u128| sum * kept / usage.allocations;
    let mut rest = earlier;
    rest.usage.allocations = kept;
    rest.usage.bytes = match repeats {
        Repeats::All => usage.bytes.saturating_sub(later.usage.bytes),
        _ => share(usage.bytes),
    };
    // The blocks that lived on were the old and quiet ones.
    let (lifetimes, densities) = (earlier.lifetime_span, earlier.density_span);
    let shortest = (kept * u128::from(lifetimes.min)).min(usage.lifetime);
    rest.usage.lifetime =
        usage.lifetime.saturating_sub(blocks * u128::from(lifetimes.max)).max(shortest);
    rest.usage.density = usage.density.saturating_sub(blocks * u128::from(densities.min));
    rest.accesses = share(earlier.accesses);
    rest.access_density = share(earlier.access_density);
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The entry that a dump at `now` holds for blocks with these births and deaths.
    fn sighting(lives: &[(u32, u32)], previous_dump: u32, now: u32) -> Sighting {
        let listed = lives.iter().filter(|&&(born, died)| born <= now && died > previous_dump);
        let ends = listed.clone().map(|&(_, died)| f64::from(died.min(now)));
        let lifetimes = listed.map(|&(born, died)| f64::from(died.min(now) - born));
        Sighting {
            blocks: lifetimes.clone().count() as f64,
            total_lifetime: lifetimes.clone().sum(),
            shortest: lifetimes.clone().fold(f64::MAX, f64::min),
            longest: lifetimes.fold(0.0, f64::max),
            last_seen: ends.fold(0.0, f64::max),
        }
    }

    /// What the dump at 4 s is found to repeat of the one at 3 s.
    fn found(lives: impl Iterator<Item = (u32, u32)>) -> Repeats {
        let lives: Vec<_> = lives.collect();
        repeats(sighting(&lives, 2000, 3000), sighting(&lives, 3000, 4000), 3000)
    }

    #[test]
    fn start_up_blocks_are_all_repeats() {
        assert_eq!(found((1..100).map(|born| (born, u32::MAX))), Repeats::All);
    }

    #[test]
    fn blocks_freed_well_before_a_dump_are_no_repeats() {
        assert_eq!(found([(2100, 2500), (3100, 3500)].into_iter()), Repeats::None);
    }

    #[test]
    fn a_growing_cache_repeats_all_it_had() {
        assert_eq!(found((1..=4000).map(|born| (born, u32::MAX))), Repeats::About(3000));
    }

    #[test]
    fn churn_up_to_the_dump_repeats_nothing() {
        assert_eq!(found((1..=4000).map(|born| (born, born))), Repeats::About(0));
    }

    #[test]
    fn a_queue_repeats_its_length() {
        assert_eq!(found((1..=4000).map(|born| (born, born + 1500))), Repeats::About(1500));
    }

    #[test]
    fn survivors_among_churn_are_told_by_their_lifetimes() {
        let survivors = (0..50).map(|_| (10, u32::MAX));
        assert_eq!(found(survivors.chain((1..=4000).map(|born| (born, born)))), Repeats::About(50));
    }
}
