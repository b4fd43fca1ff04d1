//! Version 4's data-access section.
//!
//! ```text
//! u64 strings that records refer to     u64 known-cold symbols, which follow those
//! u64 length of the string block        the block, padded to 8
//! u64 count, u64 known-cold string hashes
//! u64 count, records:   u64 string number or hash, u8 is a hash, u64 access count,
//!                       u64 count, locations: u64 string number of the file, u32 line
//! ```
//!
//! A string block is two ULEB128 lengths, plain and zlib (0 if it is stored plain), and then the
//! strings, joined by [`SEPARATOR`].

use std::io::{self, Read};

use flate2::read::ZlibDecoder;
use indexmap::IndexSet;

use super::bytes::ByteReader;
use super::{IndexedError, MAX_DATA_STRINGS, MAX_DATA_TEXT};
use crate::{DataAccess, DataId, SampledData};

const SEPARATOR: u8 = 1;

pub(super) fn read(mut section: ByteReader) -> Result<DataAccess, IndexedError> {
    let (indexed, cold, length) = (section.u64()?, section.u64()?, section.u64()?);
    if indexed.saturating_add(cold) > MAX_DATA_STRINGS {
        return Err(IndexedError::DataText);
    }
    let text = read_text(section.part(length)?)?;
    section.bytes(length.next_multiple_of(8) - length)?;
    let count = (indexed + cold) as usize;
    let strings: Vec<_> = text.split_inclusive(|&byte| byte == SEPARATOR).take(count + 1).collect();
    if strings.len() != count {
        return Err(IndexedError::Damaged("the data-access strings are not as many as stated"));
    }

    let mut budget = MAX_DATA_TEXT;
    let mut string = |number: u64| {
        let bytes = usize::try_from(number).ok().and_then(|number| strings.get(number));
        let bytes = bytes.ok_or(IndexedError::Damaged("a data-access string is not there"))?;
        budget = budget.checked_sub(bytes.len() as u64).ok_or(IndexedError::DataText)?;
        Ok(String::from_utf8_lossy(&bytes[..bytes.len() - 1]).into_owned())
    };
    let cold_symbols = (indexed..indexed + cold).map(|number| string(number).map(DataId::Symbol));
    let mut known_cold = cold_symbols.collect::<Result<Vec<_>, IndexedError>>()?;
    known_cold.extend(section.list(|section| section.u64().map(DataId::StringHash))?);
    let sampled = section.list(|section| {
        let (id, is_hash) = (section.u64()?, section.flag()?);
        Ok(SampledData {
            id: if is_hash { DataId::StringHash(id) } else { DataId::Symbol(string(id)?) },
            accesses: section.u64()?.into(),
            locations: section.list(|section| Ok((string(section.u64()?)?, section.u32()?)))?,
        })
    })?;
    Ok(DataAccess { sampled, known_cold }.canonicalized())
}

/// The strings of all blocks, each followed by the separator.
fn read_text(mut blocks: ByteReader) -> Result<Vec<u8>, IndexedError> {
    let mut text = Vec::new();
    while !blocks.rest.is_empty() {
        let (plain, compressed) = (blocks.uleb128()?, blocks.uleb128()?);
        let end = plain + text.len() as u64;
        if end > MAX_DATA_TEXT {
            return Err(IndexedError::DataText);
        }
        if compressed == 0 {
            text.extend_from_slice(blocks.bytes(plain)?);
        } else {
            let mut decoder = ZlibDecoder::new(blocks.bytes(compressed)?).take(plain + 1);
            if decoder.read_to_end(&mut text).is_err() || text.len() as u64 != end {
                return Err(IndexedError::Damaged("the data-access strings do not decompress"));
            }
        }
        text.push(SEPARATOR);
    }
    Ok(text)
}

/// The whole section. Strings are stored plain, so that an LLVM built without zlib reads them.
pub(super) fn encode(data: &DataAccess) -> io::Result<Vec<u8>> {
    let mut numbered = IndexSet::new();
    let records = encode_records(data, |string| numbered.insert_full(string).0 as u64);
    let indexed = numbered.len();
    let strings = Vec::from_iter(numbered.into_iter().chain(data.cold_symbols()));
    let block = encode_strings(&strings)?;

    let mut section = Vec::new();
    for word in [indexed, strings.len() - indexed, block.len()] {
        section.extend((word as u64).to_le_bytes());
    }
    section.extend(block);
    section.resize(section.len().next_multiple_of(8), 0);
    section.extend((data.cold_hashes().count() as u64).to_le_bytes());
    section.extend(data.cold_hashes().flat_map(u64::to_le_bytes));
    section.extend(records);
    Ok(section)
}

fn encode_records<'a>(data: &'a DataAccess, mut number: impl FnMut(&'a str) -> u64) -> Vec<u8> {
    let mut bytes = Vec::from((data.sampled.len() as u64).to_le_bytes());
    for record in &data.sampled {
        let (id, is_hash) = match &record.id {
            DataId::Symbol(symbol) => (number(symbol), 0),
            DataId::StringHash(hash) => (*hash, 1),
        };
        bytes.extend(id.to_le_bytes());
        bytes.push(is_hash);
        bytes.extend(record.narrow_accesses().to_le_bytes());
        bytes.extend((record.locations.len() as u64).to_le_bytes());
        for (file, line) in &record.locations {
            bytes.extend(number(file).to_le_bytes());
            bytes.extend(line.to_le_bytes());
        }
    }
    bytes
}

fn encode_strings(strings: &[&str]) -> io::Result<Vec<u8>> {
    if let Some(string) = strings.iter().find(|string| string.as_bytes().contains(&SEPARATOR)) {
        let message = format!("an indexed profile cannot hold the data-access name {string:?}");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    }
    if strings.is_empty() {
        return Ok(Vec::new());
    }
    let text = strings.iter().map(|string| string.as_bytes()).collect::<Vec<_>>().join(&SEPARATOR);
    let mut block = Vec::new();
    let mut length = text.len();
    while length >= 0x80 {
        block.push(length as u8 | 0x80);
        length >>= 7;
    }
    block.extend([length as u8, 0]);
    block.extend(text);
    Ok(block)
}
