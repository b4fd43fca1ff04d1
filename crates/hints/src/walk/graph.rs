//! The calls of hinted binaries, arranged so that a context can be followed frame by frame.
//!
//! Each copy of a function is a tree. A [`Subroutine`] holds the [`CallPoint`]s of its source
//! locations, and a call point holds what is inlined there and what is really called there.

use foldhash::HashMap;
use memfleet_memprof::Guid;

use super::slots::{HintSlot, SlotId};

pub(super) type CopyId = u32;
pub(super) type SubroutineId = u32;
pub(super) type PointId = u32;

/// An original function or one of its clones.
pub(super) struct FunctionCopy {
    pub symbol: Box<str>,
    /// The source functions that its symbols and its debug info name.
    pub sources: Vec<Guid>,
    pub is_clone: bool,
    /// `None` if it has no call with debug info.
    pub root: Option<SubroutineId>,
    /// Every point of it that makes a real call.
    pub calls: Vec<PointId>,
    /// The copies whose address it takes.
    pub addresses_taken: Vec<CopyId>,
}

/// A function copy's own code, or a function that is inlined into it.
pub(super) struct Subroutine {
    pub function: Guid,
    pub copy: CopyId,
    pub parent: Option<SubroutineId>,
    pub points: Vec<PointId>,
    /// Whether any of its points may stand for several source locations.
    pub has_merged_calls: bool,
}

/// All calls at one source location of a subroutine. Unrolling and peeling make several.
#[derive(Default)]
pub(super) struct CallPoint {
    pub subroutine: SubroutineId,
    /// The line offset as the compiler keeps it, in 16 bits. `None` for line 0.
    pub line: Option<u16>,
    pub column: u32,
    pub inlined: Vec<SubroutineId>,
    pub callees: Vec<CopyId>,
    pub slots: Vec<SlotId>,
    /// The clones whose address is taken here.
    pub guards: Vec<CopyId>,
    pub calls_indirectly: bool,
    pub calls_externally: bool,
    pub has_tail_call: bool,
}

impl CallPoint {
    pub fn calls_directly(&self) -> bool {
        !(self.inlined.is_empty() && self.callees.is_empty() && self.slots.is_empty())
    }
}

#[derive(Default)]
pub(crate) struct CallGraph {
    pub(super) copies: Vec<FunctionCopy>,
    pub(super) subroutines: Vec<Subroutine>,
    pub(super) points: Vec<CallPoint>,
    pub slots: Vec<HintSlot>,
    pub(super) copies_of: HashMap<Guid, Vec<CopyId>>,
    pub(super) subroutines_of: HashMap<Guid, Vec<SubroutineId>>,
    /// Whether one of the binaries has `main`.
    pub(super) has_executable: bool,
}

impl CallGraph {
    pub(super) fn copy(&self, id: CopyId) -> &FunctionCopy {
        &self.copies[id as usize]
    }

    pub(super) fn subroutine(&self, id: SubroutineId) -> &Subroutine {
        &self.subroutines[id as usize]
    }

    pub(super) fn point(&self, id: PointId) -> &CallPoint {
        &self.points[id as usize]
    }

    pub(super) fn has_function(&self, function: Guid) -> bool {
        self.copies_of.contains_key(&function) || self.subroutines_of.contains_key(&function)
    }

    /// The roots of a function's copies. Only direct calls reach clones.
    pub(super) fn roots(&self, function: Guid, with_clones: bool) -> Vec<SubroutineId> {
        let copies = self.copies_of.get(&function).into_iter().flatten().map(|&id| self.copy(id));
        copies.filter(|copy| with_clones || !copy.is_clone).filter_map(|copy| copy.root).collect()
    }

    /// What a point inlines or directly calls of `function`.
    pub(super) fn direct_callees(&self, point: PointId, function: Guid) -> Vec<SubroutineId> {
        let point = self.point(point);
        let inlined = point.inlined.iter().filter(|&&id| self.subroutine(id).function == function);
        let called = point.callees.iter().map(|&id| self.copy(id));
        let called = called.filter(|copy| copy.sources.contains(&function));
        inlined.copied().chain(called.filter_map(|copy| copy.root)).collect()
    }

    /// Where `function` runs if a point calls it. A promoted call is preferred to the indirect
    /// call beside it, unless its guard can never hold.
    pub(super) fn callees(&self, id: PointId, function: Guid) -> Vec<SubroutineId> {
        let (point, direct) = (self.point(id), self.direct_callees(id, function));
        if !direct.is_empty() {
            let is_dead = point.calls_indirectly && self.has_dead_guard(point, function);
            return if is_dead { self.roots(function, false) } else { direct };
        }
        let mut found = self.unlocated_promotions(point, function);
        // Their guard has no location either, so it is surely this call's only if there is no other.
        let mut calls = self.copy(self.subroutine(point.subroutine).copy).calls.iter();
        let is_sure =
            !found.is_empty() && calls.all(|&it| it == id || !self.point(it).calls_indirectly);
        if !is_sure && (point.calls_indirectly || point.calls_externally) {
            found.extend(self.roots(function, false));
        }
        found
    }

