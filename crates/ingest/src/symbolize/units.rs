//! The compilation units of a linked file, each of which is read when it is first needed.

use std::sync::OnceLock;

use gimli::{AttributeValue, DwarfFileType, UnitHeader, UnitOffset};
use rayon::prelude::*;

use super::line_table::LineTable;
use super::sections::DebugFile;
use super::split::{SplitFiles, SplitUnit};
use super::unit::{Unit, UnitRef, code_units};
use super::unit_map::UnitMap;
use super::{Dwarf, DwarfError, DwarfResult, Slice};
use crate::binaries::Elf;

pub(super) struct Units<'a> {
    pub file: &'a Elf,
    dwarf: Dwarf<'a>,
    pub split: &'a SplitFiles,
    code_start: u64,
    /// In the order of the file.
    pub slots: Vec<LazyUnit<'a>>,
    pub map: UnitMap,
}

/// A unit, which takes next to no memory until an address or a reference leads to it.
pub(super) struct LazyUnit<'a> {
    header: UnitHeader<Slice<'a>>,
    unit: OnceLock<DwarfResult<Box<Unit<'a>>>>,
    pub split: OnceLock<Option<Box<SplitUnit<'a>>>>,
    pub lines: OnceLock<DwarfResult<Option<Box<LineTable<'a>>>>>,
}

impl<'a> Units<'a> {
    pub fn new(linked: &'a DebugFile, split: &'a SplitFiles) -> DwarfResult<Self> {
        let dwarf = linked.dwarf();
        let code = linked.elf.code_sections();
        let code_start = code.map(|section| section.addresses.start).min().unwrap_or(0).max(1);
        let headers = code_units(&dwarf)?;
        let ranges_of = |(index, &header)| {
            let unit = &Unit::read(&dwarf, header)?;
            let mut ranges = Vec::new();
            UnitRef { dwarf: &dwarf, unit, code_start }
                .ranges(&unit.extent, |range| ranges.push((range, index)))?;
            Ok(ranges)
        };
        let ranges: Vec<DwarfResult<_>> = headers.par_iter().enumerate().map(ranges_of).collect();
        let map = UnitMap::new(ranges.into_iter().collect::<Result<Vec<_>, _>>()?.concat());
        let slots = headers.into_iter().map(|header| LazyUnit {
            header,
            unit: OnceLock::new(),
            split: OnceLock::new(),
            lines: OnceLock::new(),
        });
        Ok(Self { file: &linked.elf, dwarf, split, code_start, slots: slots.collect(), map })
    }

    pub fn unit<'r>(&'r self, slot: &'r LazyUnit<'a>) -> DwarfResult<UnitRef<'r, 'a>> {
        let unit = slot.unit.get_or_init(|| Unit::read(&self.dwarf, slot.header).map(Box::new));
        let unit = unit.as_ref().map_err(DwarfError::clone)?;
        Ok(UnitRef { dwarf: &self.dwarf, unit, code_start: self.code_start })
    }

    /// The DIE that a reference out of `from` leads to.
    pub fn follow<'r>(
        &'r self,
        from: UnitRef<'r, 'a>,
        reference: AttributeValue<Slice<'a>>,
    ) -> DwarfResult<(UnitRef<'r, 'a>, UnitOffset)> {
        let AttributeValue::DebugInfoRef(target) = reference else {
            return Err(DwarfError::Reference);
        };
        let unit = if from.dwarf.file_type == DwarfFileType::Dwo {
            from
        } else {
            let after = self.slots.partition_point(|slot| slot.header.offset().0 <= target.0);
            self.unit(self.slots[..after].last().ok_or(DwarfError::Reference)?)?
        };
        Ok((unit, target.to_unit_offset(&unit.unit.gimli).ok_or(DwarfError::Reference)?))
    }
}
