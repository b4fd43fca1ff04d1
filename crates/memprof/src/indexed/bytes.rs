//! Reads little-endian values from one named part of a file, trusting nothing.

use super::IndexedError;
use crate::{Frame, Guid};

#[derive(Clone, Copy)]
pub(super) struct ByteReader<'a> {
    pub(super) rest: &'a [u8],
    part: &'static str,
}

impl<'a> ByteReader<'a> {
    pub(super) fn at(
        file: &'a [u8],
        offset: u64,
        part: &'static str,
    ) -> Result<Self, IndexedError> {
        let mut cursor = Self { rest: file, part };
        cursor.bytes(offset)?;
        Ok(cursor)
    }

    #[inline]
    pub(super) fn bytes(&mut self, length: u64) -> Result<&'a [u8], IndexedError> {
        let bytes = usize::try_from(length).ok().and_then(|length| self.rest.split_off(..length));
        bytes.ok_or(IndexedError::Truncated(self.part))
    }

    /// The next `length` bytes, as a part of their own.
    pub(super) fn part(&mut self, length: u64) -> Result<Self, IndexedError> {
        Ok(Self { rest: self.bytes(length)?, part: self.part })
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], IndexedError> {
        let (array, rest) =
            self.rest.split_first_chunk().ok_or(IndexedError::Truncated(self.part))?;
        self.rest = rest;
        Ok(*array)
    }

    pub(super) fn u16(&mut self) -> Result<u16, IndexedError> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub(super) fn u32(&mut self) -> Result<u32, IndexedError> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub(super) fn u64(&mut self) -> Result<u64, IndexedError> {
        self.array().map(u64::from_le_bytes)
    }

    pub(super) fn flag(&mut self) -> Result<bool, IndexedError> {
        match self.array()? {
            [flag @ (0 | 1)] => Ok(flag == 1),
            _ => Err(IndexedError::Damaged("a flag is neither 0 nor 1")),
        }
    }

    pub(super) fn uleb128(&mut self) -> Result<u64, IndexedError> {
        let mut value = 0;
        for shift in (0..63).step_by(7) {
            let [byte] = self.array()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(IndexedError::Damaged("a length does not end"))
    }

    pub(super) fn frame(&mut self) -> Result<Frame, IndexedError> {
        let frame = Frame::new(Guid(self.u64()?), self.u32()?, self.u32()?);
        Ok(Frame { inline: self.flag()?, ..frame })
    }

    /// A count and that many items. Memory is taken only for items that are really there.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, IndexedError>,
    ) -> Result<Vec<T>, IndexedError> {
        (0..self.u64()?).map(|_| item(self)).collect()
    }
}
