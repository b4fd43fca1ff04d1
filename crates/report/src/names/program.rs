//! The names of one program, each worked out when it is first needed.

use std::sync::{Arc, OnceLock};

use memfleet_memprof::LocationHash;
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
    demangled: Vec<OnceLock<Label>>,
    sources: Vec<OnceLock<Arc<SourceLocation>>>,
}

impl<'a> Names<'a> {
    /// Nothing is demangled yet.
    pub fn new(program: &'a Program<'a>) -> Self {
        let demangled = vec![OnceLock::new(); program.functions().len()];
        Self { program, demangled, sources: vec![OnceLock::new(); program.locations()] }
    }

    /// The whole demangled name of a location's function, or its GUID if the name is unknown.
    pub fn function(&self, location: LocationId) -> &Label {
        let cached = &self.demangled[self.program.function_of(location)];
        cached.get_or_init(|| match self.program.place(location).name {
            "" => Label::new(self.program.location(location).function.to_string()),
            name => Label::new(demangle(name)),
        })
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
        let place = self.program.place(location);
        is_system(place.name, place.file)
    }

    /// Calls `judge` with each function's linkage name and demangled name, and returns the answer
    /// for each location.
    pub fn judge<T: Copy + Send>(&self, judge: impl Fn(&str, &str) -> T + Sync) -> Vec<T> {
        let functions = self.program.functions();
        let firsts = (0..functions.len()).into_par_iter().map(|function| functions[function][0]);
        let answers: Vec<T> =
            firsts.map(|at| judge(self.program.place(at).name, self.function(at))).collect();
        let locations = functions.items().iter();
        locations.map(|&location| answers[self.program.function_of(location)]).collect()
    }
}
