//! Prints a profile as `llvm-profdata show --memory` does, byte for byte.
//!
//! Nearly all of the text is frames, and there are few distinct ones. Each is formatted once, and
//! printing a stack copies lines.

use std::cmp::Reverse;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use super::SUMMARY_HEADER;
use super::quote::{quote, quote_in_flow};
use super::read::is_guid_or_number;
use crate::{
    DataAccess, DataId, Field, Frame, FunctionNames, Guid, PortableMib, Profile, Record,
    SampledData, StackId,
};

/// Small enough to stay in cache between being filled and being copied out.
const BUFFER_SIZE: usize = 256 << 10;

/// Between braces or brackets, a line that is longer than this takes no further item.
const WRAP_COLUMN: usize = 80;

const SUMMARY_LABELS: [&str; 6] = [
    "Total contexts",
    "Total cold contexts",
    "Total hot contexts",
    "Maximum cold context total size",
    "Maximum warm context total size",
    "Maximum hot context total size",
];

/// Streams `profile` to `out`, which needs no buffer. A function that is in `names` is printed by
/// name, which reads back as the same GUID.
pub fn write(profile: &Profile, names: Option<&FunctionNames>, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, out);
    write_summary(&mut out, profile)?;
    if !profile.records.is_empty() {
        out.write_all(b"HeapProfileRecords:\n")?;
        let printer = RecordPrinter::new(profile, names);
        profile.records.iter().try_for_each(|record| printer.record(&mut out, record))?;
    }
    if !profile.data_access.is_empty() {
        write_data_access(&mut out, &profile.data_access)?;
    } else if profile.records.is_empty() {
        out.write_all(b"{}\n")?;
    }
    out.write_all(b"...\n")?;
    out.flush()
}

fn write_summary(out: &mut impl Write, profile: &Profile) -> io::Result<()> {
    out.write_all(SUMMARY_HEADER.as_bytes())?;
    for (label, value) in SUMMARY_LABELS.iter().zip(profile.summary().fields_mut()) {
        writeln!(out, "#   {label}: {value}")?;
    }
    let data = &profile.data_access;
    if !data.is_empty() {
        writeln!(out, "#   Num hot symbols and string literals: {}", data.sampled.len())?;
        writeln!(out, "#   Num known cold symbols: {}", data.cold_symbols().count())?;
        writeln!(out, "#   Num known cold string literals: {}", data.cold_hashes().count())?;
    }
    out.write_all(b"---\n")
}

struct RecordPrinter<'a> {
    profile: &'a Profile,
    names: Option<&'a FunctionNames>,
    frame_lines: Vec<String>,
    /// The fields of the schema in tag order, each with its line up to the value.
    field_keys: Vec<(Field, String)>,
}

impl<'a> RecordPrinter<'a> {
    fn new(profile: &'a Profile, names: Option<&'a FunctionNames>) -> Self {
        let schema = profile.allocations.schema();
        let fields = Field::ALL.into_iter().filter(|&field| schema.contains(field));
        let field_keys = fields.map(|field| (field, key("          ", field.name()))).collect();
        let mut printer = Self { profile, names, frame_lines: Vec::new(), field_keys };
        let lines = profile.stacks.frames.iter().map(|&frame| printer.frame(frame));
        printer.frame_lines = lines.collect();
        printer
    }

    fn function(&self, guid: Guid) -> String {
        let name = self.names.and_then(|names| names.get(&guid));
        match name.filter(|name| !is_guid_or_number(name) && Guid::of(name.as_bytes()) == guid) {
            Some(name) => quote_in_flow(name).into_owned(),
            None => guid.to_string(),
        }
    }

    fn frame(&self, Frame { location, inline }: Frame) -> String {
        let items = [
            format!("Function: {}", self.function(location.function)),
            format!("LineOffset: {}", location.line_offset),
            format!("Column: {}", location.column),
            format!("IsInlineFrame: {inline}"),
        ];
        flow("          - ".into(), ['{', '}'], items)
    }

