//! Finds a skeleton's split compilation unit in a `.dwp` or `.dwo` file, by its DWO id.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gimli::{DebugCuIndex, Reader, SectionId};

use super::sections::DebugFile;
use super::unit::{Unit, UnitRef, code_units};
use super::{Dwarf, DwarfResult, Slice};
use crate::binaries::{Elf, SearchedPaths, SplitPaths};

/// The split files of one build, each opened when it is first needed.
pub(super) struct SplitFiles {
    places: SplitPaths,
    own_packages: Vec<Package>,
    other_packages: Vec<Package>,
    /// By the index of the skeleton.
    objects: Vec<OnceLock<DebugFile>>,
}

struct Package {
    path: PathBuf,
    file: OnceLock<Option<DebugFile>>,
}

/// A split compilation unit, which has the DIEs that its skeleton lacks.
pub(super) struct SplitUnit<'a> {
    pub file: &'a Elf,
    pub dwarf: Dwarf<'a>,
    pub unit: Unit<'a>,
}

impl SplitFiles {
    pub fn new(places: SplitPaths, units: usize) -> Self {
        let package = |path| Package { path, file: OnceLock::new() };
        Self {
            own_packages: places.own_packages().into_iter().map(package).collect(),
            other_packages: places.other_packages().iter().cloned().map(package).collect(),
            objects: (0..units).map(|_| OnceLock::new()).collect(),
            places,
        }
    }

    /// Files that are damaged or from another build are passed over like missing ones.
    pub fn find<'a>(&'a self, index: usize, skeleton: UnitRef<'_, 'a>) -> Option<SplitUnit<'a>> {
        let (directory, name) = recorded_place(skeleton).ok()?;
        let (linked, root) = (skeleton.dwarf, &skeleton.unit.gimli);
        let packed = |packages: &'a [Package]| packages.iter().find_map(|file| file.find(skeleton));
        let loose = |paths: Vec<PathBuf>| {
            let mut files = paths.iter().filter_map(|path| open(path));
            let file = files.find(|file| in_object(file, linked, root).is_some())?;
            in_object(self.objects[index].get_or_init(|| file), linked, root)
        };
        packed(&self.own_packages)
            .or_else(|| loose(self.places.objects(directory, name)))
            .or_else(|| loose(self.places.objects_above(directory, name)))
            .or_else(|| packed(&self.other_packages))
    }

    /// The name of a skeleton's `.dwo` file, and the likely places of it.
    pub fn searched(&self, skeleton: UnitRef) -> (PathBuf, SearchedPaths) {
        let (directory, name) = recorded_place(skeleton).unwrap_or((Path::new(""), Path::new("")));
        let paths = [self.places.objects(directory, name), self.places.own_packages()];
        (name.to_owned(), paths.iter().flatten().collect())
    }

    pub fn opened(&self) -> impl Iterator<Item = &Elf> {
        let packages = self.own_packages.iter().chain(&self.other_packages);
        let packages = packages.filter_map(|package| package.file.get()?.as_ref());
        packages.chain(self.objects.iter().filter_map(OnceLock::get)).map(|file| &*file.elf)
    }
}

impl Package {
    fn find<'a>(&'a self, skeleton: UnitRef<'_, 'a>) -> Option<SplitUnit<'a>> {
        let file = self.file.get_or_init(|| open(&self.path)).as_ref()?;
        let root = &skeleton.unit.gimli;
        let index = DebugCuIndex::from(file.section(SectionId::DebugCuIndex)).index().ok()?;
        let shares: Vec<_> = index.sections(index.find(root.dwo_id?.0)?).ok()?.collect();
        let own_share = |id| {
            let mut section = file.section(id);
            let share = shares.iter().find(|share| share.section.section_id() == id);
            // Sections that are of no use here are not loaded, and seem empty.
            if let Some(share) = share.filter(|_| !section.is_empty()) {
                section.skip(share.offset as usize)?;
                section.truncate(share.size as usize)?;
            }
            gimli::Result::Ok(section)
        };
        let mut dwarf = Dwarf::load(own_share).ok()?;
        dwarf.make_dwo(skeleton.dwarf);
        matching_unit(file, dwarf, root)
    }
}

fn open(path: &Path) -> Option<DebugFile> {
    DebugFile::split(Elf::open(path).ok()?).ok()
}

fn in_object<'a>(
    file: &'a DebugFile,
    linked: &Dwarf<'a>,
    skeleton: &gimli::Unit<Slice<'a>>,
) -> Option<SplitUnit<'a>> {
    let mut dwarf = file.dwarf();
    dwarf.make_dwo(linked);
    matching_unit(file, dwarf, skeleton)
}

fn matching_unit<'a>(
    file: &'a DebugFile,
    dwarf: Dwarf<'a>,
    skeleton: &gimli::Unit<Slice<'a>>,
) -> Option<SplitUnit<'a>> {
    let headers = code_units(&dwarf).ok()?.into_iter();
    let mut unit = (headers.filter_map(|header| Unit::read(&dwarf, header).ok()))
        .find(|unit| unit.gimli.dwo_id == skeleton.dwo_id)?;
    unit.gimli.copy_relocated_attributes(skeleton);
    Some(SplitUnit { file: &file.elf, dwarf, unit })
}

fn recorded_place<'a>(skeleton: UnitRef<'_, 'a>) -> DwarfResult<(&'a Path, &'a Path)> {
    let path = |value| skeleton.string(value).map(|bytes| Path::new(OsStr::from_bytes(bytes)));
    Ok((path(skeleton.unit.comp_dir)?, path(skeleton.unit.dwo_name)?))
}
