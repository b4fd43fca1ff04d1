//! The names of one program, each worked out when it is first needed.

use std::sync::{Arc, OnceLock};

use memfleet_memprof::{Guid, LocationHash};
use memfleet_merge::{LocationId, Program};
use rayon::prelude::*;

use super::{Label, demangle, is_system};

/// A location as reports show it. It borrows nothing from the index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    /// What LLVM calls the location.
    pub hash: LocationHash,
    /// The demangled name, or the GUID if the name is unknown.
    pub function: Label,
    /// Empty if unknown.
    pub file: Label,
    /// 0 if unknown.
    pub line: u32,
}

/// The functions of a program, demangled once each.
pub struct Names<'a> {
    program: &'a Program<'a>,
    functions: Vec<FunctionName<'a>>,
    sources: Vec<OnceLock<Arc<SourceLocation>>>,
}

struct FunctionName<'a> {
    guid: Guid,
    linkage_name: &'a str,
    demangled: OnceLock<Label>,
}

impl<'a> Names<'a> {
    /// Lists the functions. Nothing is demangled yet.
    pub fn new(program: &'a Program<'a>) -> Self {
        let function = |locations: &[LocationId]| FunctionName {
            guid: program.location(locations[0]).function,
            linkage_name: program.place(locations[0]).name,
            demangled: OnceLock::new(),
        };
        let sources = (0..program.locations()).map(|_| OnceLock::new()).collect();
        Self { program, functions: program.functions().iter().map(function).collect(), sources }
    }

    /// The whole demangled name of a location's function, or its GUID if the name is unknown.
    pub fn function(&self, location: LocationId) -> &Label {
        self.owner(location).demangled()
    }

    /// A location with its hash, function, file and line.
    pub fn spot(&self, location: LocationId) -> &Arc<SourceLocation> {
        self.sources[location.0 as usize].get_or_init(|| {
            let place = self.program.place(location);
            Arc::new(SourceLocation {
                hash: self.program.location(location).location_hash(),
                function: self.function(location).clone(),
                file: Label::new(place.file),
                line: place.line,
            })
        })
    }

    /// Whether a location lies in the standard library or a system header.
    pub fn is_system(&self, location: LocationId) -> bool {
        is_system(self.owner(location).linkage_name, self.program.place(location).file)
    }

    /// Calls `judge` with each function's linkage name and demangled name, and returns the answer
    /// for each location.
    pub fn judge<T: Copy + Send>(&self, judge: impl Fn(&str, &str) -> T + Sync) -> Vec<T> {
        let judge = |function: &FunctionName| judge(function.linkage_name, function.demangled());
        let answers: Vec<T> = self.functions.par_iter().map(judge).collect();
        let locations = self.program.functions().items().iter();
        locations.map(|&location| answers[self.program.function_of(location)]).collect()
    }

    fn owner(&self, location: LocationId) -> &FunctionName<'a> {
        &self.functions[self.program.function_of(location)]
    }
}

impl FunctionName<'_> {
    fn demangled(&self) -> &Label {
        self.demangled.get_or_init(|| match self.linkage_name {
            "" => Label::new(self.guid.to_string()),
            name => Label::new(demangle(name)),
        })
    }
}
