//! Writes MemProf versions 3 and 4. Every offset is worked out first, so the output need not seek.

use std::io::{self, BufWriter, Write};

use super::table::ITEM_OVERHEAD;
use super::{MAGIC, MEMPROF_FLAG, Version, data_access};
use crate::profile::bucket_count;
use crate::{Profile, Record, StackId};

/// Small enough to stay in cache between being filled and being copied out.
const BUFFER_SIZE: usize = 256 << 10;

/// Where the empty PGO table starts, after the header and a PGO summary with no cutoffs.
const PGO_TABLE: u64 = 8 * (9 + 8);
const MEMPROF_SECTION: u64 = PGO_TABLE + 8 * 3;

/// Writes `profile` with its own schema. Version 3 leaves out what it cannot hold.
pub fn write(profile: &Profile, version: Version, out: impl Write) -> io::Result<()> {
    let layout = Offsets::of(profile, version)?;
    let mut writer = Writer { profile, version, out: BufWriter::with_capacity(BUFFER_SIZE, out) };
    writer.container(&layout)?;
    writer.section_header(&layout)?;
    writer.stacks()?;
    writer.record_table(&layout)?;
    writer.out.write_all(&layout.data_access)?;
    // No binary ids and no vtable names. LLVM wants both lists to be there.
    writer.words([0, 0])?;
    writer.out.flush()
}

/// Where each part goes.
struct Offsets<'a> {
    stack_array: u64,
    payload: u64,
    payload_end: u64,
    /// Sorted by bucket.
    records: Vec<&'a Record>,
    /// Per bucket, its offset or 0.
    buckets: Vec<u64>,
    data_access: Vec<u8>,
}

impl<'a> Offsets<'a> {
    fn of(profile: &'a Profile, version: Version) -> io::Result<Self> {
        let too_large = |what| io::Error::other(format!("an indexed profile cannot hold {what}"));
        let words = i32::try_from(profile.stacks.array.words.len());
        let words = words.map_err(|_| too_large("this many stacks"))? as u64;
        let fixed = if version == Version::V4 { 8 * 5 + 4 + 8 * 6 } else { 8 * 4 };
        let schema = 8 + 8 * profile.allocations.schema().fields().len() as u64;
        let stack_array =
            MEMPROF_SECTION + fixed + schema + 17 * profile.stacks.frames.len() as u64;
        let payload = stack_array + 4 * words;

        let mut buckets = vec![0; bucket_count(profile.records.len()) as usize];
        let mut records: Vec<_> = profile.records.iter().collect();
        let bucket = bucket_of(buckets.len());
        records.sort_by_key(|record| bucket(record));
        let mut payload_end = payload;
        for chain in records.chunk_by(|a, b| bucket(a) == bucket(b)) {
            u16::try_from(chain.len()).map_err(|_| too_large("this many GUIDs that end alike"))?;
            buckets[bucket(chain[0])] = payload_end;
            let sizes = chain.iter().map(|record| record_size(profile, version, record));
            payload_end += 2 + sizes.map(|size| ITEM_OVERHEAD + size).sum::<u64>();
        }

        let has_data_access = version == Version::V4 && !profile.data_access.is_empty();
        let data_access = has_data_access.then(|| data_access::encode(&profile.data_access));
        let data_access = data_access.transpose()?.unwrap_or_default();
        Ok(Self { stack_array, payload, payload_end, records, buckets, data_access })
    }

    fn bucket_array(&self) -> u64 {
        self.payload_end.next_multiple_of(8)
    }

    fn table_end(&self) -> u64 {
        self.bucket_array() + 8 * (2 + self.buckets.len() as u64)
    }
}

fn bucket_of(buckets: usize) -> impl Fn(&Record) -> usize {
    move |record| record.function.0 as usize & (buckets - 1)
}

fn record_size(profile: &Profile, version: Version, record: &Record) -> u64 {
    let allocations = record.allocations.len() * (4 + profile.allocations.schema().width());
    let call_sites = record.call_sites.iter().map(|site| match version {
        Version::V3 => 4,
        Version::V4 => 4 + 8 + 8 * site.callees.len(),
    });
    (8 + allocations + 8 + call_sites.sum::<usize>()) as u64
}

