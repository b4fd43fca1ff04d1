//! One compilation unit: what its root DIE says, and the address ranges of any DIE.

use std::sync::OnceLock;

use gimli::{
    Attribute, AttributeValue, DebugLineOffset, Range, Reader, Section, UnitHeader, UnitOffset,
    UnitType,
};

use super::dies::read_attributes;
use super::function_map::FunctionMap;
use super::{Dwarf, DwarfError, DwarfResult, Slice};

pub(super) struct Unit<'a> {
    /// It lacks the line program, whose header is costly and seldom needed.
    pub gimli: gimli::Unit<Slice<'a>>,
    pub line_offset: Option<DebugLineOffset>,
    pub extent: PcAttributes<'a>,
    /// Whether the language is one that clang compiles.
    pub c_family: bool,
    pub name: Option<AttributeValue<Slice<'a>>>,
    /// Where the compiler ran.
    pub comp_dir: Option<AttributeValue<Slice<'a>>>,
    pub dwo_name: Option<AttributeValue<Slice<'a>>>,
    function_map: OnceLock<DwarfResult<FunctionMap>>,
}

/// A unit with the sections that its attributes point into.
#[derive(Clone, Copy)]
pub(super) struct UnitRef<'r, 'a> {
    pub dwarf: &'r Dwarf<'a>,
    pub unit: &'r Unit<'a>,
    /// The build's lowest code address. Linkers move what they discard to 0 or just above.
    pub code_start: u64,
}

/// The attributes that say where a DIE's code is.
#[derive(Default)]
pub(super) struct PcAttributes<'a> {
    low: Option<AttributeValue<Slice<'a>>>,
    high: Option<AttributeValue<Slice<'a>>>,
    ranges: Option<AttributeValue<Slice<'a>>>,
}

impl<'a> PcAttributes<'a> {
    #[inline]
    pub fn note(&mut self, attribute: &Attribute<Slice<'a>>) {
        match attribute.name() {
            gimli::DW_AT_low_pc => self.low = Some(attribute.raw_value()),
            gimli::DW_AT_high_pc => self.high = Some(attribute.raw_value()),
            gimli::DW_AT_ranges => self.ranges = Some(attribute.value()),
            _ => {}
        }
    }
}

impl<'a> Unit<'a> {
    pub fn read(dwarf: &Dwarf<'a>, header: UnitHeader<Slice<'a>>) -> DwarfResult<Self> {
        let mut unit = Self {
            gimli: with_defaults(dwarf, header)?,
            line_offset: None,
            extent: PcAttributes::default(),
            c_family: false,
            name: None,
            comp_dir: None,
            dwo_name: None,
            function_map: OnceLock::new(),
        };
        let root = unit.gimli.entry(unit.gimli.root_offset())?;
        root.attrs().iter().for_each(|attribute| unit.note(attribute));
        if let Some(low) = unit.extent.low {
            unit.gimli.low_pc = dwarf.attr_address(&unit.gimli, low)?.unwrap_or(0);
        }
        Ok(unit)
    }

    fn note(&mut self, attribute: &Attribute<Slice<'a>>) {
        use AttributeValue as Value;
        match (attribute.name(), attribute.value()) {
            (gimli::DW_AT_name, name) => self.name = Some(name),
            (gimli::DW_AT_comp_dir, directory) => self.comp_dir = Some(directory),
            (gimli::DW_AT_dwo_name | gimli::DW_AT_GNU_dwo_name, name) => self.dwo_name = Some(name),
            (gimli::DW_AT_stmt_list, Value::DebugLineRef(at)) => self.line_offset = Some(at),
            (_, Value::Language(language)) => self.c_family = is_c_family(language),
            (_, Value::DebugStrOffsetsBase(base)) => self.gimli.str_offsets_base = base,
            (_, Value::DebugAddrBase(base)) => self.gimli.addr_base = base,
            (_, Value::DebugRngListsBase(base)) => self.gimli.rnglists_base = base,
            (_, Value::DwoId(id)) => self.gimli.dwo_id = Some(id),
            _ => self.extent.note(attribute),
        }
    }

    /// Whether the unit's functions are in a `.dwo` or `.dwp` file.
    pub fn is_skeleton(&self) -> bool {
        self.dwo_name.is_some() && self.gimli.dwo_id.is_some()
    }
}

