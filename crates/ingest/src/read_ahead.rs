//! Keeps the disk busy with the files that will be read next.
//!
//! It is only a help. Whatever fails here fails again, and is reported, when a file's turn comes.

use std::io::{self, IoSliceMut};
use std::path::Path;
use std::thread;

use rustix::fs::{Advice, fadvise};
use rustix::io::{ReadWriteFlags, preadv2};

use crate::{Mapped, open_regular};

/// Up to this size one request reads a file, so many can be under way at once.
const ONE_REQUEST: u64 = 128 << 10;

/// Runs `work` while `next` are brought into the page cache, unless they seem to be there.
pub(crate) fn reading_ahead<T>(next: &[&Path], work: impl FnOnce() -> T) -> T {
    if next.last().is_none_or(|path| read_from_cache(path).is_ok()) {
        return work();
    }
    thread::scope(|scope| {
        // A thread of its own, since it does little but wait.
        let load_all = || next.iter().for_each(|path| drop(load(path)));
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
