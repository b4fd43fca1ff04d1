//! What the machine code says of a call: whether it names its target, and has a landing pad.

use std::ops::Range;

use gimli::{
    BaseAddresses, DwEhPe, EhFrame, EhFrameHdr, FrameDescriptionEntry, LittleEndian,
    ParsedEhFrameHdr, Reader, UnwindSection,
};
use memfleet_model::CallTraits;

use super::Slice;
use crate::binaries::Elf;

/// The longest call, without its prefixes.
const LONGEST_CALL: u64 = 7;

/// The function that a call is in and the one that it goes to, for telling which frames a tail call
/// has removed from a stack. Every stack's every step reads them, so addresses have 32 bits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CallEnds {
    pub function: Option<u32>,
    pub target: CallTarget,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum CallTarget {
    Function(u32),
    /// An entry of the PLT.
    Import,
    /// A pointer in memory, as for a virtual call.
    Pointer,
    #[default]
    Unknown,
}

pub(crate) struct Code<'a> {
    file: &'a Elf,
    text: Vec<Range<u64>>,
    offset_tables: Vec<Range<u64>>,
    linkage_tables: Vec<Range<u64>>,
    unwinding: Option<Unwinding<'a>>,
}

struct Unwinding<'a> {
    frames: EhFrame<Slice<'a>>,
    index: ParsedEhFrameHdr<Slice<'a>>,
    bases: BaseAddresses,
}

impl<'a> Code<'a> {
    pub fn new(file: &'a Elf) -> Self {
        let ranges = |names: &[&str]| {
            names.iter().filter_map(|name| Some(file.section(name)?.addresses.clone())).collect()
        };
        Self {
            file,
            text: file.code_sections().map(|section| section.addresses.clone()).collect(),
            offset_tables: ranges(&[".got", ".got.plt"]),
            linkage_tables: ranges(&[".plt", ".plt.sec", ".plt.got"]),
            unwinding: Unwinding::new(file),
        }
    }

    /// What can be told of the call whose last byte is at `address`.
    pub fn examine(&self, address: u64) -> (CallTraits, CallEnds) {
        let function = self.unwinding.as_ref().map(|tables| tables.function_at(address));
        let landing = match function.as_ref().and_then(|it| self.lands_in(it, address)) {
            Some(true) => CallTraits::INVOKE,
            Some(false) => CallTraits::PLAIN,
            None => CallTraits::empty(),
        };
        let (kind, target) = self.target(address).unwrap_or_default();
        let function = function.and_then(|it| it.ok()?.initial_address().try_into().ok());
        (landing | kind, CallEnds { function, target })
    }

    fn function_at(&self, address: u64) -> Option<FrameDescriptionEntry<Slice<'a>>> {
        self.unwinding.as_ref()?.function_at(address).ok()
    }

    /// The code of the function that starts at `start`.
    pub fn function_bytes(&self, start: u64) -> Option<&'a [u8]> {
        let function = self.function_at(start).filter(|it| it.initial_address() == start)?;
        self.file.loaded_from(start)?.get(..function.len() as usize)
    }

    /// Instructions cannot be decoded backward with certainty, so each reading is tried in turn.
    fn target(&self, address: u64) -> Option<(CallTraits, CallTarget)> {
        let text = self.text.iter().find(|text| text.contains(&address))?;
        let end = address + 1;
        let start = end.saturating_sub(LONGEST_CALL).max(text.start);
        let bytes = self.file.loaded_from(start)?.get(..(end - start) as usize)?;
        let target =
            bytes.last_chunk().map(|&by| end.wrapping_add_signed(i32::from_le_bytes(by).into()));
        let target_in = |ranges: &[Range<u64>]| {
            ranges.iter().any(|range| target.is_some_and(|at| range.contains(&at)))
        };
        let indirect = ends_with_indirect_call(bytes);
        let starts_function = |at| self.function_bytes(at).is_some();
        Some(match bytes {
            [.., 0xe8, _, _, _, _] if target_in(&self.linkage_tables) => {
                (CallTraits::DIRECT, CallTarget::Import)
            }
            [.., 0xe8, _, _, _, _]
                if target_in(&self.text) && (!indirect || starts_function(target?)) =>
            {
                (
                    CallTraits::DIRECT,
                    target?.try_into().map_or(CallTarget::Unknown, CallTarget::Function),
                )
            }
            [.., 0xff, 0x15, _, _, _, _] if target_in(&self.offset_tables) => {
                (CallTraits::DIRECT, CallTarget::Unknown)
            }
            // With -fno-plt, a register may hold the address of a function that the source names.
            [.., 0xff, 0xd0..=0xd7] => (CallTraits::INDIRECT, CallTarget::Unknown),
            _ => indirect.then_some((CallTraits::INDIRECT, CallTarget::Pointer))?,
        })
    }

    pub fn has_landing_pad(&self, address: u64) -> Option<bool> {
        self.lands_in(&self.unwinding.as_ref()?.function_at(address), address)
    }

    fn lands_in(
        &self,
        function: &gimli::Result<FrameDescriptionEntry<Slice<'a>>>,
        address: u64,
    ) -> Option<bool> {
        let function = match function {
            Err(gimli::Error::NoUnwindInfoForAddress) => return Some(false),
            function => function.as_ref().ok()?,
        };
        let Some(table) = function.lsda() else { return Some(false) };
        let table = Slice::new(self.file.loaded_from(table.direct().ok()?)?, LittleEndian);
        lands(table, address.wrapping_sub(function.initial_address())).ok()
    }
}

