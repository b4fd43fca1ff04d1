//! Dumps that can be changed and written again, to make inputs for tests and benchmarks.

use super::records::{COMMON_LEN, FULL_LEN};
use super::{Dump, HEADER_LEN, MAGIC, RawError, WORD};
use crate::{BuildId, Field};

/// A dump that owns its parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedDump {
    /// 3, 4 or 5.
    pub version: u64,
    /// The main executable's comes first.
    pub segments: Vec<OwnedSegment>,
    /// The MIBs with their stacks.
    pub records: Vec<OwnedRecord>,
}

/// See [`Segment`](super::Segment).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedSegment {
    /// The addresses.
    pub range: std::ops::Range<u64>,
    /// A PC less this is the address in the ELF file.
    pub bias: u64,
    /// At most 32 bytes.
    pub build: BuildId,
}

/// See [`RawRecord`](super::RawRecord).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OwnedRecord {
    /// The runtime's id for the stack, which holds only within one process.
    pub stack_id: u64,
    /// The MIB, in the order of [`Field::ALL`]. Its histogram is written as zeros.
    pub fields: [u64; Field::ALL.len()],
    /// Innermost first.
    pub pcs: Vec<u64>,
}

impl OwnedDump {
    /// Copies the dump that `bytes` start with, without its histograms.
    pub fn parse(bytes: &[u8]) -> Result<Self, RawError> {
        let dump = Dump::parse(bytes)?;
        let segments = dump.segments.iter().map(|segment| OwnedSegment {
            range: segment.start..segment.end,
            bias: segment.bias,
            build: BuildId(segment.build_id.to_vec()),
        });
        let records = dump.records()?.map(|record| {
            record.map(|record| OwnedRecord {
                stack_id: record.stack_id,
                fields: Field::ALL.map(|field| record.mib.get(field)),
                pcs: record.pcs.iter().map(|pc| u64::from_le_bytes(*pc)).collect(),
            })
        });
        Ok(Self {
            version: dump.header.version,
            segments: segments.collect(),
            records: records.collect::<Result<_, _>>()?,
        })
    }

    /// Moves every module by `distance`, as another run's address space would have it.
    pub fn relocate(&mut self, distance: u64) {
        for pc in self.records.iter_mut().flat_map(|record| &mut record.pcs) {
            *pc = pc.wrapping_add(distance);
        }
        for segment in &mut self.segments {
            for address in [&mut segment.range.start, &mut segment.range.end, &mut segment.bias] {
                *address = address.wrapping_add(distance);
            }
        }
    }

    /// The dump as the runtime would write it.
    pub fn to_bytes(&self) -> Vec<u8> {
        let put = |bytes: &mut Vec<u8>, words: &[u64]| {
            bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        };
        let mut bytes = vec![0; HEADER_LEN];
        put(&mut bytes, &[self.segments.len() as u64]);
        for OwnedSegment { range, bias, build } in &self.segments {
            put(&mut bytes, &[range.start, range.end, *bias, build.0.len() as u64]);
            bytes.extend(build.0.iter().copied().chain([0; 32]).take(32));
        }
        let mibs = bytes.len() as u64;
        put(&mut bytes, &[self.records.len() as u64]);
        for record in &self.records {
            put(&mut bytes, &[record.stack_id]);
            let end = bytes.len() + self.mib_len(record);
            for (field, value) in Field::ALL.into_iter().zip(record.fields) {
                bytes.extend(&value.to_le_bytes()[..field.width()]);
            }
            bytes.resize(end, 0);
        }
        bytes.resize(bytes.len().next_multiple_of(WORD), 0);
        let stacks = bytes.len() as u64;
        put(&mut bytes, &[self.records.len() as u64]);
        for record in &self.records {
            put(&mut bytes, &[record.stack_id, record.pcs.len() as u64]);
            put(&mut bytes, &record.pcs);
        }
        let mut header = MAGIC.to_vec();
        put(&mut header, &[self.version, bytes.len() as u64, HEADER_LEN as u64, mibs, stacks]);
        bytes[..HEADER_LEN].copy_from_slice(&header);
        bytes
    }

    fn mib_len(&self, record: &OwnedRecord) -> usize {
        let histogram = record.fields[Field::AccessHistogramSize as usize] as usize;
        match self.version {
            3 => COMMON_LEN,
            4 => FULL_LEN + 8 * histogram,
            _ => FULL_LEN + 2 * histogram,
        }
    }
}
