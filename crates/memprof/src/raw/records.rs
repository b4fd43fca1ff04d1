//! Pairs each MIB of a dump with its stack.

use foldhash::HashMap;

use super::{Dump, MAX_STACK_DEPTH, RawError, WORD, within_limit, words};
use crate::{Counters, Field};

/// The fields that every version has.
pub(super) const COMMON_LEN: usize = Field::AccessHistogramSize.raw_offset();
/// From version 4, with the histogram's size and a stale pointer.
pub(super) const FULL_LEN: usize = Field::AccessHistogram.raw_offset() + WORD;

const MIB_OVERRUN: RawError = RawError::Damaged("the MIBs overrun their section");
const STACK_OVERRUN: RawError = RawError::Damaged("the stacks overrun their section");
const UNPAIRED: RawError = RawError::Damaged("the MIBs and the stacks do not pair up");

/// A MemInfoBlock, as the runtime wrote it.
#[derive(Clone, Copy, Debug)]
pub struct RawMib<'a>(&'a [u8; COMMON_LEN]);

impl RawMib<'_> {
    /// One field. The two histogram fields read as 0.
    #[inline(always)]
    pub fn get(self, field: Field) -> u64 {
        let bytes = self.0.get(field.raw_offset()..).unwrap_or_default();
        match field.width() {
            4 => bytes.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes).into()),
            _ => bytes.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes)),
        }
    }

    /// The fields that merge in any order.
    #[inline(always)]
    pub fn counters(self) -> Counters {
        Counters::from_fields(
            #[inline(always)]
            |field| Some(self.get(field)),
        )
    }
}

/// The blocks that were allocated on one stack.
#[derive(Clone, Copy, Debug)]
pub struct RawRecord<'a> {
    /// The runtime's id for the stack, which holds only within one process.
    pub stack_id: u64,
    /// Where the MIB starts in the dump: an even number below 2^31.
    pub mib_offset: u32,
    /// The counters.
    pub mib: RawMib<'a>,
    /// Return addresses less one, little-endian, innermost first.
    pub pcs: &'a [[u8; WORD]],
}

/// The records of a dump, in the order of its MIBs. It ends after the first error.
#[derive(Debug)]
pub struct RawRecords<'a> {
    left: usize,
    mibs: &'a [u8],
    mibs_end: usize,
    stacks: &'a [[u8; WORD]],
    /// The runtime writes both sections in one order. If a dump differs, stacks wait here.
    passed: HashMap<u64, &'a [[u8; WORD]]>,
    /// The bytes per histogram bucket, in versions that have histograms.
    histogram_width: Option<usize>,
}

impl<'a> Dump<'a> {
    /// The MIB at an [`RawRecord::mib_offset`] of this dump.
    #[inline]
    pub fn mib(&self, offset: u32) -> RawMib<'a> {
        RawMib(
            self.bytes[offset as usize..].first_chunk().expect("a record's MIB lies in its dump"),
        )
    }

    /// Pairs each MIB with its stack.
    pub fn records(&self) -> Result<RawRecords<'a>, RawError> {
        let (before_stacks, stacks) = self.bytes.split_at(self.header.stacks);
        let mibs = &before_stacks[self.header.mibs..];
        let ([count], [stack_count]) = (words(mibs), words(stacks));
        if count > (mibs.len() / (WORD + COMMON_LEN)) as u64 {
            return Err(MIB_OVERRUN);
        }
        let (stacks, odd_bytes) = stacks[WORD..].as_chunks();
        let records = RawRecords {
            left: count as usize,
            mibs: &mibs[WORD..],
            mibs_end: self.header.stacks,
            stacks,
            passed: HashMap::default(),
            histogram_width: match self.header.version {
                3 => None,
                4 => Some(8),
                _ => Some(2),
            },
        };
        if count != stack_count || !odd_bytes.is_empty() {
            return Err(UNPAIRED);
        }
        records.check_end().map(|()| records)
    }
}

impl<'a> RawRecords<'a> {
    /// How many records are left, if the dump is sound.
    pub fn left(&self) -> usize {
        self.left
    }

    #[inline]
    fn read(&mut self) -> Result<RawRecord<'a>, RawError> {
        let (id, rest) = self.mibs.split_first_chunk().ok_or(MIB_OVERRUN)?;
        let mib = RawMib(rest.first_chunk().ok_or(MIB_OVERRUN)?);
        let len = match self.histogram_width {
            None => COMMON_LEN,
            Some(width) => {
                let size = rest[COMMON_LEN..].first_chunk().ok_or(MIB_OVERRUN)?;
                FULL_LEN + width * u32::from_le_bytes(*size) as usize
            }
        };
        self.mibs = rest.get(len..).ok_or(MIB_OVERRUN)?;
        let stack_id = u64::from_le_bytes(*id);
        let pcs = self.stack(stack_id)?;
        self.left -= 1;
        self.check_end()?;
        Ok(RawRecord { stack_id, mib_offset: (self.mibs_end - rest.len()) as u32, mib, pcs })
    }

    #[inline]
    fn stack(&mut self, id: u64) -> Result<&'a [[u8; WORD]], RawError> {
        if self.stacks.first() == Some(&id.to_le_bytes()) {
            return Ok(self.next_stack()?.1);
        }
        self.stack_out_of_order(id)
    }

    #[cold]
    fn stack_out_of_order(&mut self, id: u64) -> Result<&'a [[u8; WORD]], RawError> {
        while !self.stacks.is_empty() {
            let (id, pcs) = self.next_stack()?;
            if self.passed.insert(id, pcs).is_some() || self.passed.len() > self.left {
                return Err(UNPAIRED);
            }
        }
        self.passed.remove(&id).ok_or(UNPAIRED)
    }

    #[inline]
    fn next_stack(&mut self) -> Result<(u64, &'a [[u8; WORD]]), RawError> {
        let (head, rest) = self.stacks.split_first_chunk().ok_or(STACK_OVERRUN)?;
        let [id, depth] = head.map(u64::from_le_bytes);
        within_limit("a stack's depth", depth, MAX_STACK_DEPTH as u64)?;
        let (pcs, rest) = rest.split_at_checked(depth as usize).ok_or(STACK_OVERRUN)?;
        self.stacks = rest;
        Ok((id, pcs))
    }

    /// After the last record only padding may be left, or a count was wrong.
    #[inline]
    fn check_end(&self) -> Result<(), RawError> {
        if self.left == 0 && (self.mibs.len() >= 2 * WORD || !self.stacks.is_empty()) {
            return Err(RawError::Damaged("its sections hold more than their counts say"));
        }
        Ok(())
    }
}

impl<'a> Iterator for RawRecords<'a> {
    type Item = Result<RawRecord<'a>, RawError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        (self.left > 0).then(|| self.read().inspect_err(|_| self.left = 0))
    }
}
