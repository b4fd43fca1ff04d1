//! Questions about every stack of a program, answered once per node of its tries.

use memfleet_merge::{LocationId, Program, Shard};
use memfleet_model::CallId;
use rayon::prelude::*;

/// By context, the innermost of its locations that is `wanted`.
pub fn innermost(
    program: &Program,
    wanted: impl Fn(LocationId) -> bool + Sync,
) -> Vec<Option<LocationId>> {
    let locations = (0..program.locations() as u32).into_par_iter();
    let wanted: Vec<bool> = locations.map(|location| wanted(LocationId(location))).collect();
    let by_call: Vec<_> = (0..program.calls() as u32)
        .map(|call| {
            let mut locations = program.call(CallId(call)).frames.iter().map(|at| at.location());
            locations.find(|location| wanted[location.0 as usize])
        })
        .collect();
    program.shards().par_iter().flat_map_iter(|shard| in_shard(shard, &by_call)).collect()
}

fn in_shard(
    shard: &Shard,
    by_call: &[Option<LocationId>],
) -> impl Iterator<Item = Option<LocationId>> {
    let mut by_node = Vec::with_capacity(shard.nodes());
    for node in (0..shard.nodes() as u32).map(|number| shard.node(number)) {
        let outer = node.parent.and_then(|parent| by_node[parent as usize]);
        by_node.push(by_call[node.step.call().0 as usize].or(outer));
    }
    shard.context_ids().map(move |context| by_node[shard.leaf(context) as usize])
}
