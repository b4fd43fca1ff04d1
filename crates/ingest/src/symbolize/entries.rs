//! Steps over a unit's entries without decoding them.
//!
//! clang writes no sibling pointers, so finding a function means passing every entry before it.
//! Nearly all entries have a fixed size, or fixed parts around one number or block. Working that out
//! once per abbreviation leaves three loads per entry.

use gimli::{Abbreviation, Attribute, EntriesRaw, UnitOffset};

use super::unit::Unit;
use super::{Bytes, Damage};

/// What an entry means for symbolizing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Other,
    /// A function with code.
    Function,
    Inlined,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Varying {
    #[default]
    Nothing,
    Number,
    Block,
    /// Anything else, which is left to gimli.
    Irregular,
}

/// How the entries of one abbreviation are laid out.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    /// The bytes before the varying attribute.
    before: u8,
    /// The bytes of all attributes but that one.
    fixed: u8,
    varying: Varying,
    pub role: Role,
    /// How the depth changes: 1 if children follow, -1 at their end.
    pub descent: i8,
    /// Whether it defines a function with an attribute that `-gmlt` alone leaves out.
    pub described: bool,
}

/// Shapes by abbreviation code. Compilers count codes from 1; any others are looked up each time.
pub(super) struct Shapes(Vec<Shape>);

impl Shapes {
    pub fn new(unit: &gimli::Unit<Bytes>) -> Self {
        let end_of_children = Shape { descent: -1, ..Shape::default() };
        let shapes = (1..).map_while(|code| Some(Shape::of(unit.abbreviations.get(code)?, unit)));
        Self([end_of_children].into_iter().chain(shapes).collect())
    }
}

impl Shape {
    fn of(abbreviation: &Abbreviation, unit: &gimli::Unit<Bytes>) -> Self {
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
        let (before, fixed, varying) =
            layout(abbreviation, unit).unwrap_or((0, 0, Varying::Irregular));
        let descent = abbreviation.has_children().into();
        // Callees are declared with their lines whatever the flags.
        let described = function && has(&telling) && !has(&[gimli::DW_AT_declaration]);
        Self { before, fixed, varying, role, descent, described }
    }
}

fn layout(abbreviation: &Abbreviation, unit: &gimli::Unit<Bytes>) -> Option<(u8, u8, Varying)> {
    let (mut before, mut fixed, mut varying) = (0, 0u8, Varying::Nothing);
    for attribute in abbreviation.attributes() {
        if let Some(size) = attribute.size(&unit.header) {
            fixed = fixed.checked_add(size.try_into().ok()?)?;
            continue;
        }
        before = (varying == Varying::Nothing).then_some(fixed)?;
        varying = match attribute.form() {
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
    }
    Some((before, fixed, varying))
}

/// A position among a unit's entries.
pub(super) struct Cursor<'r, 'a> {
    unit: &'r gimli::Unit<Bytes<'a>>,
    shapes: &'r [Shape],
    /// All entries. They begin at unit offset `base`.
    bytes: &'a [u8],
    base: usize,
    at: usize,
}

impl<'r, 'a> Cursor<'r, 'a> {
    pub fn new(unit: &'r Unit<'a>, start: UnitOffset) -> Result<Self, Damage> {
        let root = unit.gimli.root_offset();
        let bytes = unit.gimli.range_from(root..)?.slice();
        let at = start.0.checked_sub(root.0).ok_or(Damage::Reference)?;
        Ok(Self { unit: &unit.gimli, shapes: &unit.shapes().0, bytes, base: root.0, at })
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    /// Moves past one entry, and returns where it was.
    #[inline(always)]
    pub fn step(&mut self) -> Result<(UnitOffset, Shape), Damage> {
        let offset = UnitOffset(self.base + self.at);
        let (size, shape) = match self.regular_entry() {
            Some(entry) => entry,
            None => irregular_entry(self.unit, self.shapes, offset)?,
        };
        self.at += size;
        Ok((offset, shape))
    }

    /// Moves past all descendants of the entry that was just passed.
    #[inline]
    pub fn skip_children(&mut self, parent: Shape) -> Result<(), Damage> {
        let mut depth = isize::from(parent.descent);
        while depth > 0 && !self.is_done() {
            depth += isize::from(self.step()?.1.descent);
        }
        Ok(())
    }

    #[inline(always)]
    fn regular_entry(&self) -> Option<(usize, Shape)> {
        let (code, code_size) = match *self.bytes.get(self.at..)? {
            [low @ ..0x80, ..] => (usize::from(low), 1),
            [low, high @ ..0x80, ..] => (usize::from(low & 0x7f) | usize::from(high) << 7, 2),
            _ => return None,
        };
        let shape = *self.shapes.get(code)?;
        let varying = self.bytes.get(self.at + code_size + usize::from(shape.before)..)?;
        let word = u32::from_le_bytes(*varying.first_chunk()?);
        let number_size = (!word & 0x8080_8080).trailing_zeros() as usize / 8 + 1;
        // Fixed entries and those with a number alternate at random, so they share a branch.
        let varying_size = match shape.varying {
            Varying::Nothing | Varying::Number => {
                number_size * usize::from(shape.varying == Varying::Number)
            }
            Varying::Block if number_size == 1 => 1 + (word & 0x7f) as usize,
            _ => return None,
        };
        let overlong = shape.varying == Varying::Number && number_size > 4;
        (!overlong).then_some((code_size + usize::from(shape.fixed) + varying_size, shape))
    }
}

#[inline(never)]
fn irregular_entry(
    unit: &gimli::Unit<Bytes>,
    shapes: &[Shape],
    offset: UnitOffset,
) -> Result<(usize, Shape), Damage> {
    let mut entry = raw_entry(unit, offset)?;
    let shape = match entry.read_abbreviation()? {
        Some(abbreviation) => {
            entry.skip_attributes(abbreviation.attributes())?;
            let known = shapes.get(abbreviation.code() as usize).copied();
            known.unwrap_or_else(|| Shape::of(abbreviation, unit))
        }
        None => shapes[0],
    };
    Ok((entry.next_offset().0 - offset.0, shape))
}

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
