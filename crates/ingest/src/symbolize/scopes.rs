//! The inlined calls around some addresses of one function.

use gimli::{AttributeValue, UnitOffset};
use memfleet_memprof::MAX_INLINE_DEPTH;

use super::entries::{Entries, Role, read_attributes};
use super::lines::Row;
use super::unit::{Extent, UnitRef};
use super::{Damage, within};

/// A function, or an inlined copy of one.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// The entry that leads to its name. Inlined copies of one function share it.
    pub entry: UnitOffset,
    /// Where in the parent it was called.
    pub call: Row,
    /// The size of an inlined copy's machine code.
    pub code_bytes: u64,
    parent: Option<usize>,
}

/// The scopes of one function that hold an address. Buffers are kept from function to function.
pub(super) struct Scopes<'r, 'a> {
    unit: UnitRef<'r, 'a>,
    entries: Entries<'r, 'a>,
    scopes: Vec<Scope>,
    /// For each address, an index into `scopes`.
    innermost: Vec<usize>,
    /// The scopes around the cursor, each with the depth of its children.
    open: Vec<(usize, isize)>,
}

impl<'r, 'a> Scopes<'r, 'a> {
    pub fn new(unit: UnitRef<'r, 'a>) -> Self {
        let entries = Entries::new(unit.unit);
        Self { unit, entries, scopes: Vec::new(), innermost: Vec::new(), open: Vec::new() }
    }

    /// Walks a function that holds all of the sorted `addresses`.
    pub fn find(&mut self, function: UnitOffset, addresses: &[u64]) -> Result<(), Damage> {
        self.scopes.clear();
        self.scopes.push(Scope {
            entry: function,
            call: Row::default(),
            code_bytes: 0,
            parent: None,
        });
        self.innermost.clear();
        self.innermost.resize(addresses.len(), 0);
        self.open.clear();

        let mut cursor = self.entries.cursor(function)?;
        let mut depth = isize::from(self.entries.step(&mut cursor)?.1.descent);
        while depth > 0 && !cursor.is_done() {
            let (offset, kind) = self.entries.step(&mut cursor)?;
            match kind.role {
                Role::Other => {
                    depth += isize::from(kind.descent);
                    self.open.pop_if(|&mut (_, inside)| depth < inside);
                }
                Role::Inlined if self.add(offset, addresses)? => {
                    if kind.descent > 0 {
                        depth += 1;
                        self.open.push((self.scopes.len() - 1, depth));
                    }
                }
                // A nested function has code of its own, and is in the outline.
                Role::Inlined | Role::Function => self.entries.skip_children(&mut cursor, kind)?,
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
    fn add(&mut self, offset: UnitOffset, addresses: &[u64]) -> Result<bool, Damage> {
        let (unit, mut extent) = (self.unit, Extent::default());
        read_attributes(unit.unit, offset, |attribute| extent.note(attribute))?;
        let (mut holds_any, mut code_bytes) = (false, 0u64);
        unit.ranges(&extent, |range| {
            code_bytes = code_bytes.saturating_add(range.end.saturating_sub(range.begin));
            let held = &mut self.innermost[within(addresses, range)];
            holds_any |= !held.is_empty();
            held.fill(self.scopes.len());
        })?;
        if holds_any {
            if self.open.len() + 2 > MAX_INLINE_DEPTH {
                return Err(Damage::InlineDepth);
            }
            let parent = self.open.last().map_or(0, |&(scope, _)| scope);
            self.scopes.push(Scope { code_bytes, ..read_inlined(unit, offset, parent)? });
        }
        Ok(holds_any)
    }
}

fn read_inlined(unit: UnitRef, offset: UnitOffset, parent: usize) -> Result<Scope, Damage> {
    let mut scope =
        Scope { entry: offset, call: Row::default(), code_bytes: 0, parent: Some(parent) };
    read_attributes(unit.unit, offset, |attribute| {
        let number = || attribute.udata_value().unwrap_or(0) as u32;
        match (attribute.name(), attribute.raw_value()) {
            (gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin)) => scope.entry = origin,
            (gimli::DW_AT_call_file, _) => scope.call.file = Some(number()),
            (gimli::DW_AT_call_line, _) => scope.call.line = number(),
            (gimli::DW_AT_call_column, _) => scope.call.column = number(),
            _ => {}
        }
    })?;
    Ok(scope)
}
