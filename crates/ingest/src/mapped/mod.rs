//! Memory-mapped files. This is the only `unsafe` code in memfleet.
//!
//! A mapping is a `&[u8]` that another process can change, which Rust assumes cannot happen. The
//! assumptions that make this tolerable:
//!
//! - Readers use safe, bounds-checked code and keep no `&str` into an index, so changed bytes can
//!   spoil a result but not memory. The exception is the instant between rkyv's check of a shard and
//!   following its three pointers: replace an index by renaming, as memfleet does, not in place.
//! - Touching a page that the file no longer backs raises SIGBUS, which kills the process unless
//!   the program has called [`handle_sigbus`].
//! - Whoever read a mapping calls [`Mapped::verify`] before trusting what they read.

#![allow(unsafe_code)]

mod sigbus;

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::ops::Deref;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;

use memmap2::{Advice, Mmap, UncheckedAdvice};

use self::sigbus::WatchSlot;
pub use self::sigbus::handle_sigbus;

/// Up to this size, reading a file is cheaper than mapping and unmapping it.
const SMALL_FILE: u64 = 128 << 10;

/// The bytes of a regular file. No descriptor stays open.
pub struct Mapped {
    bytes: Backing,
    /// The file as it was when it was opened, unless the bytes came from memory.
    origin: Option<Box<(PathBuf, Metadata)>>,
}

enum Backing {
    Read(Vec<u8>),
    Mapped(Mmap, &'static WatchSlot),
}

/// Opens a file for reading, and refuses pipes and devices instead of waiting on them.
pub fn open_regular(path: &Path) -> io::Result<(File, Metadata)> {
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((file, metadata))
}

impl Mapped {
    /// Maps the file at `path`.
    pub fn open(path: &Path) -> io::Result<Self> {
        let (file, metadata) = open_regular(path)?;
        Self::new(file, metadata, path)
    }

    /// Maps a file that has no name, so that nobody else can change it.
    pub(crate) fn unnamed(mut file: File) -> io::Result<Self> {
        file.rewind()?;
        let metadata = file.metadata()?;
        Self::new(file, metadata, Path::new(""))
    }

    fn new(file: File, metadata: Metadata, path: &Path) -> io::Result<Self> {
        let slot = if metadata.len() > SMALL_FILE { WatchSlot::claim() } else { None };
        let bytes = match slot {
            Some(slot) => {
                // SAFETY: see the module's assumptions.
                let map = unsafe { Mmap::map(&file) }.inspect_err(|_| slot.release())?;
                slot.watch(&map);
                Backing::Mapped(map, slot)
            }
            None => {
                let mut bytes = Vec::with_capacity(metadata.len() as usize);
                file.take(metadata.len()).read_to_end(&mut bytes)?;
                Backing::Read(bytes)
            }
        };
        Ok(Self { bytes, origin: Some(Box::new((path.to_owned(), metadata))) })
    }

    /// Maps in a part of the file at once, which costs less than faulting on its pages in turn.
    pub fn populate(&self, part: &[u8]) {
        if let Some((map, offset)) = self.locate(part) {
            // If the advice fails, the pages fault in as usual. Huge pages are read from the disk
            // faster, and are mapped at a twentieth of the cost.
            let _ = map.advise(Advice::HugePage);
            let _ = map.advise_range(Advice::PopulateRead, offset, part.len());
        }
    }

    /// Takes a part of the file out of this process's memory, until it is read again.
    pub fn release(&self, part: &[u8]) {
        if let Some((map, offset)) = self.locate(part) {
            // SAFETY: the mapping is shared and never written, so its pages come back as they were.
            let _ = unsafe {
                map.unchecked_advise_range(UncheckedAdvice::DontNeed, offset, part.len())
            };
        }
    }

    fn locate(&self, part: &[u8]) -> Option<(&Mmap, usize)> {
        let Backing::Mapped(map, _) = &self.bytes else { return None };
        let inside = map.as_ptr_range().contains(&part.as_ptr());
        inside.then(|| (map, part.as_ptr().addr() - map.as_ptr().addr()))
    }

    /// Fails if the file was written to, shrank or became unreadable since it was opened.
    /// Renaming another file over it, or deleting it, does no harm.
    pub fn verify(&self) -> io::Result<()> {
        let Some((path, then)) = self.origin.as_deref() else { return Ok(()) };
        let state = |file: &Metadata| (file.len(), file.mtime(), file.mtime_nsec());
        let rewritten = path.metadata().is_ok_and(|now| {
            (now.dev(), now.ino()) == (then.dev(), then.ino()) && state(&now) != state(then)
        });
        let faulted = matches!(&self.bytes, Backing::Mapped(_, slot) if slot.faulted.load(SeqCst));
        if rewritten || faulted || self.len() as u64 != then.len() {
            let cause = "the file changed while it was being read";
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, cause));
        }
        Ok(())
    }
}

impl From<Vec<u8>> for Mapped {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes: Backing::Read(bytes), origin: None }
    }
}

impl Deref for Mapped {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.bytes {
            Backing::Read(bytes) => bytes,
            Backing::Mapped(map, _) => map,
        }
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        if let Backing::Mapped(_, slot) = &self.bytes {
            slot.release();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mapped_ones() -> (tempfile::NamedTempFile, Mapped) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, vec![1; 1 << 20]).unwrap();
        let mapped = Mapped::open(file.path()).unwrap();
        (file, mapped)
    }

    #[test]
    fn a_file_that_shrinks_reads_as_zeros_even_after_a_foreign_sigbus() {
        handle_sigbus();
        // SAFETY: the handler passes the signal to that of the standard library, which returns.
        unsafe { libc::raise(libc::SIGBUS) };
        let (file, mapped) = mapped_ones();
        file.as_file().set_len(4096).unwrap();
        file.close().unwrap();
        assert_eq!(mapped.iter().map(|&byte| usize::from(byte)).sum::<usize>(), 4096);
        assert!(mapped.verify().is_err());
    }

    #[test]
    fn a_file_that_grows_fails_verification() {
        let (file, mapped) = mapped_ones();
        assert!(mapped.verify().is_ok());
        file.as_file().set_len(2 << 20).unwrap();
        assert!(mapped.verify().is_err());
    }
}