impl<'a> Unwinding<'a> {
    fn new(file: &'a Elf) -> Option<Self> {
        let (index, frames) = (file.section(".eh_frame_hdr")?, file.section(".eh_frame")?);
        let bases = BaseAddresses::default()
            .set_eh_frame_hdr(index.addresses.start)
            .set_eh_frame(frames.addresses.start);
        Some(Self {
            frames: EhFrame::new(file.content(frames), LittleEndian),
            index: EhFrameHdr::new(file.content(index), LittleEndian).parse(&bases, 8).ok()?,
            bases,
        })
    }

    fn function_at(&self, address: u64) -> gimli::Result<FrameDescriptionEntry<Slice<'a>>> {
        let table = self.index.table().ok_or(gimli::Error::NoUnwindInfoForAddress)?;
        // gimli's own `fde_for_address` subtracts these two unchecked.
        let entry = table.lookup(address, &self.bases)?.direct()?;
        let offset = entry.wrapping_sub(self.index.eh_frame_ptr().direct()?) as usize;
        let function =
            self.frames.fde_from_offset(&self.bases, offset.into(), EhFrame::cie_from_offset)?;
        function.contains(address).then_some(function).ok_or(gimli::Error::NoUnwindInfoForAddress)
    }
}

/// Whether the bytes end with `ff /2`, a call through a register or memory.
fn ends_with_indirect_call(bytes: &[u8]) -> bool {
    (0..bytes.len()).any(|start| match bytes[start..] {
        [0xff, operand, ref rest @ ..] if operand >> 3 & 7 == 2 => {
            let (mode, register) = (operand >> 6, operand & 7);
            let scaled = mode != 3 && register == 4;
            let base = if scaled { rest.first().map(|scale| scale & 7) } else { Some(register) };
            let displacement = match (mode, base) {
                (0, Some(5)) | (2, _) => 4,
                (1, _) => 1,
                _ => 0,
            };
            rest.len() == usize::from(scaled) + displacement
        }
        _ => false,
    })
}

/// Whether a function's exception table has a landing pad for the call `offset` bytes into it.
///
/// ```text
/// encoding [base of landing pads]   encoding [offset of types]   encoding size-of-call-sites
/// then, in order of address:   start  length  landing-pad-or-0  action
/// ```
fn lands(mut table: Slice, offset: u64) -> gimli::Result<bool> {
    let pads = DwEhPe(table.read_u8()?);
    if !pads.is_absent() {
        read_encoded(&mut table, pads)?;
    }
    if !DwEhPe(table.read_u8()?).is_absent() {
        table.skip_leb128()?;
    }
    let encoding = DwEhPe(table.read_u8()?);
    let size = table.read_uleb128()?;
    let mut sites = table.split(size as usize)?;
    while !sites.is_empty() {
        let mut field = || read_encoded(&mut sites, encoding);
        let (start, length, pad) = (field()?, field()?, field()?);
        let Some(inside) = offset.checked_sub(start) else { break };
        if inside < length {
            return Ok(pad != 0);
        }
        sites.skip_leb128()?;
    }
    Ok(false)
}

#[inline]
fn read_encoded(bytes: &mut Slice, encoding: DwEhPe) -> gimli::Result<u64> {
    match encoding.format() {
        gimli::DW_EH_PE_uleb128 | gimli::DW_EH_PE_sleb128 => bytes.read_uleb128(),
        gimli::DW_EH_PE_udata2 | gimli::DW_EH_PE_sdata2 => bytes.read_u16().map(u64::from),
        gimli::DW_EH_PE_udata4 | gimli::DW_EH_PE_sdata4 => bytes.read_u32().map(u64::from),
        _ => bytes.read_u64(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_addressing_mode_of_an_indirect_call_is_known() {
        for call in [
            &[0xff, 0xd0][..],               // call *%rax
            &[0x41, 0xff, 0x14, 0x24],       // call *(%r12)
            &[0xff, 0x50, 0x10],             // call *16(%rax)
            &[0xff, 0x54, 0x24, 0x08],       // call *8(%rsp)
            &[0xff, 0x90, 0, 1, 0, 0],       // call *256(%rax)
            &[0xff, 0x15, 0, 1, 0, 0],       // call *256(%rip)
            &[0xff, 0x14, 0xc5, 0, 1, 0, 0], // call *256(,%rax,8)
        ] {
            assert!(ends_with_indirect_call(call), "{call:x?}");
            assert!(!ends_with_indirect_call(&call[..call.len() - 1]), "{call:x?}");
        }
        assert!(!ends_with_indirect_call(&[0xff, 0xe0])); // jmp *%rax
    }

    #[test]
    fn only_call_sites_with_a_pad_land() {
        let table = [
            0xff, 0xff, 0x01, 8, // no base, no types, 8 bytes of call sites in LEB128
            4, 5, 40, 0, // 4..9 lands at 40
            9, 20, 0, 0, // 9..29 does not
        ];
        let lands = |offset| lands(Slice::new(&table, LittleEndian), offset).unwrap();
        assert_eq!([3, 4, 8, 9, 29].map(lands), [false, true, true, false, false]);
    }
}
