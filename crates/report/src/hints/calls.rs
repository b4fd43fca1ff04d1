//! The program's physical calls, as the compiler would see them in memfleet's export.

use memfleet_memprof::{CallId, CallTraits, Guid, Jagged, Thresholds};
use memfleet_merge::{LocationId, Program};
use rayon::prelude::*;

use crate::export::Callees;

/// How many of an indirect call's targets LLVM promotes (`-icp-max-prom`).
const PROMOTED_TARGETS: usize = 3;

pub(super) struct Calls {
    /// By call, innermost first.
    locations: Jagged<LocationId>,
    /// By call: the functions whose clones it can be pointed at.
    targets: Jagged<Guid>,
    /// By location.
    functions: Vec<Guid>,
    /// By location.
    ranks: Vec<u32>,
}

impl Calls {
    pub fn new(program: &Program, thresholds: &Thresholds) -> Self {
        let calls = || (0..program.calls() as u32).map(CallId);
        let locations = || (0..program.locations() as u32).map(LocationId);
        let (callees, ranks) =
            rayon::join(|| Callees::of(program, thresholds), || hash_ranks(program));
        let targets = |call: CallId| {
            let call = program.call(call);
            let listed = callees.at(call.frames[0].location());
            let direct =
                call.traits & (CallTraits::DIRECT | CallTraits::INDIRECT) == CallTraits::DIRECT;
            listed[..if direct { listed.len() } else { listed.len().min(PROMOTED_TARGETS) }]
                .to_vec()
        };
        Self {
            locations: calls()
                .map(|call| program.call(call).frames.iter().map(|frame| frame.location()))
                .collect(),
            targets: calls().map(targets).collect(),
            functions: locations().map(|location| program.location(location).function).collect(),
            ranks,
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

    /// Whether the link knows that `call` can reach `function`.
    pub fn targets(&self, call: CallId, function: Guid) -> bool {
        self.targets[call.0 as usize].contains(&function)
    }

    /// The location's place, from 1, in the order of location hashes.
    #[inline]
    pub fn rank(&self, location: LocationId) -> u32 {
        self.ranks[location.0 as usize]
    }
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
