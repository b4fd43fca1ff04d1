//! Puts a unit's functions, inlined calls and lines together into frames.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::UnitOffset;
use memfleet_memprof::{Frame, Location};
use memfleet_model::{CallTraits, NamedFrame, NoFrameReason};
use rayon::prelude::*;

use super::debug_info::Units;
use super::files::Files;
use super::functions::{Function, lacks_profiling_info};
use super::lines::{Lines, Row};
use super::outline::Outline;
use super::scopes::{Scope, Scopes};
use super::unit::UnitRef;
use super::{Bytes, Damage, Resolved, runtime};

/// Addresses per task. Link-time optimization can put a whole program in one unit.
const TASK: usize = 512;

/// A unit's line program and the files that it and the unit's inlined calls refer to.
pub(super) struct LineTable<'a> {
    pub lines: Lines<'a>,
    files: Files<'a>,
}

impl<'a> LineTable<'a> {
    pub fn read(unit: UnitRef<'_, 'a>) -> Result<Option<Self>, Damage> {
        let Some(offset) = unit.unit.line_offset else { return Ok(None) };
        let (size, name) =
            (unit.unit.gimli.address_size(), Bytes::new(unit.name()?, gimli::LittleEndian));
        let header =
            unit.dwarf.debug_line.program(offset, size, None, Some(name))?.header().clone();
        Ok(Some(Self { lines: Lines::new(&header, unit.code_start)?, files: Files::new(header) }))
    }
}

/// Everything that the addresses of one unit are resolved with.
pub(super) struct Finder<'r, 'a> {
    pub units: &'r Units<'a>,
    /// The unit in the linked file, which has the lines.
    pub linked: UnitRef<'r, 'a>,
    /// The unit that has the functions: the same, or its split half.
    pub entries: UnitRef<'r, 'a>,
    pub outline: &'r Outline,
    pub lines: Option<&'r LineTable<'a>>,
}

type Functions = HashMap<UnitOffset, Option<Function>>;

impl Finder<'_, '_> {
    pub fn resolve(&self, addresses: &[u64]) -> Result<Vec<Resolved>, Damage> {
        if lacks_profiling_info(self.units, self.entries)? {
            return Ok(super::blind(addresses, NoFrameReason::NoProfilingInfo));
        }
        let tasks: Vec<_> = addresses.par_chunks(TASK).map(|task| self.run(task)).collect();
        let mut resolved = Vec::with_capacity(addresses.len());
        for task in tasks {
            resolved.extend(task?);
        }
        Ok(resolved)
    }

    fn run(&self, addresses: &[u64]) -> Result<Vec<Resolved>, Damage> {
        let rows = match self.lines {
            Some(table) => table.lines.rows(addresses)?,
            None => vec![Row::default(); addresses.len()],
        };
        let homes: Vec<_> = addresses.iter().map(|&at| self.outline.function_at(at)).collect();
        let (mut scopes, mut functions) = (Scopes::new(self.entries), Functions::default());
        let mut resolved = Vec::with_capacity(addresses.len());
        for group in homes.chunk_by(PartialEq::eq) {
            let places = resolved.len()..resolved.len() + group.len();
            let Some(function) = group[0] else {
                resolved.resize(places.end, Resolved::Blind(NoFrameReason::NoDebugInfo));
                continue;
            };
            scopes.find(function, &addresses[places.clone()])?;
            for (index, &row) in rows[places].iter().enumerate() {
                resolved.push(self.frames(scopes.around(index), row, &mut functions)?);
            }
        }
        Ok(resolved)
    }

    /// The innermost frame is at `row`, and each other one where the scope inside it was called.
    fn frames<'s>(
        &self,
        scopes: impl Iterator<Item = &'s Scope> + Clone,
        mut row: Row,
        functions: &mut Functions,
    ) -> Result<Resolved, Damage> {
        let depth = scopes.clone().count();
        let inlined_sizes = scopes.clone().take(depth - 1).map(|scope| scope.code_bytes);
        let traits = CallTraits::of_inlined_sizes(inlined_sizes);
        let mut frames = Vec::with_capacity(depth);
        for scope in scopes {
            let function = match functions.entry(scope.entry) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(Function::read(self.units, self.entries, scope.entry)?)
                }
            };
            let Some(function) = function else {
                return Ok(Resolved::Blind(NoFrameReason::NoDebugInfo));
            };
            if function.lacks_profiling_info {
                return Ok(Resolved::Blind(NoFrameReason::NoProfilingInfo));
            }
            frames.push(self.frame(function, row, frames.len() + 1 < depth)?);
            row = scope.call;
        }
        if runtime::is_source(&frames[0].file) {
            return Ok(Resolved::Runtime { operator_new: false });
        }
        Ok(Resolved::Call { frames, traits })
    }

    fn frame(&self, function: &Function, row: Row, inline: bool) -> Result<NamedFrame, Damage> {
        let line_offset = row.line.wrapping_sub(function.first_line);
        let location = Location { function: function.guid, line_offset, column: row.column };
        let file = match self.lines.zip(row.file) {
            Some((table, index)) => table.files.path(self.linked, index)?,
            None => Arc::default(),
        };
        let (name, line) = (function.name.clone(), row.line);
        Ok(NamedFrame { frame: Frame { location, inline }, name, file, line })
    }
}
