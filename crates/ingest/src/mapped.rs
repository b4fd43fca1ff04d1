//! Memory-mapped files. This is the only `unsafe` code in memfleet.
//!
//! A mapping is a `&[u8]` that another process can change, which Rust assumes cannot happen. The
//! assumptions that make this tolerable:
//!
//! - Readers use safe, bounds-checked code, so changed bytes can spoil a result but not memory. The
//!   exception is the instant between rkyv's check of an index section and following its pointers:
//!   an index must be replaced by renaming, as memfleet does, and not rewritten in place.
//! - Touching a page that a shrunken or unreadable file no longer backs raises SIGBUS. The handler
//!   below puts zeros in its place and marks the mapping, and the read goes on.
//! - Whoever read a mapping calls [`Mapped::verify`] before trusting what they read.

#![allow(unsafe_code)]

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::ops::Deref;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use memmap2::{Advice, Mmap, UncheckedAdvice};

/// Up to this size, reading a file is cheaper than mapping and unmapping it.
const SMALL_FILE: u64 = 128 << 10;
const PAGE: usize = 4096;

/// The bytes of a regular file. No descriptor stays open.
pub struct Mapped {
    bytes: Bytes,
    path: PathBuf,
    metadata: Metadata,
}

enum Bytes {
    Read(Vec<u8>),
    Mapped(Mmap, &'static Slot),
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
        let slot = if metadata.len() > SMALL_FILE { Slot::claim() } else { None };
        let bytes = match slot {
            Some(slot) => {
                // SAFETY: see the module's assumptions.
                let map = unsafe { Mmap::map(&file) }.inspect_err(|_| slot.release())?;
                slot.watch(&map);
                Bytes::Mapped(map, slot)
            }
            None => {
                let mut bytes = Vec::with_capacity(metadata.len() as usize);
                file.take(metadata.len()).read_to_end(&mut bytes)?;
                Bytes::Read(bytes)
            }
        };
        Ok(Self { bytes, path: path.to_owned(), metadata })
    }

    /// Maps in a part of the file at once, which costs less than faulting on its pages in turn.
    pub fn populate(&self, part: &[u8]) {
        if let Some((map, offset)) = self.locate(part) {
            // Only advice: where it fails, the pages fault in as usual. What comes from the disk in
            // huge pages is read faster, and mapped at a twentieth of the cost.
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
        let Bytes::Mapped(map, _) = &self.bytes else { return None };
        let inside = map.as_ptr_range().contains(&part.as_ptr());
        inside.then(|| (map, part.as_ptr().addr() - map.as_ptr().addr()))
    }

    /// Fails if the file was written to, shrank or became unreadable since it was opened.
    /// Renaming another file over it, or deleting it, does no harm.
    pub fn verify(&self) -> io::Result<()> {
        let then = &self.metadata;
        let state = |file: &Metadata| (file.len(), file.mtime(), file.mtime_nsec());
        let rewritten = self.path.metadata().is_ok_and(|now| {
            (now.dev(), now.ino()) == (then.dev(), then.ino()) && state(&now) != state(then)
        });
        let faulted = matches!(&self.bytes, Bytes::Mapped(_, slot) if slot.faulted.load(SeqCst));
        if rewritten || faulted || self.len() as u64 != then.len() {
            let cause = "the file changed while it was being read";
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, cause));
        }
        Ok(())
    }
}

impl Deref for Mapped {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Read(bytes) => bytes,
            Bytes::Mapped(map, _) => map,
        }
    }
}

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        if let Bytes::Mapped(_, slot) = &self.bytes {
            slot.release();
        }
    }
}

/// A live mapping, in a table that the signal handler can read without a lock.
struct Slot {
    claimed: AtomicBool,
    start: AtomicUsize,
    end: AtomicUsize,
    faulted: AtomicBool,
}

/// Fewer than the kernel's default limit on mappings. Files beyond them are read instead.
static SLOTS: [Slot; 32_768] = [const {
    Slot {
        claimed: AtomicBool::new(false),
        start: AtomicUsize::new(0),
        end: AtomicUsize::new(0),
        faulted: AtomicBool::new(false),
    }
}; _];

static PREVIOUS_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

impl Slot {
    fn claim() -> Option<&'static Self> {
        PREVIOUS_ACTION.get_or_init(install_handler);
        SLOTS.iter().find(|slot| !slot.claimed.load(SeqCst) && !slot.claimed.swap(true, SeqCst))
    }

    fn watch(&self, map: &[u8]) {
        self.faulted.store(false, SeqCst);
        self.start.store(map.as_ptr_range().start.addr(), SeqCst);
        self.end.store(map.as_ptr_range().end.addr(), SeqCst);
    }

    fn release(&self) {
        self.end.store(0, SeqCst);
        self.claimed.store(false, SeqCst);
    }

    /// The end of the mapping, if it holds `address`.
    fn end_around(&self, address: usize) -> Option<usize> {
        let end = self.end.load(SeqCst);
        let inside = (self.start.load(SeqCst)..end).contains(&address);
        // Another thread may have reused the slot between the two loads.
        (inside && self.end.load(SeqCst) == end).then_some(end)
    }
}

fn install_handler() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the SA_SIGINFO signature.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = on_sigbus as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut previous);
        previous
    }
}

extern "C" fn on_sigbus(_: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let address = unsafe { (*info).si_addr() }.addr();
    if let Some((slot, end)) = SLOTS.iter().find_map(|slot| Some((slot, slot.end_around(address)?)))
    {
        slot.faulted.store(true, SeqCst);
        let page = address & !(PAGE - 1);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        // SAFETY: the range lies in a mapping of ours, which the faulting thread keeps alive, and
        // stays readable. `mmap` is a bare system call on Linux, so a handler may make it.
        let zeros = unsafe { libc::mmap(page as _, end - page, libc::PROT_READ, flags, -1, 0) };
        if zeros != libc::MAP_FAILED {
            return;
        }
    }
    // Not ours: the instruction faults again, and meets whatever handled SIGBUS before.
    if let Some(previous) = PREVIOUS_ACTION.get() {
        // SAFETY: `previous` came from the kernel.
        unsafe { libc::sigaction(libc::SIGBUS, previous, std::ptr::null_mut()) };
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
    fn a_file_that_shrinks_reads_as_zeros_and_fails_verification() {
        let (file, mapped) = mapped_ones();
        file.as_file().set_len(PAGE as u64).unwrap();
        file.close().unwrap();
        assert_eq!(mapped.iter().map(|&byte| usize::from(byte)).sum::<usize>(), PAGE);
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
