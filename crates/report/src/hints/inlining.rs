//! When each call gets its inlined frames: before matching, or after.

use memfleet_memprof::{CallId, CallTraits};
use memfleet_merge::Program;

use super::calls::Calls;

/// What the inliner does to one call.
#[derive(Clone, Copy, Debug)]
pub(super) struct History {
    /// How many frames it has when the profile is matched.
    pub matched_frames: usize,
    /// How many it has when it loses its annotation, if it does.
    pub frames_when_lost: Option<usize>,
    /// Whether the profile lists it as a call site.
    pub listed: bool,
}

impl History {
    /// Whether the link can point the call at a clone.
    pub fn is_annotated(self) -> bool {
        self.listed && self.frames_when_lost.is_none()
    }
}

pub(super) struct Inlining(Vec<History>);

impl Inlining {
    pub fn new(program: &Program, calls: &Calls) -> Self {
        let mut plain = vec![false; calls.location_count()];
        for call in
            calls.ids().filter(|&call| program.call(call).traits.contains(CallTraits::PLAIN))
        {
            calls.locations(call).iter().for_each(|location| plain[location.0 as usize] = true);
        }
        let history = |call| {
            let (traits, locations) = (program.call(call).traits, calls.locations(call));
            let plain_frames = locations.iter().take_while(|at| plain[at.0 as usize]).count();
            let lost =
                traits.contains(CallTraits::INVOKE) && (1..locations.len()).contains(&plain_frames);
            History {
                matched_frames: if lost { plain_frames } else { locations.len() },
                frames_when_lost: lost.then_some(plain_frames + 1),
                listed: traits.contains(CallTraits::CALL_SITE),
            }
        };
        Self(calls.ids().map(history).collect())
    }

    pub fn of(&self, call: CallId) -> History {
        self.0[call.0 as usize]
    }
}
