//! Works out how many blocks of a stack's record are listed again in the next dump.
//!
//! Times and sizes prove the answer in the common cases. In the others it is estimated from how the
//! total lifetime grows, to which every block that stays alive adds the interval.

use memfleet_memprof::Field;
use memfleet_memprof::raw::RawMib;

/// The runtime lists a larger block only once it is freed, unless it is over-aligned.
const LARGEST_LISTED_LIVE: f64 = (128 * 1024 - 32) as f64;

/// How much fuller or emptier than on average a batch or a queue may plausibly be at a dump.
const SWING: f64 = 2.5;

/// A record's blocks, with times in milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MibSnapshot {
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

impl MibSnapshot {
    pub fn new(mib: RawMib, dump: usize) -> Self {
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

/// When a dump was written. It stamps live blocks one after another, which can take seconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct DumpTime {
    /// The time of the last allocation that it lists, before which it cannot have started.
    pub earliest_start: f64,
    pub end: f64,
}

/// How many blocks of a record were in the stack's record before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Repeats {
    All,
    None,
    /// About this many, which outlive the others.
    Oldest(u64),
    /// About this many, which the dump caught on their way through.
    Youngest(u64),
}

/// What each of a stack's `snapshots`, from the second on, repeats of the one before.
pub(super) fn repeats<'a>(
    snapshots: &'a [MibSnapshot],
    times: &'a [DumpTime],
) -> impl Iterator<Item = Repeats> + 'a {
    let pair = |it: &[MibSnapshot]| SnapshotPair {
        earlier: it[0],
        later: it[1],
        dumped: times[it[0].dump],
    };
    let pairs = snapshots.windows(2).map(pair);
    let mut history = StackHistory {
        holds_batches: pairs.clone().any(|it| it.is_one_batch() && it.fewest() > 0.0),
        first: snapshots[0],
        same_work: does_same_work(snapshots),
        rests_at_dumps: rests_at_dumps(snapshots, times),
        ..StackHistory::default()
    };
    pairs.map(move |pair| {
        let found = pair.proven().unwrap_or_else(|| history.estimate(&pair));
        history.hoards = pair.keeps_all() && pair.oldest_lives_on();
        history.mean_live = Some(pair.mean_live());
        history.repeated = match found {
            Repeats::All => pair.later.blocks,
            Repeats::None => 0.0,
            Repeats::Oldest(blocks) | Repeats::Youngest(blocks) => blocks as f64,
        };
        found
    })
}

/// Counts that stay level, or rise by equal steps, come from equal work between dumps.
fn does_same_work(snapshots: &[MibSnapshot]) -> bool {
    snapshots.windows(3).any(|it| {
        it[2].dump == it[0].dump + 2 && it[2].blocks - it[1].blocks == it[1].blocks - it[0].blocks
    })
}

/// Whether a stack was once busy right up to a dump and yet had no block live, as the next one shows.
fn rests_at_dumps(snapshots: &[MibSnapshot], times: &[DumpTime]) -> bool {
    let next_dumps = snapshots[1..].iter().map(|it| it.dump).chain([times.len()]);
    let mut with_next = snapshots.iter().zip(next_dumps);
    with_next.any(|(it, next)| next > it.dump + 1 && it.last_seen >= times[it.dump].earliest_start)
}

/// What a stack's other records say.
#[derive(Default)]
struct StackHistory {
    /// The stack's first record, which cannot repeat any block.
    first: MibSnapshot,
    same_work: bool,
    rests_at_dumps: bool,
    /// Whether a batch was ever shown to be live at a dump.
    holds_batches: bool,
    /// Whether the stack freed nothing in the interval before.
    hoards: bool,
    /// See [`SnapshotPair::mean_live`], for that interval.
    mean_live: Option<f64>,
    /// The blocks that the earlier record repeated.
    repeated: f64,
}

impl StackHistory {
    fn estimate(&self, pair: &SnapshotPair) -> Repeats {
        let SnapshotPair { earlier, later, .. } = pair;
        if pair.keeps_all() || self.hoards && pair.could_keep_all() {
            return Repeats::Oldest(earlier.blocks as u64);
        } else if pair.is_never_listed_live() {
            return Repeats::Youngest(0);
        }
        let has_survivors = pair.oldest_lives_on() && pair.mean_live() >= 1.0;
        let by_time = if has_survivors { self.survivors(pair) } else { pair.queue_length() };
        // The first interval may have done other work, which the times then give away.
        let plausible = pair.fewest() * by_time / SWING..=by_time * SWING;
        let by_count = Some(later.blocks - self.first.blocks)
            .filter(|count| self.same_work && plausible.contains(count));
        let blocks = by_count.or(self.whole_batch(pair)).unwrap_or(by_time).max(pair.fewest());
        let blocks = blocks.min(earlier.blocks).min(later.blocks).round() as u64;
        if has_survivors { Repeats::Oldest(blocks) } else { Repeats::Youngest(blocks) }
    }

    /// Counts the repeats of a stack that allocates in batches. A dump amid a steady flow would cut
    /// some lifetimes short. If none is, it came between batches or while one whole batch was live.
    fn whole_batch(&self, pair: &SnapshotPair) -> Option<f64> {
        let earlier = &pair.earlier;
        if self.holds_batches && pair.is_one_batch() {
            return Some(earlier.blocks - self.repeated);
        }
        let none_cut = 4.0 * earlier.shortest * earlier.blocks > earlier.total_lifetime;
        (pair.fewest() == 0.0 && (none_cut || self.rests_at_dumps)).then_some(0.0)
    }

    /// Counts long-lived blocks as the mean live over the interval, less those born during it.
    fn survivors(&self, pair: &SnapshotPair) -> f64 {
        let at_first = self.first.total_lifetime / pair.interval();
        let joined = pair.mean_live() - self.mean_live.unwrap_or(at_first);
        pair.mean_live() - joined.max(0.0).min(at_first)
    }
}

/// Two successive records of a stack.
struct SnapshotPair {
    earlier: MibSnapshot,
    later: MibSnapshot,
    /// The earlier record's dump.
    dumped: DumpTime,
}

impl SnapshotPair {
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

    /// The fewest repeats possible: 1 if a block is older than the dump or a vector outgrew it.
    fn fewest(&self) -> f64 {
        let Self { earlier, later, dumped } = self;
        let outgrown = earlier.largest == later.smallest && earlier.smallest < later.largest;
        f64::from(outgrown || later.last_seen - later.longest < dumped.end)
    }

    /// Whether every block lives for about one interval.
    fn is_one_batch(&self) -> bool {
        4.0 * self.earlier.shortest > self.interval() && self.later.longest < 1.5 * self.interval()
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
        self.could_keep_all()
            && self.growth() >= self.earlier.blocks * aged
            && self.later.longest - self.earlier.longest >= self.interval() / 2.0
    }

    fn oldest_lives_on(&self) -> bool {
        self.later.longest - self.earlier.longest >= (0.875 * self.interval() - 2.0).max(1.0)
    }

    /// At a steady rate with lifetime L, a record has the blocks born during `interval + L`. Those
    /// born in the first L are repeats, and those born in the last L have lived L / 2 on average.
    fn queue_length(&self) -> f64 {
        let interval = self.interval();
        let mean = self.later.total_lifetime / self.later.blocks.max(1.0);
        let lifetime = mean - interval + (mean * mean + interval * interval).sqrt();
        self.later.blocks * lifetime / (interval + lifetime)
    }
}

#[cfg(test)]
mod tests;
