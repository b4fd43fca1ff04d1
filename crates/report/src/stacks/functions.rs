//! A program's functions, under names short enough to be repeated in every stack.

use memfleet_merge::LocationId;
use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::names::bare_name;

pub(crate) struct Function<'a> {
    /// Without template arguments and parameters, so several functions may have the same.
    pub name: String,
    /// Empty if unknown.
    pub linkage_name: &'a str,
    pub is_system: bool,
}

pub(crate) struct Functions<'a> {
    pub list: Vec<Function<'a>>,
    /// By location: its function's place in `list`.
    pub of_location: Vec<usize>,
}

impl<'a> Functions<'a> {
    pub fn of(analysis: &Analysis<'a>) -> Self {
        let program = analysis.program();
        let groups = Vec::from_iter(program.functions().iter());
        let locations = program.functions().items().iter();
        Self {
            of_location: locations.map(|&location| program.function_of(location)).collect(),
            list: groups.par_iter().map(|group| describe(analysis, group)).collect(),
        }
    }
}

fn describe<'a>(analysis: &Analysis<'a>, locations: &[LocationId]) -> Function<'a> {
    let linkage_name = analysis.program().place(locations[0]).name;
    let whole: &str = analysis.names().function(locations[0]);
    // A name that was not mangled is not C++, and has no parts to leave out.
    let bare = (whole != linkage_name).then(|| bare_name(whole)).filter(|bare| !bare.is_empty());
    Function {
        name: bare.unwrap_or_else(|| whole.to_owned()),
        linkage_name,
        is_system: locations.iter().all(|&location| analysis.names().is_system(location)),
    }
}
