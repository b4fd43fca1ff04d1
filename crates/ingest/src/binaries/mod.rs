//! Finds the files of a build by its id: executables, libraries and their debug info.

mod companions;
mod debuginfod;
mod elf;
mod error;
mod header;
mod parts;
mod search;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use memfleet_memprof::{BuildId, FunctionNames, Guid};
use memfleet_model::NoFrameReason;

pub(crate) use self::companions::SplitPlaces;
pub(crate) use self::elf::{Elf, Section};
pub use self::error::{BinaryError, Places};
use self::header::{Identity, identify};
pub(crate) use self::parts::Parts;
use self::search::{Catalog, build_name};
use crate::{Build, LinkedError};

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
    /// Empty if it was linked without an id. `None` if it is not linked, as split DWARF is not.
    pub build: Option<BuildId>,
    /// What it calls its build, unless it is only filed under the id.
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

    /// Opens a run's main executable, without which the run is of no use.
    pub fn open_executable(&self, id: &BuildId) -> Result<Build, BinaryError> {
        if id.0.is_empty() {
            let candidates = self.catalog.builds.get(id).into_iter().flatten().collect();
            return Err(BinaryError::NoBuildId { candidates });
        }
        let parts = self.fetch_missing(id, Parts::gather(id, self.copies(id), true));
        if parts.first.is_some() && (parts.dwarf.is_some() || !parts.instrumented) {
            return self.open(id, parts);
        }
        let (id, searched) = (id.clone(), parts.searched.behind(&self.roots));
        Err(match (parts.failure, parts.first) {
            (Some(failure), _) => failure,
            (None, Some(file)) => BinaryError::Stripped { id, path: file.path.clone(), searched },
            (None, None) => {
                let unreadable = self.catalog.unreadable.iter().collect();
                BinaryError::Missing { id, searched, unreadable }
            }
        })
    }

    /// Opens a shared library, or says why it gives no frames. One that is only stripped does open:
    /// it may be the MemProf runtime, whose symbols still tell the allocators apart.
    pub fn open_library(&self, id: &BuildId) -> Result<Result<Build, NoFrameReason>, BinaryError> {
        let mut parts = self.fetch_missing(id, Parts::gather(id, self.copies(id), false));
        if parts.first.is_some() && !parts.instrumented {
            return Ok(Err(NoFrameReason::NotInstrumented));
        }
        match parts.failure.take() {
            Some(failure) if parts.dwarf.is_none() => Err(failure),
            _ if parts.first.is_none() => Ok(Err(NoFrameReason::NotFound)),
            _ => self.open(id, parts).map(Ok),
        }
    }

    /// Opens the executable or library at `path`, which need not be instrumented.
    pub(crate) fn open_hinted(&self, path: &Path) -> Result<Build, LinkedError> {
        let unreadable = |cause| LinkedError::Unreadable { path: path.into(), cause };
        let file = Elf::open(path).map_err(unreadable)?;
        let (Identity::Linked(id), true) = (identify(path).map_err(unreadable)?, file.has_code())
        else {
            return Err(LinkedError::NotLinked { path: path.into() });
        };
        let copies = self.catalog.builds.get(&id).map_or(&[][..], Vec::as_slice);
        let mut parts = self.fetch_missing(&id, Parts::gather_hinted(&id, file.into(), copies));
        if parts.dwarf.is_some() && parts.symbols.is_some() {
            return Ok(self.open(&id, parts)?);
        }
        let searched = std::mem::take(&mut parts.searched).behind(&self.roots);
        let stripped = LinkedError::Stripped { path: path.into(), searched };
        Err(parts.failure.map_or(stripped, LinkedError::from))
    }

    /// The names of those `wanted` functions that any instrumented build here has.
    pub fn function_names(&self, wanted: &HashSet<Guid>) -> Result<FunctionNames, BinaryError> {
        let mut names = FunctionNames::default();
        for id in self.catalog.builds.keys() {
            names.extend(self.open_library(id)?.iter().flat_map(|it| it.function_names(wanted)));
        }
        Ok(names)
    }

    fn copies(&self, id: &BuildId) -> &[PathBuf] {
        self.catalog.builds.get(id).filter(|_| !id.0.is_empty()).map_or(&[], Vec::as_slice)
    }

    fn fetch_missing(&self, id: &BuildId, mut parts: Parts) -> Parts {
        let Some(client) = self.debuginfod.as_ref().filter(|_| !id.0.is_empty()) else {
            return parts;
        };
        // Code comes first: it shows that a system library's far larger debug file is not needed.
        if parts.code.is_none()
            && let Some(path) = client.fetch(id, "executable", &mut parts.searched)
        {
            parts.add(id, &path);
        }
        if parts.dwarf.is_none()
            && !parts.suffice()
            && let Some(path) = client.fetch(id, "debuginfo", &mut parts.searched)
        {
            parts.add(id, &path);
        }
        parts
    }

    fn open(&self, id: &BuildId, parts: Parts) -> Result<Build, BinaryError> {
        let places = SplitPlaces::new(&parts.copies, self.catalog.split.clone());
        Build::open(id.clone(), parts, places)
    }
}
