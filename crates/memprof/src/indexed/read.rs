//! Reads MemProf versions 2 to 4.

use std::sync::Arc;

use foldhash::HashMap;

use super::bytes::ByteReader;
use super::table::{ChainedTable, KeyLength};
use super::{
    BASE_EXPANDED_FRAMES, EXPANDED_FRAMES_PER_BYTE, IndexedError, MAGIC, MEMPROF_FLAG, data_access,
};
use crate::{
    Allocations, CallSite, Field, Guid, MemProfSummary, Profile, Record, Schema, StackArray,
    StackId, Stacks,
};

const NO_SUCH_STACK: IndexedError =
    IndexedError::Damaged("a record refers to a stack that is not there");

/// Reads an indexed profile, and checks every part of it that is kept.
pub fn read(file: &[u8]) -> Result<Profile, IndexedError> {
    let header = FileHeader::read(file)?;
    let mut section = ByteReader::at(file, header.memprof, "MemProf section")?;
    let mut profile = match section.u64()? {
        2 => read_version_2(file, section)?,
        version @ (3 | 4) => read_version_3_or_4(file, section, version == 4)?,
        // Version 0 has no number, and starts with an offset into itself.
        version if version < 2 || version > header.memprof => return Err(IndexedError::OldVersion),
        version => return Err(IndexedError::NewVersion(version)),
    };
    check_stacks(&profile, file.len() as u64)?;
    profile.has_pgo_counters = header.has_pgo_counters;
    profile.file_hash = Some(xxhash_rust::xxh3::xxh3_128(file));
    Ok(profile)
}

struct FileHeader {
    memprof: u64,
    has_pgo_counters: bool,
}

impl FileHeader {
    fn read(file: &[u8]) -> Result<Self, IndexedError> {
        if !file.starts_with(&MAGIC[..file.len().min(MAGIC.len())]) {
            return Err(IndexedError::Magic);
        }
        let word = |index: u64| ByteReader::at(file, 8 * index, "header")?.u64();
        let (flags, version) = (word(1)?, word(1)? as u32);
        if version > 13 {
            return Err(IndexedError::HeaderVersion(version));
        }
        if version == 0 {
            return Err(IndexedError::Damaged("the header has no version"));
        }
        if version < 8 || flags & MEMPROF_FLAG == 0 {
            return Err(IndexedError::NoMemProf);
        }
        // These end the file, so they tell whether it is whole.
        for (since, index, part) in [(9, 6, "binary id list"), (12, 8, "vtable name list")] {
            if version >= since {
                let mut list = ByteReader::at(file, word(index)?, part)?;
                let length = list.u64()?;
                list.bytes(length)?;
            }
        }
        let functions = ByteReader::at(file, word(4)?.saturating_add(8), "PGO table")?.u64()?;
        Ok(Self { memprof: word(5)?, has_pgo_counters: functions > 0 })
    }
}

fn read_version_2(file: &[u8], mut section: ByteReader) -> Result<Profile, IndexedError> {
    let record_buckets = section.u64()?;
    let mut table = |part, key_length| -> Result<ChainedTable, IndexedError> {
        let payload = ByteReader::at(file, section.u64()?, part)?;
        Ok(ChainedTable { file, payload, bucket_array: section.u64()?, key_length })
    };
    let frame_table = table("frame table", KeyLength::Stored)?;
    let stack_table = table("stack table", KeyLength::Implied)?;
    let schema = read_schema(&mut section)?;

    let mut stacks = Stacks::default();
    let mut frame_numbers = HashMap::default();
    frame_table.for_each(|id, data| {
        frame_numbers.insert(id, stacks.frames.len() as u32);
        stacks.frames.push(data.frame()?);
        Ok(())
    })?;
    let mut stack_ids = HashMap::default();
    let mut numbers = Vec::new();
    stack_table.for_each(|id, data| {
        numbers.clear();
        while !data.rest.is_empty() {
            let number = frame_numbers.get(&data.u64()?);
            numbers.push(*number.ok_or(IndexedError::Damaged("a stack has an unknown frame"))?);
        }
        stack_ids.insert(id, stacks.array.push(&numbers));
        Ok(())
    })?;

    let key_length = KeyLength::Stored;
    let table = ChainedTable { file, payload: section, bucket_array: record_buckets, key_length };
    let stack = |data: &mut ByteReader| stack_ids.get(&data.u64()?).copied().ok_or(NO_SUCH_STACK);
    read_records(table, stacks, schema, false, stack)
}

