//! Files that appear whole or not at all: each is written beside its target, synced, and renamed.

mod staging;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::ops::Range;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use memfleet_model::Digest;
use rustix::fs::{Advice, fadvise};
use rustix::pipe::fcntl_setpipe_size;

use self::staging::Staging;
pub(crate) use self::staging::is_staging;

/// Output files that replace their targets on [`Outputs::commit`], and otherwise leave no trace.
#[derive(Default)]
pub struct Outputs {
    /// Each target, and the file that is to replace it.
    staged: BTreeMap<PathBuf, PathBuf>,
    /// One for each file system, so that thousands of outputs need few descriptors.
    stagings: BTreeMap<u64, Staging>,
}

/// A file of [`Outputs`]. Its errors name its target.
pub struct OutputFile {
    file: File,
    target: PathBuf,
    /// The bytes that the disk has not been asked to take yet. `None` for a stream.
    waiting: Option<Range<u64>>,
}

/// The disk starts on a file in parts of this size, so that little is left to wait for at the end.
const WRITE_BEHIND: u64 = 2 << 20;

/// The most that Linux grants by default.
const PIPE_SIZE: usize = 1 << 20;

impl OutputFile {
    /// Gives a written file the mode of another and, where that is allowed, its owner and group.
    /// A set-user-ID or set-group-ID bit never passes to another owner.
    pub fn take_mode_of(&self, original: &fs::Metadata) -> io::Result<()> {
        const SET_ID: u32 = 0o6000;
        let take = || {
            let owned = fchown(&self.file, Some(original.uid()), Some(original.gid()));
            owned
                .or_else(|error| if original.mode() & SET_ID == 0 { Ok(()) } else { Err(error) })?;
            self.file.set_permissions(original.permissions())
        };
        self.waiting.as_ref().map_or(Ok(()), |_| take().map_err(|it| named(&self.target, it)))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes).map_err(|error| named(&self.target, error))?;
        if let Some(waiting) = &mut self.waiting {
            waiting.end += count as u64;
            let len = waiting.end - waiting.start;
            if len >= WRITE_BEHIND {
                // For pages that are not on the disk yet, this advice starts writing them.
                let _ = fadvise(&self.file, waiting.start, NonZeroU64::new(len), Advice::DontNeed);
                waiting.start = waiting.end;
            }
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn named(target: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", target.display()))
}

fn is_stdout(target: &Path) -> bool {
    target == "-" || target == "/dev/stdout"
}

/// Whether `target` is written directly and cannot be taken back, as `-`, pipes and devices are.
pub fn is_stream(target: &Path) -> bool {
    let descriptors = ["/dev/stderr", "/dev/fd", "/proc/self/fd"];
    is_stdout(target)
        || descriptors.iter().any(|it| target.starts_with(it))
        || target.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

impl Outputs {
    /// Locks `target` until the outputs are committed or dropped. If every job takes this lock before
    /// it reads the index that it will replace, concurrent merges cannot lose each other's runs.
    ///
    /// It fails at once if `target` cannot be written, and calls `on_wait` if it has to wait.
    pub fn exclusive(target: &Path, on_wait: impl FnOnce()) -> io::Result<Self> {
        let mut outputs = Self::default();
        let reserve = || {
            let target = resolve(target)?;
            let name = target.file_name().unwrap_or_default();
            let id = Digest::of(name.as_encoded_bytes()).to_string();
            let staging = Staging::take(parent(&target), &id, on_wait)?;
            Ok((parent(&target).metadata()?.dev(), staging))
        };
        if !is_stream(target) {
            outputs.stagings.extend([reserve().map_err(|error| named(target, error))?]);
        }
        Ok(outputs)
    }

    /// Opens the file that will become `target`. Opening it again starts it over.
    pub fn create(&mut self, target: &Path) -> io::Result<OutputFile> {
        let name = |error| named(target, error);
        let (file, waiting) =
            (self.open(target).map_err(name)?, (!is_stream(target)).then_some(0..0));
        Ok(OutputFile { file, target: target.to_owned(), waiting })
    }

    fn open(&mut self, target: &Path) -> io::Result<File> {
        if is_stdout(target) {
            // A larger pipe wakes its reader less often. If stdout is no pipe, this fails harmlessly.
            let _ = fcntl_setpipe_size(io::stdout(), PIPE_SIZE);
            return Ok(io::stdout().as_fd().try_clone_to_owned()?.into());
        } else if is_stream(target) {
            return File::options().append(true).open(target);
        }
        let target = resolve(target)?;
        match self.staged.get(&target) {
            Some(earlier) => fs::remove_file(earlier)?,
            None => self.stage(&target)?,
        }
        let file = File::create_new(&self.staged[&target])?;
        target.metadata().map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        Ok(file)
    }

    fn stage(&mut self, target: &Path) -> io::Result<()> {
        let device = parent(target).metadata()?.dev();
        let staging = match self.stagings.remove(&device) {
            Some(staging) => staging,
            None => {
                let id = format!("{:016x}", RandomState::new().hash_one(target));
                Staging::take(parent(target), &id, || ())?
            }
        };
        self.staged.insert(target.to_owned(), staging.path(self.staged.len()));
        self.stagings.insert(device, staging);
        Ok(())
    }

    /// Syncs every file, and only then renames them.
    pub fn commit(mut self) -> io::Result<()> {
        self.staged.values().try_for_each(|written| File::open(written)?.sync_all())?;
        self.staged.iter().try_for_each(|(target, written)| fs::rename(written, target))?;
        let renamed = std::mem::take(&mut self.staged);
        let parents: BTreeSet<_> = renamed.keys().map(|target| parent(target)).collect();
        // A write-only directory cannot be opened to be synced. The outputs are in place anyway.
        parents.into_iter().flat_map(File::open).try_for_each(|parent| parent.sync_all())
    }
}

impl Drop for Outputs {
    fn drop(&mut self) {
        for written in self.staged.values() {
            let _ = fs::remove_file(written);
        }
    }
}

/// The file that writing to `target` means. A link to it stays a link.
fn resolve(target: &Path) -> io::Result<PathBuf> {
    if target.is_dir() || target.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    match target.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => match target.read_link() {
            Ok(further) => resolve(&target.with_file_name("").join(further)),
            Err(_) => std::path::absolute(target),
        },
        resolved => resolved,
    }
}

fn parent(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}
