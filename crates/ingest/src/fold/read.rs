//! The loop that every stack of every dump goes through: pair, rebase, hash, look up.

use std::sync::Mutex;

use memfleet_memprof::Field;
use memfleet_memprof::raw::{Dump, RawError, RawRecord, RawRecords};
use memfleet_model::{Digest, DigestMap, prefetch};
use rayon::prelude::*;

use super::keys::keys;
use super::rebase::{AddressSpace, Modules};

/// A thread takes this many records from a dump at a time, which stay in its cache while it works.
const CHUNK_RECORDS: usize = 512;

/// The MIB section is fetched this far ahead, so that parsing the next records finds it cached.
const FETCH_AHEAD: usize = 96 << 10;

/// A record, reduced to what later steps need.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub bytes: u64,
    /// The number of the rebased stack. For a miss it is set by [`ReadDump::settle_misses`].
    pub stack: u32,
    pub mib_offset: u32,
    pub depth: u32,
}

/// A record whose stack was not in the table.
pub(super) struct MissedStack<'a> {
    pub key: Digest,
    /// The record's position in its chunk.
    pub hit: u32,
    /// Set when the stack is entered.
    pub stack: u32,
    pub pcs: &'a [[u8; 8]],
}

/// Some records of a dump.
pub(super) struct RecordChunk<'a> {
    pub hits: Vec<Hit>,
    pub misses: Vec<MissedStack<'a>>,
    /// The least non-zero `AllocTimestamp`.
    first_allocation: u32,
    /// The greatest `DeallocTimestamp`.
    clock: u32,
}

/// A dump whose records are all checked and looked up.
pub(super) struct ReadDump<'a> {
    pub dump: Dump<'a>,
    pub space: AddressSpace,
    /// In no particular order.
    pub chunks: Vec<RecordChunk<'a>>,
}

impl<'a> ReadDump<'a> {
    pub fn new(dump: Dump<'a>, modules: &Modules, table: &DigestMap) -> Result<Self, RawError> {
        let space = modules.address_space(&dump)?;
        let records = dump.records()?;
        let chunks = (0..records.left().div_ceil(CHUNK_RECORDS)).into_par_iter();
        // Records vary in length, so threads parse them in turn, and then hash them in parallel.
        let records = Mutex::new(records);
        let chunks =
            chunks.map(|_| RecordChunk::new(&take_chunk(&records)?, dump.bytes, &space, table));
        Ok(Self { chunks: chunks.collect::<Result<_, _>>()?, dump, space })
    }

    /// Gives the records whose stacks were new their stack numbers, once those are in the table.
    pub fn settle_misses(&mut self) {
        for RecordChunk { hits, misses, .. } in &mut self.chunks {
            std::mem::take(misses).iter().for_each(|it| hits[it.hit as usize].stack = it.stack);
        }
    }

    pub fn hits(&self) -> impl Iterator<Item = &Hit> + Clone {
        self.chunks.iter().flat_map(|chunk| &chunk.hits)
    }

    /// The earliest allocation that has a time, in milliseconds.
    pub fn first_allocation(&self) -> Option<u32> {
        self.chunks.iter().map(|chunk| chunk.first_allocation).filter(|&it| it != u32::MAX).min()
    }

    /// When the dump was written, in milliseconds: live blocks count as freed then.
    pub fn clock(&self) -> u32 {
        self.chunks.iter().map(|chunk| chunk.clock).max().unwrap_or(0)
    }
}

fn take_chunk<'a>(records: &Mutex<RawRecords<'a>>) -> Result<Vec<RawRecord<'a>>, RawError> {
    let mut records = records.lock().expect("no panic holds this lock");
    let mut chunk = Vec::with_capacity(CHUNK_RECORDS.min(records.left()));
    for record in records.by_ref().take(CHUNK_RECORDS) {
        chunk.push(record?);
    }
    Ok(chunk)
}

impl<'a> RecordChunk<'a> {
    fn new(
        records: &[RawRecord<'a>],
        dump: &[u8],
        space: &AddressSpace,
        table: &DigestMap,
    ) -> Result<Self, RawError> {
        let keys = keys(records, space, |record, key| {
            table.prefetch(key);
            prefetch(dump, record.mib_offset as usize + FETCH_AHEAD, 3);
        });
        let keys = keys.ok_or(RawError::Damaged("a stack is filled with zeros"))?;
        let hits = Vec::with_capacity(records.len());
        let mut chunk = Self { hits, misses: Vec::new(), first_allocation: u32::MAX, clock: 0 };
        for (&RawRecord { mib, mib_offset, pcs, .. }, &key) in records.iter().zip(&keys) {
            let stack = table.get(key).unwrap_or_else(|| {
                let hit = chunk.hits.len() as u32;
                chunk.misses.push(MissedStack { key, hit, stack: u32::MAX, pcs });
                u32::MAX
            });
            let bytes = mib.get(Field::TotalSize);
            chunk.hits.push(Hit { bytes, stack, mib_offset, depth: pcs.len() as u32 });
            let allocated = mib.get(Field::AllocTimestamp) as u32;
            if allocated != 0 {
                chunk.first_allocation = chunk.first_allocation.min(allocated);
            }
            chunk.clock = chunk.clock.max(mib.get(Field::DeallocTimestamp) as u32);
        }
        Ok(chunk)
    }
}
