//! A program's locations in the terms in which they are compared with a binary's.

use memfleet_memprof::Guid;
use memfleet_merge::{LocationId, Program};
use rayon::prelude::*;

use super::graph::CallPoint;
use crate::binary::{Operator, source_function};

#[derive(Clone, Copy)]
pub(super) struct ProfiledLocation {
    pub id: LocationId,
    pub function: Guid,
    pub line: u16,
    pub column: u32,
    /// Whether the profiled build merged this call with one on another line.
    pub lacks_line: bool,
    /// The operator that its function is, if the profiled program defined that itself.
    pub operator: Option<Operator>,
}

/// The source function of a frame with this name and GUID. Only a suffix makes it another one.
pub(super) fn function_of(name: &[u8], guid: Guid) -> Guid {
    if name.contains(&b'.') { source_function(name) } else { guid }
}

impl ProfiledLocation {
    /// By location.
    pub fn all(program: &Program) -> Vec<Self> {
        let locations = (0..program.locations() as u32).into_par_iter().map(LocationId);
        locations.map(|id| Self::new(program, id)).collect()
    }

    fn new(program: &Program, id: LocationId) -> Self {
        let (location, name) = (program.location(id), program.place(id).name.as_bytes());
        Self {
            id,
            function: function_of(name, location.function),
            line: location.line_offset as u16,
            column: location.column,
            // Line 0 lies above the function's start, so its offset is negative.
            lacks_line: location.column == 0 && (location.line_offset as i16) < 0,
            operator: Operator::named(name),
        }
    }

    pub fn is_at(&self, point: &CallPoint) -> bool {
        point.column == self.column && point.line.map_or(self.lacks_line, |line| line == self.line)
    }

    /// Whether `point` may be one of the calls that the profiled build merged into this one.
    pub fn may_cover(&self, point: &CallPoint) -> bool {
        self.column == 0 && (self.lacks_line || point.line == Some(self.line))
    }
}
