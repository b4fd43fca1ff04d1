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

impl Phase {
    /// Each phase with its name, in order.
    const ALL: [(Self, &str); 7] = [
        (Self::Survey, "survey"),
        (Self::Read, "read"),
        (Self::Symbolize, "symbolize"),
        (Self::Sum, "sum"),
        (Self::Index, "index"),
        (Self::Render, "render"),
        (Self::Sync, "sync"),
    ];
}

/// The time spent in each phase so far.
#[derive(Debug, Default)]
pub struct Timings {
    nanoseconds: [AtomicU64; Phase::ALL.len()],
}

impl Timings {
    /// Counts the time until the result is dropped toward `phase`.
    #[must_use]
    pub fn start(&self, phase: Phase) -> Stopwatch<'_> {
        Stopwatch { total: &self.nanoseconds[phase as usize], started: Instant::now() }
    }

    /// The name and the time of each phase that ran.
    pub fn phases(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let time = |phase| Duration::from_nanos(self.nanoseconds[phase as usize].load(Relaxed));
        Phase::ALL.into_iter().map(move |(it, name)| (name, time(it))).filter(|it| !it.1.is_zero())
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
