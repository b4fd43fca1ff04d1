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
        let locations: Vec<_> = (0..program.locations() as u32).map(LocationId).collect();
        let guid = |location: &LocationId| program.location(*location).function;
        let groups: Vec<_> = locations.chunk_by(|left, right| guid(left) == guid(right)).collect();
        let numbered = groups.iter().enumerate();
        Self {
            of_location: numbered.flat_map(|(id, group)| group.iter().map(move |_| id)).collect(),
            list: groups.par_iter().map(|group| describe(analysis, group)).collect(),
        }
    }
}

fn describe<'a>(analysis: &Analysis<'a>, locations: &[LocationId]) -> Function<'a> {
    let linkage_names = locations.iter().map(|&location| analysis.program().place(location).name);
    let linkage_name = linkage_names.max().unwrap_or_default();
    let whole: &str = analysis.names().function(locations[0]);
    // A name that was not mangled is not C++, and has no parts to leave out.
    let bare = (whole != linkage_name).then(|| bare_name(whole)).filter(|bare| !bare.is_empty());
    Function {
        name: bare.unwrap_or_else(|| whole.to_owned()),
        linkage_name,
        is_system: locations.iter().all(|&location| analysis.names().is_system(location)),
    }
}
