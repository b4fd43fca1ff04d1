//! Follows each context through a build's copies of functions, to the hint that its allocator gets.

use memfleet_memprof::AllocType;
use memfleet_merge::{Program, Shard};
use memfleet_model::{CallId, ContextId};
use rayon::prelude::*;

use super::model::{Model, SimulatedBuild};
use crate::llvm::matching::CallHint;
use crate::llvm::types::MaxColdPercent;

/// The call of `operator new` that a context reaches in the linked binary.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub call: CallId,
    /// The copy of the call's function, of which 0 is the original.
    pub copy: u32,
    pub hint: CallHint,
    /// The cloning thresholds at which the allocator gets a cold hint.
    pub level: MaxColdPercent,
}

impl Arrival {
    pub fn hint_at(self, cloning_threshold: u32) -> Option<AllocType> {
        match self.hint {
            CallHint::NoNew | CallHint::Unmatched | CallHint::Invoke => None,
            CallHint::Final(hint) => Some(hint),
            CallHint::Ambiguous if self.level.reaches(cloning_threshold) => Some(AllocType::Cold),
            CallHint::Ambiguous => Some(AllocType::NotCold),
        }
    }
}

/// Where each context of a program arrives, in their order.
pub(super) fn follow_all(program: &Program, model: &Model, build: &SimulatedBuild) -> Vec<Arrival> {
    let shards = program.shards().par_iter();
    shards.flat_map_iter(|shard| follow(shard, model, build).map(|it| it.1)).collect()
}

/// Where each context of a shard arrives. Its outermost call is made in an original function.
pub(super) fn follow(
    shard: &Shard,
    model: &Model,
    build: &SimulatedBuild,
) -> impl Iterator<Item = (ContextId, Arrival)> {
    let mut copies = Vec::<u32>::with_capacity(shard.nodes());
    for node in (0..shard.nodes() as u32).map(|number| shard.node(number)) {
        let caller = node.parent.map(|parent| (shard.node(parent).step, copies[parent as usize]));
        copies.push(caller.filter(|(step, _)| !step.gap()).map_or(0, |(step, copy)| {
            build.copies.callee(step.call(), copy, || model.calls.function(node.step.call()))
        }));
    }
    shard.context_ids().map(move |context| {
        let leaf = shard.leaf(context);
        let (call, copy) = (shard.node(leaf).step.call(), copies[leaf as usize]);
        let is_new = model.labels[context].hintable;
        let hint = if is_new { build.hints[call.0 as usize] } else { CallHint::NoNew };
        let level = match hint {
            CallHint::Final(AllocType::Cold) => MaxColdPercent::ALWAYS,
            CallHint::Ambiguous => build.copies.level(call, copy),
            _ => MaxColdPercent::NEVER,
        };
        (context, Arrival { call, copy, hint, level })
    })
}
