//! A function's name and first line, from its DIE and the DIEs that `DW_AT_abstract_origin` and
//! `DW_AT_specification` lead to.

use std::sync::Arc;

use gimli::{AttributeValue, UnitOffset};
use memfleet_memprof::{Guid, canonical_name};

use super::dies::read_attributes;
use super::unit::UnitRef;
use super::units::Units;
use super::{DwarfError, DwarfResult};

/// An inlined instance refers to its abstract origin, and that to a declaration, so a chain of
/// references as long as this is a cycle.
const MAX_REFERENCES: usize = 32;

pub(super) struct Subprogram {
    pub name: Arc<str>,
    pub guid: Guid,
    pub first_line: u32,
    /// Whether the optimizer changed its signature, which DWARF marks with `DW_CC_nocall`.
    pub is_rewritten: bool,
    /// Whether `-gmlt` without `-fdebug-info-for-profiling` left out its linkage name and first line.
    pub lacks_profiling_info: bool,
}

/// The first value of each attribute along a chain of DIEs.
struct Description<'r, 'a> {
    linkage_name: Option<&'a [u8]>,
    name: Option<&'a [u8]>,
    first_line: Option<u32>,
    is_rewritten: bool,
    /// The unit of the last DIE. After link-time optimization it need not be that of the first.
    home: UnitRef<'r, 'a>,
}

impl Subprogram {
    /// `None` if it has no name.
    pub fn read<'a>(
        units: &Units<'a>,
        unit: UnitRef<'_, 'a>,
        die: UnitOffset,
    ) -> DwarfResult<Option<Self>> {
        let description = describe(units, unit, die)?;
        let Some(name) = description.linkage_name.or(description.name) else { return Ok(None) };
        let bare = description.linkage_name.is_none() && description.first_line.is_none();
        let name = without_coroutine_suffix(name);
        Ok(Some(Self {
            is_rewritten: description.is_rewritten,
            guid: Guid::of(name),
            name: canonical_name(&String::from_utf8_lossy(name)).into(),
            first_line: description.first_line.unwrap_or(0),
            lacks_profiling_info: bare && lacks_profiling_info(units, description.home)?,
        }))
    }
}

/// clang matches a profile before it splits a coroutine into parts, and so under its plain name.
fn without_coroutine_suffix(name: &[u8]) -> &[u8] {
    let parts = [&b".resume"[..], b".destroy", b".cleanup"];
    parts.into_iter().find_map(|part| name.strip_suffix(part)).unwrap_or(name)
}

/// Whether a unit was compiled with `-gmlt` and without `-fdebug-info-for-profiling`.
///
/// No attribute says so, but in such a unit no subprogram has more than a `DW_AT_name`. The
/// initializers that clang generates for global variables never have more, so they prove nothing.
pub(super) fn lacks_profiling_info<'a>(
    units: &Units<'a>,
    unit: UnitRef<'_, 'a>,
) -> DwarfResult<bool> {
    let function_map = unit.function_map()?;
    if function_map.described || !unit.unit.c_family {
        return Ok(false);
    }
    for die in function_map.functions() {
        let function = describe(units, unit, die)?;
        if !function.name.is_some_and(|name| name.starts_with(b"__cxx_global_")) {
            return Ok(function.linkage_name.is_none() && function.first_line.is_none());
        }
    }
    Ok(function_map.functions().len() == 0)
}

fn describe<'r, 'a>(
    units: &'r Units<'a>,
    mut unit: UnitRef<'r, 'a>,
    mut die: UnitOffset,
) -> DwarfResult<Description<'r, 'a>> {
    let (mut linkage_name, mut name, mut first_line) = (None, None, None);
    let mut is_rewritten = false;
    for _ in 0..MAX_REFERENCES {
        let mut next = None;
        read_attributes(&unit.unit.gimli, die, |attribute| match attribute.name() {
            gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                linkage_name.get_or_insert((unit, attribute.raw_value()));
            }
            gimli::DW_AT_name => {
                name.get_or_insert((unit, attribute.raw_value()));
            }
            gimli::DW_AT_decl_line => first_line = first_line.or(attribute.udata_value()),
            gimli::DW_AT_calling_convention => {
                is_rewritten |= attribute.u8_value() == Some(gimli::DW_CC_nocall.0);
            }
            gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                next = Some(attribute.raw_value());
            }
            _ => {}
        })?;
        (unit, die) = match next.filter(|_| linkage_name.is_none() || first_line.is_none()) {
            Some(AttributeValue::UnitRef(die)) => (unit, die),
            Some(reference) => units.follow(unit, reference)?,
            None => {
                // Strings are scattered over many pages, so only the one that counts is read.
                let text = |(unit, value): (UnitRef<'r, 'a>, _)| unit.string(Some(value));
                return Ok(Description {
                    name: name.filter(|_| linkage_name.is_none()).map(text).transpose()?,
                    linkage_name: linkage_name.map(text).transpose()?,
                    first_line: first_line.map(|line| line as u32),
                    is_rewritten,
                    home: unit,
                });
            }
        };
    }
    Err(DwarfError::Reference)
}
