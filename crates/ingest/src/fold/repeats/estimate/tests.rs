//! The estimate, on blocks whose lives are known.

use super::*;

const FOREVER: u32 = u32::MAX;

/// A block's birth, death and size.
type Life = (u32, u32, u32);

/// The record that the dump at `second` holds. Live blocks are entered last.
fn snapshot(lives: &[Life], second: u32) -> MibSnapshot {
    let now = 1000 * second;
    let listed = lives.iter().filter(|&&(born, died, _)| born <= now && died > now - 1000);
    let mut listed: Vec<_> = listed.copied().collect();
    listed.sort_by_key(|&(_, died, _)| died);
    let empty = MibSnapshot { smallest: f64::MAX, shortest: f64::MAX, ..MibSnapshot::default() };
    listed.into_iter().fold(empty, |sum, (born, died, size)| {
        let [born, died, size] = [born, died.min(now), size].map(f64::from);
        MibSnapshot {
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
    let snapshots = [1, 2, 3, 4].map(|second| snapshot(&lives, second));
    let snapshots: Vec<_> = snapshots.into_iter().filter(|it| it.blocks > 0.0).collect();
    let times = [1e3, 2e3, 3e3, 4e3].map(|end| DumpTime { earliest_start: end - 1.0, end });
    repeats(&snapshots, &times).last().unwrap()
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
fn batches_that_are_freed_right_before_each_dump_repeat_nothing() {
    let batch = |second: u32| vec![(1000 * second + 1, 1000 * (second + 1), 8); 10 << second];
    assert_eq!(found((0..4).flat_map(batch)), Repeats::Youngest(0));
}

#[test]
fn a_batch_that_is_held_over_each_dump_is_repeated_whole() {
    let sizes = [70, 30, 50, 40];
    let batch =
        |second: u32| vec![(1000 * second + 2, 1000 * second + 1003, 8); sizes[second as usize]];
    assert_eq!(found((0..4).flat_map(batch)), Repeats::Youngest(50));
}

#[test]
fn a_vector_repeats_the_buffer_that_it_outgrew() {
    let buffers = [(2100, 2200, 8), (2200, 2990, 16), (2990, 3010, 32), (3010, FOREVER, 64)];
    assert_eq!(found(buffers), Repeats::Youngest(1));
}
