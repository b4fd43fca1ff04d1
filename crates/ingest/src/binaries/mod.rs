//! Finds the files of a build by its id: executables, libraries and their debug info.

mod companions;
mod debuginfod;
mod elf;
mod error;
mod files;
mod header;
mod search;
mod system;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use memfleet_memprof::BuildId;
use memfleet_model::NoFrameReason;

pub(crate) use self::companions::SplitPaths;
pub(crate) use self::elf::{Elf, ElfSection};
pub use self::error::{BinaryError, SearchedPaths};
pub(crate) use self::files::BuildFiles;
pub(crate) use self::header::{Identity, identify};
use self::search::{Catalog, build_name};
pub use self::system::system_library_name;

/// The ELF files that a user has pointed to, by build id.
pub struct Binaries {
    roots: Vec<PathBuf>,
    catalog: Catalog,
    names: BTreeMap<BuildId, String>,
    debuginfod: Option<debuginfod::Client>,
}

/// An ELF file that a search found.
#[derive(Clone, Debug)]
pub struct BinaryFile {
    /// Where it is.
    pub path: PathBuf,
    /// Its build id, which is empty if the linker wrote none. `None` for an object, `.dwo` or `.dwp`.
    pub build: Option<BuildId>,
    /// The program name that its file name gives. `None` if that only repeats the build id.
    pub name: Option<String>,
}

impl Binaries {
    /// Reads the headers of these files, and of all files under these directories.
    /// With `debuginfod`, what they lack is later fetched from the servers in `DEBUGINFOD_URLS`.
    pub fn search(paths: &[PathBuf], debuginfod: bool) -> Result<Self, BinaryError> {
        let catalog = Catalog::search(paths)?;
        let names = catalog.builds.iter().filter(|(id, _)| !id.0.is_empty());
        let names = names.filter_map(|(id, copies)| {
            Some((id.clone(), copies.iter().filter_map(|path| build_name(path, id)).min()?))
        });
        Ok(Self {
            roots: paths.to_vec(),
            names: names.collect(),
            catalog,
            debuginfod: debuginfod.then(debuginfod::Client::from_environment),
        })
    }

    /// The smallest file name of a build, less `.debug`. Names that only repeat the id, as in a
    /// `.build-id` tree or a debuginfod cache, do not count.
    pub fn name(&self, id: &BuildId) -> Option<&str> {
        self.names.get(id).map(String::as_str)
    }

    /// A file of a build, if the search found one.
    pub fn path(&self, id: &BuildId) -> Option<&Path> {
        let copies = self.copies(id);
        let named = copies.iter().find(|path| build_name(path, id).as_deref() == self.name(id));
        named.map(PathBuf::as_path)
    }

    /// Every ELF file that the search found.
    pub fn files(&self) -> impl Iterator<Item = BinaryFile> {
        let linked = self.catalog.builds.iter().flat_map(|(id, copies)| {
            copies.iter().map(move |path| BinaryFile {
                path: path.clone(),
                build: Some(id.clone()),
                name: build_name(path, id),
            })
        });
        let split = self.catalog.split.objects.values().flatten();
        let split = split.chain(&self.catalog.split.packages);
        linked.chain(split.map(|path| BinaryFile { path: path.clone(), build: None, name: None }))
    }

    /// The files of a run's main executable.
    pub(crate) fn find_executable(&self, id: &BuildId) -> Result<BuildFiles, BinaryError> {
        if id.0.is_empty() {
            let candidates = self.catalog.builds.get(id).into_iter().flatten().collect();
            return Err(BinaryError::NoBuildId { candidates });
        }
        let files = self.fetch_missing(BuildFiles::gather(id, self.copies(id), true));
        if files.first.is_some() && (files.dwarf.is_some() || !files.instrumented) {
            return Ok(files);
        }
        let (id, searched) = (id.clone(), files.searched);
        Err(match (files.failure, files.first) {
            (Some(failure), _) => failure,
            (None, Some(file)) => BinaryError::Stripped { id, path: file.path.clone(), searched },
            (None, None) => {
                let unreadable = self.catalog.unreadable.iter().collect();
                BinaryError::Missing { id, searched, unreadable }
            }
        })
    }

    /// The files of a shared library, or the reason why it gives no frames. A stripped library is
    /// returned too: it may be the MemProf runtime, whose symbols still tell the allocators apart.
    pub(crate) fn find_library(
        &self,
        id: &BuildId,
    ) -> Result<Result<BuildFiles, NoFrameReason>, BinaryError> {
        let mut files = self.fetch_missing(BuildFiles::gather(id, self.copies(id), false));
        if files.first.is_some() && !files.instrumented {
            return Ok(Err(NoFrameReason::NotInstrumented));
        }
        match files.failure.take() {
            Some(failure) if files.dwarf.is_none() => Err(failure),
            _ if files.first.is_none() => Ok(Err(NoFrameReason::NotFound)),
            _ => Ok(Ok(files)),
        }
    }

    /// The files of a hinted build, which need not be instrumented, given the one that has its code.
    pub(crate) fn find_hinted(&self, id: &BuildId, file: Elf) -> BuildFiles {
        let copies = self.catalog.builds.get(id).map_or(&[][..], Vec::as_slice);
        self.fetch_missing(BuildFiles::gather_hinted(id, file.into(), copies))
    }

    pub(crate) fn build_ids(&self) -> impl Iterator<Item = &BuildId> {
        self.catalog.builds.keys()
    }

    pub(crate) fn split_paths(&self, files: &BuildFiles) -> SplitPaths {
        SplitPaths::new(&files.copies, self.catalog.split.clone())
    }

    fn copies(&self, id: &BuildId) -> &[PathBuf] {
        self.catalog.builds.get(id).filter(|_| !id.0.is_empty()).map_or(&[], Vec::as_slice)
    }

    fn fetch_missing(&self, mut files: BuildFiles) -> BuildFiles {
        let id = &files.id.clone();
        files.searched = files.searched.behind(&self.roots);
        let Some(client) = self.debuginfod.as_ref().filter(|_| !id.0.is_empty()) else {
            return files;
        };
        // Code comes first: it shows that a system library's far larger debug file is not needed.
        if files.code.is_none()
            && let Some(path) = client.fetch(id, "executable", &mut files.searched)
        {
            files.add(&path);
        }
        if files.dwarf.is_none()
            && !files.suffice()
            && let Some(path) = client.fetch(id, "debuginfo", &mut files.searched)
        {
            files.add(&path);
        }
        files
    }
}
