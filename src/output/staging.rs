//! Hidden files beside an output, and who owns them.
//!
//! A job locks `.memfleet-ID.tmp` and writes `.memfleet-ID-N.tmp`. The lock dies with the job, so any
//! later job can tell the remains of a killed one, and remove them.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const PREFIX: &str = ".memfleet-";
const SUFFIX: &str = ".tmp";

/// Whether a path is where some job writes, or wrote, an unfinished output.
pub(crate) fn is_staging(path: &Path) -> bool {
    owner(path).is_some()
}

fn owner(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.split('-').next()
}

/// A lock that owns the staged files of one id in one directory.
pub(super) struct Staging {
    lock_path: PathBuf,
    _lock: File,
}

impl Staging {
    /// Waits for any other job that has this id, and then removes what killed jobs left.
    pub fn take(directory: &Path, id: &str, on_wait: impl FnOnce()) -> io::Result<Self> {
        let mut on_wait = Some(on_wait);
        let wait = |lock: &File| {
            on_wait.take().into_iter().for_each(|notify| notify());
            lock.lock()
        };
        let staging = Self::lock(directory, id, wait)?;
        remove_abandoned(directory, id);
        Ok(staging)
    }

    /// `if_held` must get the lock, or fail.
    fn lock(
        directory: &Path,
        id: &str,
        mut if_held: impl FnMut(&File) -> io::Result<()>,
    ) -> io::Result<Self> {
        let lock_path = directory.join(format!("{PREFIX}{id}{SUFFIX}"));
        let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
        loop {
            // NFS locks only what is open for writing. Another user's lock can only be read.
            let lock = File::options().append(true).create(true).open(&lock_path);
            let lock = lock.or_else(|error| File::open(&lock_path).map_err(|_| error))?;
            match lock.try_lock() {
                Err(fs::TryLockError::WouldBlock) => if_held(&lock)?,
                locked => locked?,
            }
            // The previous holder deletes the lock file, so this lock may be on a file that is gone.
            if lock_path.metadata().map(identity).ok() == Some(identity(lock.metadata()?)) {
                return Ok(Self { lock_path, _lock: lock });
            }
        }
    }

    /// Where its file with this number goes.
    pub fn path(&self, number: usize) -> PathBuf {
        let id = owner(&self.lock_path).expect("a lock is named after its id");
        self.lock_path.with_file_name(format!("{PREFIX}{id}-{number}{SUFFIX}"))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.lock_path);
    }
}

/// Tidying up is a courtesy: what cannot be removed must not fail this job.
fn remove_abandoned(directory: &Path, own_id: &str) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    for path in entries.map(|entry| entry.path()) {
        let Some(id) = owner(&path) else { continue };
        let is_lock = path.ends_with(format!("{PREFIX}{id}{SUFFIX}"));
        let give_up = |_: &File| Err(io::ErrorKind::WouldBlock.into());
        let held = (id != own_id).then(|| Staging::lock(directory, id, give_up)).transpose();
        if held.is_ok() && !is_lock {
            let _ = fs::remove_file(&path);
        }
    }
}
