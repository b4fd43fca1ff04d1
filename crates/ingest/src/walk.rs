//! Finds the files under a path, for inputs and binaries alike.

use std::fs::FileType;
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use walkdir::WalkDir;

/// Something that a search came upon.
#[derive(Debug)]
pub enum Found {
    /// A regular file.
    File,
    /// A directory, or a link to one, that was searched already.
    SearchedDirectory,
    /// A pipe, a socket or a device, in those words.
    Special(&'static str),
    /// A directory that cannot be listed, or a link that leads nowhere.
    Unreadable(io::Error),
}

/// Searches directories, each once however many links lead to it.
#[derive(Debug, Default)]
pub struct Walker {
    searched: HashSet<(u64, u64)>,
}

impl Walker {
    /// Everything under `root`, in the order of names, or `root` itself if it is no directory.
    /// What `ignore` picks below `root` is left out.
    pub fn walk(&mut self, root: &Path, ignore: impl Fn(&Path) -> bool) -> Vec<(PathBuf, Found)> {
        let mut found = Vec::new();
        let mut entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !ignore(entry.path()));
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    let identity = entry.metadata().map(|it| (it.dev(), it.ino()));
                    if identity.is_ok_and(|identity| !self.searched.insert(identity)) {
                        entries.skip_current_dir();
                        found.push((entry.into_path(), Found::SearchedDirectory));
                    }
                }
                Ok(entry) => {
                    let what = classify(entry.file_type());
                    found.push((entry.into_path(), what));
                }
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    let what =
                        error.into_io_error().map_or(Found::SearchedDirectory, Found::Unreadable);
                    found.push((path, what));
                }
            }
        }
        found
    }
}

/// Only regular files are ever opened: that alone would wake a pipe's writer, or start a device.
fn classify(file_type: FileType) -> Found {
    match () {
        () if file_type.is_file() => Found::File,
        () if file_type.is_fifo() => Found::Special("a pipe"),
        () if file_type.is_socket() => Found::Special("a socket"),
        () => Found::Special("a device"),
    }
}
