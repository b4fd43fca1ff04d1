//! A hinted build's executable or shared library: its code, its symbols and its frames.

mod error;

use std::ops::Range;
use std::path::Path;

use memfleet_model::{NamedFrame, NoFrameReason};
use object::LittleEndian as LE;
use object::elf::{self, Rela64};

pub use self::error::LinkedError;
use crate::binaries::{Elf, Identity, identify};
use crate::symbolize::Code;
use crate::{Binaries, Resolved, Symbolizer};

/// An executable or shared library that need not be instrumented, joined with its debug files.
pub struct LinkedBinary(Symbolizer);

/// A function that the symbol table defines.
#[derive(Clone, Debug)]
pub struct Symbol<'a> {
    /// Its linkage name.
    pub name: &'a [u8],
    /// Its code.
    pub addresses: Range<u64>,
}

/// A slot of the global offset table that the dynamic linker fills with a symbol's address.
#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    /// The symbol's linkage name.
    pub name: &'a [u8],
    /// The slot's address.
    pub slot: u64,
    /// Whether the slot may be bound lazily, so that only its PLT entry may jump through it.
    pub is_lazy: bool,
}

impl LinkedBinary {
    /// Opens the file at `path`. If it is stripped, its debug file is looked for in `binaries`
    /// and beside it.
    pub fn open(path: &Path, binaries: &Binaries) -> Result<Self, LinkedError> {
        let unreadable = |cause| LinkedError::Unreadable { path: path.into(), cause };
        let file = Elf::open(path).map_err(unreadable)?;
        let (Identity::Linked(id), true) = (identify(path).map_err(unreadable)?, file.has_code())
        else {
            return Err(LinkedError::NotLinked { path: path.into() });
        };
        let files = binaries.find_hinted(&id, file);
        if files.dwarf.is_some() && files.symbols.is_some() {
            return Ok(Self(Symbolizer::open(binaries, files)?));
        }
        let stripped = LinkedError::Stripped { path: path.into(), searched: files.searched };
        Err(files.failure.map_or(stripped, LinkedError::from))
    }

    fn file(&self) -> &Elf {
        self.0.files.code.as_ref().expect("only a file with code is opened")
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.file().path
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.file().bytes
    }

    /// Fails if the file was changed in place since it was opened.
    pub fn verify(&self) -> Result<(), LinkedError> {
        let unreadable = |cause| LinkedError::Unreadable { path: self.path().into(), cause };
        self.file().bytes.verify().map_err(unreadable)
    }

    /// The bytes that are loaded at `addresses`, if one section of the file holds them all.
    pub fn loaded(&self, addresses: &Range<u64>) -> Option<&[u8]> {
        let len = addresses.end.checked_sub(addresses.start)?;
        self.file().loaded_from(addresses.start)?.get(..len as usize)
    }

    /// Where in the file the byte that is loaded at `address` lies.
    pub fn file_offset(&self, address: u64) -> Option<usize> {
        Some(self.file().loaded_from(address)?.as_ptr().addr() - self.bytes().as_ptr().addr())
    }

    /// The sections of the procedure linkage table.
    pub fn plt_sections(&self) -> impl Iterator<Item = &Range<u64>> {
        let sections = self.file().code_sections();
        sections.filter(|it| it.name.starts_with(b".plt")).map(|it| &it.addresses)
    }

    /// The functions of the symbol table, in its order.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        let table = self.0.files.symbols.as_ref().expect("only a file with symbols is opened");
        let table = table.symbols();
        table.functions().map(move |(symbol, _)| {
            let start = symbol.st_value.get(LE);
            let addresses = start..start.saturating_add(symbol.st_size.get(LE));
            Symbol { name: table.name(symbol), addresses }
        })
    }

    /// The slots through which it calls symbols that another module may define.
    pub fn imports(&self) -> impl Iterator<Item = Import<'_>> {
        let (file, table) = (self.file(), self.file().dynamic_symbols());
        let relocations = [".rela.dyn", ".rela.plt"].into_iter().flat_map(|name| {
            object::pod::slice_from_all_bytes::<Rela64<LE>>(file.content_of(name))
                .unwrap_or_default()
        });
        relocations.filter_map(move |relocation| {
            let is_lazy = match relocation.r_type(LE, false) {
                elf::R_X86_64_JUMP_SLOT => true,
                elf::R_X86_64_GLOB_DAT => false,
                _ => return None,
            };
            let name = table.name(table.entries.get(relocation.r_sym(LE, false) as usize)?);
            Some(Import { name, slot: relocation.r_offset.get(LE), is_lazy })
        })
    }

    /// Tells whether the call at an address is an `invoke`, which has a landing pad.
    pub fn invokes(&self) -> impl Fn(u64) -> bool + Sync {
        let code = Code::new(self.file());
        move |address| code.has_landing_pad(address) == Some(true)
    }

    /// The inline chain at each of the sorted `addresses`, innermost first. It is empty for code
    /// that has no debug info.
    pub fn frames(&self, addresses: &[u64]) -> Result<Vec<Vec<NamedFrame>>, LinkedError> {
        let resolved = self.0.frames(addresses)?;
        if resolved.contains(&Resolved::NoFrames(NoFrameReason::MissingDwo)) {
            return Err(self.0.explain(NoFrameReason::MissingDwo).into());
        }
        if resolved.contains(&Resolved::NoFrames(NoFrameReason::NoProfilingInfo))
            && !resolved.iter().any(|it| matches!(it, Resolved::Call { .. }))
        {
            return Err(LinkedError::NoProfilingInfo { path: self.path().into() });
        }
        let frames = |resolved| match resolved {
            Resolved::Call { frames, .. } => frames,
            _ => Vec::new(),
        };
        Ok(resolved.into_iter().map(frames).collect())
    }
}
