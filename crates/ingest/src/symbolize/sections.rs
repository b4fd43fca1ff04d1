//! The DWARF sections of one file, decompressed where they have to be.

use std::convert::Infallible;
use std::sync::Arc;

use flate2::{Decompress, FlushDecompress};
use gimli::{LittleEndian, SectionId};
use object::LittleEndian as LE;
use object::elf::{CompressionHeader64, ELFCOMPRESS_ZLIB, ELFCOMPRESS_ZSTD};
use rayon::prelude::*;

use super::{Dwarf, DwarfError, DwarfResult, Slice};
use crate::binaries::{Elf, ElfSection};

/// Locations, macros and name tables are large, and of no use here.
const NEEDED: [SectionId; 10] = [
    SectionId::DebugInfo,
    SectionId::DebugAbbrev,
    SectionId::DebugLine,
    SectionId::DebugAddr,
    SectionId::DebugRanges,
    SectionId::DebugStr,
    SectionId::DebugRngLists,
    SectionId::DebugStrOffsets,
    SectionId::DebugLineStr,
    SectionId::DebugCuIndex,
];

/// Beyond what zlib can reach. Real DWARF shrinks to about a fifth.
const MAX_EXPANSION: u64 = 2048;

pub(super) struct DebugFile {
    pub elf: Arc<Elf>,
    /// In the order of [`NEEDED`].
    sections: Vec<Content>,
}

enum Content {
    /// As it is in the file, under this name.
    Stored(&'static str),
    Unpacked(Vec<u8>),
}

impl DebugFile {
    /// A linked file. Its sections are decompressed in parallel.
    pub fn linked(elf: Arc<Elf>) -> DwarfResult<Self> {
        let sections = NEEDED.par_iter().with_max_len(1).map(|id| load(&elf, id.name()));
        Ok(Self { sections: sections.collect::<Result<_, _>>()?, elf })
    }

    /// A `.dwo` or `.dwp` file. Other threads may be waiting for it, so no work is handed to them.
    pub fn split(elf: Elf) -> DwarfResult<Self> {
        let sections = NEEDED.iter().map(|id| load(&elf, id.dwo_name().unwrap_or(id.name())));
        Ok(Self { sections: sections.collect::<Result<_, _>>()?, elf: Arc::new(elf) })
    }

    pub fn section(&self, id: SectionId) -> Slice<'_> {
        let content = NEEDED.iter().position(|&needed| needed == id).map(|at| &self.sections[at]);
        let bytes = match content {
            Some(Content::Stored(name)) => self.elf.content_of(name),
            Some(Content::Unpacked(bytes)) => bytes,
            None => &[],
        };
        Slice::new(bytes, LittleEndian)
    }

    pub fn dwarf(&self) -> Dwarf<'_> {
        let Ok(dwarf) = Dwarf::load(|id| Ok::<_, Infallible>(self.section(id)));
        dwarf
    }
}

fn load(elf: &Elf, name: &'static str) -> DwarfResult<Content> {
    let unpacked = match elf.sections(name).collect::<Vec<_>>()[..] {
        [] => match elf.content_of(&name.replacen('.', ".z", 1)) {
            [] => return Ok(Content::Stored(name)),
            legacy => unpack_legacy(legacy),
        },
        [section] if !section.is_compressed() => return Ok(Content::Stored(name)),
        [section] => unpack(elf, section),
        ref several => (several.iter().map(|section| unpack(elf, section)))
            .collect::<Option<Vec<_>>>()
            .map(|parts| parts.concat()),
    };
    unpacked.map(Content::Unpacked).ok_or_else(|| DwarfError::Compression(name.to_owned()))
}

fn unpack(elf: &Elf, section: &ElfSection) -> Option<Vec<u8>> {
    let content = elf.content(section);
    if !section.is_compressed() {
        return Some(content.to_vec());
    }
    let (header, packed) = object::from_bytes::<CompressionHeader64<LE>>(content).ok()?;
    decompress(header.ch_type.get(LE), packed, header.ch_size.get(LE))
}

/// A `.zdebug_*` section: `ZLIB`, a big-endian size, and the stream.
fn unpack_legacy(content: &[u8]) -> Option<Vec<u8>> {
    let (size, packed) = content.strip_prefix(b"ZLIB")?.split_first_chunk()?;
    decompress(ELFCOMPRESS_ZLIB, packed, u64::from_be_bytes(*size))
}

fn decompress(format: u32, packed: &[u8], size: u64) -> Option<Vec<u8>> {
    if size / MAX_EXPANSION > packed.len() as u64 {
        return None;
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize).ok()?;
    let whole = match format {
        ELFCOMPRESS_ZLIB => {
            let status =
                Decompress::new(true).decompress_vec(packed, &mut bytes, FlushDecompress::Finish);
            status.ok()? == flate2::Status::StreamEnd
        }
        ELFCOMPRESS_ZSTD => {
            zstd::bulk::Decompressor::new().ok()?.decompress_to_buffer(packed, &mut bytes).is_ok()
        }
        _ => false,
    };
    (whole && bytes.len() as u64 == size).then_some(bytes)
}
