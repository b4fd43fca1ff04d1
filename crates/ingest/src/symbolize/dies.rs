//! Steps over a unit's DIEs without decoding them.
//!
//! clang writes no `DW_AT_sibling`, so finding a subprogram means passing every DIE before it.
//! Nearly all DIEs have a fixed size, or fixed parts around one number or block whose size seldom
//! changes. So a DIE is taken to be as long as the last one with its abbreviation, and one word of it
//! confirms that. With gimli's `skip_attributes`, merging one dump of the corpus's `routes` takes 5%
//! more CPU time, and one of ninja 16% more.

use gimli::{Abbreviation, Attribute, UnitOffset};

use super::{DwarfError, DwarfResult, Slice};

/// What a DIE means for symbolizing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DieRole {
    Other,
    /// A function with code.
    Function,
    Inlined,
}

/// What is known of a DIE from its abbreviation alone.
#[derive(Clone, Copy)]
pub(super) struct DieKind {
    pub role: DieRole,
    /// How the depth changes: 1 if children follow, -1 at their end.
    pub descent: i8,
    /// Whether it defines a function, with an attribute that `-gmlt` alone leaves out.
    pub described: bool,
}

/// The one attribute of an abbreviation whose size can vary.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Varying {
    Nothing,
    Number,
    Block,
    /// A string, or several attributes.
    Irregular,
    /// The abbreviation has not been met yet.
    Unknown,
}

/// The size of the last DIE with one abbreviation. Another DIE has the same size if the word that
/// starts `before` bytes after its abbreviation code has the same `bits` under `mask`.
#[derive(Clone, Copy)]
struct DieLayout {
    mask: u32,
    bits: u32,
    size: u16,
    before: u16,
    varying: Varying,
    kind: DieKind,
}

impl DieKind {
    fn of(abbreviation: &Abbreviation) -> Self {
        let has = |names: &[gimli::DwAt]| {
            abbreviation.attributes().iter().any(|attribute| names.contains(&attribute.name()))
        };
        let function = abbreviation.tag() == gimli::DW_TAG_subprogram;
        let role = match abbreviation.tag() {
            gimli::DW_TAG_inlined_subroutine => DieRole::Inlined,
            _ if function && has(&[gimli::DW_AT_low_pc, gimli::DW_AT_ranges]) => DieRole::Function,
            _ => DieRole::Other,
        };
        let telling = [
            gimli::DW_AT_decl_line,
            gimli::DW_AT_linkage_name,
            gimli::DW_AT_MIPS_linkage_name,
            gimli::DW_AT_frame_base,
        ];
        // The declaration of a callee has a `DW_AT_decl_line` whatever the compiler's flags were.
        let described = function && has(&telling) && !has(&[gimli::DW_AT_declaration]);
        Self { role, descent: abbreviation.has_children().into(), described }
    }
}

impl DieLayout {
    /// No word has these bits under this mask.
    const UNKNOWN: Self = Self {
        mask: 0,
        bits: 1,
        size: 0,
        before: 0,
        varying: Varying::Unknown,
        kind: DieKind { role: DieRole::Other, descent: 0, described: false },
    };

    const END_OF_CHILDREN: Self = Self {
        bits: 0,
        varying: Varying::Nothing,
        kind: DieKind { descent: -1, ..Self::UNKNOWN.kind },
        ..Self::UNKNOWN
    };

    fn of(abbreviation: &Abbreviation, unit: &gimli::Unit<Slice>) -> Self {
        let (before, varying) = find_varying(abbreviation, unit).unwrap_or((0, Varying::Irregular));
        Self { before, varying, kind: DieKind::of(abbreviation), ..Self::UNKNOWN }
    }

    #[inline(always)]
    fn word(&self, attributes: &[u8]) -> Option<u32> {
        Some(u32::from_le_bytes(*attributes.get(self.before.into()..)?.first_chunk()?))
    }

    /// Takes note of a DIE whose attributes are the first `size` of these bytes.
    fn learn(&mut self, attributes: &[u8], size: usize) -> Option<()> {
        let (word, size) = (self.word(attributes)?, size.try_into().ok()?);
        let last_bytes = !word & 0x8080_8080;
        self.mask = match self.varying {
            Varying::Nothing => 0,
            Varying::Number if last_bytes != 0 => (last_bytes ^ (last_bytes - 1)) & 0x8080_8080,
            Varying::Block if word & 0x80 == 0 => 0xff,
            _ => return None,
        };
        (self.bits, self.size) = (word & self.mask, size);
        Some(())
    }
}

/// Where the varying attribute starts, and what it is.
fn find_varying(abbreviation: &Abbreviation, unit: &gimli::Unit<Slice>) -> Option<(u16, Varying)> {
    let (mut fixed, mut found) = (0, None);
    for attribute in abbreviation.attributes() {
        if let Some(size) = attribute.size(&unit.header) {
            fixed += size;
            continue;
        }
        let varying = match attribute.form() {
            _ if found.is_some() => return None,
            gimli::DW_FORM_addrx
            | gimli::DW_FORM_rnglistx
            | gimli::DW_FORM_loclistx
            | gimli::DW_FORM_strx
            | gimli::DW_FORM_udata
            | gimli::DW_FORM_sdata
            | gimli::DW_FORM_GNU_addr_index
            | gimli::DW_FORM_GNU_str_index => Varying::Number,
            gimli::DW_FORM_exprloc => Varying::Block,
            _ => return None,
        };
        found = Some((fixed.try_into().ok()?, varying));
    }
    found.or(Some((0, Varying::Nothing)))
}