fn read_version_3_or_4(
    file: &[u8],
    mut section: ByteReader,
    is_4: bool,
) -> Result<Profile, IndexedError> {
    let (array_start, payload_start, bucket_array) =
        (section.u64()?, section.u64()?, section.u64()?);
    let data_access_start = if is_4 { section.u64()? } else { 0 };
    let summary = is_4.then(|| read_summary(&mut section)).transpose()?;
    let schema = read_schema(&mut section)?;

    let frames_start = (file.len() - section.rest.len()) as u64;
    let length = |start: u64, end: u64, item: u64| {
        let length = end.checked_sub(start).filter(|length| length % item == 0);
        length.ok_or(IndexedError::Damaged(
            "the offsets of the frames and stacks do not fit together",
        ))
    };
    let mut frame_array = section.part(length(frames_start, array_start, 17)?)?;
    let frames = (0..frame_array.rest.len() / 17).map(|_| frame_array.frame());
    let frames = frames.collect::<Result<_, _>>()?;
    let (words, _) = section.bytes(length(array_start, payload_start, 4)?)?.as_chunks();
    let word_count = u32::try_from(words.len()).map_err(|_| NO_SUCH_STACK)?;
    let words = words.iter().rev().map(|&word| i32::from_le_bytes(word)).collect();
    let stacks = Stacks::new(frames, StackArray { words });

    let payload = ByteReader::at(file, payload_start, "record table")?;
    let table = ChainedTable { file, payload, bucket_array, key_length: KeyLength::Stored };
    let stack = |data: &mut ByteReader| match data.u32()? {
        index if index < word_count => Ok(StackId(word_count - 1 - index)),
        _ => Err(NO_SUCH_STACK),
    };
    let mut profile = read_records(table, stacks, schema, is_4, stack)?;
    profile.summary = summary;
    if data_access_start != 0 {
        let section = ByteReader::at(file, data_access_start, "data-access section")?;
        profile.data_access = data_access::read(section)?;
    }
    Ok(profile)
}

fn read_summary(section: &mut ByteReader) -> Result<MemProfSummary, IndexedError> {
    // Later releases may add fields, which the count lets a reader skip.
    let count = section.u32()?;
    let mut fields = section.part(8 * u64::from(count))?;
    let mut summary = MemProfSummary::default();
    for field in summary.fields_mut() {
        *field = fields.u64()?;
    }
    Ok(summary)
}

fn read_schema(section: &mut ByteReader) -> Result<Schema, IndexedError> {
    const DAMAGED: IndexedError =
        IndexedError::Damaged("the schema has an unknown or repeated field");
    let fields = section.list(|section| {
        let tag = section.u64()?;
        Field::ALL.into_iter().find(|field| field.tag() == tag).ok_or(DAMAGED)
    })?;
    let schema = Schema::new(fields.iter().copied());
    if schema.fields() == fields { Ok(schema) } else { Err(DAMAGED) }
}

fn read_records(
    table: ChainedTable,
    stacks: Stacks,
    schema: Schema,
    with_callees: bool,
    stack: impl Fn(&mut ByteReader) -> Result<StackId, IndexedError>,
) -> Result<Profile, IndexedError> {
    let mib_width = schema.width() as u64;
    let most_rows = table.payload.rest.len() / (4 + schema.width());
    let mut allocations = Allocations::with_capacity(schema, most_rows);
    let mut records = Vec::new();
    table.for_each(|function, data| {
        let first_row = allocations.len() as u32;
        data.list(|data| {
            allocations.push_packed(stack(data)?, data.bytes(mib_width)?);
            Ok(())
        })?;
        let call_sites = data.list(|data| {
            let stack = stack(data)?;
            let callees = if with_callees { data.list(|d| d.u64().map(Guid))? } else { Vec::new() };
            let callees = if callees.is_empty() { Arc::default() } else { callees.into() };
            Ok(CallSite { stack, callees })
        })?;
        let allocations = (first_row..allocations.len() as u32).collect();
        records.push(Record { function: Guid(function), allocations, call_sites });
        Ok(())
    })?;
    Ok(Profile { stacks, allocations, records, summary_ignores_inlining: true, ..<_>::default() })
}

/// Checks that the stacks stay within the expansion limit, and then that each can be walked.
fn check_stacks(profile: &Profile, file_size: u64) -> Result<(), IndexedError> {
    let stacks = &profile.stacks;
    let call_sites = || profile.records.iter().flat_map(|r| &r.call_sites).map(|site| site.stack);
    let contexts = || profile.allocations.iter().map(|(stack, _)| stack);
    let depth = |stack| stacks.claimed_depth(stack).ok_or(NO_SUCH_STACK);

    let limit = BASE_EXPANDED_FRAMES + EXPANDED_FRAMES_PER_BYTE * file_size;
    let mut budget = limit;
    for stack in contexts().chain(call_sites()) {
        budget = budget.checked_sub(depth(stack)? as u64).ok_or(IndexedError::Expansion(limit))?;
    }
    let mut checked = vec![false; stacks.array.words.len()];
    for stack in contexts().chain(call_sites()) {
        if !std::mem::replace(&mut checked[stack.0 as usize], true) {
            if !stacks.is_whole(stack, depth(stack)?) {
                return Err(IndexedError::Damaged("a stack leads to a frame that is not there"));
            }
            stacks.check_context(stack)?;
        }
    }
    Ok(call_sites().try_for_each(|stack| stacks.check_call_site(stack))?)
}
