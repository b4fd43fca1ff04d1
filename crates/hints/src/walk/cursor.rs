//! Follows a context through the call graph, from its outermost frame inwards.
//!
//! A [`WalkCursor`] holds every call point that the frames so far can mean. The next frame leads
//! into what those points inline or call, and there to the points at its location. The optimizer
//! breaks that chain in a few ways, and each has a [`Detour`] that is tried when no call matches.

use memfleet_merge::LocationId;

use super::frames::ProfiledLocation;
use super::graph::{CallGraph, CopyId, PointId, SubroutineId, sorted};
use super::slots::SlotId;

/// The most inlined frames that a merged call is supposed to have lost.
const MERGED_FRAMES: u8 = 30;
/// The most frames in a cycle of tail calls that became a loop.
const LOOP_FRAMES: u8 = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Detour {
    /// The call on this line may have been merged with another, which drops its inlined frames.
    Merged(SubroutineId, u16),
    /// The copy was folded with another function, whose frames its debug info has.
    Folded(CopyId),
    /// Tail recursion may have become a loop, so that the subroutine also runs its next activation.
    Loop(SubroutineId),
    /// The source has changed or the profile has no line, so the call may be any of the subroutine's.
    Moved(SubroutineId),
}

/// The ways to go on to the next frame, the surest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Way {
    Call,
    MergedCall,
    Loop,
    /// A [`Way::Call`] from points that were a guess, and so less sure than a detour.
    RestartedCall,
    TailCalls,
    MergedIndirectCall,
    MovedCall,
    Restart,
}

const WAYS: [Way; 8] = [
    Way::Call,
    Way::MergedCall,
    Way::Loop,
    Way::RestartedCall,
    Way::TailCalls,
    Way::MergedIndirectCall,
    Way::MovedCall,
    Way::Restart,
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Progress {
    #[default]
    NotStarted,
    Following,
    /// Its points are a guess, while a detour may still explain the frames that it missed.
    Restarted,
    /// The last frame's function is not in the binaries, although it should be.
    Lost,
    /// The last frame's function is in another module.
    Outside,
    /// The remaining frames are those of an `operator new` that the profiled program defined.
    InOperator {
        takes_hint: bool,
    },
}

/// One frame of a context.
#[derive(Clone, Copy)]
pub(super) struct WalkFrame<'a> {
    pub location: &'a ProfiledLocation,
    pub is_inlined: bool,
    /// Whether foreign code or a module boundary lies between it and the frame before.
    pub follows_gap: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct WalkCursor {
    pub points: Vec<PointId>,
    /// Each with the number of frames that it has skipped.
    detours: Vec<(Detour, u8)>,
    progress: Progress,
    /// The first frame that matched no call.
    unmatched: Option<LocationId>,
    /// Whether a detour may still show that the optimizer, and not an edit, removed that call.
    may_be_explained: bool,
}

/// Where a context ends up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Destination {
    /// The slots that it can reach.
    pub slots: Vec<SlotId>,
    /// Whether its innermost frame was found. If not, `slots` are those that it may have moved to.
    pub is_found: bool,
    pub is_in_other_module: bool,
    /// Whether the source passes a hint of its own.
    pub is_hinted_in_source: bool,
    /// Its outermost frame that is not in the binaries.
    pub unmatched: Option<LocationId>,
}

impl WalkCursor {
    pub fn is_lost(&self) -> bool {
        self.progress == Progress::Lost
    }

    pub fn step(&self, graph: &CallGraph, frame: WalkFrame) -> Self {
        let location = frame.location;
        if let Progress::InOperator { .. } = self.progress {
            return self.clone();
        }
        if let Some(operator) = location.operator
            && !self.allocations(graph).is_empty()
        {
            let progress = Progress::InOperator { takes_hint: operator.takes_hint };
            return Self { progress, ..self.clone() };
        }
        let mut first_entered = None;
        for way in WAYS {
            // Once the function is found, a guess at another copy of it is worse than a detour.
            if way >= Way::TailCalls && first_entered.is_some() {
                break;
            }
            let entered = self.enter(graph, way, frame);
            let points = matching_points(graph, &entered, location);
            if !points.is_empty() {
                return self.after(graph, way, &entered, points, frame);
            } else if !entered.is_empty() && first_entered.is_none() {
                first_entered = Some((way, entered));
            }
        }
        match first_entered {
            Some((way, entered)) => self.after(graph, way, &entered, Vec::new(), frame),
            None => self.past_absent_function(graph, frame),
        }
    }

