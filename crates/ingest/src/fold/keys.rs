//! Hashes stacks so that the same stack has the same key in every run of a build.
//!
//! A PC in the executable's main segment becomes its address in the file, as one 32-bit word. Any
//! other becomes a marker, and its module and address follow the stack:
//!
//! ```text
//! PCs    operator new   load   main   libc+0x27249
//! words  0x5e1f0        0x6a11 0x6c02 MARKER         0x27249, libc's number
//! ```

use memfleet_memprof::raw::RawRecord;
use memfleet_model::{Digest, prefetch};
use multiversion::multiversion;

use super::rebase::{Address, AddressSpace};

const MARKER: u32 = u32::MAX;
const LANES: usize = 8;

/// The stack section is fetched this far ahead, so that parsing the next records finds it cached.
const FETCH_AHEAD: usize = 192 << 10;

/// The key of each record's stack. `None` if a PC is 0, which only damage leaves in a dump.
///
/// Hashing leaves the memory bus idle, so `fetch` is called with each key to make use of it.
pub(super) fn keys(
    records: &[RawRecord],
    space: &AddressSpace,
    fetch: impl Fn(&RawRecord, Digest),
) -> Option<Vec<Digest>> {
    let (words, ends) = rebase_stacks(records, space)?;
    let mut start = 0;
    let key = |(record, end): (&RawRecord, usize)| {
        let Digest(hash) = Digest::of(bytemuck::cast_slice(&words[start..end]));
        start = end;
        // The depth says where the stack ends and what follows it begins.
        let key = Digest(hash ^ (record.pcs.len() as u128) << 64);
        fetch(record, key);
        key
    };
    Some(records.iter().zip(ends).map(key).collect())
}

/// The words of all stacks, and where each stack ends.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw", "x86_64+avx2"))]
fn rebase_stacks(records: &[RawRecord], space: &AddressSpace) -> Option<(Vec<u32>, Vec<usize>)> {
    let pcs: usize = records.iter().map(|record| record.pcs.len()).sum();
    let mut words = vec![0; pcs + 4 * records.len()];
    let mut ends = Vec::with_capacity(records.len());
    let mut recent = RecentAddresses::default();
    let mut end = 0;
    for RawRecord { pcs, .. } in records {
        if words.len() < end + 3 * pcs.len() {
            words.resize(words.len() + words.len() / 4 + 3 * pcs.len(), 0);
        }
        let (stack, mut after) = words[end..].split_at_mut(pcs.len());
        let mut markers = narrow(pcs, stack, space.main);
        end += pcs.len() + 2 * markers;
        // From the outermost, because that is where stacks leave the executable.
        let mut outside = stack.iter().zip(*pcs).rev().filter(|(word, _)| **word == MARKER);
        while markers > 0 {
            let Address(address) = recent.rebase(u64::from_le_bytes(*outside.next()?.1), space)?;
            let pair;
            (pair, after) = after.split_first_chunk_mut()?;
            *pair = [address as u32, (address >> 32) as u32];
            markers -= 1;
        }
        ends.push(end);
    }
    Some((words, ends))
}

/// Writes a word for each PC, and counts the markers. Blocks of fixed size become vector code.
#[inline(always)]
fn narrow(pcs: &[[u8; 8]], words: &mut [u32], (start, len, in_file): (u64, u64, u64)) -> usize {
    let word = |pc: [u8; 8]| {
        let offset = u64::from_le_bytes(pc).wrapping_sub(start);
        if offset < len { (in_file + offset) as u32 } else { MARKER }
    };
    prefetch(pcs, FETCH_AHEAD, 1);
    let Some(last_block) = pcs.len().checked_sub(LANES) else {
        words.iter_mut().zip(pcs).for_each(|(target, pc)| *target = word(*pc));
        return words.iter().filter(|&&word| word == MARKER).count();
    };
    let mut markers = [0u32; LANES];
    for block in 0..pcs.len().div_ceil(LANES) {
        // The last block overlaps the one before, rather than leave a remainder.
        let first = (block * LANES).min(last_block);
        let repeated = (block * LANES - first) as u32;
        prefetch(&pcs[first..], FETCH_AHEAD + size_of::<[u64; LANES]>(), 1);
        let block: [[u8; 8]; LANES] = *pcs[first..].first_chunk().expect("it ends in the stack");
        let mut narrowed = [0; LANES];
        for lane in 0..LANES {
            narrowed[lane] = word(block[lane]);
            markers[lane] += u32::from((narrowed[lane] == MARKER) & (lane as u32 >= repeated));
        }
        words[first..first + LANES].copy_from_slice(&narrowed);
    }
    markers.iter().sum::<u32>() as usize
}

/// The few PCs outside the executable recur in stack after stack.
#[derive(Default)]
struct RecentAddresses([(u64, Address); 32]);

impl RecentAddresses {
    #[inline(always)]
    fn rebase(&mut self, pc: u64, space: &AddressSpace) -> Option<Address> {
        let slot = &mut self.0[pc as usize % 32];
        if slot.0 != pc {
            *slot = (pc, space.rebase_elsewhere(pc));
        }
        (pc != 0).then_some(slot.1)
    }
}
