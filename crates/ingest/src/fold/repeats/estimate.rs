//! Works out how many blocks of a stack's entry are listed again in the next dump.
//!
//! Times and sizes prove the answer in the common cases. In the others it is estimated from how the
//! total lifetime grows, to which every block that stays alive adds the interval.

use memfleet_memprof::Field;
use memfleet_memprof::raw::Mib;

/// The runtime lists a larger block only once it is freed, unless it is over-aligned.
const LARGEST_LISTED_LIVE: f64 = (128 * 1024 - 32) as f64;

/// How much fuller than on average a batch or a queue may plausibly be at a dump.
const FULLEST: f64 = 2.5;

/// An entry's blocks, with times in milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sighting {
    /// The position of its dump in the run.
    dump: usize,
    blocks: f64,
    bytes: f64,
    smallest: f64,
    largest: f64,
    total_lifetime: f64,
    shortest: f64,
    longest: f64,
    /// The birth of the block that was entered last, which is a live one if any is.
    last_born: f64,
    /// When that block was freed or dumped.
    last_seen: f64,
}

impl Sighting {
    pub fn new(mib: Mib, dump: usize) -> Self {
        let get = |field| mib.get(field) as f64;
        Self {
            dump,
            blocks: get(Field::AllocCount),
            bytes: get(Field::TotalSize),
            smallest: get(Field::MinSize),
            largest: get(Field::MaxSize),
            total_lifetime: get(Field::TotalLifetime),
            shortest: get(Field::MinLifetime),
            longest: get(Field::MaxLifetime),
            last_born: get(Field::AllocTimestamp),
            last_seen: get(Field::DeallocTimestamp),
        }
    }
}

/// A dump stamps live blocks one after another, which can take seconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct DumpTime {
    /// The last allocation that it lists.
    pub earliest_start: f64,
    pub end: f64,
}

/// How many blocks of an entry were in the stack's entry before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Repeats {
    All,
    None,
    /// About this many, which outlive the others.
    Oldest(u64),
    /// About this many, which the dump caught on their way through.
    Youngest(u64),
}

/// What each of a stack's `sightings`, from the second on, repeats of the one before.
pub(super) fn repeats<'a>(
    sightings: &'a [Sighting],
    times: &'a [DumpTime],
) -> impl Iterator<Item = Repeats> + 'a {
    let same_work = does_same_work(sightings);
    let mut history = History { first: sightings[0], same_work, hoards: false, mean_live: None };
    sightings.windows(2).map(move |it| {
        let pair = Pair { earlier: it[0], later: it[1], dumped: times[it[0].dump] };
        let found = pair.proven().unwrap_or_else(|| history.estimate(&pair));
        history.hoards = pair.keeps_all() && pair.oldest_lives_on();
        history.mean_live = Some(pair.mean_live());
        found
    })
}

/// Counts that stay level, or rise by equal steps, come from equal work between dumps.
fn does_same_work(sightings: &[Sighting]) -> bool {
    sightings.windows(3).any(|it| {
        it[2].dump == it[0].dump + 2 && it[2].blocks - it[1].blocks == it[1].blocks - it[0].blocks
    })
}

/// What a stack's earlier entries say.
struct History {
    /// It repeats nothing.
    first: Sighting,
    same_work: bool,
    /// Whether the stack freed nothing in the interval before.
    hoards: bool,
    /// See [`Pair::mean_live`], for that interval.
    mean_live: Option<f64>,
}

impl History {
    fn estimate(&self, pair: &Pair) -> Repeats {
        let Pair { earlier, later, .. } = pair;
        if pair.keeps_all() || self.hoards && pair.could_keep_all() {
            return Repeats::Oldest(earlier.blocks as u64);
        } else if pair.is_never_listed_live() {
            return Repeats::Youngest(0);
        }
        let has_survivors = pair.oldest_lives_on() && pair.mean_live() >= 1.0;
        let by_time = if has_survivors { self.survivors(pair) } else { pair.queue_length() };
        let by_count = Some(later.blocks - self.first.blocks)
            .filter(|count| self.same_work && (0.0..=FULLEST * by_time).contains(count));
        let blocks = by_count.unwrap_or(by_time).max(pair.fewest());
        let blocks = blocks.min(earlier.blocks).min(later.blocks).round() as u64;
        if has_survivors { Repeats::Oldest(blocks) } else { Repeats::Youngest(blocks) }
    }

    /// The mean over the interval includes blocks that joined on the way, as the first entry's did.
    fn survivors(&self, pair: &Pair) -> f64 {
        let at_first = self.first.total_lifetime / pair.interval();
        let joined = pair.mean_live() - self.mean_live.unwrap_or(at_first);
        pair.mean_live() - joined.max(0.0).min(at_first)
    }
}

/// Two successive entries of a stack.
struct Pair {
    earlier: Sighting,
    later: Sighting,
    /// The earlier entry's dump.
    dumped: DumpTime,
}

impl Pair {
    fn proven(&self) -> Option<Repeats> {
        let Self { earlier, later, dumped } = self;
        let apart = later.dump != earlier.dump + 1
            || earlier.largest < later.smallest
            || later.largest < earlier.smallest;
        let all_older = later.last_seen - later.shortest < dumped.end
            && (!self.is_never_listed_live() || later.last_born == earlier.last_born);
        // Had any block been live, the one entered last would have, and would have outlived the dump.
        let none_live = earlier.last_seen < dumped.earliest_start
            || later.longest + 1.0 < dumped.end - earlier.last_born;
        match () {
            () if apart => Some(Repeats::None),
            () if all_older => Some(Repeats::All),
            () if none_live && self.fewest() == 0.0 => Some(Repeats::None),
            () => None,
        }
    }

