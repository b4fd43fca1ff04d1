//! A table of 128-bit integers in which each column takes only the bytes its largest value needs.
//!
//! ```text
//! rows (7, 0, 0x1234) and (9, 0, 0x56)    widths 1, 0, 2    bytes 07 34 12  09 56 00  + padding
//! ```

const WORD: usize = size_of::<u128>();

/// The stored form. A word of padding lets every cell be read and written as a whole word.
#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct Packed<const COLUMNS: usize> {
    widths: [u8; COLUMNS],
    bytes: Vec<u8>,
}

impl<const COLUMNS: usize> Packed<COLUMNS> {
    /// Packs `count` rows. Each is asked for twice: to measure it, and to store it.
    #[inline]
    pub fn new(count: usize, row: impl Fn(usize) -> [u128; COLUMNS]) -> Self {
        let mut used_bits = [0; COLUMNS];
        for index in 0..count {
            used_bits.iter_mut().zip(row(index)).for_each(|(bits, cell)| *bits |= cell);
        }
        let widths = used_bits.map(|bits| (128 - bits.leading_zeros()).div_ceil(8) as u8);
        let (offsets, stride) = offsets(&widths);
        let mut bytes = vec![0; count * stride + WORD];
        for index in 0..count {
            let target = &mut bytes[index * stride..];
            for (offset, cell) in offsets.into_iter().zip(row(index)) {
                target[offset..offset + WORD].copy_from_slice(&cell.to_le_bytes());
            }
        }
        Self { widths, bytes }
    }
}

/// Reads a [`Packed`] table in place.
pub struct PackedRows<'a, const COLUMNS: usize> {
    offsets: [usize; COLUMNS],
    masks: [u128; COLUMNS],
    stride: usize,
    bytes: &'a [u8],
}

impl<'a, const COLUMNS: usize> PackedRows<'a, COLUMNS> {
    /// Returns `None` unless the table has `count` rows.
    pub fn new(table: &'a ArchivedPacked<COLUMNS>, count: usize) -> Option<Self> {
        let (offsets, stride) = offsets(&table.widths);
        let masks = table.widths.map(|width| !u128::MAX.unbounded_shl(8 * u32::from(width)));
        let bytes = table.bytes.as_slice();
        (bytes.len() == count * stride + WORD).then_some(Self { offsets, masks, stride, bytes })
    }

    /// The first `N` cells of a row.
    #[inline]
    pub fn row<const N: usize>(&self, index: usize) -> [u128; N] {
        let row = &self.bytes[index * self.stride..];
        std::array::from_fn(|column| {
            let word = row[self.offsets[column]..].first_chunk().expect("the table is padded");
            u128::from_le_bytes(*word) & self.masks[column]
        })
    }
}

/// Where each column starts in a row, and the length of a row.
fn offsets<const COLUMNS: usize>(widths: &[u8; COLUMNS]) -> ([usize; COLUMNS], usize) {
    let mut end = 0;
    let offsets = widths.map(|width| {
        end += usize::from(width);
        end - usize::from(width)
    });
    (offsets, end)
}
