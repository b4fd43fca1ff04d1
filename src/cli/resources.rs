//! Fits the process to its machine and to the limits that `ulimit` sets.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit};

/// glibc reserves 64 MiB of addresses for each thread, and most must be left for the work.
const ADDRESS_SPACE_PER_THREAD: u64 = 256 << 20;

/// Idle threads look for work in all the others, so thousands of them bring a machine to a halt.
const MOST_THREADS_PER_CORE: usize = 8;

/// Starts `threads` threads, or one per core if that is 0, as far as there is room for them.
pub fn start_threads(threads: usize) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if threads == 0 { cores } else { threads.min(MOST_THREADS_PER_CORE * cores) };
    let room = getrlimit(Resource::As).current.unwrap_or(u64::MAX) / ADDRESS_SPACE_PER_THREAD;
    let threads = threads.min(room as usize).max(1);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread();
    pool.build_global().with_context(|| format!("{threads} threads cannot be started; lower -j"))
}

/// Makes `ulimit -f` fail a write, as a full disk does, where it would kill the process.
pub fn survive_file_size_limit() -> Result<()> {
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::new(AtomicBool::new(false)))?;
    Ok(())
}
