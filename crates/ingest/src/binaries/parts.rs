//! Picks, from the copies of a build, a file for each thing that symbolizing needs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memfleet_memprof::BuildId;

use super::header::has_build_id;
use super::{BinaryError, Elf, Places, companions};

/// One file may play every part. Copies of a build differ only in which parts they have, so it
/// does not matter which is picked.
#[derive(Default)]
pub(crate) struct Parts {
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
    pub(super) failure: Option<BinaryError>,
    /// Where companions were looked for.
    pub(super) searched: Places,
    pub(super) copies: Vec<PathBuf>,
}

impl Parts {
    /// Whether no further file would be of use.
    pub(super) fn suffice(&self) -> bool {
        // A library must import the runtime, but an executable can hide it in its symbol table.
        let uninstrumented = !self.instrumented && (!self.executable || self.symbols.is_some());
        self.code.is_some() && (self.dwarf.is_some() || (uninstrumented && !self.needs_dwarf))
    }

    /// Adds the files that the search found, then those that they lead to.
    pub(super) fn gather(id: &BuildId, copies: &[PathBuf], executable: bool) -> Self {
        let mut parts = Self { executable, ..Self::default() };
        let mut leads = Vec::new();
        for path in copies {
            if parts.suffice() && parts.symbols.is_some() {
                parts.copies.push(path.clone());
            } else if let Some(file) = parts.add(id, path)
                && !parts.suffice()
            {
                leads.extend(companions::other_halves(&file, id));
            }
        }
        for path in leads {
            if !parts.suffice() && !parts.copies.contains(&path) {
                parts.searched.push(path.display());
                if has_build_id(&path, id) {
                    parts.add(id, &path);
                }
            }
        }
        parts
    }

    /// Starts from a hinted build's file, and looks for its debug file in `copies` and beside it.
    pub(super) fn gather_hinted(id: &BuildId, file: Arc<Elf>, copies: &[PathBuf]) -> Self {
        let mut parts = Self { needs_dwarf: true, ..Self::default() };
        parts.copies.push(file.path.clone());
        parts.take(&file);
        for path in copies.iter().cloned().chain(companions::other_halves(&file, id)) {
            if (parts.dwarf.is_none() || parts.symbols.is_none()) && !parts.copies.contains(&path) {
                parts.searched.push(path.display());
                if has_build_id(&path, id) && (!id.0.is_empty() || file.links_to(&path)) {
                    parts.add(id, &path);
                }
            }
        }
        parts
    }

    pub(super) fn add(&mut self, id: &BuildId, path: &Path) -> Option<Arc<Elf>> {
        self.copies.push(path.to_owned());
        let file = match Elf::open(path) {
            Ok(file) => Arc::new(file),
            Err(cause) => {
                let (id, path, cause) = (id.clone(), path.to_owned(), cause.to_string());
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

    /// The files in use, the most telling first.
    pub fn files(&self) -> impl Iterator<Item = &Elf> {
        [&self.dwarf, &self.code, &self.symbols, &self.first].into_iter().flatten().map(Arc::as_ref)
    }
}