impl<'r, 'a> UnitRef<'r, 'a> {
    pub fn function_map(self) -> DwarfResult<&'r FunctionMap> {
        let scan = || FunctionMap::scan(&self.unit.gimli, |die, visit| self.ranges_of(die, visit));
        self.unit.function_map.get_or_init(scan).as_ref().map_err(DwarfError::clone)
    }

    /// The text of a string attribute. It is empty if the attribute is absent.
    pub fn string(self, value: Option<AttributeValue<Slice<'a>>>) -> DwarfResult<&'a [u8]> {
        let Some(value) = value else { return Ok(&[]) };
        let offset = match value {
            AttributeValue::DebugStrRef(offset) => offset,
            AttributeValue::DebugStrOffsetsIndex(at) => {
                self.dwarf.string_offset(&self.unit.gimli, at)?
            }
            other => return Ok(self.dwarf.attr_line_string(other)?.slice()),
        };
        // gimli looks for the end a byte at a time, and linkage names are long.
        let mut text = *self.dwarf.debug_str.reader();
        text.skip(offset.0)?;
        Ok(text.split(memchr::memchr(0, &text).unwrap_or(usize::MAX))?.slice())
    }

    /// Visits the address ranges of a DIE, except those that are empty or that the linker discarded.
    #[inline]
    pub fn ranges_of(self, die: UnitOffset, visit: impl FnMut(Range)) -> DwarfResult<()> {
        let mut extent = PcAttributes::default();
        read_attributes(&self.unit.gimli, die, |attribute| extent.note(attribute))?;
        self.ranges(&extent, visit)
    }

    #[inline]
    pub fn ranges(
        self,
        extent: &PcAttributes<'a>,
        mut visit: impl FnMut(Range),
    ) -> DwarfResult<()> {
        let (dwarf, unit) = (self.dwarf, &self.unit.gimli);
        let mut visit_live = |range: Range| {
            if self.code_start <= range.begin && range.begin < range.end {
                visit(range);
            }
        };
        if let (Some(low), Some(high)) = (extent.low, extent.high) {
            let begin = dwarf.attr_address(unit, low)?.unwrap_or(0);
            let end = match high.udata_value() {
                Some(size) => begin.wrapping_add(size),
                None => dwarf.attr_address(unit, high)?.unwrap_or(0),
            };
            visit_live(Range { begin, end });
        } else if let Some(ranges) = extent.ranges
            && let Some(mut list) = dwarf.attr_ranges(unit, ranges)?
        {
            while let Some(range) = list.next()? {
                visit_live(range);
            }
        }
        Ok(())
    }
}

fn with_defaults<'a>(
    dwarf: &Dwarf<'a>,
    header: UnitHeader<Slice<'a>>,
) -> gimli::Result<gimli::Unit<Slice<'a>>> {
    let (encoding, file) = (header.encoding(), dwarf.file_type);
    Ok(gimli::Unit {
        abbreviations: dwarf.abbreviations(&header)?,
        name: None,
        comp_dir: None,
        low_pc: 0,
        str_offsets_base: gimli::DebugStrOffsetsBase::default_for_encoding_and_file(encoding, file),
        addr_base: gimli::DebugAddrBase(0),
        loclists_base: gimli::DebugLocListsBase(0),
        rnglists_base: gimli::DebugRngListsBase::default_for_encoding_and_file(encoding, file),
        line_program: None,
        dwo_id: match header.type_() {
            UnitType::Skeleton(id) | UnitType::SplitCompilation(id) => Some(id),
            _ => None,
        },
        header,
    })
}

/// The headers of a file's units, less those that only describe a type.
pub(super) fn code_units<'a>(dwarf: &Dwarf<'a>) -> DwarfResult<Vec<UnitHeader<Slice<'a>>>> {
    let mut headers = dwarf.units().collect::<Result<Vec<_>, _>>()?;
    headers
        .retain(|unit| !matches!(unit.type_(), UnitType::Type { .. } | UnitType::SplitType { .. }));
    Ok(headers)
}

fn is_c_family(language: gimli::DwLang) -> bool {
    let name = language.static_string().and_then(|name| name.strip_prefix("DW_LANG_"));
    name.is_some_and(|name| {
        let dialect = name.strip_prefix("Obj").unwrap_or(name).strip_prefix('C');
        dialect.is_some_and(|rest| {
            rest.starts_with("_plus_plus") || rest.bytes().all(|byte| byte.is_ascii_digit())
        })
    })
}
