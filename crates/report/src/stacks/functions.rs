//! A program's functions, under names short enough to be repeated in every stack.

use memfleet_merge::LocationId;
use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::names::bare_name;

pub(crate) struct FunctionOutline<'a> {
    /// Without template arguments and parameters, so several functions may have the same.
    pub name: String,
    /// Empty if unknown.
    pub linkage_name: &'a str,
    pub is_system: bool,
}

/// The functions, in the order of `Program::functions`.
pub(crate) fn outline_functions<'a>(analysis: &Analysis<'a>) -> Vec<FunctionOutline<'a>> {
    let groups = Vec::from_iter(analysis.program().functions().iter());
    groups.par_iter().map(|group| describe(analysis, group)).collect()
}

fn describe<'a>(analysis: &Analysis<'a>, locations: &[LocationId]) -> FunctionOutline<'a> {
    let linkage_name = analysis.program().place(locations[0]).name;
    let whole: &str = analysis.names().function(locations[0]);
    // A name that was not mangled is not C++, and has no parts to leave out.
    let bare = (whole != linkage_name).then(|| bare_name(whole)).filter(|bare| !bare.is_empty());
    FunctionOutline {
        name: bare.unwrap_or_else(|| whole.to_owned()),
        linkage_name,
        is_system: locations.iter().all(|&location| analysis.names().is_system(location)),
    }
}
