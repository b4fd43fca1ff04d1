//! A build's DWARF: its files, and the units that have been read from them so far.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use gimli::{AttributeValue, DwarfFileType, UnitHeader, UnitOffset};
use memfleet_model::NoFrameReason;
use rayon::prelude::*;

use super::frames::{Finder, LineTable};
use super::sections::DebugFile;
use super::split::{SplitFiles, SplitUnit};
use super::unit::{Unit, UnitRef, code_units};
use super::unit_map::UnitMap;
use super::{Bytes, Damage, Dwarf, Resolved, blind};
use crate::Places;
use crate::binaries::{Elf, SplitPlaces};

pub(super) struct DebugInfo(Loaded);

self_cell::self_cell! {
    struct Loaded {
        owner: Sources,
        #[not_covariant]
        dependent: Units,
    }
}

struct Sources {
    linked: DebugFile,
    split: SplitFiles,
}

pub(super) struct Units<'a> {
    file: &'a Elf,
    dwarf: Dwarf<'a>,
    split: &'a SplitFiles,
    code_start: u64,
    /// In the order of the file.
    slots: Vec<Slot<'a>>,
    map: UnitMap,
}

/// A unit, which takes next to no memory until an address or a reference leads to it.
struct Slot<'a> {
    header: UnitHeader<Bytes<'a>>,
    unit: OnceLock<Result<Box<Unit<'a>>, Damage>>,
    split: OnceLock<Option<Box<SplitUnit<'a>>>>,
    lines: OnceLock<Result<Option<Box<LineTable<'a>>>, Damage>>,
}

impl DebugInfo {
    pub fn open(file: Arc<Elf>, places: SplitPlaces) -> Result<Self, Damage> {
        if [".gnu_debugaltlink", ".debug_sup"].iter().any(|name| file.section(name).is_some()) {
            return Err(Damage::Supplement);
        }
        let linked = DebugFile::linked(file)?;
        let split = SplitFiles::new(places, code_units(&linked.dwarf())?.len());
        Loaded::try_new(Sources { linked, split }, |sources| Units::new(sources)).map(Self)
    }

    pub fn linked(&self) -> &DebugFile {
        &self.0.borrow_owner().linked
    }

    /// The frames at sorted addresses, without the traits that only machine code tells.
    pub fn resolve(&self, addresses: &[u64]) -> Result<Vec<Resolved>, Damage> {
        self.0.with_dependent(|_, units| units.resolve(addresses))
    }

    pub fn split_files(&self) -> impl Iterator<Item = &Elf> {
        self.0.borrow_owner().split.opened()
    }

    /// A `.dwo` file that was needed and not found, and where it was looked for.
    pub fn first_missing_object(&self) -> Option<(PathBuf, Places)> {
        self.0.with_dependent(|sources, units| {
            let slot = units.slots.iter().find(|slot| matches!(slot.split.get(), Some(None)))?;
            Some(sources.split.searched(units.unit(slot).ok()?))
        })
    }
}

impl<'a> Units<'a> {
    fn new(sources: &'a Sources) -> Result<Self, Damage> {
        let dwarf = sources.linked.dwarf();
        let code = sources.linked.elf.code_sections();
        let code_start = code.map(|section| section.addresses.start).min().unwrap_or(0).max(1);
        let headers = code_units(&dwarf)?;
        let ranges_of = |(index, &header)| {
            let unit = &Unit::read(&dwarf, header)?;
            let mut ranges = Vec::new();
            UnitRef { dwarf: &dwarf, unit, code_start }
                .ranges(&unit.extent, |range| ranges.push((range, index)))?;
            Ok(ranges)
        };
        let ranges: Vec<Result<_, Damage>> =
            headers.par_iter().enumerate().map(ranges_of).collect();
        let map = UnitMap::new(ranges.into_iter().collect::<Result<Vec<_>, _>>()?.concat());
        let slots = headers.into_iter().map(|header| Slot {
            header,
            unit: OnceLock::new(),
            split: OnceLock::new(),
            lines: OnceLock::new(),
        });
        let (file, split) = (&*sources.linked.elf, &sources.split);
        Ok(Self { file, dwarf, split, code_start, slots: slots.collect(), map })
    }

