//! Identifies an ELF file of any architecture from its headers, without mapping it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use memfleet_memprof::BuildId;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader, SectionHeader};
use object::{Endianness, ReadCache};

use crate::open_regular;

/// Larger notes are not where linkers put a build id, and are not read.
const MAX_NOTES: u64 = 1 << 20;

pub(crate) enum Identity {
    NotElf,
    /// An object file, a `.dwo` or `.dwp` file, or a core dump.
    Unlinked,
    /// An executable, a shared library or the debug file of one. The id may be empty.
    Linked(BuildId),
}

pub(crate) fn identify(path: &Path) -> io::Result<Identity> {
    let (file, _) = open_regular(path)?;
    let mut start = [0; 5];
    if file.read_at(&mut start, 0)? < start.len() || !start.starts_with(&elf::ELFMAG) {
        return Ok(Identity::NotElf);
    }
    let file = ReadCache::new(file);
    let identity = match start[4] {
        elf::ELFCLASS32 => read_identity::<FileHeader32<Endianness>>(&file),
        _ => read_identity::<FileHeader64<Endianness>>(&file),
    };
    identity.map_err(|cause| io::Error::other(format!("it is cut short or damaged ({cause})")))
}

/// Whether `path` is a file of this build.
pub(super) fn has_build_id(path: &Path, id: &BuildId) -> bool {
    matches!(identify(path), Ok(Identity::Linked(found)) if found == *id)
}

fn read_identity<Header: FileHeader>(file: &ReadCache<File>) -> object::Result<Identity> {
    let header = Header::parse(file)?;
    let endian = header.endian()?;
    if !matches!(header.e_type(endian), elf::ET_EXEC | elf::ET_DYN) {
        return Ok(Identity::Unlinked);
    }
    // Segments come first, so they outlast a truncation. Those of a debug file may point nowhere.
    let in_segments = (header.program_headers(endian, file)?.iter())
        .filter(|segment| segment.p_filesz(endian).into() <= MAX_NOTES)
        .find_map(|segment| build_id(segment.notes(endian, file).ok()??, endian));
    let id = match in_segments {
        Some(id) => id,
        None => (header.section_headers(endian, file)?.iter())
            .filter(|section| section.sh_size(endian).into() <= MAX_NOTES)
            .find_map(|section| build_id(section.notes(endian, file).ok()??, endian))
            .unwrap_or_default(),
    };
    Ok(Identity::Linked(id))
}

fn build_id<Header: FileHeader>(
    notes: NoteIterator<Header>,
    endian: Header::Endian,
) -> Option<BuildId> {
    let note = notes.map_while(Result::ok).find(|note| {
        note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID
    })?;
    Some(BuildId(note.desc().to_vec()))
}