    /// The subroutines in which the frame's function runs, if it is reached in this way.
    fn enter(&self, graph: &CallGraph, way: Way, frame: WalkFrame) -> Vec<SubroutineId> {
        let function = frame.location.function;
        let direct = |points: Vec<PointId>| {
            sorted(points.into_iter().flat_map(|point| graph.direct_callees(point, function)))
        };
        let is_indirect = |point: &PointId| graph.point(*point).calls_indirectly;
        let originals_if =
            |condition| if condition { graph.roots(function, false) } else { vec![] };
        let called_among = |points: Vec<PointId>| {
            let has_indirect_call = points.iter().any(is_indirect);
            let found = direct(points);
            if found.is_empty() { originals_if(has_indirect_call) } else { found }
        };
        match way {
            Way::Call | Way::RestartedCall => {
                let is_meant = (self.progress == Progress::Restarted) == (way != Way::Call);
                let points = self.points.iter().filter(|_| is_meant);
                sorted(points.flat_map(|&point| graph.callees(point, function)))
            }
            Way::MergedCall => {
                let merged = direct(self.merged_points(graph));
                // A recursive call that is gone may just as well have become a loop.
                let looping = (!merged.is_empty()).then(|| self.enter(graph, Way::Loop, frame));
                sorted(merged.into_iter().chain(looping.into_iter().flatten()))
            }
            Way::Loop => sorted(self.detours.iter().filter_map(|&(detour, _)| match detour {
                Detour::Loop(id) if graph.subroutine(id).function == function => Some(id),
                _ => None,
            })),
            Way::TailCalls => called_among(graph.behind_tail_calls(&self.points)),
            Way::MergedIndirectCall => {
                originals_if(!frame.is_inlined && self.merged_points(graph).iter().any(is_indirect))
            }
            Way::MovedCall => called_among(self.moved_points(graph)),
            // Foreign code cannot call a clone. A stack that was cut may start inside any function.
            // An inlined frame shares the fate of the frame that it was inlined into.
            Way::Restart => match self.progress {
                _ if frame.follows_gap && graph.copies_of.contains_key(&function) => {
                    originals_if(true)
                }
                Progress::Outside => Vec::new(),
                Progress::NotStarted => {
                    graph.subroutines_of.get(&function).cloned().unwrap_or_default()
                }
                _ if frame.is_inlined => Vec::new(),
                _ => graph.roots(function, true),
            },
        }
    }

    /// The cursor after a frame whose function was `entered`, and whose location is at `points`.
    fn after(
        &self,
        graph: &CallGraph,
        way: Way,
        entered: &[SubroutineId],
        points: Vec<PointId>,
        frame: WalkFrame,
    ) -> Self {
        let location = frame.location;
        // Inside one inline chain, a match may yet turn out to be another call's.
        let is_inside_chain = entered.iter().any(|&id| graph.subroutine(id).parent.is_some());
        let mut detours = match way {
            Way::TailCalls | Way::Restart => self.skipping_detours(graph),
            Way::RestartedCall => self.older_detours(),
            Way::Call if is_inside_chain => self.older_detours(),
            _ => Vec::new(),
        };
        let is_restarted = matches!(way, Way::TailCalls | Way::Restart | Way::RestartedCall)
            && !detours.is_empty();
        for &id in entered {
            let subroutine = graph.subroutine(id);
            let merged = subroutine.has_merged_calls.then_some(Detour::Merged(id, location.line));
            let is_folded = subroutine.function != location.function;
            let folded = is_folded.then_some(Detour::Folded(subroutine.copy));
            detours.extend(merged.into_iter().chain(folded).map(|detour| (detour, 0)));
            if points.is_empty() {
                detours.extend(loops_around(graph, id));
            }
            if points.is_empty() || location.lacks_line {
                detours.push((Detour::Moved(id), 0));
            }
        }
        let progress = if is_restarted { Progress::Restarted } else { Progress::Following };
        let mut next = Self { points, detours: sorted(detours), progress, ..*self };
        match way {
            Way::MergedCall | Way::MergedIndirectCall | Way::Loop if self.may_be_explained => {
                next.unmatched = None;
            }
            Way::MovedCall => next.may_be_explained = false,
            _ => next.may_be_explained &= is_restarted,
        }
        if next.points.is_empty() {
            next.note_unmatched(location.id);
        }
        next
    }