struct Writer<'a, W: Write> {
    profile: &'a Profile,
    version: Version,
    out: BufWriter<W>,
}

impl<W: Write> Writer<'_, W> {
    fn container(&mut self, layout: &Offsets) -> io::Result<()> {
        // The two headers differ in nothing but their number, and clang 19 refuses 13.
        let header_version = if self.version == Version::V3 { 12 } else { 13 };
        let binary_ids = layout.table_end() + layout.data_access.len() as u64;
        let (unused, md5, no_traces, vtable_names) = (0, 0, 0, binary_ids + 8);
        self.out.write_all(&MAGIC)?;
        self.words([MEMPROF_FLAG | header_version, unused, md5, PGO_TABLE, MEMPROF_SECTION])?;
        self.words([binary_ids, no_traces, vtable_names])?;
        // A PGO summary of six zero fields and no cutoffs, and a table of one empty bucket.
        self.words([6, 0, 0, 0, 0, 0, 0, 0])?;
        self.words([1, 0, 0])
    }

    fn section_header(&mut self, layout: &Offsets) -> io::Result<()> {
        self.words([self.version as u64, layout.stack_array])?;
        self.words([layout.payload, layout.bucket_array()])?;
        if self.version == Version::V4 {
            self.words([if layout.data_access.is_empty() { 0 } else { layout.table_end() }])?;
            let summary = self.profile.summary().fields_mut().map(|field| *field);
            self.out.write_all(&(summary.len() as u32).to_le_bytes())?;
            self.words(summary)?;
        }
        let fields = self.profile.allocations.schema().fields();
        self.words([fields.len() as u64])?;
        self.words(fields.iter().map(|field| field.tag()))
    }

    fn stacks(&mut self) -> io::Result<()> {
        let stacks = &self.profile.stacks;
        stacks.frames.iter().try_for_each(|frame| self.out.write_all(&frame.to_bytes()))?;
        let mut block = Vec::new();
        for words in stacks.array.words.rchunks(BUFFER_SIZE / 4) {
            block.clear();
            block.extend(words.iter().rev().map(|word| word.to_le_bytes()));
            self.out.write_all(block.as_flattened())?;
        }
        Ok(())
    }

    fn record_table(&mut self, layout: &Offsets) -> io::Result<()> {
        let bucket = bucket_of(layout.buckets.len());
        for chain in layout.records.chunk_by(|a, b| bucket(a) == bucket(b)) {
            self.out.write_all(&(chain.len() as u16).to_le_bytes())?;
            chain.iter().try_for_each(|record| self.record(record))?;
        }
        self.out.write_all(&[0; 8][..(layout.bucket_array() - layout.payload_end) as usize])?;
        self.words([layout.buckets.len() as u64, layout.records.len() as u64])?;
        self.words(layout.buckets.iter().copied())
    }

    fn record(&mut self, record: &Record) -> io::Result<()> {
        let (key, size) = (record.function.0, record_size(self.profile, self.version, record));
        self.words([key, 8, size, key, record.allocations.len() as u64])?;
        for &row in &record.allocations {
            let (stack, mib) = self.profile.allocations.get(row);
            self.stack(stack)?;
            self.out.write_all(mib.bytes)?;
        }
        self.words([record.call_sites.len() as u64])?;
        for site in &record.call_sites {
            self.stack(site.stack)?;
            if self.version == Version::V4 {
                self.words([site.callees.len() as u64])?;
                self.words(site.callees.iter().map(|callee| callee.0))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn stack(&mut self, stack: StackId) -> io::Result<()> {
        let index = self.profile.stacks.array.words.len() as u32 - 1 - stack.0;
        self.out.write_all(&index.to_le_bytes())
    }

    fn words(&mut self, words: impl IntoIterator<Item = u64>) -> io::Result<()> {
        words.into_iter().try_for_each(|word| self.out.write_all(&word.to_le_bytes()))
    }
}