/// Reads the DIEs of one unit.
pub(super) struct DieReader<'r, 'a> {
    unit: &'r gimli::Unit<Slice<'a>>,
    /// The unit offset just past the last DIE.
    end: usize,
    /// By abbreviation code.
    layouts: Vec<DieLayout>,
}

/// A position among a unit's DIEs: the bytes from there on.
#[derive(Clone, Copy)]
pub(super) struct DieCursor<'a>(&'a [u8]);

impl DieCursor<'_> {
    #[inline]
    pub fn is_done(self) -> bool {
        self.0.is_empty()
    }
}

impl<'r, 'a> DieReader<'r, 'a> {
    pub fn new(unit: &'r gimli::Unit<Slice<'a>>) -> Self {
        Self { unit, end: unit.length_including_self(), layouts: vec![DieLayout::END_OF_CHILDREN] }
    }

    pub fn cursor(&self, offset: UnitOffset) -> DwarfResult<DieCursor<'a>> {
        Ok(DieCursor(self.unit.range_from(offset..)?.slice()))
    }

    /// Moves the cursor past one DIE, and returns where that was.
    #[inline(always)]
    pub fn step(&mut self, cursor: &mut DieCursor<'a>) -> DwarfResult<(UnitOffset, DieKind)> {
        let offset = UnitOffset(self.end - cursor.0.len());
        let kind;
        (*cursor, kind) = match self.like_the_last(*cursor) {
            Some(die) => die,
            None => self.decode(*cursor, offset)?,
        };
        Ok((offset, kind))
    }

    /// Moves the cursor past all descendants of the DIE that it has just passed.
    #[inline]
    pub fn skip_children(
        &mut self,
        cursor: &mut DieCursor<'a>,
        parent: DieKind,
    ) -> DwarfResult<()> {
        let mut depth = isize::from(parent.descent);
        while depth > 0 && !cursor.is_done() {
            depth += isize::from(self.step(cursor)?.1.descent);
        }
        Ok(())
    }

    #[inline(always)]
    fn like_the_last(&self, cursor: DieCursor<'a>) -> Option<(DieCursor<'a>, DieKind)> {
        let (code, attributes) = split_code(cursor.0)?;
        let layout = self.layouts.get(code)?;
        let rest = attributes.get(layout.size.into()..)?;
        (layout.word(attributes)? & layout.mask == layout.bits)
            .then_some((DieCursor(rest), layout.kind))
    }

    #[cold]
    fn decode(
        &mut self,
        at: DieCursor<'a>,
        offset: UnitOffset,
    ) -> DwarfResult<(DieCursor<'a>, DieKind)> {
        let mut die = self.unit.entries_raw(Some(offset))?;
        let abbreviation = die.read_abbreviation()?;
        die.skip_attributes(abbreviation.map_or(&[], Abbreviation::attributes))?;
        let rest = DieCursor(&at.0[die.next_offset().0 - offset.0..]);
        let Some(abbreviation) = abbreviation else {
            return Ok((rest, DieLayout::END_OF_CHILDREN.kind));
        };
        let Some((code, attributes)) = split_code(at.0) else {
            return Ok((rest, DieKind::of(abbreviation)));
        };
        if code >= self.layouts.len() {
            self.layouts.resize(code + 1, DieLayout::UNKNOWN);
        }
        let layout = &mut self.layouts[code];
        if layout.varying == Varying::Unknown {
            *layout = DieLayout::of(abbreviation, self.unit);
        }
        layout.learn(attributes, attributes.len() - rest.0.len());
        Ok((rest, layout.kind))
    }
}

/// A DIE's abbreviation code, if it has at most two bytes, and what follows.
#[inline(always)]
fn split_code(die: &[u8]) -> Option<(usize, &[u8])> {
    match *die {
        [low @ 0..0x80, ref rest @ ..] => Some((low.into(), rest)),
        [low, high @ 0..0x80, ref rest @ ..] => {
            Some((usize::from(low & 0x7f) | usize::from(high) << 7, rest))
        }
        _ => None,
    }
}

/// Decodes the attributes of the DIE at `offset`.
#[inline]
pub(super) fn read_attributes<'a>(
    unit: &gimli::Unit<Slice<'a>>,
    offset: UnitOffset,
    mut visit: impl FnMut(&Attribute<Slice<'a>>),
) -> DwarfResult<()> {
    let mut die = unit.entries_raw(Some(offset))?;
    for &specification in die.read_abbreviation()?.ok_or(DwarfError::Reference)?.attributes() {
        visit(&die.read_attribute_inline(specification)?);
    }
    Ok(())
}
