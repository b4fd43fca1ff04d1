//! Where a unit's functions are, found in one pass over its DIEs.

use gimli::{Range, UnitOffset};

use super::dies::{DieReader, DieRole};
use super::{DwarfResult, Slice};

pub(super) struct FunctionMap {
    /// Sorted by address. A function that was split into hot and cold parts is here twice.
    functions: Vec<(Range, UnitOffset)>,
    /// Whether any subprogram has more than the `DW_AT_name` that `-gmlt` alone gives it.
    pub described: bool,
}

impl FunctionMap {
    /// `ranges` visits the address ranges of the DIE at an offset.
    pub fn scan(
        unit: &gimli::Unit<Slice>,
        ranges: impl Fn(UnitOffset, &mut dyn FnMut(Range)) -> DwarfResult<()>,
    ) -> DwarfResult<Self> {
        let (dies, described) = function_dies(unit)?;
        let mut functions = Vec::with_capacity(dies.len());
        for offset in dies {
            ranges(offset, &mut |range| functions.push((range, offset)))?;
        }
        functions.sort_by_key(|(range, _)| range.begin);
        // gold keeps the DIEs of all functions that it folded into one. The line table has the first.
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
fn function_dies(unit: &gimli::Unit<Slice>) -> DwarfResult<(Vec<UnitOffset>, bool)> {
    let mut dies = DieReader::new(unit);
    let mut cursor = dies.cursor(unit.root_offset())?;
    let (mut functions, mut described) = (Vec::new(), false);
    while !cursor.is_done() {
        let (offset, kind) = dies.step(&mut cursor)?;
        described |= kind.described;
        if kind.role == DieRole::Function {
            functions.push(offset);
        }
    }
    Ok((functions, described))
}
