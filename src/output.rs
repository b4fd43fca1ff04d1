//! Files that appear whole or not at all.
//!
//! Outputs are written into a hidden directory beside their target, synced, and renamed. The job
//! holds a lock on that directory, so any later job can tell the remains of a killed one and remove
//! them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const STAGING_PREFIX: &str = ".memfleet-";
const STAGING_SUFFIX: &str = ".tmp";

/// Whether a path is where some job writes, or wrote, its unfinished outputs.
pub(crate) fn is_staging(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.starts_with(STAGING_PREFIX) && name.ends_with(STAGING_SUFFIX))
}

/// Output files that replace their targets on [`Outputs::commit`], and otherwise leave no trace.
#[derive(Default)]
pub struct Outputs {
    stagings: Vec<Staging>,
    /// Each written file and its target.
    staged: Vec<(PathBuf, PathBuf)>,
}

/// A file of [`Outputs`]. Its errors name its target.
pub struct OutputFile {
    file: File,
    target: PathBuf,
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| named(&self.target, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn named(target: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", target.display()))
}

fn is_stdout(target: &Path) -> bool {
    ["-", "/dev/stdout"].map(Path::new).contains(&target)
}

/// Whether what is written to `target` cannot be taken back.
pub(crate) fn is_stream(target: &Path) -> bool {
    is_stdout(target) || target.metadata().is_ok_and(|it| !it.is_file())
}

struct Staging {
    directory: TempDir,
    device: u64,
    _lock: File,
}

impl Outputs {
    /// Opens the file that will become `target`. Opening it again starts it over.
    ///
    /// `-` is stdout. That, a pipe or a device is written directly.
    pub fn create(&mut self, target: &Path) -> io::Result<OutputFile> {
        let name = |error| named(target, error);
        Ok(OutputFile { file: self.open(target).map_err(name)?, target: target.to_owned() })
    }

    fn open(&mut self, target: &Path) -> io::Result<File> {
        if is_stdout(target) {
            return Ok(io::stdout().as_fd().try_clone_to_owned()?.into());
        } else if is_stream(target) {
            return File::options().write(true).open(target);
        }
        let existing = target.metadata().ok();
        // A link to the output stays a link.
        let target = target.canonicalize().or_else(|_| std::path::absolute(target))?;
        let position = self.staged.iter().position(|(_, known)| *known == target);
        let position = position.map_or_else(|| self.stage(target), Ok)?;
        let file = File::create(&self.staged[position].0)?;
        existing.map_or(Ok(()), |it| file.set_permissions(it.permissions()))?;
        Ok(file)
    }

    /// Syncs every file, and only then renames them.
    pub fn commit(self) -> io::Result<()> {
        self.staged.iter().try_for_each(|(written, _)| File::open(written)?.sync_all())?;
        let mut parents: Vec<_> = self.staged.iter().map(|(_, target)| parent(target)).collect();
        parents.dedup();
        self.staged.iter().try_for_each(|(written, target)| fs::rename(written, target))?;
        drop(self.stagings);
        parents.into_iter().try_for_each(|parent| File::open(parent)?.sync_all())
    }

    fn stage(&mut self, target: PathBuf) -> io::Result<usize> {
        let device = parent(&target).metadata()?.dev();
        // One directory serves a whole file system, so thousands of outputs need few descriptors.
        if !self.stagings.iter().any(|staging| staging.device == device) {
            self.stagings.push(Staging::new(parent(&target), device)?);
        }
        let staging = self.stagings.iter().find(|staging| staging.device == device);
        let directory = staging.expect("it was just added").directory.path();
        self.staged.push((directory.join(self.staged.len().to_string()), target));
        Ok(self.staged.len() - 1)
    }
}

impl Staging {
    fn new(parent: &Path, device: u64) -> io::Result<Self> {
        remove_abandoned(parent);
        loop {
            let mut builder = tempfile::Builder::new();
            let directory =
                builder.prefix(STAGING_PREFIX).suffix(STAGING_SUFFIX).tempdir_in(parent)?;
            // Until it is locked, another job may take it for abandoned.
            if let Some(lock) = lock(directory.path())? {
                return Ok(Self { directory, device, _lock: lock });
            }
        }
    }
}

/// Tidying up is a courtesy: another user's remains, say, must not fail this job.
fn remove_abandoned(directory: &Path) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    for path in entries.map(|entry| entry.path()).filter(|path| is_staging(path)) {
        if let Ok(held) = File::open(&path)
            && held.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(&path);
        }
    }
}

/// Waits until no other job holds the file or directory at `path`, and holds it until the result is
/// dropped. `None` if there is none. A job that takes this before it reads an index that it will
/// replace loses no other job's update.
pub fn lock(path: &Path) -> io::Result<Option<File>> {
    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    while !is_stdout(path) && (path.is_file() || path.is_dir()) {
        let file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => break,
            opened => opened?,
        };
        file.lock()?;
        // The job before may have renamed a new file over the one that is now locked.
        if path.metadata().map(identity).ok() == Some(identity(file.metadata()?)) {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

fn parent(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}
