//! Reads a YAML profile in one pass, keeping only what is distinct.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::events::{Events, error_at, excerpt, parse_integer};
use super::frame_runs::{FRAME_KEYS, FrameRuns, PrintedFrame};
use super::{SUMMARY_HEADER, YamlError, data_access, decode};
use crate::profile::StackInterner;
use crate::{
    Allocations, CallSite, DataAccess, DepthError, Field, Frame, FunctionNames, Guid,
    MAX_CONTEXT_FRAMES, Profile, Record, Schema, StackId, Stacks, canonical_name,
};

/// About how much text one frame stands for.
const FRAME_TEXT: usize = 64;

/// Reads a YAML profile.
///
/// The result is what `llvm-profdata merge --memprof-version=4` makes of it, except that nothing
/// is lost: every field that the text mentions is kept, and records of one function are joined.
pub fn read(bytes: &[u8]) -> Result<Profile, YamlError> {
    let text = decode(bytes);
    let mut heap = HeapReader::default();
    let condensed;
    (condensed, heap.frame_runs) = FrameRuns::take(&text, |frame| heap.printed_frame(frame));
    let mut events = Events::new(&condensed);
    let mut data = DataAccess::default();
    if events.next_document()? {
        let keys = ["HeapProfileRecords", "DataAccessProfiles"];
        let document = events.mapping(&keys, 0, |events, key| match key {
            0 => events.list(|events| heap.record(events)),
            _ => data_access::read(events, &mut data),
        });
        document.map_err(|error| explain(error, &text))?;
    }
    let end = events.mark;
    if events.next_document()? {
        return Err(events.error("a second document; give each profile as a file of its own"));
    }
    if let Some(line) = heap.frame_runs.stray() {
        return Err(YamlError { line, column: 1, message: "frames inside a string".into() });
    }
    if heap.records.is_empty() && data.is_empty() {
        return Err(error_at(end, "the profile has no records"));
    }
    let records = heap.records.into_values().collect();
    let profile = Profile::new(heap.interner.stacks, heap.allocations, records)
        .with_data_access(data.canonicalized())
        .with_names(heap.names);
    if is_cut_short(&text, &profile) {
        return Err(error_at(end, "cut short: a printed profile ends with the line `...`"));
    }
    Ok(profile)
}

fn explain(mut error: YamlError, text: &str) -> YamlError {
    if text.trim_start_matches(['-', '\r', '\n']).starts_with("MemprofProfile:") {
        error.message = "this listing of a raw dump is not a profile; give the dump itself".into();
    }
    error
}

/// Most prefixes of a YAML profile are valid profiles. A cut can be seen only in one that a tool
/// printed, which ends with `...` and states its number of contexts.
fn is_cut_short(text: &str, profile: &Profile) -> bool {
    let Some(summary) = text.strip_prefix(SUMMARY_HEADER) else { return false };
    let mut last_lines = text.lines().rev().map(str::trim).filter(|line| !line.is_empty());
    if last_lines.find(|line| !line.starts_with('#')) == Some("...") {
        return false;
    }
    let stated = summary.lines().next().and_then(|line| line.rsplit(' ').next()?.parse().ok());
    !text.ends_with('\n') || stated > Some(profile.summary().contexts)
}

#[derive(Default)]
struct HeapReader {
    interner: StackInterner,
    allocations: Allocations,
    records: IndexMap<Guid, Record, foldhash::fast::RandomState>,
    /// Spares hashing a name each time it is met.
    guids: HashMap<Box<str>, Guid>,
    names: FunctionNames,
    frame_runs: FrameRuns,
    frame_numbers: Vec<u32>,
}

impl HeapReader {
    fn record(&mut self, events: &mut Events) -> Result<(), YamlError> {
        let mut record = Record::default();
        events.mapping(&["GUID", "AllocSites", "CallSites"], 1, |events, key| match key {
            0 => self.guid(events).map(|function| record.function = function),
            1 => events.list(|e| self.allocation(e).map(|row| record.allocations.push(row))),
            _ => events.list(|e| self.call_site(e).map(|site| record.call_sites.push(site))),
        })?;
        let known = self.records.entry(record.function).or_default();
        known.function = record.function;
        known.allocations.extend(record.allocations);
        known.call_sites.extend(record.call_sites);
        Ok(())
    }

