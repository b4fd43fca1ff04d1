//! Builds the call graph: it decodes the functions that contexts pass, in parallel, looks up the
//! frames of their calls in one batch, and enters each call under its frames.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use memfleet_ingest::LinkedError;
use memfleet_memprof::Guid;
use memfleet_model::NamedFrame;
use rayon::prelude::*;

use super::frames::function_of;
use super::graph::{
    CallGraph, CallPoint, CopyId, FunctionCopy, PointId, Subroutine, SubroutineId, sorted,
};
use super::slots::{HintSlot, SlotId};
use crate::binary::{Callee, FunctionCode, FunctionId, Image, NewCall};

/// The graph of those functions of `images` that are copies of `wanted` ones.
pub(super) fn load(images: &[Image], wanted: &HashSet<Guid>) -> Result<CallGraph, LinkedError> {
    let mut graph = CallGraph::default();
    let main = Guid::of("main");
    for image in images {
        graph.has_executable |= image.functions.iter().any(|it| it.sources.contains(&main));
        let functions = decode_wanted(image, wanted);
        let addresses = sorted(functions.values().flat_map(|code| located_addresses(image, code)));
        let frames = image.binary.frames(&addresses)?;
        let first_copy = graph.copies.len() as CopyId;
        let mut loader = Loader {
            graph: &mut graph,
            copies: functions.keys().copied().zip(first_copy..).collect(),
            frames: addresses.into_iter().zip(frames.iter().map(Vec::as_slice)).collect(),
            points: HashMap::default(),
        };
        let is_invoke = image.binary.invokes();
        for (&id, code) in &functions {
            loader.add_function(image, id, code, |call| {
                HintSlot::of(call, is_invoke(call.instruction.ip()))
            });
        }
        // Millions of small allocations are best freed off the path that the user waits for.
        rayon::spawn(move || drop(frames));
    }
    Ok(graph)
}

/// Decodes the wanted functions, and of what they call the tail calls alone: a profile that was
/// taken with sibling calls has no frame of a thunk or a wrapper.
fn decode_wanted(image: &Image, wanted: &HashSet<Guid>) -> BTreeMap<FunctionId, FunctionCode> {
    let is_wanted = |&id: &FunctionId| {
        let function = &image.functions[id];
        function.sources.iter().chain(&function.possible_aliasees).any(|it| wanted.contains(it))
    };
    let mut next: Vec<_> = (0..image.functions.len()).filter(is_wanted).collect();
    let mut seen: HashSet<_> = next.iter().copied().collect();
    let mut functions = BTreeMap::new();
    while !next.is_empty() {
        let decode = |id| {
            let mut code = FunctionCode::decode(image, id);
            if !is_wanted(&id) {
                code.calls.retain(|call| call.is_tail_call);
                code.addresses_taken.clear();
            }
            (id, code)
        };
        let decoded: Vec<_> = next.par_drain(..).map(decode).collect();
        for call in decoded.iter().flat_map(|(_, code)| &code.calls) {
            if let Callee::Function(id) = call.callee {
                next.extend(seen.insert(id).then_some(id));
            }
        }
        functions
            .extend(decoded.into_iter().filter(|(id, it)| is_wanted(id) || !it.calls.is_empty()));
    }
    functions
}

/// The instructions whose source location matters.
fn located_addresses<'a>(image: &'a Image, code: &'a FunctionCode) -> impl Iterator<Item = u64> {
    let guards = code.addresses_taken.iter().filter(|(_, id)| image.functions[*id].is_clone());
    let merged = code.calls.iter().flat_map(|call| &call.new).filter(|it| it.constants.len() > 1);
    let constants = merged.flat_map(|call| &call.constants).map(|it| it.instruction.ip());
    code.calls.iter().map(|call| call.address).chain(guards.map(|it| it.0)).chain(constants)
}

struct Loader<'a> {
    graph: &'a mut CallGraph,
    copies: HashMap<FunctionId, CopyId>,
    frames: HashMap<u64, &'a [NamedFrame]>,
    /// The points of the function at hand, by subroutine, line and column.
    points: HashMap<(SubroutineId, Option<u16>, u32), PointId>,
}