    fn past_absent_function(&self, graph: &CallGraph, frame: WalkFrame) -> Self {
        let is_outside = frame.follows_gap
            || self.progress == Progress::Outside
            || (self.progress == Progress::NotStarted && !graph.has_executable);
        if is_outside {
            return Self { points: vec![], detours: vec![], progress: Progress::Outside, ..*self };
        }
        let detours = self.skipping_detours(graph);
        let mut next = Self { points: Vec::new(), detours, progress: Progress::Lost, ..*self };
        next.note_unmatched(frame.location.id);
        next
    }

    fn note_unmatched(&mut self, location: LocationId) {
        if self.unmatched.is_none() {
            (self.unmatched, self.may_be_explained) = (Some(location), true);
        }
    }

    /// The detours that can skip one more frame.
    fn older_detours(&self) -> Vec<(Detour, u8)> {
        let limit = |detour| match detour {
            Detour::Merged(..) | Detour::Folded(_) => MERGED_FRAMES,
            Detour::Loop(_) => LOOP_FRAMES,
            Detour::Moved(_) => 0,
        };
        let alive = self.detours.iter().filter(|&&(detour, skipped)| skipped < limit(detour));
        alive.map(|&(detour, skipped)| (detour, skipped + 1)).collect()
    }

    /// The same, and the loops that can explain why nothing follows from its points.
    fn skipping_detours(&self, graph: &CallGraph) -> Vec<(Detour, u8)> {
        let points = self.points.iter().filter(|_| self.progress == Progress::Following);
        let loops = points.flat_map(|&id| loops_around(graph, graph.point(id).subroutine));
        sorted(self.older_detours().into_iter().chain(loops))
    }

    fn merged_points(&self, graph: &CallGraph) -> Vec<PointId> {
        let mut points = Vec::new();
        for &(detour, _) in &self.detours {
            match detour {
                Detour::Merged(id, line) => points.extend(graph.merged_from(id, line)),
                Detour::Folded(copy) => points.extend(&graph.copy(copy).calls),
                Detour::Loop(_) | Detour::Moved(_) => {}
            }
        }
        points
    }

    fn moved_points(&self, graph: &CallGraph) -> Vec<PointId> {
        let subroutines = self.detours.iter().filter_map(|&(detour, _)| match detour {
            Detour::Moved(id) => Some(graph.subroutine(id)),
            _ => None,
        });
        subroutines.flat_map(|subroutine| &subroutine.points).copied().collect()
    }

    /// The slots that the frames so far lead to, if the last of them calls `operator new`.
    fn allocations(&self, graph: &CallGraph) -> Vec<SlotId> {
        let mut candidates = [self.points.clone(), self.merged_points(graph)];
        if self.progress == Progress::Restarted {
            candidates.reverse();
        }
        let mut slots = candidates.into_iter().map(|points| graph.slots_at(points));
        slots
            .find(|slots| !slots.is_empty())
            .unwrap_or_else(|| graph.slots_at(graph.behind_tail_calls(&self.points)))
    }

