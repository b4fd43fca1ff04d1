//! Guesses which indirect calls cannot be promoted, because their module does not have the callee.
//!
//! The link clones through an indirect call and logs the result. Each module's backend must then
//! turn that call into a direct call of the clone, and LLVM's `performICP` gives up if the callee
//! is neither declared in the module nor small enough to be imported. The original runs instead.

use foldhash::{HashMap, HashSet};
use memfleet_memprof::Guid;
use memfleet_merge::Program;
use memfleet_model::CallId;

use super::call_sites::CallSites;
use super::guess::Guess;
use super::inlining::MAX_LINE_OFFSET;
use super::linkage::is_source_file;

/// Indirect calls, each with a callee that its module lacks.
#[derive(Clone, Default)]
pub(crate) struct MissingImports(HashSet<(CallId, Guid)>);

impl MissingImports {
    pub fn new(program: &Program, calls: &CallSites, guess: Guess) -> Self {
        // A function is at least as long as the offset of the last line that a profile shows.
        let long_functions: HashMap<Guid, &str> = (program.functions().iter().flatten())
            .map(|&at| (program.location(at), program.place(at).file))
            .filter(|(at, _)| (guess.import_limit()..=MAX_LINE_OFFSET).contains(&at.line_offset))
            .filter_map(|(at, file)| is_source_file(file).then_some((at.function, file)))
            .collect();
        let mut missing = HashSet::default();
        for call in calls.ids().filter(|&call| calls.is_indirect(call)) {
            let own_file = program.place(calls.outermost(call)).file;
            let is_missing = |callee: &&Guid| {
                is_source_file(own_file)
                    && long_functions.get(callee).is_some_and(|&it| it != own_file)
            };
            missing.extend(calls.targets_of(call).iter().filter(is_missing).map(|&it| (call, it)));
        }
        Self(missing)
    }

    pub fn contains(&self, call: CallId, callee: Guid) -> bool {
        self.0.contains(&(call, callee))
    }
}