impl Loader<'_> {
    fn add_function(
        &mut self,
        image: &Image,
        id: FunctionId,
        code: &FunctionCode,
        slots_of: impl Fn(&NewCall) -> Vec<HintSlot>,
    ) {
        let (function, copy) = (&image.functions[id], self.copies[&id]);
        let taken = code.addresses_taken.iter().filter_map(|(_, id)| self.copies.get(id).copied());
        self.graph.copies.push(FunctionCopy {
            symbol: String::from_utf8_lossy(function.names[0]).into(),
            sources: Vec::new(),
            is_clone: function.is_clone(),
            root: None,
            calls: Vec::new(),
            addresses_taken: sorted(taken),
        });
        self.points.clear();
        for call in &code.calls {
            let Some(own) = self.point_at(copy, call.address) else { continue };
            let root = self.graph.copy(copy).root.filter(|_| call.is_conditional);
            let unlocated = root.map(|root| self.point_in(root, None, 0));
            let slots = call.new.as_deref().map(|new| self.add_slots(copy, own, slots_of(new)));
            for id in [own].into_iter().chain(unlocated) {
                self.graph.copies[copy as usize].calls.push(id);
                let point = &mut self.graph.points[id as usize];
                point.has_tail_call |= call.is_tail_call;
                match (call.callee, &slots) {
                    (_, Some(slots)) => point.slots.extend(slots),
                    (Callee::Function(callee), _) => point.callees.extend(self.copies.get(&callee)),
                    (Callee::Indirect, _) => point.calls_indirectly = true,
                    _ => point.calls_externally = true,
                }
            }
        }
        for (address, taken) in &code.addresses_taken {
            if let Some(&clone) = self.copies.get(taken)
                && let Some(id) = self.point_at(copy, *address)
            {
                self.graph.points[id as usize].guards.push(clone);
            }
        }
        let in_debug_info = self.graph.copy(copy).root.map(|id| self.graph.subroutine(id).function);
        let sources = sorted(function.sources.iter().copied().chain(in_debug_info));
        sources.iter().for_each(|&it| self.graph.copies_of.entry(it).or_default().push(copy));
        self.graph.copies[copy as usize].sources = sources;
    }

    /// Adds the slots of a call, and gives those that its own location leads to. A merged call has
    /// lost its locations, but the constant on each way into it keeps its own.
    fn add_slots(&mut self, copy: CopyId, call: PointId, slots: Vec<HintSlot>) -> Vec<SlotId> {
        let own_point = |slot: &HintSlot| {
            let address = slot.constant.filter(|_| slots.len() > 1)?.instruction.ip();
            self.frames
                .get(&address)?
                .iter()
                .all(|it| it.frame.location.column > 0)
                .then_some(address)
        };
        let addresses: Vec<_> = slots.iter().map(own_point).collect();
        let points: Vec<_> = addresses.iter().map(|&at| self.point_at(copy, at?)).collect();
        let call_is_one_way = points.contains(&Some(call));
        let mut at_call = Vec::new();
        for (id, point) in (self.graph.slots.len() as SlotId..).zip(points) {
            point.inspect(|&point| self.graph.points[point as usize].slots.push(id));
            at_call.extend((!call_is_one_way || point.is_none()).then_some(id));
        }
        self.graph.slots.extend(slots);
        at_call
    }

    /// The point of the instruction at `address`, which is added if it is new.
    fn point_at(&mut self, copy: CopyId, address: u64) -> Option<PointId> {
        let mut outer = None;
        for named in self.frames.get(&address)?.iter().rev() {
            let location = named.frame.location;
            let function = function_of(named.name.as_bytes(), location.function);
            let subroutine = self.subroutine_in(copy, outer, function);
            let line = (named.line > 0).then_some(location.line_offset as u16);
            let column = line.map_or(0, |_| location.column);
            outer = Some(self.point_in(subroutine, line, column));
        }
        outer
    }

    fn point_in(&mut self, subroutine: SubroutineId, line: Option<u16>, column: u32) -> PointId {
        let graph = &mut *self.graph;
        *self.points.entry((subroutine, line, column)).or_insert_with(|| {
            let id = graph.points.len() as PointId;
            graph.points.push(CallPoint { subroutine, line, column, ..CallPoint::default() });
            graph.subroutines[subroutine as usize].points.push(id);
            graph.subroutines[subroutine as usize].has_merged_calls |= column == 0;
            id
        })
    }

    /// The subroutine of `function` that is inlined at `outer`, or else the root of `copy`.
    fn subroutine_in(
        &mut self,
        copy: CopyId,
        outer: Option<PointId>,
        function: Guid,
    ) -> SubroutineId {
        let graph = &mut *self.graph;
        let known = outer.map_or(graph.copy(copy).root, |outer| {
            let mut inlined = graph.point(outer).inlined.iter().copied();
            inlined.find(|&id| graph.subroutine(id).function == function)
        });
        known.unwrap_or_else(|| {
            let id = graph.subroutines.len() as SubroutineId;
            let parent = outer.map(|outer| graph.point(outer).subroutine);
            let (points, has_merged_calls) = (Vec::new(), false);
            graph.subroutines.push(Subroutine { function, copy, parent, points, has_merged_calls });
            graph.subroutines_of.entry(function).or_default().push(id);
            match outer {
                Some(outer) => graph.points[outer as usize].inlined.push(id),
                None => graph.copies[copy as usize].root = Some(id),
            }
            id
        })
    }
}
