//! Converts between live types and stored ones. Lists are sorted here, by their stored values.

use memfleet_memprof::{BuildId, DataAccess, DataId, Guid, Location, SampledData};
use memfleet_model::{
    CallId, CallTraits, CodeSize, Digest, Losses, ModuleLoss, NoFrameReason, Process, Run, Step,
};

use super::stored::*;
use crate::ids::{FrameId, LocationId};
use crate::summary::ProgramSummary;

const CAUSES: [(NoFrameReason, StoredCause); 6] = [
    (NoFrameReason::NoModule, StoredCause::NoModule),
    (NoFrameReason::NotFound, StoredCause::NotFound),
    (NoFrameReason::NotInstrumented, StoredCause::NotInstrumented),
    (NoFrameReason::NoDebugInfo, StoredCause::NoDebugInfo),
    (NoFrameReason::MissingDwo, StoredCause::MissingDwo),
    (NoFrameReason::NoProfilingInfo, StoredCause::NoProfilingInfo),
];

pub fn store_summary(it: &ProgramSummary) -> StoredSummary {
    let module = |it: &ModuleLoss| StoredLoss {
        build: it.build.0.clone(),
        cause: CAUSES.iter().find(|pair| pair.0 == it.cause).expect("each is listed").1,
        name: it.name.clone(),
        unattributed_bytes: it.unattributed_bytes,
        incomplete_bytes: it.incomplete_bytes,
    };
    let mut modules: Vec<_> = it.losses.modules.iter().map(module).collect();
    modules.sort_by(|a, b| (&a.build, a.cause).cmp(&(&b.build, b.cause)));
    StoredSummary {
        name: it.name.clone(),
        runs: it.runs,
        process_weight: it.process_weight,
        builds: sorted(it.builds.iter().map(|build| build.0.clone())),
        contexts: it.contexts,
        bytes: it.bytes,
        modules,
        depth_cut_bytes: it.losses.depth_cut_bytes,
        possibly_recounted_bytes: it.losses.possibly_recounted_bytes,
        forked_runs: it.forked_runs,
        fork_shared_bytes: it.fork_shared_bytes,
    }
}

pub fn load_summary(it: StoredSummary) -> ProgramSummary {
    let module = |it: StoredLoss| ModuleLoss {
        build: BuildId(it.build),
        cause: CAUSES.iter().find(|pair| pair.1 == it.cause).expect("each is listed").0,
        name: it.name,
        unattributed_bytes: it.unattributed_bytes,
        incomplete_bytes: it.incomplete_bytes,
    };
    let StoredSummary { depth_cut_bytes, possibly_recounted_bytes, .. } = it;
    let modules = it.modules.into_iter().map(module).collect();
    ProgramSummary {
        name: it.name,
        runs: it.runs,
        process_weight: it.process_weight,
        builds: it.builds.into_iter().map(BuildId).collect(),
        contexts: it.contexts,
        bytes: it.bytes,
        losses: Losses { modules, depth_cut_bytes, possibly_recounted_bytes },
        forked_runs: it.forked_runs,
        fork_shared_bytes: it.fork_shared_bytes,
    }
}

pub fn store_runs(mut runs: Vec<Run>) -> Vec<StoredRun> {
    let store = |Process { build, dumps, content, family, duration, bytes }| {
        let (build, content, family) = (build.0, content.0, family.0);
        StoredProcess { build, dumps, content, family, duration, bytes }
    };
    let run =
        |Run { id, weight, process }| StoredRun { id: id.0, weight, process: process.map(store) };
    runs.sort_unstable_by_key(|run| run.id.0);
    runs.into_iter().map(run).collect()
}

pub fn load_run(StoredRun { id, weight, process }: StoredRun) -> Run {
    let load = |StoredProcess { build, dumps, content, family, duration, bytes }| {
        let (build, content, family) = (BuildId(build), Digest(content), Digest(family));
        Process { build, dumps, content, family, duration, bytes }
    };
    Run { id: Digest(id), weight, process: process.map(load) }
}

pub fn store_data_access(data: DataAccess) -> StoredDataAccess {
    let id = |id| match id {
        DataId::Symbol(name) => StoredDataId::Symbol(name),
        DataId::StringHash(hash) => StoredDataId::StringHash(hash),
    };
    let sampled = sorted(data.sampled.into_iter().map(|it| (id(it.id), it.accesses, it.locations)));
    StoredDataAccess { sampled, known_cold: sorted(data.known_cold.into_iter().map(id)) }
}

pub fn load_data_access(data: StoredDataAccess) -> DataAccess {
    let id = |id| match id {
        StoredDataId::Symbol(name) => DataId::Symbol(name),
        StoredDataId::StringHash(hash) => DataId::StringHash(hash),
    };
    let sample = |(data, accesses, locations)| SampledData { id: id(data), accesses, locations };
    let sampled = data.sampled.into_iter().map(sample).collect();
    DataAccess { sampled, known_cold: data.known_cold.into_iter().map(id).collect() }
}

/// The key by which a head's locations are sorted.
pub fn location_key(location: Location) -> (u64, u32, u32) {
    (location.function.0, location.line_offset, location.column)
}

#[inline]
pub fn load_location(it: &StoredLocation) -> Location {
    Location { function: Guid(it.function), line_offset: it.line_offset, column: it.column }
}

pub fn store_frame(location: u32, inline: bool) -> u32 {
    location << 1 | u32::from(inline)
}

pub fn load_frame(&frame: &u32) -> FrameId {
    FrameId::new(LocationId(frame >> 1), frame & 1 == 1)
}

#[inline]
pub fn store_step(call: u32, gap: bool) -> u32 {
    call << 1 | u32::from(gap)
}

#[inline]
pub fn load_step(step: u32) -> Step {
    Step::new(CallId(step >> 1), step & 1 == 1)
}

pub fn store_traits(traits: CallTraits) -> u64 {
    (0..64).filter(|&bit| traits.intersects(trait_of_bit(bit))).map(|bit| 1 << bit).sum()
}

pub fn load_traits(bits: u64) -> CallTraits {
    (0..64).filter(|bit| bits >> bit & 1 == 1).map(trait_of_bit).collect()
}

fn trait_of_bit(bit: usize) -> CallTraits {
    use CodeSize::{Large, Medium, Small};
    const { assert!(Small.bytes() == 56 && Medium.bytes() == 80 && Large.bytes() == 128) };
    match bit {
        0 => CallTraits::CALL_SITE,
        1 => CallTraits::OUTER_CALL_SITE,
        2 => CallTraits::DIRECT,
        3 => CallTraits::INDIRECT,
        4 => CallTraits::INVOKE,
        5 => CallTraits::PLAIN,
        6..16 => CallTraits::empty(),
        _ => CallTraits::reaching([Small, Medium, Large][bit / 16 - 1], bit % 16),
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}
