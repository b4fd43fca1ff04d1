//! Pairs the contexts of two programs.

use foldhash::HashMap;
use memfleet_merge::{LocationId, Program, Shard};
use memfleet_model::{ContextId, Digest};
use rayon::prelude::*;

/// A context of the old program, of the new one, or of both.
pub(super) type ContextPair = [Option<ContextId>; 2];

/// Every context of either program, once: the new one's in order, and then those that vanished.
pub(super) fn pair([old, new]: [Option<&Program>; 2]) -> Vec<ContextPair> {
    let (old, new) = rayon::join(|| old.map(digests), || new.map(digests));
    let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
    let known: HashMap<_, _> = old.iter().zip((0..).map(ContextId)).collect();
    let partner = |(at, digest)| [known.get(digest).copied(), Some(ContextId(at as u32))];
    let mut pairs: Vec<ContextPair> = new.par_iter().enumerate().map(partner).collect();
    let mut vanished: Vec<_> = (0..old.len() as u32).map(|at| Some(ContextId(at))).collect();
    pairs.iter().filter_map(|pair| pair[0]).for_each(|kept| vanished[kept.0 as usize] = None);
    pairs.extend(vanished.into_iter().filter(Option::is_some).map(|old| [old, None]));
    pairs
}

/// A hash of each context's locations. LLVM's full stack id starts from the innermost frame. This
/// one starts from the outermost, so that contexts with the same callers share the work.
fn digests(program: &Program) -> Vec<Digest> {
    let locations = (0..program.locations() as u32).map(LocationId);
    let locations: Vec<_> = locations.map(|at| program.location(at).to_bytes()).collect();
    let in_shard = |shard: &Shard| {
        let mut by_node = Vec::<Digest>::with_capacity(shard.nodes());
        for node in (0..shard.nodes() as u32).map(|number| shard.node(number)) {
            let outer = node.parent.map_or(Digest(0), |parent| by_node[parent as usize]);
            let frames = program.call(node.step.call()).frames.iter().rev();
            by_node.push(frames.fold(outer, |outer, frame| {
                let location = locations[frame.location().0 as usize];
                Digest::of([outer.0.to_le_bytes(), location].as_flattened())
            }));
        }
        shard.context_ids().map(|at| by_node[shard.leaf(at) as usize]).collect::<Vec<_>>()
    };
    program.shards().par_iter().flat_map_iter(in_shard).collect()
}