    /// Where a context with these frames ends up. `is_hintable` says whether its innermost frame
    /// called `operator new` when it was profiled.
    pub fn destination(&self, graph: &CallGraph, is_hintable: bool) -> Destination {
        let in_operator = matches!(self.progress, Progress::InOperator { .. });
        let calls_new = is_hintable || in_operator;
        let mut slots = if calls_new { self.allocations(graph) } else { Vec::new() };
        let is_merged = match calls_new {
            true => self.points.is_empty() && !slots.is_empty(),
            false => self.points.is_empty() && !self.merged_points(graph).is_empty(),
        };
        let is_found = !self.points.is_empty() || is_merged;
        if calls_new && !is_found {
            slots = graph.slots_at(self.moved_points(graph));
        }
        Destination {
            slots,
            is_found,
            is_in_other_module: self.progress == Progress::Outside,
            is_hinted_in_source: self.progress == Progress::InOperator { takes_hint: true },
            unmatched: self.unmatched.filter(|_| !(is_merged && self.may_be_explained)),
        }
    }
}

fn matching_points(
    graph: &CallGraph,
    subroutines: &[SubroutineId],
    location: &ProfiledLocation,
) -> Vec<PointId> {
    let in_subroutine = |&id: &SubroutineId| {
        let points = graph.subroutine(id).points.iter().copied();
        let equal: Vec<_> = points.clone().filter(|&id| location.is_at(graph.point(id))).collect();
        if equal.iter().any(|&id| location.column > 0 || graph.point(id).calls_directly()) {
            return equal;
        }
        // The profiled build merged calls that this one has kept apart, inlined ones among them.
        graph.with_inlined(points.filter(|&id| location.may_cover(graph.point(id))).collect())
    };
    let mut found: Vec<_> = subroutines.iter().map(in_subroutine).collect();
    // A copy in which the call was merged must not lose to one in which it was not.
    if found.iter().any(|points| !points.is_empty()) {
        for (points, &id) in found.iter_mut().zip(subroutines).filter(|it| it.0.is_empty()) {
            points.extend(graph.merged_from(id, location.line));
        }
    }
    sorted(found.concat())
}

/// A loop detour for a subroutine, and for each that it is inlined into.
fn loops_around(graph: &CallGraph, id: SubroutineId) -> impl Iterator<Item = (Detour, u8)> {
    graph.around(id).map(|id| (Detour::Loop(id), 0))
}

#[cfg(test)]
mod tests {
    use memfleet_memprof::Guid;

    use super::super::graph::{CallPoint, FunctionCopy, Subroutine};
    use super::*;

    /// Two copies of one function each allocate on line 1. The first also has a merged call of the
    /// second, and no call on line 5.
    #[test]
    fn a_lost_recursive_call_may_be_the_merged_one_or_a_loop() {
        let function = Guid::of("desugar");
        let mut graph = CallGraph::default();
        for (id, points) in [(0, vec![0, 2]), (1, vec![1])] {
            graph.copies.push(FunctionCopy {
                symbol: "desugar".into(),
                sources: vec![function],
                is_clone: id == 0,
                root: Some(id),
                calls: points.clone(),
                addresses_taken: vec![],
            });
            let (parent, has_merged_calls) = (None, id == 0);
            graph.subroutines.push(Subroutine {
                function,
                copy: id,
                parent,
                points,
                has_merged_calls,
            });
            let (line, slots) = (Some(1), vec![id]);
            graph.points.push(CallPoint {
                subroutine: id,
                line,
                column: 3,
                slots,
                ..Default::default()
            });
        }
        graph.points.push(CallPoint { callees: vec![1], ..Default::default() });
        graph.subroutines_of.insert(function, vec![0]);

        let cursor = [5, 1].into_iter().fold(WalkCursor::default(), |cursor, line| {
            let (id, lacks_line, operator) = (LocationId(line.into()), false, None);
            let location =
                &ProfiledLocation { id, function, line, column: 3, lacks_line, operator };
            cursor.step(&graph, WalkFrame { location, is_inlined: false, follows_gap: false })
        });
        assert_eq!(cursor.destination(&graph, true).slots, [0, 1]);
    }
}
