//! Sorts the files under the given paths by build id.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memfleet_memprof::BuildId;
use rayon::prelude::*;

use super::error::BinaryError;
use super::header::{Identity, identify};
use crate::{DirectoryWalker, WalkedFile};

/// What a search found. Every list is sorted.
#[derive(Default)]
pub(super) struct Catalog {
    /// Files without a build id are under the empty one.
    pub builds: BTreeMap<BuildId, Vec<PathBuf>>,
    pub split: Arc<SplitCatalog>,
    /// What could not be looked into, and why. One of them may be the file that is missed later.
    pub unreadable: Vec<String>,
}

/// Split DWARF has no build id, so it is listed by name and matched once it is needed.
#[derive(Default)]
pub(super) struct SplitCatalog {
    pub objects: BTreeMap<OsString, Vec<PathBuf>>,
    pub packages: Vec<PathBuf>,
}

impl Catalog {
    pub fn search(roots: &[PathBuf]) -> Result<Self, BinaryError> {
        let mut catalog = Self::default();
        let mut files = Vec::new();
        let mut walker = DirectoryWalker::default();
        for root in roots {
            let refuse = |cause| BinaryError::Path { path: root.clone(), cause };
            if root.is_dir() {
                root.read_dir().map_err(|cause| refuse(cause.to_string()))?;
                catalog.walk(root, &mut walker, &mut files);
            } else if let Identity::NotElf =
                identify(root).map_err(|cause| refuse(cause.to_string()))?
            {
                return Err(refuse("it is not an ELF file".to_owned()));
            } else {
                files.push(root.clone());
            }
        }
        files.sort_unstable();
        files.dedup();
        catalog.add(files);
        catalog.unreadable.sort_unstable();
        Ok(catalog)
    }

    fn walk(&mut self, root: &Path, walker: &mut DirectoryWalker, files: &mut Vec<PathBuf>) {
        for (path, found) in walker.walk(root, |_| false) {
            match found {
                WalkedFile::File => files.push(path),
                WalkedFile::Unreadable(cause) => self.unreadable.push(with_cause(&path, &cause)),
                WalkedFile::SearchedDirectory | WalkedFile::Special(_) => {}
            }
        }
    }

    fn add(&mut self, files: Vec<PathBuf>) {
        let identities: Vec<_> = files.par_iter().map(|path| identify(path)).collect();
        let mut split = SplitCatalog::default();
        for (path, identity) in files.into_iter().zip(identities) {
            let extension = path.extension().unwrap_or_default();
            match identity {
                Ok(Identity::Linked(id)) => self.builds.entry(id).or_default().push(path),
                Ok(Identity::Unlinked) if extension == "dwp" => split.packages.push(path),
                Ok(Identity::Unlinked) => {
                    let name = path.file_name().unwrap_or_default().to_owned();
                    split.objects.entry(name).or_default().push(path);
                }
                Ok(Identity::NotElf) => {}
                Err(cause) => self.unreadable.push(with_cause(&path, &cause)),
            }
        }
        self.split = Arc::new(split);
    }
}

fn with_cause(path: &Path, cause: &std::io::Error) -> String {
    format!("{}: {cause}", path.display())
}

/// The program name that a file's name gives, unless that name only repeats the build id.
pub(super) fn build_name(path: &Path, id: &BuildId) -> Option<String> {
    let file = path.file_name()?.to_string_lossy();
    let name = file.strip_suffix(".debug").unwrap_or(&file);
    let directory = path.parent().and_then(Path::file_name).unwrap_or_default();
    let id = id.to_string();
    let in_tree = id.get(2..) == Some(name);
    let in_cache = *directory == *id && matches!(name, "debuginfo" | "executable")
        || name.starts_with("llvmcache-");
    (!in_tree && !in_cache && !name.is_empty()).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_people_chose_name_a_build() {
        let id = "abcdef".parse().unwrap();
        for (path, name) in [
            ("bin/server", Some("server")),
            ("server.debug", Some("server")),
            ("lib/libstore.so.1", Some("libstore.so.1")),
            ("abcdef/server", Some("server")),
            ("bin/executable", Some("executable")),
            (".build-id/ab/cdef.debug", None),
            (".build-id/ab/cdef", None),
            ("cache/abcdef/debuginfo", None),
            ("cache/llvmcache-123", None),
        ] {
            assert_eq!(build_name(Path::new(path), &id).as_deref(), name, "{path}");
        }
    }
}
