//! Adds a program of an existing index to a builder, a few shards at a time.

use std::sync::Arc;

use memfleet_memprof::Frame;
use memfleet_model::{CallId, ContextId, Jagged, NamedFrame, Run, Step};
use rayon::prelude::*;

use super::ProgramBuilder;
use crate::format::columns::COLUMNS;
use crate::ids::{FrameId, LocationId};
use crate::index::program::Program;
use crate::index::shard::Shard;

const SHARDS_PER_THREAD: usize = 8;

impl ProgramBuilder {
    /// Adds an indexed program with its `runs`, as if each run had `weight` times its weight.
    pub fn add_program(&mut self, program: &Program, runs: Vec<Run>, weight: u64) {
        self.runs.extend(runs.into_iter().map(|run| run.weighted(weight)));
        self.losses.merge(&program.summary().losses, weight);
        self.data_access.merge(program.data_access(), weight);
        let calls = self.adopt_calls(program);
        for shards in program.shards().chunks(SHARDS_PER_THREAD * rayon::current_num_threads()) {
            let stacks = shards.par_iter().map(|shard| stacks_of(shard, &calls)).collect();
            let contexts = self.stacks.add(stacks, &self.calls);
            let theirs = shards.iter().flat_map(Shard::context_ids).map(|context| context.0);
            let mut keys: Vec<_> = contexts.into_iter().zip(theirs).collect();
            keys.par_sort_unstable_by_key(|&(context, _)| context);
            self.tallies.update(self.stacks.len(), &[keys], Vec::as_slice, |_, part, block| {
                for &(context, theirs) in part {
                    let mut tally = program.tally::<COLUMNS>(ContextId(theirs));
                    tally.scale(weight);
                    block.add(context, &tally);
                }
            });
        }
    }

    /// Adds the program's calls, and returns the builder's id of each.
    fn adopt_calls(&mut self, program: &Program) -> Vec<CallId> {
        let strings: Vec<Arc<str>> = program.strings.iter().map(|it| it.as_str().into()).collect();
        let string = |id: u32| strings[id as usize].clone();
        let locations: Vec<LocationId> = (program.locations.iter().zip(0..))
            .map(|(stored, id)| NamedFrame {
                frame: Frame { location: program.location(LocationId(id)), inline: false },
                name: string(stored.name),
                file: string(stored.file),
                line: stored.line,
            })
            .map(|named| self.calls.add_frame(&named).location())
            .collect();
        let adopt = |id: &FrameId| FrameId::new(locations[id.location().0 as usize], id.inline());
        (program.callee_ranks.iter().zip(0..))
            .map(|(ranks, id)| {
                let theirs = program.call(CallId(id));
                let call = self.calls.add_call(&Vec::from_iter(theirs.frames.iter().map(adopt)));
                self.calls.add_traits(call, theirs.traits);
                for (&rank, &callee) in ranks.iter().zip(theirs.callees) {
                    self.calls.add_callee(call, rank, callee);
                }
                call
            })
            .collect()
    }
}

fn stacks_of(shard: &Shard, calls: &[CallId]) -> Jagged<Step> {
    let adopt = |step: Step| Step::new(calls[step.call().0 as usize], step.gap());
    shard.context_ids().map(|context| shard.steps_from(shard.leaf(context)).map(adopt)).collect()
}
