//! How many bytes other lifetime thresholds would make cold.

use memfleet_memprof::Thresholds;

use crate::analysis::{Analysis, Figures};

/// Thresholds that people would choose, about evenly spaced on a logarithmic scale.
const STEPS_OF_A_DECADE: [u32; 10] = [10, 12, 15, 20, 25, 30, 40, 50, 60, 80];

/// LLVM turns the threshold into milliseconds in 32 bits.
const LONGEST_SECONDS: u32 = u32::MAX / 1000;

/// A threshold in seconds, and the allocated and the live bytes that are cold with it.
pub(super) type Point = (u32, u128, u128);

/// From 0 seconds to where nothing is cold, or to the report's own threshold if that is later.
pub(super) fn points(analysis: &Analysis) -> Vec<Point> {
    let current = analysis.thresholds().ave_lifetime_cold_threshold.min(LONGEST_SECONDS);
    let seconds = grid(current);
    let with = |&ave_lifetime_cold_threshold: &u32| Thresholds {
        ave_lifetime_cold_threshold,
        ..*analysis.thresholds()
    };
    let by_reach = analysis.sum_by(|context| {
        let means = analysis.program().usage(context).means();
        seconds.partition_point(|seconds| with(seconds).is_cold(means))
    });
    let point = |(place, &seconds): (usize, &u32)| {
        let cold = by_reach.iter().filter(|(reach, _)| place < *reach);
        let cold: Figures = cold.map(|&(_, figures)| figures).sum();
        (seconds, cold.bytes.all, cold.live.all)
    };
    let mut points: Vec<_> = seconds.iter().enumerate().map(point).collect();
    let last = points.iter().position(|&(at, bytes, _)| bytes == 0 && at >= current.max(1));
    points.truncate(last.map_or(points.len(), |last| last + 1));
    points
}

fn grid(current: u32) -> Vec<u32> {
    let decades = (0..6).flat_map(|power| STEPS_OF_A_DECADE.map(|step| step * 10u32.pow(power)));
    let mut seconds: Vec<_> = (0..10).chain(decades).chain([current]).collect();
    seconds.retain(|&seconds| seconds <= LONGEST_SECONDS);
    seconds.sort_unstable();
    seconds.dedup();
    seconds
}
