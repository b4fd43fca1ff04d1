//! Guesses when each call gets its inlined frames: before the profile is matched, or after.
//!
//! It matters twice. Thresholds and pruning see an allocation with the frames that it has when it
//! is matched. And a plain call that is inlined into an `invoke` after that is rebuilt without its
//! annotation. The profiled binary shows only the end result, so this is the least certain step.

use foldhash::HashSet;
use memfleet_merge::{LocationId, Program};
use memfleet_model::{CallId, CallTraits};

use super::call_sites::CallSites;
use super::guess::Guess;
use super::linkage::{has_internal_linkage, is_source_file};

/// The compiler keeps 16 bits of a line offset and the profile 32, so a negative one never matches.
/// Of those that come from dumps, only line 0 is left negative.
pub(super) const MAX_LINE_OFFSET: u32 = 0xffff;

/// What the inliner does to one call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InlineHistory {
    /// How many frames it has when the profile is matched.
    pub matched_frames: usize,
    /// How many it has when it loses its annotation, if it does.
    pub frames_when_lost: Option<usize>,
    /// Whether it ends up with a landing pad.
    pub is_invoke: bool,
    /// Whether it is an invoke that is all there is to an inline function, as in the constructor of
    /// `std::shared_ptr`'s count. Only the handler kept such a function out of line.
    pub is_lone_invoke: bool,
    /// Whether the profile lists it as a call site.
    pub listed: bool,
    /// Whether the compiler can find it. It cannot find one that the profiled build made out of
    /// several calls, and left at line 0.
    pub has_lines: bool,
}

impl InlineHistory {
    /// Whether an allocation is inlined before matching, into a function whose record lacks its
    /// contexts because the profiled build did not inline it there.
    pub fn is_inlined_too_far(self, new_infallible: bool) -> bool {
        self.is_lone_invoke && new_infallible
    }

    /// Whether the link can point the call at a clone.
    pub fn is_annotated(self) -> bool {
        self.listed && self.has_lines && self.frames_when_lost.is_none()
    }
}

/// The history of every call.
#[derive(Clone)]
pub(crate) struct Inlining(Vec<InlineHistory>);

impl Inlining {
    /// Supposes that the early inliner takes small functions, and those with internal linkage:
    /// these mostly have one caller, which lifts its limit.
    pub fn new(program: &Program, calls: &CallSites, guess: Guess) -> Self {
        let limit = guess.early_inlining_limit();
        let invokes = Invokes::new(program, calls);
        let history = |call| {
            let (traits, locations) = (program.call(call).traits, calls.locations(call));
            let outermost = locations.len() - 1;
            let first_late = (traits.first_frame_of(limit).unwrap_or(outermost)..outermost)
                .find(|&frame| !has_internal_linkage(program.place(locations[frame]).name));
            let matched_frames = first_late.unwrap_or(outermost) + 1;
            let is_invoke = invokes.calls.contains(locations);
            InlineHistory {
                matched_frames,
                frames_when_lost: invokes.frames_when_lost(locations, matched_frames),
                is_invoke,
                is_lone_invoke: is_invoke
                    && guess.inlines_lone_invokes()
                    && outermost == 0
                    && program.functions()[program.function_of(locations[0])].len() == 1
                    && !is_source_file(program.place(locations[0]).file),
                listed: traits.contains(CallTraits::CALL_SITE),
                has_lines: locations
                    .iter()
                    .all(|&at| program.location(at).line_offset <= MAX_LINE_OFFSET),
            }
        };
        Self(calls.ids().map(history).collect())
    }

    pub fn histories_mut(&mut self) -> &mut [InlineHistory] {
        &mut self.0
    }

    pub fn of(&self, call: CallId) -> InlineHistory {
        self.0[call.0 as usize]
    }
}

/// What the binary's exception tables say of calls and, through them, of single frames.
struct Invokes<'a> {
    /// The frames of each call that always has a landing pad.
    calls: HashSet<&'a [LocationId]>,
    /// By location: whether it is in a call without one, and so brings none of its own.
    plain: Vec<bool>,
}

impl<'a> Invokes<'a> {
    fn new(program: &Program, calls: &'a CallSites) -> Self {
        let mut invokes =
            Self { calls: HashSet::default(), plain: vec![false; calls.location_count()] };
        for call in calls.ids() {
            let (traits, locations) = (program.call(call).traits, calls.locations(call));
            if traits.contains(CallTraits::PLAIN) {
                locations.iter().for_each(|location| invokes.plain[location.0 as usize] = true);
            } else if traits.contains(CallTraits::INVOKE) {
                invokes.calls.insert(locations);
            }
        }
        invokes
    }

    /// A call that ends up an invoke is taken to become one after matching, unless a less inlined
    /// copy shows that it was one before.
    fn frames_when_lost(&self, locations: &[LocationId], matched_frames: usize) -> Option<usize> {
        let is_invoke = |frames: usize| self.calls.contains(&locations[..frames]);
        let late =
            (matched_frames..locations.len()).find(|&at| !self.plain[locations[at].0 as usize])?;
        (is_invoke(locations.len()) && !(1..=matched_frames).any(is_invoke)).then_some(late + 1)
    }
}