    fn is_never_listed_live(&self) -> bool {
        self.later.smallest > LARGEST_LISTED_LIVE
    }

    /// One block is a repeat if it is older than the dump, or is the buffer that a vector outgrew.
    fn fewest(&self) -> f64 {
        let Self { earlier, later, dumped } = self;
        let outgrown = earlier.largest == later.smallest && earlier.smallest < later.largest;
        f64::from(outgrown || later.last_seen - later.longest < dumped.end)
    }

    fn interval(&self) -> f64 {
        (self.later.last_seen - self.earlier.last_seen).max(1.0)
    }

    fn growth(&self) -> f64 {
        self.later.total_lifetime - self.earlier.total_lifetime
    }

    /// The blocks that were live on average over the interval, if those that died were short-lived.
    fn mean_live(&self) -> f64 {
        self.growth() / self.interval()
    }

    fn could_keep_all(&self) -> bool {
        let Self { earlier, later, .. } = self;
        (later.blocks >= earlier.blocks && later.bytes >= earlier.bytes)
            && (later.smallest <= earlier.smallest && later.largest >= earlier.largest)
    }

    /// Whether every earlier block seems to have aged by the interval, give or take the clock's tick
    /// and a dump's uneven pace.
    fn keeps_all(&self) -> bool {
        let aged = (0.9 * self.interval() - 1.0).max(0.25);
        self.could_keep_all() && self.growth() >= self.earlier.blocks * aged
    }

    fn oldest_lives_on(&self) -> bool {
        self.later.longest - self.earlier.longest >= (0.875 * self.interval() - 2.0).max(1.0)
    }

    /// At a steady rate, with lifetime L, an entry has the blocks of `interval + L`. Those of L are
    /// repeats, and as many are cut short at half their lifetime.
    fn queue_length(&self) -> f64 {
        let interval = self.interval();
        let mean = self.later.total_lifetime / self.later.blocks.max(1.0);
        let lifetime = mean - interval + (mean * mean + interval * interval).sqrt();
        self.later.blocks * lifetime / (interval + lifetime)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FOREVER: u32 = u32::MAX;

    /// A block's birth, death and size.
    type Life = (u32, u32, u32);

    /// The entry that the dump at `second` holds. Live blocks are entered last.
    fn sighting(lives: &[Life], second: u32) -> Sighting {
        let now = 1000 * second;
        let listed = lives.iter().filter(|&&(born, died, _)| born <= now && died > now - 1000);
        let mut listed: Vec<_> = listed.copied().collect();
        listed.sort_by_key(|&(_, died, _)| died);
        let empty = Sighting { smallest: f64::MAX, shortest: f64::MAX, ..Sighting::default() };
        listed.into_iter().fold(empty, |sum, (born, died, size)| {
            let [born, died, size] = [born, died.min(now), size].map(f64::from);
            Sighting {
                dump: second as usize - 1,
                blocks: sum.blocks + 1.0,
                bytes: sum.bytes + size,
                smallest: sum.smallest.min(size),
                largest: sum.largest.max(size),
                total_lifetime: sum.total_lifetime + died - born,
                shortest: sum.shortest.min(died - born),
                longest: sum.longest.max(died - born),
                last_born: born,
                last_seen: died,
            }
        })
    }

    /// With a dump every second, what the fourth is found to repeat of the third.
    fn found(lives: impl IntoIterator<Item = Life>) -> Repeats {
        let lives: Vec<_> = lives.into_iter().collect();
        let sightings = [1, 2, 3, 4].map(|second| sighting(&lives, second));
        let sightings: Vec<_> = sightings.into_iter().filter(|it| it.blocks > 0.0).collect();
        let times = [1e3, 2e3, 3e3, 4e3].map(|end| DumpTime { earliest_start: end - 1.0, end });
        repeats(&sightings, &times).last().unwrap()
    }

    fn every_millisecond(lifetime: impl Fn(u32) -> u32) -> impl Iterator<Item = Life> {
        (1..=4000u32).map(move |born| (born, born.saturating_add(lifetime(born)), 8))
    }

    #[test]
    fn start_up_blocks_are_all_repeats() {
        assert_eq!(found((1..100).map(|born| (born, FOREVER, 8))), Repeats::All);
    }

    #[test]
    fn blocks_freed_well_before_a_dump_are_no_repeats() {
        assert_eq!(found([(2100, 2500, 8), (3100, 3500, 8)]), Repeats::None);
    }

    #[test]
    fn a_growing_cache_repeats_all_it_had() {
        assert_eq!(found(every_millisecond(|_| FOREVER)), Repeats::Oldest(3000));
    }

    #[test]
    fn churn_up_to_the_dump_repeats_nothing() {
        assert_eq!(found(every_millisecond(|_| 0)), Repeats::Youngest(0));
    }

    #[test]
    fn a_queue_repeats_its_length() {
        assert_eq!(found(every_millisecond(|_| 200)), Repeats::Youngest(200));
        assert_eq!(found(every_millisecond(|_| 1500)), Repeats::Youngest(1500));
    }

    #[test]
    fn survivors_among_churn_are_told_by_their_lifetimes() {
        let survivors = (0..50).map(|_| (10, FOREVER, 8));
        assert_eq!(found(survivors.chain(every_millisecond(|_| 0))), Repeats::Oldest(50));
    }

    #[test]
    fn a_vector_repeats_the_buffer_that_it_outgrew() {
        let buffers = [(2100, 2200, 8), (2200, 2990, 16), (2990, 3010, 32), (3010, FOREVER, 64)];
        assert_eq!(found(buffers), Repeats::Youngest(1));
    }
}