    fn record(&self, out: &mut impl Write, record: &Record) -> io::Result<()> {
        entry(out, "  - ", "GUID", self.function(record.function))?;
        if !record.allocations.is_empty() {
            out.write_all(b"    AllocSites:\n")?;
        }
        for &row in &record.allocations {
            let (stack, mib) = self.profile.allocations.get(row);
            self.stack(out, "Callstack", stack)?;
            self.mib(out, mib)?;
        }
        if !record.call_sites.is_empty() {
            out.write_all(b"    CallSites:\n")?;
        }
        for site in &record.call_sites {
            self.stack(out, "Frames", site.stack)?;
            if !site.callees.is_empty() {
                let callees = site.callees.iter().map(|&callee| self.function(callee));
                let line = flow(key("        ", "CalleeGuids"), ['[', ']'], callees);
                out.write_all(line.as_bytes())?;
            }
        }
        Ok(())
    }

    fn stack(&self, out: &mut impl Write, name: &str, stack: StackId) -> io::Result<()> {
        let mut frames = self.profile.stacks.frame_numbers(stack);
        if frames.len() == 0 {
            return entry(out, "      - ", name, "[]");
        }
        ["      - ", name, ":\n"].iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
        frames.try_for_each(|number| out.write_all(self.frame_lines[number].as_bytes()))
    }

    fn mib(&self, out: &mut impl Write, mib: PortableMib) -> io::Result<()> {
        if self.field_keys.is_empty() {
            return entry(out, "        ", "MemInfoBlock", "{}");
        }
        out.write_all(b"        MemInfoBlock:\n")?;
        for (field, key) in &self.field_keys {
            out.write_all(key.as_bytes())?;
            out.write_all(itoa::Buffer::new().format(mib.get(*field).unwrap_or(0)).as_bytes())?;
            out.write_all(b"\n")?;
        }
        Ok(())
    }
}

fn write_data_access(out: &mut impl Write, data: &DataAccess) -> io::Result<()> {
    out.write_all(b"DataAccessProfiles:\n")?;
    let mut sampled: Vec<_> = data.sampled.iter().collect();
    sampled.sort_by_key(|record| Reverse(record.narrow_accesses()));
    if !sampled.is_empty() {
        out.write_all(b"  SampledRecords:\n")?;
    }
    sampled.into_iter().try_for_each(|record| write_sampled(out, record))?;

    let mut symbols: Vec<_> = data.cold_symbols().collect();
    symbols.sort_unstable();
    if !symbols.is_empty() {
        out.write_all(b"  KnownColdSymbols:\n")?;
    }
    symbols.into_iter().try_for_each(|symbol| writeln!(out, "    - {}", quote(symbol)))?;

    let mut hashes: Vec<_> = data.cold_hashes().collect();
    hashes.sort_unstable();
    if !hashes.is_empty() {
        let hashes = hashes.iter().map(u64::to_string);
        out.write_all(flow(key("  ", "KnownColdStrHashes"), ['[', ']'], hashes).as_bytes())?;
    }
    Ok(())
}

fn write_sampled(out: &mut impl Write, record: &SampledData) -> io::Result<()> {
    match &record.id {
        DataId::Symbol(symbol) => entry(out, "    - ", "Symbol", quote(symbol))?,
        DataId::StringHash(hash) => entry(out, "    - ", "Hash", hash)?,
    }
    entry(out, "      ", "AccessCount", record.narrow_accesses())?;
    if !record.locations.is_empty() {
        out.write_all(b"      Locations:\n")?;
    }
    for (file, line) in &record.locations {
        entry(out, "        - ", "FileName", quote(file))?;
        entry(out, "          ", "Line", line)?;
    }
    Ok(())
}

/// A line up to where LLVM starts the value.
fn key(indent: &str, name: &str) -> String {
    format!("{indent}{name}:{:1$}", ' ', 16usize.saturating_sub(name.len()))
}

fn entry(out: &mut impl Write, indent: &str, name: &str, value: impl Display) -> io::Result<()> {
    writeln!(out, "{}{value}", key(indent, name))
}

/// Ends the line begun in `text` with `items` between `brackets`, wrapped as LLVM wraps them.
fn flow(mut text: String, brackets: [char; 2], items: impl IntoIterator<Item = String>) -> String {
    text.extend([brackets[0], ' ']);
    let (indent, mut line_start) = (text.len(), 0);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            text += ", ";
        }
        if text.len() - line_start > WRAP_COLUMN {
            text.push('\n');
            line_start = text.len();
            text.extend(std::iter::repeat_n(' ', indent));
        }
        text += &item;
    }
    text.extend([' ', brackets[1], '\n']);
    text
}
