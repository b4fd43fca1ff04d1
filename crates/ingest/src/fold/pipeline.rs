//! Reads and decompresses the next batch of files while the current one is folded.
//!
//! Each file is opened by a task on rayon's pool, so `-j` bounds readers and folders together. The
//! tasks send their files through a bounded channel, and at most one batch is in it at a time.

use std::io::{self, IoSliceMut};
use std::path::{Path, PathBuf};
use std::thread;

use crossbeam::channel::{Receiver, bounded};
use rayon::{Scope, Yield};
use rustix::fs::{Advice, fadvise};
use rustix::io::{ReadWriteFlags, preadv2};

use super::file::OpenFile;
use crate::{InputError, Mapped, open_regular};

/// Larger batches make threads wait for each other less often, but keep more pages mapped.
const BATCH_BYTES_PER_THREAD: u64 = 24 << 20;
const BATCH_FILES: usize = 1024;

/// Up to this size one request reads a file, so many can be under way at once.
const ONE_REQUEST: u64 = 128 << 10;

/// A file that holds dumps of the build being folded, and perhaps of others.
#[derive(Debug)]
pub struct DumpFile {
    /// The caller's number for the file.
    pub input: usize,
    /// The file's path.
    pub path: PathBuf,
    /// How many runs each of its runs stands for.
    pub weight: u64,
    /// About how many bytes it holds.
    pub size: u64,
}

pub(super) type Opened<'f> = (&'f DumpFile, Result<OpenFile, InputError>);

/// Delivers the files of a batch as they are opened, each with its position.
type Delivery<'f> = Receiver<(usize, Opened<'f>)>;

pub(super) struct Pipeline<'s, 'f> {
    scope: &'s Scope<'f>,
    /// The files of the next batch, and those after it.
    pub upcoming: &'f [DumpFile],
    later: &'f [DumpFile],
    receiver: Option<Delivery<'f>>,
}

impl<'s, 'f> Pipeline<'s, 'f> {
    pub fn new(scope: &'s Scope<'f>, mut later: &'f [DumpFile]) -> Self {
        Self { scope, upcoming: take_batch(&mut later), later, receiver: None }
    }

    /// Lets idle threads open the next batch, and hash it too.
    pub fn read_ahead(&mut self) {
        self.receiver = Some(self.spawn(OpenFile::prepare));
    }

    /// Waits for the next batch, and opens it first unless it was read ahead.
    pub fn next_batch(&mut self) -> Vec<Opened<'f>> {
        let receiver = self.receiver.take().unwrap_or_else(|| self.spawn(OpenFile::open));
        // This may be the pool's only thread, so it blocks only when every task has been taken.
        while !receiver.is_full() && rayon::yield_now() == Some(Yield::Executed) {}
        let mut batch = Vec::from_iter(receiver);
        batch.sort_unstable_by_key(|&(position, _)| position);
        self.upcoming = take_batch(&mut self.later);
        batch.into_iter().map(|(_, opened)| opened).collect()
    }

    fn spawn(&self, open: fn(&Path) -> Result<OpenFile, InputError>) -> Delivery<'f> {
        let (sender, receiver) = bounded(self.upcoming.len());
        for (position, file) in self.upcoming.iter().enumerate() {
            let sender = sender.clone();
            self.scope.spawn(move |_| drop(sender.send((position, (file, open(&file.path))))));
        }
        receiver
    }
}

fn take_batch<'f>(files: &mut &'f [DumpFile]) -> &'f [DumpFile] {
    let threads = rayon::current_num_threads();
    let mut room = BATCH_BYTES_PER_THREAD * threads as u64;
    let fitting = files.iter().take(BATCH_FILES).take_while(|file| {
        let has_room = room > 0;
        room = room.saturating_sub(file.size);
        has_room
    });
    // Threads can share a dump but are quicker with one each, so round up to whole rounds of them.
    let count = fitting.count();
    let count = if count < threads { count } else { count.next_multiple_of(threads) };
    files.split_off(..count.min(files.len())).expect("they are some of the files")
}

/// Runs `work` while a thread of its own waits for the disk to bring `next` into the page cache.
/// A file that fails here fails again, and is reported, when it is opened.
pub(super) fn warming_cache<T>(next: &[DumpFile], work: impl FnOnce() -> T) -> T {
    if next.last().is_none_or(|file| read_from_cache(&file.path).is_ok()) {
        return work();
    }
    thread::scope(|scope| {
        let load_all = || next.iter().for_each(|file| drop(load(&file.path)));
        drop(thread::Builder::new().spawn_scoped(scope, load_all));
        work()
    })
}

/// Fails if the file's last byte would have to come from the disk.
fn read_from_cache(path: &Path) -> io::Result<usize> {
    let (file, metadata) = open_regular(path)?;
    fadvise(&file, 0, None, Advice::Random)?;
    let last_byte = metadata.len().saturating_sub(1);
    Ok(preadv2(&file, &mut [IoSliceMut::new(&mut [0])], last_byte, ReadWriteFlags::NOWAIT)?)
}

fn load(path: &Path) -> io::Result<()> {
    let (file, metadata) = open_regular(path)?;
    if metadata.len() <= ONE_REQUEST {
        return Ok(fadvise(&file, 0, None, Advice::WillNeed)?);
    }
    Mapped::open(path).map(|mapped| mapped.populate(&mapped))
}
