//! A program as the profile that clang reads.
//!
//! Each shard is already a trie, so it becomes a part of LLVM's stack array on its own, along with
//! its allocations and its share of the summary. The serial finish joins the parts in order, and
//! lists each context and call site under its functions.

mod callees;
mod calls;
mod part;

use std::fmt;

use memfleet_memprof::indexed::Version;
use memfleet_memprof::{CallSite, FunctionNames, Profile, Record, StackArray, Stacks, Thresholds};
use memfleet_merge::{LocationId, Program};
use memfleet_model::{CallId, CallTraits};
use rayon::prelude::*;

pub(crate) use self::callees::Callees;
use self::calls::CallFrames;
use self::part::ProfilePart;
use crate::labels::LabelTable;

const SHARDS_PER_THREAD: usize = 3;

/// What an export holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ExportOptions {
    /// Version 3 has neither callees nor data-access records.
    pub version: Version,
    /// Whether to keep every counter, and not just the four that the compiler reads.
    pub full_schema: bool,
}

/// What the inputs had and the chosen version cannot hold. It displays as a note for the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Omitted {
    /// Call sites for which a profile listed callees.
    pub call_sites_with_callees: usize,
    /// Sampled and known-cold data.
    pub data_access_records: usize,
}

impl fmt::Display for Omitted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            (self.call_sites_with_callees, "the callee GUIDs of ", "call site"),
            (self.data_access_records, "", "data-access record"),
        ];
        let parts: Vec<_> = (parts.iter().filter(|(count, ..)| *count > 0))
            .map(|(count, of, noun)| {
                format!("{of}{count} {noun}{}", ["s", ""][usize::from(*count == 1)])
            })
            .collect();
        let parts = parts.join(" and ");
        write!(f, "MemProf version 3 cannot hold {parts}, which are left out; version 4 can")
    }
}

/// What an export of `program` with these options leaves out, if anything.
pub fn omitted(program: &Program, options: ExportOptions) -> Option<Omitted> {
    let data = program.data_access();
    let calls = (0..program.calls() as u32).map(|call| program.call(CallId(call)));
    let omitted = Omitted {
        call_sites_with_callees: calls.filter(|call| !call.callees.is_empty()).count(),
        data_access_records: data.sampled.len() + data.known_cold.len(),
    };
    let is_any = omitted.call_sites_with_callees + omitted.data_access_records > 0;
    (options.version == Version::V3 && is_any).then_some(omitted)
}

/// The names of the program's functions, where they are known.
pub fn function_names(program: &Program) -> FunctionNames {
    let mut names = FunctionNames::default();
    for location in (0..program.locations() as u32).map(LocationId) {
        let name = program.place(location).name;
        if !name.is_empty() {
            names.entry(program.location(location).function).or_insert_with(|| name.into());
        }
    }
    names
}

/// The profile of `program`. The thresholds decide the summary and the order of callees.
pub fn export(program: &Program, thresholds: &Thresholds, options: ExportOptions) -> Profile {
    let (calls, labels) = (CallFrames::of(program), LabelTable::new(program, thresholds));
    let mut whole = ProfilePart::with_room_for(program.shards(), &calls, options.full_schema);
    // A few at a time, so that the next parts reuse the memory of those that are joined.
    for shards in program.shards().chunks(SHARDS_PER_THREAD * rayon::current_num_threads()) {
        let part = |shard| ProfilePart::of(program, shard, &calls, &labels, options.full_schema);
        let parts: Vec<_> = shards.par_iter().map(part).collect();
        parts.iter().for_each(|part| whole.append(part));
    }
    let ProfilePart { mut array, allocations, summary } = whole;

    let mut records = calls.empty_records();
    list_contexts(program, &calls, &mut records);
    let is_4 = options.version == Version::V4;
    let callees =
        if is_4 { Callees::with_frames(program, &labels, &calls) } else { Callees::default() };
    list_call_sites(program, &calls, &callees, &mut array, &mut records);
    records.retain(|record| !record.allocations.is_empty() || !record.call_sites.is_empty());

    Profile::new(Stacks::new(calls.into_frames(), array), allocations, records)
        .with_summary(summary)
        .with_data_access(if is_4 { program.data_access().clone() } else { Default::default() })
}

/// Lists each context once under each function of its first physical call.
fn list_contexts(program: &Program, calls: &CallFrames, records: &mut [Record]) {
    for shard in program.shards() {
        for context in shard.context_ids() {
            for &record in calls.records(shard.node(shard.leaf(context)).step.call()) {
                records[record as usize].allocations.push(context.0);
            }
        }
    }
}

fn list_call_sites(
    program: &Program,
    calls: &CallFrames,
    callees: &Callees,
    array: &mut StackArray,
    records: &mut [Record],
) {
    for id in (0..program.calls() as u32).map(CallId) {
        let call = program.call(id);
        let listed_under = if call.traits.contains(CallTraits::CALL_SITE) {
            calls.records(id)
        } else if call.traits.contains(CallTraits::OUTER_CALL_SITE) {
            calls.outer_records(id)
        } else {
            &[]
        };
        if !listed_under.is_empty() {
            let stack = array.push(calls.frame_numbers(id));
            let site = CallSite { stack, callees: callees.at(call.frames[0].location()) };
            for &record in listed_under {
                records[record as usize].call_sites.push(site.clone());
            }
        }
    }
}
