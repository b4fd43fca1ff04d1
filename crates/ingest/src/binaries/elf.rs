//! A mapped x86-64 ELF file: its sections and symbols.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use memchr::memmem;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader};

use crate::Mapped;

pub(crate) struct Elf {
    pub path: PathBuf,
    pub bytes: Mapped,
    sections: Vec<ElfSection>,
}

pub(crate) struct ElfSection {
    pub name: Box<[u8]>,
    pub addresses: Range<u64>,
    flags: u64,
    /// Empty if the content is in another file, as code is for a debug file.
    stored: Range<usize>,
}

impl ElfSection {
    pub fn is_compressed(&self) -> bool {
        self.flags & u64::from(elf::SHF_COMPRESSED) != 0
    }
}

/// A symbol table and the strings that name its entries.
#[derive(Clone, Copy)]
pub(crate) struct SymbolTable<'a> {
    pub entries: &'a [Sym64<LE>],
    names: &'a [u8],
}

impl Elf {
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = Mapped::open(path)?;
        check_architecture(&bytes)?;
        let sections = read_sections(&bytes)
            .map_err(|cause| io::Error::other(format!("it is cut short or damaged ({cause})")))?;
        Ok(Self { path: path.to_owned(), bytes, sections })
    }

    pub fn section(&self, name: &str) -> Option<&ElfSection> {
        self.sections.iter().find(|section| *section.name == *name.as_bytes())
    }

    /// All sections of one name. A `.dwo` file has a `.debug_info.dwo` for each of gcc's type units.
    pub fn sections<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a ElfSection> {
        self.sections.iter().filter(|section| *section.name == *name.as_bytes())
    }

    pub fn content(&self, section: &ElfSection) -> &[u8] {
        &self.bytes[section.stored.clone()]
    }

    /// The content of a section, or nothing if there is no such section.
    pub fn content_of(&self, name: &str) -> &[u8] {
        self.section(name).map_or(&[], |section| self.content(section))
    }

    /// The bytes that are loaded at `address`, up to the end of their section.
    pub fn loaded_from(&self, address: u64) -> Option<&[u8]> {
        self.sections.iter().find_map(|section| {
            let loaded = section.flags & u64::from(elf::SHF_ALLOC) != 0;
            let holds =
                loaded && section.addresses.contains(&address) && !section.stored.is_empty();
            holds.then(|| &self.content(section)[(address - section.addresses.start) as usize..])
        })
    }

    pub fn code_sections(&self) -> impl Iterator<Item = &ElfSection> {
        self.sections.iter().filter(|section| section.flags & u64::from(elf::SHF_EXECINSTR) != 0)
    }

    pub fn has_code(&self) -> bool {
        self.code_sections().any(|section| !section.stored.is_empty())
    }

    pub fn has_dwarf(&self) -> bool {
        [".debug_info", ".zdebug_info"].iter().any(|name| !self.content_of(name).is_empty())
    }

    /// The file name in `.gnu_debuglink`.
    pub fn debuglink(&self) -> Option<&[u8]> {
        Some(until_nul(self.content_of(".gnu_debuglink"))).filter(|name| !name.is_empty())
    }

    /// Whether the checksum in `.gnu_debuglink` is that of the file at `path`.
    pub fn links_to(&self, path: &Path) -> bool {
        let mut checksum = flate2::Crc::new();
        Mapped::open(path).inspect(|bytes| checksum.update(bytes)).is_ok()
            && self.content_of(".gnu_debuglink").ends_with(&checksum.sum().to_le_bytes())
    }

    pub fn symbols(&self) -> SymbolTable<'_> {
        self.symbol_table(".symtab", ".strtab")
    }

    pub fn dynamic_symbols(&self) -> SymbolTable<'_> {
        self.symbol_table(".dynsym", ".dynstr")
    }

    fn symbol_table(&self, entries: &str, names: &str) -> SymbolTable<'_> {
        let entries = object::pod::slice_from_all_bytes(self.content_of(entries));
        SymbolTable { entries: entries.unwrap_or_default(), names: self.content_of(names) }
    }

    /// Whether the file defines or imports `__memprof_init`.
    pub fn is_instrumented(&self) -> bool {
        [self.dynamic_symbols(), self.symbols()].iter().any(|table| table.has(b"__memprof_init\0"))
    }
}

impl<'a> SymbolTable<'a> {
    /// The functions that the file defines, each with its index in the table.
    pub fn functions(self) -> impl Iterator<Item = (&'a Sym64<LE>, u32)> {
        self.entries.iter().zip(0..).filter(|(symbol, _)| {
            symbol.st_type() == elf::STT_FUNC && symbol.st_shndx.get(LE) != elf::SHN_UNDEF
        })
    }

    pub fn name(&self, symbol: &Sym64<LE>) -> &'a [u8] {
        until_nul(self.names.get(symbol.st_name.get(LE) as usize..).unwrap_or_default())
    }

    /// Searches the strings first, which is far quicker than visiting each symbol's name.
    fn has(&self, terminated_name: &[u8]) -> bool {
        memmem::find_iter(self.names, terminated_name)
            .any(|start| self.entries.iter().any(|symbol| symbol.st_name.get(LE) as usize == start))
    }
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

fn check_architecture(bytes: &[u8]) -> io::Result<()> {
    let Some(&[0x7f, b'E', b'L', b'F', class, order, .., low, high]) = bytes.first_chunk::<20>()
    else {
        return Err(io::Error::other("it is not an ELF file"));
    };
    let little = order == elf::ELFDATA2LSB;
    let machine = if little { u16::from_le_bytes } else { u16::from_be_bytes }([low, high]);
    let architecture = match machine {
        elf::EM_X86_64 if little && class == elf::ELFCLASS64 => return Ok(()),
        elf::EM_X86_64 => "x32".to_owned(),
        elf::EM_386 => "i386".to_owned(),
        elf::EM_AARCH64 => "AArch64".to_owned(),
        elf::EM_ARM => "Arm".to_owned(),
        elf::EM_PPC64 => "PowerPC".to_owned(),
        elf::EM_RISCV => "RISC-V".to_owned(),
        other => format!("ELF machine {other}"),
    };
    let cause = format!("its architecture is {architecture}, and memfleet reads only x86-64");
    Err(io::Error::other(cause))
}

fn read_sections(bytes: &[u8]) -> object::Result<Vec<ElfSection>> {
    let table = FileHeader64::<LE>::parse(bytes)?.sections(LE, bytes)?;
    let read = |header: &elf::SectionHeader64<LE>| {
        let size = header.data(LE, bytes)?.len();
        let start = if size == 0 { 0 } else { header.sh_offset(LE) as usize };
        let address = header.sh_addr(LE);
        Ok(ElfSection {
            name: table.section_name(LE, header)?.into(),
            addresses: address..address.saturating_add(header.sh_size(LE)),
            flags: header.sh_flags(LE),
            stored: start..start + size,
        })
    };
    table.iter().map(read).collect()
}