    fn allocation(&mut self, events: &mut Events) -> Result<u32, YamlError> {
        let mut stack = StackId(0);
        let mut values = [0; Field::ALL.len()];
        events.mapping(&["Callstack", "MemInfoBlock"], 2, |events, key| match key {
            0 => self.stack(events, Stacks::check_context).map(|id| stack = id),
            _ => events.mapping(&Field::ALL.map(Field::name), 0, |events, key| {
                self.keep_field(Field::ALL[key]);
                events.integer(Field::ALL[key].limit()).map(|value| values[key] = value)
            }),
        })?;
        self.allocations.push(stack, |field| values[field as usize]);
        Ok(self.allocations.len() as u32 - 1)
    }

    fn keep_field(&mut self, new: Field) {
        let schema = self.allocations.schema();
        if !schema.contains(new) {
            let fields = Field::ALL.into_iter().filter(|&f| f == new || schema.contains(f));
            self.allocations = self.allocations.repacked(Schema::new(fields));
        }
    }

    fn call_site(&mut self, events: &mut Events) -> Result<CallSite, YamlError> {
        let mut stack = StackId(0);
        let mut callees = Vec::new();
        events.mapping(&["Frames", "CalleeGuids"], 1, |events, key| match key {
            0 => self.stack(events, Stacks::check_call_site).map(|id| stack = id),
            _ => events.list(|events| self.guid(events).map(|callee| callees.push(callee))),
        })?;
        Ok(CallSite { stack, callees: callees.into() })
    }

    fn stack(
        &mut self,
        events: &mut Events,
        check: fn(&Stacks, StackId) -> Result<(), DepthError>,
    ) -> Result<StackId, YamlError> {
        let start = events.mark;
        self.frame_numbers.clear();
        events.list(|events| {
            let (line, is_alias) = (events.mark.line(), events.is_replaying());
            let frame = self.frame(events)?;
            self.frame_numbers.push(frame);
            let following = self.frame_runs.after(line);
            self.frame_numbers.extend(following);
            if self.frame_numbers.len() > MAX_CONTEXT_FRAMES {
                return Err(error_at(start, DepthError::Context));
            }
            if is_alias { events.charge(FRAME_TEXT * following.len()) } else { Ok(()) }
        })?;
        let stack = self.interner.stack(&self.frame_numbers);
        check(&self.interner.stacks, stack).map_err(|error| error_at(start, error))?;
        Ok(stack)
    }

    fn printed_frame(&mut self, frame: PrintedFrame) -> Option<u32> {
        let PrintedFrame { function, line_offset, column, inline } = frame;
        let frame = Frame::new(self.resolve(function)?, line_offset, column);
        Some(self.interner.number(Frame { inline, ..frame }))
    }

    fn frame(&mut self, events: &mut Events) -> Result<u32, YamlError> {
        let mut frame = Frame::default();
        events.mapping(&FRAME_KEYS, FRAME_KEYS.len(), |events, key| match key {
            0 => self.guid(events).map(|function| frame.location.function = function),
            1 => events.u32().map(|line_offset| frame.location.line_offset = line_offset),
            2 => events.u32().map(|column| frame.location.column = column),
            _ => events.boolean().map(|inline| frame.inline = inline),
        })?;
        Ok(self.interner.number(frame))
    }

    fn guid(&mut self, events: &mut Events) -> Result<Guid, YamlError> {
        const EXPECTED: &str = "a function name or a GUID in hexadecimal";
        let text = events.name(EXPECTED)?;
        let found = || events.error(format!("expected {EXPECTED}, found {}", excerpt(&text)));
        self.resolve(&text).ok_or_else(found)
    }

    fn resolve(&mut self, function: &str) -> Option<Guid> {
        if is_guid_or_number(function) {
            // A decimal GUID could as well be a name, so LLVM takes neither.
            return parse_integer(function).filter(|_| function.contains(['x', 'X'])).map(Guid);
        }
        if let Some(&guid) = self.guids.get(function) {
            return Some(guid);
        }
        let guid = Guid::of(function);
        self.names.insert(guid, Arc::from(canonical_name(function)));
        self.guids.insert(function.into(), guid);
        Some(guid)
    }
}

/// Whether `text` would not be taken as a function's name.
pub(super) fn is_guid_or_number(text: &str) -> bool {
    text.starts_with("0x") || text.starts_with("0X") || text.bytes().all(|b| b.is_ascii_digit())
}
