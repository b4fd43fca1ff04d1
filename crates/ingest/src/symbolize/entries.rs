//! Steps over a unit's entries without decoding them.
//!
//! clang writes no sibling pointers, so finding a function means passing every entry before it.
//! Nearly all entries have a fixed size, or fixed parts around one number or block whose size seldom
//! changes. So an entry is taken to be as long as the last one of its abbreviation, and a look at
//! one word confirms it. The processor need not wait for that word to go on to the next entry.

use gimli::{Abbreviation, Attribute, EntriesRaw, UnitOffset};

use super::unit::Unit;
use super::{Bytes, Damage};

/// What an entry means for symbolizing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Other,
    /// A function with code.
    Function,
    Inlined,
}

/// What is known of an entry from its abbreviation alone.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub role: Role,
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

/// The last entry of one abbreviation. Another has the same size if the word that starts `before`
/// bytes after its code has the same bits under `mask`.
#[derive(Clone, Copy)]
struct Shape {
    mask: u32,
    bits: u32,
    size: u16,
    before: u16,
    varying: Varying,
    kind: Kind,
}

impl Kind {
    fn of(abbreviation: &Abbreviation) -> Self {
        let has = |names: &[gimli::DwAt]| {
            abbreviation.attributes().iter().any(|attribute| names.contains(&attribute.name()))
        };
        let function = abbreviation.tag() == gimli::DW_TAG_subprogram;
        let role = match abbreviation.tag() {
            gimli::DW_TAG_inlined_subroutine => Role::Inlined,
            _ if function && has(&[gimli::DW_AT_low_pc, gimli::DW_AT_ranges]) => Role::Function,
            _ => Role::Other,
        };
        let telling = [
            gimli::DW_AT_decl_line,
            gimli::DW_AT_linkage_name,
            gimli::DW_AT_MIPS_linkage_name,
            gimli::DW_AT_frame_base,
        ];
        // Callees are declared with their lines whatever the flags.
        let described = function && has(&telling) && !has(&[gimli::DW_AT_declaration]);
        Self { role, descent: abbreviation.has_children().into(), described }
    }
}

impl Shape {
    /// No word has these bits under this mask.
    const UNKNOWN: Self = Self {
        mask: 0,
        bits: 1,
        size: 0,
        before: 0,
        varying: Varying::Unknown,
        kind: Kind { role: Role::Other, descent: 0, described: false },
    };

    const END_OF_CHILDREN: Self = Self {
        bits: 0,
        varying: Varying::Nothing,
        kind: Kind { descent: -1, ..Self::UNKNOWN.kind },
        ..Self::UNKNOWN
    };

    fn of(abbreviation: &Abbreviation, unit: &gimli::Unit<Bytes>) -> Self {
        let (before, varying) = layout(abbreviation, unit).unwrap_or((0, Varying::Irregular));
        Self { before, varying, kind: Kind::of(abbreviation), ..Self::UNKNOWN }
    }

    #[inline(always)]
    fn word(&self, attributes: &[u8]) -> Option<u32> {
        Some(u32::from_le_bytes(*attributes.get(self.before.into()..)?.first_chunk()?))
    }

    /// Takes note of an entry whose attributes are the first `size` of these bytes.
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
fn layout(abbreviation: &Abbreviation, unit: &gimli::Unit<Bytes>) -> Option<(u16, Varying)> {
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

/// Reads the entries of one unit.
pub(super) struct Entries<'r, 'a> {
    unit: &'r gimli::Unit<Bytes<'a>>,
    /// The unit offset just past the last entry.
    end: usize,
    /// By abbreviation code.
    shapes: Vec<Shape>,
}

/// A position among a unit's entries: the bytes from there on.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    #[inline]
    pub fn is_done(self) -> bool {
        self.0.is_empty()
    }
}

impl<'r, 'a> Entries<'r, 'a> {
    pub fn new(unit: &'r Unit<'a>) -> Self {
        let (unit, shapes) = (&unit.gimli, vec![Shape::END_OF_CHILDREN]);
        Self { unit, end: unit.length_including_self(), shapes }
    }

