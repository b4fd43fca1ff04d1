//! The inlined calls around some addresses of one function.

use gimli::{AttributeValue, UnitOffset};
use memfleet_memprof::MAX_INLINE_DEPTH;

use super::dies::{DieReader, DieRole, read_attributes};
use super::lines::LineRow;
use super::unit::UnitRef;
use super::{DwarfError, DwarfResult, within};

/// A `DW_TAG_subprogram`, or a `DW_TAG_inlined_subroutine` within one.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// The DIE that leads to its name. Inlined copies of one function share it.
    pub die: UnitOffset,
    /// Where in the parent it was called.
    pub call: LineRow,
    /// The size of an inlined copy's machine code.
    pub code_bytes: u64,
    parent: Option<usize>,
}

impl Scope {
    fn new(die: UnitOffset, parent: Option<usize>) -> Self {
        Self { die, call: LineRow::default(), code_bytes: 0, parent }
    }
}

/// The scopes of one function that hold an address. Buffers are kept from function to function.
pub(super) struct Scopes<'r, 'a> {
    unit: UnitRef<'r, 'a>,
    dies: DieReader<'r, 'a>,
    scopes: Vec<Scope>,
    /// For each address, an index into `scopes`.
    innermost: Vec<usize>,
    /// The scopes around the cursor, each with the depth of its children.
    open: Vec<(usize, isize)>,
}

impl<'r, 'a> Scopes<'r, 'a> {
    pub fn new(unit: UnitRef<'r, 'a>) -> Self {
        let dies = DieReader::new(&unit.unit.gimli);
        Self { unit, dies, scopes: Vec::new(), innermost: Vec::new(), open: Vec::new() }
    }

    /// Walks a function that holds all of the sorted `addresses`.
    pub fn find(&mut self, function: UnitOffset, addresses: &[u64]) -> DwarfResult<()> {
        self.scopes.clear();
        self.scopes.push(Scope::new(function, None));
        self.innermost.clear();
        self.innermost.resize(addresses.len(), 0);
        self.open.clear();

        let mut cursor = self.dies.cursor(function)?;
        let mut depth = isize::from(self.dies.step(&mut cursor)?.1.descent);
        while depth > 0 && !cursor.is_done() {
            let (offset, kind) = self.dies.step(&mut cursor)?;
            match kind.role {
                DieRole::Other => {
                    depth += isize::from(kind.descent);
                    self.open.pop_if(|&mut (_, inside)| depth < inside);
                }
                DieRole::Inlined if self.add(offset, addresses)? => {
                    if kind.descent > 0 {
                        depth += 1;
                        self.open.push((self.scopes.len() - 1, depth));
                    }
                }
                // A nested function has code of its own, and is in the function map.
                DieRole::Inlined | DieRole::Function => {
                    self.dies.skip_children(&mut cursor, kind)?
                }
            }
        }
        Ok(())
    }

    /// The scopes around the address at `index`, innermost first.
    pub fn around(&self, index: usize) -> impl Iterator<Item = &Scope> + Clone {
        let innermost = &self.scopes[self.innermost[index]];
        std::iter::successors(Some(innermost), |scope| Some(&self.scopes[scope.parent?]))
    }

    /// Adds the inlined call at `offset` if it holds any address, and says whether it does.
    fn add(&mut self, offset: UnitOffset, addresses: &[u64]) -> DwarfResult<bool> {
        let (unit, mut holds_any, mut code_bytes) = (self.unit, false, 0u64);
        unit.ranges_of(offset, |range| {
            code_bytes = code_bytes.saturating_add(range.end.saturating_sub(range.begin));
            let held = &mut self.innermost[within(addresses, range)];
            holds_any |= !held.is_empty();
            held.fill(self.scopes.len());
        })?;
        if holds_any {
            if self.open.len() + 2 > MAX_INLINE_DEPTH {
                return Err(DwarfError::InlineDepth);
            }
            let parent = self.open.last().map_or(0, |&(scope, _)| scope);
            self.scopes.push(Scope { code_bytes, ..read_inlined(unit, offset, parent)? });
        }
        Ok(holds_any)
    }
}

fn read_inlined(unit: UnitRef, offset: UnitOffset, parent: usize) -> DwarfResult<Scope> {
    let mut scope = Scope::new(offset, Some(parent));
    read_attributes(&unit.unit.gimli, offset, |attribute| {
        let number = || attribute.udata_value().unwrap_or(0) as u32;
        match (attribute.name(), attribute.raw_value()) {
            (gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin)) => scope.die = origin,
            (gimli::DW_AT_call_file, _) => scope.call.file = Some(number()),
            (gimli::DW_AT_call_line, _) => scope.call.line = number(),
            (gimli::DW_AT_call_column, _) => scope.call.column = number(),
            _ => {}
        }
    })?;
    Ok(scope)
}
