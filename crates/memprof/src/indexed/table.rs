//! LLVM's on-disk chained hash table, for keys that are their own 64-bit hash.
//!
//! ```text
//! payload, per bucket in use   u16 item count, then the items
//! item                         u64 hash, u64 key length, u64 data length, u64 key, data
//! padding to 8
//! bucket array                 u64 bucket count, u64 item count, u64 offset per bucket or 0
//! ```

use super::IndexedError;
use super::bytes::ByteReader;

/// Whether items store the length of their key. Those of version 2's stack table do not.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum KeyLength {
    Stored,
    Implied,
}

/// The size of an item's header and key.
pub(super) const ITEM_OVERHEAD: u64 = 32;

/// Where a table is in its file.
pub(super) struct ChainedTable<'a> {
    pub(super) file: &'a [u8],
    pub(super) payload: ByteReader<'a>,
    pub(super) bucket_array: u64,
    pub(super) key_length: KeyLength,
}

impl<'a> ChainedTable<'a> {
    /// Visits the items in stored order. `visit` must read all of an item's data.
    ///
    /// The compiler finds items through the bucket array, so that must agree with the payload.
    pub(super) fn for_each(
        mut self,
        mut visit: impl FnMut(u64, &mut ByteReader<'a>) -> Result<(), IndexedError>,
    ) -> Result<(), IndexedError> {
        const DAMAGED: IndexedError = IndexedError::Damaged("a hash table contradicts itself");
        let mut array = ByteReader::at(self.file, self.bucket_array, "bucket array")?;
        let (buckets, mut unseen) = (array.u64()?, array.u64()?);
        if !buckets.is_power_of_two() {
            return Err(DAMAGED);
        }
        let (offsets, _) = array.bytes(buckets.saturating_mul(8))?.as_chunks();
        let mut unvisited = offsets.iter().filter(|&offset| *offset != [0; 8]).count();
        while unseen > 0 {
            let start = (self.file.len() - self.payload.rest.len()) as u64;
            let items = self.payload.u16()?;
            unseen = unseen.checked_sub(items.into()).filter(|_| items > 0).ok_or(DAMAGED)?;
            unvisited = unvisited.checked_sub(1).ok_or(DAMAGED)?;
            for _ in 0..items {
                let (key, mut data) = self.item()?.ok_or(DAMAGED)?;
                visit(key, &mut data)?;
                let listed = u64::from_le_bytes(offsets[(key & (buckets - 1)) as usize]);
                if listed != start || !data.rest.is_empty() {
                    return Err(DAMAGED);
                }
            }
        }
        let end = (self.file.len() - self.payload.rest.len()) as u64;
        let padding = self.payload.bytes(self.bucket_array.saturating_sub(end))?;
        if unvisited == 0 && padding.iter().all(|&byte| byte == 0) { Ok(()) } else { Err(DAMAGED) }
    }

    /// The next item, unless its key and hash differ.
    fn item(&mut self) -> Result<Option<(u64, ByteReader<'a>)>, IndexedError> {
        let payload = &mut self.payload;
        let hash = payload.u64()?;
        let key_length = if self.key_length == KeyLength::Stored { payload.u64()? } else { 8 };
        let (data_length, key) = (payload.u64()?, payload.u64()?);
        let data = payload.part(data_length)?;
        Ok((key_length == 8 && key == hash).then_some((key, data)))
    }
}