    pub fn cursor(&self, offset: UnitOffset) -> Result<Cursor<'a>, Damage> {
        Ok(Cursor(self.unit.range_from(offset..)?.slice()))
    }

    /// Moves the cursor past one entry, and returns where that was.
    #[inline(always)]
    pub fn step(&mut self, cursor: &mut Cursor<'a>) -> Result<(UnitOffset, Kind), Damage> {
        let offset = UnitOffset(self.end - cursor.0.len());
        let kind;
        (*cursor, kind) = match self.like_the_last(*cursor) {
            Some(entry) => entry,
            None => self.decode(*cursor, offset)?,
        };
        Ok((offset, kind))
    }

    /// Moves the cursor past all descendants of the entry that it has just passed.
    #[inline]
    pub fn skip_children(&mut self, cursor: &mut Cursor<'a>, parent: Kind) -> Result<(), Damage> {
        let mut depth = isize::from(parent.descent);
        while depth > 0 && !cursor.is_done() {
            depth += isize::from(self.step(cursor)?.1.descent);
        }
        Ok(())
    }

    #[inline(always)]
    fn like_the_last(&self, cursor: Cursor<'a>) -> Option<(Cursor<'a>, Kind)> {
        let (code, attributes) = split_code(cursor.0)?;
        let shape = self.shapes.get(code)?;
        let rest = attributes.get(shape.size.into()..)?;
        (shape.word(attributes)? & shape.mask == shape.bits).then_some((Cursor(rest), shape.kind))
    }

    #[cold]
    fn decode(&mut self, at: Cursor<'a>, offset: UnitOffset) -> Result<(Cursor<'a>, Kind), Damage> {
        let mut entry = raw_entry(self.unit, offset)?;
        let abbreviation = entry.read_abbreviation()?;
        entry.skip_attributes(abbreviation.map_or(&[], Abbreviation::attributes))?;
        let rest = Cursor(&at.0[entry.next_offset().0 - offset.0..]);
        let Some(abbreviation) = abbreviation else {
            return Ok((rest, Shape::END_OF_CHILDREN.kind));
        };
        let Some((code, attributes)) = split_code(at.0) else {
            return Ok((rest, Kind::of(abbreviation)));
        };
        if code >= self.shapes.len() {
            self.shapes.resize(code + 1, Shape::UNKNOWN);
        }
        let shape = &mut self.shapes[code];
        if shape.varying == Varying::Unknown {
            *shape = Shape::of(abbreviation, self.unit);
        }
        shape.learn(attributes, attributes.len() - rest.0.len());
        Ok((rest, shape.kind))
    }
}

/// An entry's abbreviation code, if it has at most two bytes, and what follows.
#[inline(always)]
fn split_code(entry: &[u8]) -> Option<(usize, &[u8])> {
    match *entry {
        [low @ 0..0x80, ref rest @ ..] => Some((low.into(), rest)),
        [low, high @ 0..0x80, ref rest @ ..] => {
            Some((usize::from(low & 0x7f) | usize::from(high) << 7, rest))
        }
        _ => None,
    }
}

#[inline]
fn raw_entry<'r, 'a>(
    unit: &'r gimli::Unit<Bytes<'a>>,
    offset: UnitOffset,
) -> gimli::Result<EntriesRaw<'r, Bytes<'a>>> {
    unit.header.entries_raw(&unit.abbreviations, Some(offset))
}

/// Decodes the attributes of the entry at `offset`.
#[inline]
pub(super) fn read_attributes<'a>(
    unit: &Unit<'a>,
    offset: UnitOffset,
    mut visit: impl FnMut(&Attribute<Bytes<'a>>),
) -> Result<(), Damage> {
    let mut entry = raw_entry(&unit.gimli, offset)?;
    for &specification in entry.read_abbreviation()?.ok_or(Damage::Reference)?.attributes() {
        visit(&entry.read_attribute_inline(specification)?);
    }
    Ok(())
}