    fn resolve(&self, addresses: &[u64]) -> Result<Vec<Resolved>, Damage> {
        let mut homes: Vec<(usize, usize)> = (addresses.iter().enumerate())
            .filter_map(|(place, &address)| Some((self.map.unit_at(address)?, place)))
            .collect();
        homes.sort();
        let groups: Vec<_> = homes.chunk_by(|a, b| a.0 == b.0).collect();
        let answers: Vec<_> = (groups.par_iter().with_max_len(1))
            .map(|group| {
                let own: Vec<u64> = group.iter().map(|&(_, place)| addresses[place]).collect();
                self.resolve_in(group[0].0, &own)
            })
            .collect();
        let mut resolved = blind(addresses, NoFrameReason::NoDebugInfo);
        for (group, answers) in groups.into_iter().zip(answers) {
            group.iter().zip(answers?).for_each(|(&(_, place), answer)| resolved[place] = answer);
        }
        Ok(resolved)
    }

    fn resolve_in(&self, index: usize, addresses: &[u64]) -> Result<Vec<Resolved>, Damage> {
        let slot = &self.slots[index];
        let linked = self.unit(slot)?;
        let (mut entries, mut file) = (linked, self.file);
        if linked.unit.is_skeleton() {
            // A skeleton may list some inlined calls itself, but only some: its stacks would differ.
            match slot.split.get_or_init(|| self.split.find(index, linked).map(Box::new)) {
                Some(split) => {
                    (entries.dwarf, entries.unit, file) = (&split.dwarf, &split.unit, split.file)
                }
                None => return Ok(blind(addresses, NoFrameReason::MissingDwo)),
            }
        }
        let first_visit = slot.lines.get().is_none();
        let lines = || {
            let table = slot.lines.get_or_init(|| Ok(LineTable::read(linked)?.map(Box::new)));
            table.as_ref().map(Option::as_deref).map_err(Damage::clone)
        };
        let (outline, lines) = rayon::join(|| entries.outline(), lines);
        let finder = Finder { units: self, linked, entries, outline: outline?, lines: lines? };
        let resolved = finder.resolve(addresses);
        // All of the unit has been passed over, and later addresses need only little of it.
        if first_visit {
            let header = &entries.unit.gimli.header;
            file.release(header.range_from(header.root_offset()..)?.slice());
            finder.lines.inspect(|table| self.file.release(table.lines.program()));
        }
        resolved
    }

    fn unit<'r>(&'r self, slot: &'r Slot<'a>) -> Result<UnitRef<'r, 'a>, Damage> {
        let unit = slot.unit.get_or_init(|| Unit::read(&self.dwarf, slot.header).map(Box::new));
        let unit = unit.as_ref().map_err(Damage::clone)?;
        Ok(UnitRef { dwarf: &self.dwarf, unit, code_start: self.code_start })
    }

    /// The entry that a reference out of `from` leads to.
    pub fn follow<'r>(
        &'r self,
        from: UnitRef<'r, 'a>,
        reference: AttributeValue<Bytes<'a>>,
    ) -> Result<(UnitRef<'r, 'a>, UnitOffset), Damage> {
        let AttributeValue::DebugInfoRef(target) = reference else { return Err(Damage::Reference) };
        let unit = if from.dwarf.file_type == DwarfFileType::Dwo {
            from
        } else {
            let after = self.slots.partition_point(|slot| slot.header.offset().0 <= target.0);
            self.unit(self.slots[..after].last().ok_or(Damage::Reference)?)?
        };
        Ok((unit, target.to_unit_offset(&unit.unit.gimli).ok_or(Damage::Reference)?))
    }
}
