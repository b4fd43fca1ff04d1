//! Wall time per phase of a command.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// A step of the pipeline. Phases follow one another, and each uses all threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Finding inputs and binaries, and reading their headers.
    Survey,
    /// Mapping and checking dumps, hashing their stacks, and parsing profiles.
    Read,
    /// Turning new stacks into contexts, which takes symbolizing their new addresses.
    Symbolize,
    /// Adding runs and indexes to the contexts.
    Sum,
    /// Sorting contexts, building shards and writing them.
    Index,
    /// Turning an index into a profile or a report.
    Render,
    /// Waiting for the disk.
    Sync,
}

/// The name of each [`Phase`], in order.
const NAMES: [&str; 7] = ["survey", "read", "symbolize", "sum", "index", "render", "sync"];

/// The time spent in each phase so far.
#[derive(Debug, Default)]
pub struct Timings {
    nanoseconds: [AtomicU64; NAMES.len()],
}

impl Timings {
    /// Counts the time until the result is dropped toward `phase`.
    #[must_use]
    pub fn start(&self, phase: Phase) -> Stopwatch<'_> {
        Stopwatch { total: &self.nanoseconds[phase as usize], started: Instant::now() }
    }

    /// The name and the time of each phase that ran.
    pub fn phases(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let times = self.nanoseconds.iter().map(|total| Duration::from_nanos(total.load(Relaxed)));
        NAMES.into_iter().zip(times).filter(|(_, time)| !time.is_zero())
    }
}

/// See [`Timings::start`].
#[derive(Debug)]
pub struct Stopwatch<'a> {
    total: &'a AtomicU64,
    started: Instant,
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        self.total.fetch_add(self.started.elapsed().as_nanos() as u64, Relaxed);
    }
}
