//! Finds the contexts that a hash or a function's name stands for.

use std::collections::BTreeSet;

use memfleet_memprof::Guid;
use memfleet_merge::{LocationId, Program};
use memfleet_model::ContextId;
use rayon::prelude::*;

use crate::analysis::innermost;
use crate::names::{Names, bare_name};

/// What a program has under the name that was asked for.
pub(super) enum Target {
    Context(ContextId),
    /// A site or any other frame, and the contexts that pass it.
    Location(LocationId, Vec<ContextId>),
    /// The contexts that pass a function, or its overloads and instances.
    Function(Vec<ContextId>),
}

/// Looks for a location hash, a context hash, a GUID, or a function's name.
pub(super) fn find(program: &Program, names: &Names, query: &str) -> Option<Target> {
    let number = match query.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => query.parse(),
    };
    match number {
        Ok(number) => find_number(program, number),
        Err(_) => {
            let named = names.judge(|linkage, name| linkage == query || is_called(name, query));
            passing(program, |location| named[location.0 as usize]).map(Target::Function)
        }
    }
}

/// Contexts come last, since every one has to be hashed.
fn find_number(program: &Program, number: u64) -> Option<Target> {
    let mut locations = (0..program.locations() as u32).map(LocationId);
    let in_function = |location| program.location(location).function == Guid(number);
    if locations.clone().any(in_function) {
        return passing(program, in_function).map(Target::Function);
    }
    if let Some(found) = locations.find(|&at| program.location(at).location_hash().0 == number) {
        return match passing(program, |location| location == found)?[..] {
            [only] if program.context_hash(only).0 == number => Some(Target::Context(only)),
            ref contexts => Some(Target::Location(found, contexts.to_vec())),
        };
    }
    let contexts = (0..program.contexts() as u32).into_par_iter().map(ContextId);
    contexts.find_any(|&context| program.context_hash(context).0 == number).map(Target::Context)
}

fn passing(
    program: &Program,
    wanted: impl Fn(LocationId) -> bool + Sync,
) -> Option<Vec<ContextId>> {
    let frames = program.context_ids().zip(innermost(program, wanted));
    let contexts: Vec<_> = frames.filter_map(|(context, frame)| frame.and(Some(context))).collect();
    (!contexts.is_empty()).then_some(contexts)
}

/// Whether `query` is a demangled name: whole, without its details and outer scopes, or as a table
/// shortened it.
fn is_called(name: &str, query: &str) -> bool {
    // Parameters that are spelled out choose one overload.
    if name == query || query.ends_with(')') && !query.ends_with("operator()") {
        let before = name.strip_suffix(query);
        return before.is_some_and(|before| before.is_empty() || before.ends_with([':', ' ']));
    }
    let (cut, query) = query.strip_prefix('…').map_or((false, query), |end| (true, end));
    let query = bare_name(query);
    let last_word = query.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let is_whole = |scopes: &str| cut || scopes.is_empty() || scopes.ends_with("::");
    !query.is_empty()
        && name.contains(last_word)
        && bare_name(name).strip_suffix(&query).is_some_and(is_whole)
}

/// The bare names that contain `query`, in any case.
pub(super) fn similar(program: &Program, names: &Names, query: &str) -> BTreeSet<String> {
    let query = query.to_lowercase();
    let has_query = |name: &str| name.to_lowercase().contains(&query);
    let candidates = names.judge(|_, name| has_query(name));
    let locations = (0..program.locations() as u32).filter(|&at| candidates[at as usize]);
    let functions: BTreeSet<_> = locations.map(|at| &**names.function(LocationId(at))).collect();
    functions.into_iter().map(bare_name).filter(|name| has_query(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_answers_to_the_names_that_reports_give_it() {
        let name = "void shop::Cache<int>::grow(int)";
        for query in
            [name, "grow", "grow(int)", "Cache::grow", "shop::Cache<…>::grow", "…che<…>::grow"]
        {
            assert!(is_called(name, query), "{query}");
        }
        for query in ["row", "Cache", "int", "shop::Cache<int>::grow(long)", "…", ""] {
            assert!(!is_called(name, query), "{query}");
        }
    }
}
