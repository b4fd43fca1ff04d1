//! What an export needs of each physical call, worked out once so that contexts only copy it.

use memfleet_memprof::{Frame, Guid, Record};
use memfleet_merge::{FrameId, LocationId, Program};
use memfleet_model::{CallId, Jagged};

pub(super) struct CallFrames {
    frames: Vec<Frame>,
    frame_numbers: Jagged<u32>,
    /// Sorted. A function's position here is the number of its record.
    functions: Vec<Guid>,
    /// The distinct records of each call's frames, and of all but its first frame.
    records: Jagged<u32>,
    outer_records: Jagged<u32>,
    /// Each call's innermost location, and the function that holds its instruction.
    ends: Vec<(LocationId, Guid)>,
}

impl CallFrames {
    pub(super) fn of(program: &Program) -> Self {
        let function = |location| program.location(location).function;
        let functions = program.functions().iter().map(|it| function(it[0])).collect();
        let calls = || (0..program.calls() as u32).map(|call| program.call(CallId(call)).frames);
        let records_from = |first: usize| {
            let (mut records, mut row) = (Jagged::default(), Vec::new());
            for frames in calls() {
                row.extend(
                    frames[first..].iter().map(|f| program.function_of(f.location()) as u32),
                );
                row.sort_unstable();
                row.dedup();
                records.push(row.drain(..));
            }
            records
        };
        let (frames, frame_numbers) = number_frames(program, calls());
        let ends =
            calls().map(|f| (f[0].location(), function(f[f.len() - 1].location()))).collect();
        let (records, outer_records) = (records_from(0), records_from(1));
        Self { frames, frame_numbers, functions, records, outer_records, ends }
    }

    /// A record for each function, in the order that [`CallFrames::records`] numbers them.
    pub(super) fn empty_records(&self) -> Vec<Record> {
        self.functions.iter().map(|&function| Record { function, ..Record::default() }).collect()
    }

    /// The number of calls, and of their frames.
    pub(super) fn size(&self) -> (usize, usize) {
        (self.frame_numbers.len(), self.frame_numbers.items().len())
    }

    /// The frames that [`CallFrames::frame_numbers`] refers to.
    pub(super) fn into_frames(self) -> Vec<Frame> {
        self.frames
    }

    #[inline]
    pub(super) fn frame_numbers(&self, call: CallId) -> &[u32] {
        &self.frame_numbers[call.0 as usize]
    }

    #[inline]
    pub(super) fn records(&self, call: CallId) -> &[u32] {
        &self.records[call.0 as usize]
    }

    pub(super) fn outer_records(&self, call: CallId) -> &[u32] {
        &self.outer_records[call.0 as usize]
    }

    /// The source location of `caller`, and the function in which it arrives at `callee`.
    #[inline]
    pub(super) fn edge(&self, caller: CallId, callee: CallId) -> (LocationId, Guid) {
        (self.ends[caller.0 as usize].0, self.ends[callee.0 as usize].1)
    }
}

/// The frames that are in use, and each call as positions among them.
fn number_frames<'a>(
    program: &Program,
    calls: impl Iterator<Item = &'a [FrameId]>,
) -> (Vec<Frame>, Jagged<u32>) {
    let mut frames = Vec::new();
    let mut known = vec![None; 2 * program.locations()];
    let mut numbers = Jagged::default();
    for call in calls {
        numbers.push(call.iter().map(|&frame| {
            *known[frame.0 as usize].get_or_insert_with(|| {
                frames.push(program.frame(frame));
                frames.len() as u32 - 1
            })
        }));
    }
    (frames, numbers)
}
