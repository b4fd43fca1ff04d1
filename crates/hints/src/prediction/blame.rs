//! Finds what keeps a cold MIB from a clone of its own.

use memfleet_memprof::Guid;
use memfleet_merge::Program;
use memfleet_model::{ContextId, Step};

use super::verdict::{Blocker, Reason};
use crate::llvm::assumptions::Assumptions;
use crate::llvm::call_sites::CallSites;

/// A context's physical calls from the allocation up to the one that holds its deciding frame.
pub(super) struct DecidingPath<'a> {
    calls: &'a CallSites,
    deciding_frame: usize,
    /// Each with the place of its first frame.
    steps: Vec<(Step, usize)>,
}

impl<'a> DecidingPath<'a> {
    pub fn new(
        program: &Program,
        calls: &'a CallSites,
        context: ContextId,
        deciding_frame: usize,
    ) -> Self {
        let steps = program.stack(context).scan(0, |next_frame, step| {
            let frame = *next_frame;
            *next_frame += calls.locations(step.call()).len();
            (frame <= deciding_frame).then_some((step, frame))
        });
        Self { calls, deciding_frame, steps: steps.collect() }
    }

    /// The functions that must be cloned, each once: all but the one that holds the deciding frame.
    pub fn functions(&self) -> Vec<Guid> {
        let mut seen = foldhash::HashSet::default();
        let functions = self.steps.windows(2).map(|pair| self.calls.function(pair[0].0.call()));
        functions.filter(|&function| seen.insert(function)).collect()
    }

    /// The first call on the path that cannot be pointed at a clone.
    pub fn blocked(&self, assumed: &Assumptions) -> Option<(Reason, Option<Blocker>)> {
        self.steps.windows(2).find_map(|pair| {
            let (step, frame) = pair[1];
            let history = assumed.inlining.of(step.call());
            let callee = self.calls.function(pair[0].0.call());
            let reason = if step.gap() {
                Reason::ForeignFrame
            } else if !history.has_lines {
                Reason::NoSourceLine
            } else if !history.listed {
                Reason::NoCallSite
            } else if history.frames_when_lost.is_some() {
                Reason::InlinedThroughInvoke
            } else if self.calls.hides_callee(step.call()) {
                Reason::TailCalls
            } else if self.calls.is_rewritten(callee) {
                Reason::RewrittenCall
            } else if !assumed.targets(self.calls, step.call(), callee) {
                Reason::IndirectCall
            } else if assumed.missing_imports.contains(step.call(), callee) {
                Reason::NotImported
            } else {
                return None;
            };
            Some((reason, Some(Blocker { call: step.call(), frame })))
        })
    }

    /// Why the link leaves a cold MIB with this path mixed.
    pub fn obstacle(&self, assumed: &Assumptions) -> (Reason, Option<Blocker>) {
        let recursive = || self.first_repeat().map(|blocker| (Reason::Recursion, Some(blocker)));
        self.blocked(assumed).or_else(recursive).unwrap_or((Reason::SharedPath, None))
    }

    /// The first call with a frame that the path has passed before.
    fn first_repeat(&self) -> Option<Blocker> {
        let mut seen = foldhash::HashSet::default();
        self.steps.iter().map(|&(step, frame)| Blocker { call: step.call(), frame }).find(|at| {
            let locations = self.calls.locations(at.call).iter();
            locations
                .take(self.deciding_frame + 1 - at.frame)
                .any(|location| !seen.insert(location))
        })
    }
}
