//! Puts a unit's functions, inlined calls and lines together into frames.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::UnitOffset;
use memfleet_memprof::{Frame, Location, is_thunk};
use memfleet_model::{CallTraits, NamedFrame, NoFrameReason};
use rayon::prelude::*;

use super::function_map::FunctionMap;
use super::line_table::LineTable;
use super::lines::LineRow;
use super::scopes::{Scope, Scopes};
use super::subprogram::{Subprogram, lacks_profiling_info};
use super::unit::UnitRef;
use super::units::Units;
use super::{DwarfResult, Resolved, runtime};

/// Addresses per task. Link-time optimization can put a whole program in one unit.
const TASK: usize = 512;

/// Everything that the addresses of one unit are resolved with.
pub(super) struct UnitResolver<'r, 'a> {
    pub units: &'r Units<'a>,
    /// The unit in the linked file, which has the lines.
    pub linked: UnitRef<'r, 'a>,
    /// The unit that has the functions: the same, or its split half.
    pub dies: UnitRef<'r, 'a>,
    pub function_map: &'r FunctionMap,
    pub lines: Option<&'r LineTable<'a>>,
}

type Subprograms = HashMap<UnitOffset, Option<Subprogram>>;

impl UnitResolver<'_, '_> {
    pub fn resolve(&self, addresses: &[u64]) -> DwarfResult<Vec<Resolved>> {
        if lacks_profiling_info(self.units, self.dies)? {
            return Ok(super::no_frames(addresses, NoFrameReason::NoProfilingInfo));
        }
        let tasks: Vec<_> = addresses.par_chunks(TASK).map(|task| self.run(task)).collect();
        let mut resolved = Vec::with_capacity(addresses.len());
        for task in tasks {
            resolved.extend(task?);
        }
        Ok(resolved)
    }

    fn run(&self, addresses: &[u64]) -> DwarfResult<Vec<Resolved>> {
        let rows = match self.lines {
            Some(table) => table.lines.rows(addresses)?,
            None => vec![LineRow::default(); addresses.len()],
        };
        let homes: Vec<_> = addresses.iter().map(|&at| self.function_map.function_at(at)).collect();
        let (mut scopes, mut functions) = (Scopes::new(self.dies), Subprograms::default());
        let mut resolved = Vec::with_capacity(addresses.len());
        for group in homes.chunk_by(PartialEq::eq) {
            let places = resolved.len()..resolved.len() + group.len();
            let Some(function) = group[0] else {
                resolved.resize(places.end, Resolved::NoFrames(NoFrameReason::NoDebugInfo));
                continue;
            };
            scopes.find(function, &addresses[places.clone()])?;
            for (index, &row) in rows[places].iter().enumerate() {
                resolved.push(self.frames(scopes.around(index), row, &mut functions)?);
            }
        }
        Ok(resolved)
    }

    /// The innermost frame's line is `row`. Each outer frame's is the call site of the scope inside it.
    fn frames<'s>(
        &self,
        scopes: impl Iterator<Item = &'s Scope> + Clone,
        mut row: LineRow,
        functions: &mut Subprograms,
    ) -> DwarfResult<Resolved> {
        let depth = scopes.clone().count();
        let inlined_sizes = scopes.clone().take(depth - 1).map(|scope| scope.code_bytes);
        let mut traits = CallTraits::of_inlined_sizes(inlined_sizes);
        let mut frames = Vec::with_capacity(depth);
        for scope in scopes {
            let function = match functions.entry(scope.die) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(Subprogram::read(self.units, self.dies, scope.die)?)
                }
            };
            let Some(function) = function else {
                return Ok(Resolved::NoFrames(NoFrameReason::NoDebugInfo));
            };
            if function.lacks_profiling_info {
                return Ok(Resolved::NoFrames(NoFrameReason::NoProfilingInfo));
            }
            frames.push(self.frame(function, row, frames.len() + 1 < depth)?);
            traits.set(CallTraits::IN_REWRITTEN_FUNCTION, function.is_rewritten);
            row = scope.call;
        }
        if runtime::is_source(&frames[0].file) {
            return Ok(Resolved::Runtime { operator_new: false });
        }
        Ok(Resolved::Call { frames, traits })
    }

    fn frame(&self, function: &Subprogram, row: LineRow, inline: bool) -> DwarfResult<NamedFrame> {
        let mut line_offset = row.line.wrapping_sub(function.first_line);
        // clang keeps 16 bits of an offset, which is negative for a line above the function, as in
        // a member's initializer. Line 0 is real only in a thunk; elsewhere it marks merged calls.
        if row.line > 0 || is_thunk(&function.name) {
            line_offset &= 0xffff;
        }
        let location = Location { function: function.guid, line_offset, column: row.column };
        let file = match self.lines.zip(row.file) {
            Some((table, index)) => table.path(self.linked, index)?,
            None => Arc::default(),
        };
        let (name, line) = (function.name.clone(), row.line);
        Ok(NamedFrame { frame: Frame { location, inline }, name, file, line })
    }
}
