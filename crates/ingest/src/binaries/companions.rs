//! Where the other files of a build may be, given one of them. Callers check what they find.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memfleet_memprof::BuildId;

use super::elf::Elf;
use super::search::SplitCatalog;

const SYSTEM_DEBUG: &str = "/usr/lib/debug";

/// The places for the debug file of a stripped file, and for the code of a debug file.
pub(super) fn other_halves(file: &Elf, id: &BuildId) -> Vec<PathBuf> {
    let hex = id.to_string();
    let (fan, rest) = hex.split_at_checked(2).unwrap_or_default();
    let in_tree = format!(".build-id/{fan}/{rest}.debug");
    let mut places = Vec::new();
    for path in spellings(&file.path) {
        let directory = directory(&path);
        if let Some(link) = file.debuglink().map(OsStr::from_bytes) {
            let mirror =
                Path::new(SYSTEM_DEBUG).join(directory.strip_prefix("/").unwrap_or(directory));
            places.extend([directory, &directory.join(".debug"), &mirror].map(|at| at.join(link)));
        }
        places.push(directory.join(&in_tree));
        places.push(without_debug(&path).unwrap_or_else(|| path.with_added_extension("debug")));
    }
    places.push(Path::new(SYSTEM_DEBUG).join(in_tree));
    distinct(places)
}

/// The places for one build's `.dwo` and `.dwp` files.
pub(crate) struct SplitPaths {
    copies: Vec<PathBuf>,
    found: Arc<SplitCatalog>,
}

impl SplitPaths {
    pub(super) fn new(copies: &[PathBuf], found: Arc<SplitCatalog>) -> Self {
        Self { copies: distinct(copies.iter().flat_map(|path| spellings(path))), found }
    }

    /// The packages that are named after the build.
    pub fn own_packages(&self) -> Vec<PathBuf> {
        let stems = self.copies.iter().flat_map(|path| [without_debug(path), Some(path.clone())]);
        distinct(stems.flatten().map(|stem| stem.with_added_extension("dwp")))
    }

    /// The packages that the search met.
    pub fn other_packages(&self) -> &[PathBuf] {
        &self.found.packages
    }

    /// The likely places of the object that the compiler, run in `built_in`, wrote to `name`.
    pub fn objects(&self, built_in: &Path, name: &Path) -> Vec<PathBuf> {
        let recorded = built_in.join(name);
        let file_name = name.file_name().unwrap_or_default();
        let beside = self.copies.iter().map(|path| directory(path)).flat_map(|directory| {
            [directory.join(&recorded), directory.join(name), directory.join(file_name)]
        });
        let found = self.found.objects.get(file_name).into_iter().flatten().cloned();
        distinct(beside.chain(found).chain([recorded.clone()]))
    }

    /// More places: a relative name starts at the build's root, which is often above the binary.
    pub fn objects_above(&self, built_in: &Path, name: &Path) -> Vec<PathBuf> {
        let roots = self.copies.iter().flat_map(|path| path.ancestors().skip(2));
        distinct(roots.flat_map(|root| [root.join(built_in).join(name), root.join(name)]))
    }
}

/// A path as it was given, and with its links resolved.
fn spellings(path: &Path) -> Vec<PathBuf> {
    distinct([std::path::absolute(path), path.canonicalize()].into_iter().flatten())
}

fn directory(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn without_debug(path: &Path) -> Option<PathBuf> {
    (path.extension()? == "debug").then(|| path.with_extension(""))
}

/// Keeps the order, and drops needless `.` components.
fn distinct(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = foldhash::HashSet::default();
    let paths = paths.into_iter().map(|path| path.components().collect::<PathBuf>());
    paths.filter(|path| seen.insert(path.clone())).collect()
}
