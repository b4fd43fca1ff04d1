//! Where a unit's functions are, found in one pass over its entries.

use gimli::{Range, UnitOffset};

use super::Damage;
use super::entries::{Entries, Role, read_attributes};
use super::unit::{Extent, Unit, UnitRef};

pub(super) struct Outline {
    /// Sorted by address. A function that was split into hot and cold parts is here twice.
    functions: Vec<(Range, UnitOffset)>,
    /// Whether any function has more than the plain name that `-gmlt` alone gives it.
    pub described: bool,
}

impl Outline {
    pub fn scan(unit: UnitRef) -> Result<Self, Damage> {
        let (entries, described) = function_entries(unit.unit)?;
        let mut functions = Vec::with_capacity(entries.len());
        for offset in entries {
            let mut extent = Extent::default();
            read_attributes(unit.unit, offset, |attribute| extent.note(attribute))?;
            unit.ranges(&extent, |range| functions.push((range, offset)))?;
        }
        functions.sort_by_key(|(range, _)| range.begin);
        // gold lists all of the functions that it folded into one. The lines will be the first's.
        functions.dedup_by_key(|(range, _)| range.begin);
        Ok(Self { functions, described })
    }

    /// The function at an address.
    pub fn function_at(&self, address: u64) -> Option<UnitOffset> {
        let after = self.functions.partition_point(|(range, _)| range.begin <= address);
        let &(range, offset) = self.functions[..after].last()?;
        (address < range.end).then_some(offset)
    }

    pub fn functions(&self) -> impl ExactSizeIterator<Item = UnitOffset> {
        self.functions.iter().map(|&(_, offset)| offset)
    }
}

/// The functions that have code, and whether any function is described.
#[inline(never)] // On its own, the loop keeps its state in registers.
fn function_entries(unit: &Unit) -> Result<(Vec<UnitOffset>, bool), Damage> {
    let mut entries = Entries::new(unit);
    let mut cursor = entries.cursor(unit.gimli.root_offset())?;
    let (mut functions, mut described) = (Vec::new(), false);
    while !cursor.is_done() {
        let (offset, kind) = entries.step(&mut cursor)?;
        described |= kind.described;
        if kind.role == Role::Function {
            functions.push(offset);
        }
    }
    Ok((functions, described))
}
