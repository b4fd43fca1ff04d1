//! Finds the files under a path, for inputs and binaries alike.

use std::fs::FileType;
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use walkdir::WalkDir;

/// Something that a search came upon.
#[derive(Debug)]
pub enum WalkedFile {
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
pub struct DirectoryWalker {
    searched: HashSet<(u64, u64)>,
}

impl DirectoryWalker {
    /// Everything under `root`, in the order of names, or `root` itself if it is no directory.
    /// What `ignore` picks below `root` is left out.
    pub fn walk(
        &mut self,
        root: &Path,
        ignore: impl Fn(&Path) -> bool,
    ) -> Vec<(PathBuf, WalkedFile)> {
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
                        found.push((entry.into_path(), WalkedFile::SearchedDirectory));
                    }
                }
                Ok(entry) => {
                    let what = classify(entry.file_type());
                    found.push((entry.into_path(), what));
                }
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    let what = error
                        .into_io_error()
                        .map_or(WalkedFile::SearchedDirectory, WalkedFile::Unreadable);
                    found.push((path, what));
                }
            }
        }
        found
    }
}

/// Only regular files are ever opened: that alone would wake a pipe's writer, or start a device.
fn classify(file_type: FileType) -> WalkedFile {
    match () {
        () if file_type.is_file() => WalkedFile::File,
        () if file_type.is_fifo() => WalkedFile::Special("a pipe"),
        () if file_type.is_socket() => WalkedFile::Special("a socket"),
        () => WalkedFile::Special("a device"),
    }
}