    /// Where `function` runs if an indirect call was promoted to it, and the direct call was then
    /// merged with another or, as a tail call of the function itself, became a loop.
    fn unlocated_promotions(&self, point: &CallPoint, function: Guid) -> Vec<SubroutineId> {
        let taken = &self.copy(self.subroutine(point.subroutine).copy).addresses_taken;
        let has_guard = point.calls_indirectly && self.has_copy_among(taken, function, false);
        let around = || self.around(point.subroutine).filter(|_| has_guard);
        let points = around().flat_map(|id| &self.subroutine(id).points);
        let merged = points.filter(|&&id| self.point(id).column == 0);
        let looping = around().find(|&id| self.subroutine(id).function == function);
        merged.flat_map(|&id| self.direct_callees(id, function)).chain(looping).collect()
    }

    /// A subroutine, and each that it is inlined into.
    pub(super) fn around(&self, id: SubroutineId) -> impl Iterator<Item = SubroutineId> {
        std::iter::successors(Some(id), |&id| self.subroutine(id).parent)
    }

    fn has_copy_among(&self, ids: &[CopyId], function: Guid, is_clone: bool) -> bool {
        let mut copies = ids.iter().map(|&id| self.copy(id));
        copies.any(|copy| copy.is_clone == is_clone && copy.sources.contains(&function))
    }

    /// lld may leave a promoted call comparing the pointer with a clone's address, which no
    /// pointer holds. A comparison that was hoisted out of a loop has lost its location.
    fn has_dead_guard(&self, point: &CallPoint, function: Guid) -> bool {
        let copies_among = |ids, is_clone| self.has_copy_among(ids, function, is_clone);
        let taken = &self.copy(self.subroutine(point.subroutine).copy).addresses_taken;
        copies_among(&point.guards, true)
            || (copies_among(taken, true) && !copies_among(taken, false))
    }

    /// The points of a subroutine that a call on `line` may have been merged into. Merging leaves
    /// column 0, and line 0 too unless both calls were on one line. A call with no location at all
    /// gets that of the function's start.
    pub(super) fn merged_from(&self, id: SubroutineId, line: u16) -> impl Iterator<Item = PointId> {
        self.subroutine(id).points.iter().copied().filter(move |&id| {
            let point = self.point(id);
            point.column == 0 && point.line.is_none_or(|own| own == line || own == 0)
        })
    }

    /// `points`, and all that is inlined at them.
    pub(super) fn with_inlined(&self, mut points: Vec<PointId>) -> Vec<PointId> {
        let mut next = 0;
        while let Some(&id) = points.get(next) {
            points
                .extend(self.point(id).inlined.iter().flat_map(|&id| &self.subroutine(id).points));
            next += 1;
        }
        points
    }

    /// The points that can run under `points` without leaving a frame on a profiled stack, because
    /// the profiled build made tail calls of them.
    pub(super) fn behind_tail_calls(&self, points: &[PointId]) -> Vec<PointId> {
        let mut seen: foldhash::HashSet<PointId> = points.iter().copied().collect();
        let mut pending: Vec<_> = points.iter().map(|&point| (point, true)).collect();
        let mut found = Vec::new();
        while let Some((id, in_first_copy)) = pending.pop() {
            let point = self.point(id);
            // Inlining turns a tail call into an ordinary one, so the first copy's calls all count.
            let follows_calls = in_first_copy || point.has_tail_call;
            found.extend((follows_calls || !point.inlined.is_empty()).then_some(id));
            let inlined = point.inlined.iter().map(|&id| (id, in_first_copy));
            let called = point.callees.iter().filter(|_| follows_calls);
            let called = called.filter_map(|&id| Some((self.copy(id).root?, false)));
            for (subroutine, in_first_copy) in inlined.chain(called) {
                let points = self.subroutine(subroutine).points.iter();
                pending
                    .extend(points.filter(|&&it| seen.insert(it)).map(|&it| (it, in_first_copy)));
            }
        }
        found
    }

    pub(super) fn slots_at(&self, points: impl IntoIterator<Item = PointId>) -> Vec<SlotId> {
        sorted(points.into_iter().flat_map(|id| self.point(id).slots.iter().copied()))
    }
}

pub(super) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items.dedup();
    items
}
