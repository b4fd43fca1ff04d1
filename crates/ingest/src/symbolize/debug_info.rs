//! Owns a build's DWARF files, and hands each address to the compilation unit that covers it.

use std::path::PathBuf;
use std::sync::Arc;

use memfleet_model::NoFrameReason;
use rayon::prelude::*;

use super::frames::UnitResolver;
use super::line_table::LineTable;
use super::sections::DebugFile;
use super::split::SplitFiles;
use super::unit::code_units;
use super::units::Units;
use super::{DwarfError, DwarfResult, Resolved, no_frames};
use crate::binaries::{Elf, SearchedPaths, SplitPaths};

self_cell::self_cell! {
    pub(super) struct DebugInfo {
        owner: DebugFiles,
        #[not_covariant]
        dependent: Units,
    }
}

pub(super) struct DebugFiles {
    linked: DebugFile,
    split: SplitFiles,
}

impl DebugInfo {
    pub fn open(file: Arc<Elf>, places: SplitPaths) -> DwarfResult<Self> {
        if [".gnu_debugaltlink", ".debug_sup"].iter().any(|name| file.section(name).is_some()) {
            return Err(DwarfError::Supplement);
        }
        let linked = DebugFile::linked(file)?;
        let split = SplitFiles::new(places, code_units(&linked.dwarf())?.len());
        let files = DebugFiles { linked, split };
        Self::try_new(files, |files| Units::new(&files.linked, &files.split))
    }

    pub fn linked(&self) -> &DebugFile {
        &self.borrow_owner().linked
    }

    /// The frames at sorted addresses, without the traits that only machine code tells.
    pub fn resolve(&self, addresses: &[u64]) -> DwarfResult<Vec<Resolved>> {
        self.with_dependent(|_, units| resolve(units, addresses))
    }

    pub fn split_files(&self) -> impl Iterator<Item = &Elf> {
        self.borrow_owner().split.opened()
    }

    /// A `.dwo` file that was needed and not found, and where it was looked for.
    pub fn first_missing_object(&self) -> Option<(PathBuf, SearchedPaths)> {
        self.with_dependent(|files, units| {
            let slot = units.slots.iter().find(|slot| matches!(slot.split.get(), Some(None)))?;
            Some(files.split.searched(units.unit(slot).ok()?))
        })
    }
}

fn resolve(units: &Units, addresses: &[u64]) -> DwarfResult<Vec<Resolved>> {
    let mut homes: Vec<(usize, usize)> = (addresses.iter().enumerate())
        .filter_map(|(place, &address)| Some((units.map.unit_at(address)?, place)))
        .collect();
    homes.sort();
    let groups: Vec<_> = homes.chunk_by(|a, b| a.0 == b.0).collect();
    let answers: Vec<_> = (groups.par_iter().with_max_len(1))
        .map(|group| {
            let own: Vec<u64> = group.iter().map(|&(_, place)| addresses[place]).collect();
            resolve_in(units, group[0].0, &own)
        })
        .collect();
    let mut resolved = no_frames(addresses, NoFrameReason::NoDebugInfo);
    for (group, answers) in groups.into_iter().zip(answers) {
        group.iter().zip(answers?).for_each(|(&(_, place), answer)| resolved[place] = answer);
    }
    Ok(resolved)
}

fn resolve_in(units: &Units, index: usize, addresses: &[u64]) -> DwarfResult<Vec<Resolved>> {
    let slot = &units.slots[index];
    let linked = units.unit(slot)?;
    let (mut dies, mut file) = (linked, units.file);
    if linked.unit.is_skeleton() {
        // `-fsplit-dwarf-inlining` leaves only some inlined calls in a skeleton, so it is not used.
        match slot.split.get_or_init(|| units.split.find(index, linked).map(Box::new)) {
            Some(split) => (dies.dwarf, dies.unit, file) = (&split.dwarf, &split.unit, split.file),
            None => return Ok(no_frames(addresses, NoFrameReason::MissingDwo)),
        }
    }
    let first_visit = slot.lines.get().is_none();
    let lines = || {
        let table = slot.lines.get_or_init(|| Ok(LineTable::read(linked)?.map(Box::new)));
        table.as_ref().map(Option::as_deref).map_err(DwarfError::clone)
    };
    let (function_map, lines) = rayon::join(|| dies.function_map(), lines);
    let resolver = UnitResolver { units, linked, dies, function_map: function_map?, lines: lines? };
    let resolved = resolver.resolve(addresses);
    // The first visit read the whole unit, and later addresses need only a few of its pages.
    if first_visit {
        let header = &dies.unit.gimli.header;
        file.bytes.release(header.range_from(header.root_offset()..)?.slice());
        resolver.lines.inspect(|table| units.file.bytes.release(table.lines.program()));
    }
    resolved
}
