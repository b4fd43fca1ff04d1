//! The program's physical calls, as the compiler would see them in memfleet's export.

use foldhash::HashSet;
use memfleet_memprof::Guid;
use memfleet_merge::{LocationId, Program};
use memfleet_model::{CallId, CallTraits, Jagged};
use rayon::prelude::*;

use super::linkage::has_internal_linkage;
use crate::export::Callees;

/// How many of an indirect call's targets LLVM promotes (`-icp-max-prom`).
const PROMOTED_TARGETS: usize = 3;

pub(crate) struct CallSites {
    /// Each call's locations, innermost first.
    locations: Jagged<LocationId>,
    /// For each call, the functions whose clones it can be pointed at.
    targets: Jagged<Guid>,
    indirect: Vec<bool>,
    /// The calls whose callee lies behind tail calls that the link cannot follow.
    hiding: HashSet<CallId>,
    /// The functions that lose an argument or their result after matching. Calls of them are
    /// made anew, without their annotation.
    rewritten: HashSet<Guid>,
    /// Each location's function. They are sorted, as locations are.
    functions: Vec<Guid>,
    /// Each location's place in the order of location hashes.
    ranks: Vec<u32>,
    /// See [`CallSites::place`].
    places: Vec<u32>,
}

impl CallSites {
    pub fn new(program: &Program, callees: &Callees) -> Self {
        let calls = || (0..program.calls() as u32).map(CallId);
        let locations = || (0..program.locations() as u32).map(LocationId);
        let functions: Vec<Guid> = locations().map(|at| program.location(at).function).collect();
        // The link knows an internal function by its file and name, and a profile by name alone.
        let is_promotable = |callee: &&Guid| {
            let location = functions.binary_search(callee).map(|at| LocationId(at as u32));
            !location.is_ok_and(|location| has_internal_linkage(program.place(location).name))
        };
        let with = |wanted| calls().filter(move |&call| program.call(call).traits.contains(wanted));
        let hiding: HashSet<_> = with(CallTraits::HIDDEN_CALLEE).collect();
        let holder =
            |call| program.call(call).frames.last().map(|it| functions[it.location().0 as usize]);
        let rewritten: HashSet<_> =
            with(CallTraits::IN_REWRITTEN_FUNCTION).filter_map(holder).collect();
        let (mut targets, mut indirect) = (Jagged::default(), vec![]);
        for call in calls().map(|call| program.call(call)) {
            let listed = callees.at(call.frames[0].location());
            let is_indirect = is_indirect(call.traits, &listed);
            indirect.push(is_indirect);
            if is_indirect {
                targets.push(listed.iter().take(PROMOTED_TARGETS).filter(is_promotable).copied());
            } else {
                let is_known = !call.traits.contains(CallTraits::HIDDEN_CALLEE);
                targets
                    .push(listed.iter().filter(|it| is_known && !rewritten.contains(it)).copied());
            }
        }
        Self {
            locations: calls()
                .map(|call| program.call(call).frames.iter().map(|frame| frame.location()))
                .collect(),
            targets,
            indirect,
            hiding,
            rewritten,
            functions,
            ranks: hash_ranks(program),
            places: source_order(program),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = CallId> + use<> {
        (0..self.locations.len() as u32).map(CallId)
    }

    pub fn location_count(&self) -> usize {
        self.ranks.len()
    }

    #[inline]
    pub fn locations(&self, call: CallId) -> &[LocationId] {
        &self.locations[call.0 as usize]
    }

    pub fn outermost(&self, call: CallId) -> LocationId {
        let locations = self.locations(call);
        locations[locations.len() - 1]
    }

    /// The function that holds the call instruction.
    pub fn function(&self, call: CallId) -> Guid {
        self.functions[self.outermost(call).0 as usize]
    }

    /// The call's place when all are sorted by function, and then by source position. It stands in
    /// for the order of instructions, in which the link meets them.
    pub fn place(&self, call: CallId) -> u32 {
        self.places[call.0 as usize]
    }

    /// The functions whose clones the link can point `call` at.
    pub fn targets_of(&self, call: CallId) -> &[Guid] {
        &self.targets[call.0 as usize]
    }

    pub fn hides_callee(&self, call: CallId) -> bool {
        self.hiding.contains(&call)
    }

    pub fn is_rewritten(&self, function: Guid) -> bool {
        self.rewritten.contains(&function)
    }

    pub fn is_indirect(&self, call: CallId) -> bool {
        self.indirect[call.0 as usize]
    }

    /// The location's place, from 1, in the order of location hashes.
    #[inline]
    pub fn rank(&self, location: LocationId) -> u32 {
        self.ranks[location.0 as usize]
    }
}

/// Without the binary, only a second callee gives an indirect call away.
fn is_indirect(traits: CallTraits, callees: &[Guid]) -> bool {
    traits.contains(CallTraits::INDIRECT)
        || (!traits.contains(CallTraits::DIRECT) && callees.len() > 1)
}

fn source_order(program: &Program) -> Vec<u32> {
    let from_outermost = |call: u32| program.call(CallId(call)).frames.iter().rev();
    let mut calls: Vec<u32> = (0..program.calls() as u32).collect();
    calls.par_sort_unstable_by(|&a, &b| from_outermost(a).cmp(from_outermost(b)));
    let mut places = vec![0; calls.len()];
    (0..).zip(calls).for_each(|(place, call)| places[call as usize] = place);
    places
}

fn hash_ranks(program: &Program) -> Vec<u32> {
    let mut hashes: Vec<_> = (0..program.locations() as u32)
        .into_par_iter()
        .map(|id| (program.location(LocationId(id)).location_hash(), id))
        .collect();
    hashes.par_sort_unstable();
    let mut ranks = vec![0; hashes.len()];
    for (rank, (_, id)) in (1..).zip(hashes) {
        ranks[id as usize] = rank;
    }
    ranks
}
