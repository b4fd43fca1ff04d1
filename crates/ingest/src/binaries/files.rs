//! Picks, from the copies of a build, a file for each thing that symbolizing needs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memfleet_memprof::BuildId;

use super::companions;
use super::elf::Elf;
use super::error::{BinaryError, SearchedPaths};
use super::header::has_build_id;

/// The files that supply one build's DWARF, code and symbols. One file may supply all three. Files
/// with one build id differ only in which of these they have, so any file that has one will do.
#[derive(Default)]
pub(crate) struct BuildFiles {
    pub id: BuildId,
    pub dwarf: Option<Arc<Elf>>,
    pub code: Option<Arc<Elf>>,
    pub symbols: Option<Arc<Elf>>,
    pub instrumented: bool,
    /// Whether its DWARF is read although it is not instrumented, as that of a hinted build is.
    pub needs_dwarf: bool,
    /// Whether it is a run's main executable, and not a library.
    executable: bool,
    /// The first copy that could be opened.
    pub(super) first: Option<Arc<Elf>>,
    /// The first copy that could not.
    pub failure: Option<BinaryError>,
    /// Where companions were looked for.
    pub searched: SearchedPaths,
    pub(super) copies: Vec<PathBuf>,
}

impl BuildFiles {
    /// Whether no further file would be of use.
    pub(super) fn suffice(&self) -> bool {
        // A library must import the runtime, but an executable can hide it in its symbol table.
        let uninstrumented = !self.instrumented && (!self.executable || self.symbols.is_some());
        self.code.is_some() && (self.dwarf.is_some() || (uninstrumented && !self.needs_dwarf))
    }

    /// Adds the files that the search found, then those that they lead to.
    pub(super) fn gather(id: &BuildId, copies: &[PathBuf], executable: bool) -> Self {
        let mut files = Self { id: id.clone(), executable, ..Self::default() };
        let mut leads = Vec::new();
        for path in copies {
            if files.suffice() && files.symbols.is_some() {
                files.copies.push(path.clone());
            } else if let Some(file) = files.add(path)
                && !files.suffice()
            {
                leads.extend(companions::other_halves(&file, id));
            }
        }
        for path in leads {
            if !files.suffice() && !files.copies.contains(&path) {
                files.searched.push(path.display());
                if has_build_id(&path, id) {
                    files.add(&path);
                }
            }
        }
        files
    }

    /// Starts from a hinted build's file, and looks for its debug file in `copies` and beside it.
    pub(super) fn gather_hinted(id: &BuildId, file: Arc<Elf>, copies: &[PathBuf]) -> Self {
        let mut files = Self { id: id.clone(), needs_dwarf: true, ..Self::default() };
        files.copies.push(file.path.clone());
        files.take(&file);
        for path in copies.iter().cloned().chain(companions::other_halves(&file, id)) {
            if (files.dwarf.is_none() || files.symbols.is_none()) && !files.copies.contains(&path) {
                files.searched.push(path.display());
                if has_build_id(&path, id) && (!id.0.is_empty() || file.links_to(&path)) {
                    files.add(&path);
                }
            }
        }
        files
    }

    pub(super) fn add(&mut self, path: &Path) -> Option<Arc<Elf>> {
        self.copies.push(path.to_owned());
        let file = match Elf::open(path) {
            Ok(file) => Arc::new(file),
            Err(cause) => {
                let (id, path, cause) = (self.id.clone(), path.to_owned(), cause.to_string());
                self.failure.get_or_insert(BinaryError::Unusable { id, path, cause });
                return None;
            }
        };
        self.take(&file);
        Some(file)
    }

    fn take(&mut self, file: &Arc<Elf>) {
        self.instrumented = self.instrumented || file.is_instrumented();
        for (part, present) in [
            (&mut self.dwarf, file.has_dwarf()),
            (&mut self.code, file.has_code()),
            (&mut self.symbols, !file.symbols().entries.is_empty()),
            (&mut self.first, true),
        ] {
            if present && part.is_none() {
                *part = Some(file.clone());
            }
        }
    }

    /// The files in use, starting with the one that an error message should name.
    pub fn in_use(&self) -> impl Iterator<Item = &Elf> {
        [&self.dwarf, &self.code, &self.symbols, &self.first].into_iter().flatten().map(Arc::as_ref)
    }
}
