//! All that a simulated build supposes of the calls in the real one.

use memfleet_memprof::Guid;
use memfleet_merge::Program;
use memfleet_model::CallId;

use super::call_sites::CallSites;
use super::guess::Guess;
use super::importing::MissingImports;
use super::inlining::Inlining;

/// To learn what a change to the program or its flags would win, change these and build again.
#[derive(Clone)]
pub(crate) struct Assumptions {
    pub guess: Guess,
    pub inlining: Inlining,
    pub missing_imports: MissingImports,
    /// Whether every indirect call is replaced by direct ones.
    pub calls_directly: bool,
}

impl Assumptions {
    pub fn new(program: &Program, calls: &CallSites, guess: Guess) -> Self {
        Self {
            guess,
            inlining: Inlining::new(program, calls, guess),
            missing_imports: MissingImports::new(program, calls, guess),
            calls_directly: false,
        }
    }

    /// Whether the link knows that `call` can reach `function`.
    pub fn targets(&self, calls: &CallSites, call: CallId, function: Guid) -> bool {
        self.calls_directly || calls.targets_of(call).contains(&function)
    }
}
