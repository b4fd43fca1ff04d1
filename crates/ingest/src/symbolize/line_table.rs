//! A unit's line table: its rows, and the paths of the files that rows and inlined calls refer to.

use std::sync::{Arc, OnceLock};

use gimli::LineProgramHeader;

use super::lines::LineProgram;
use super::unit::UnitRef;
use super::{DwarfResult, Slice};

pub(super) struct LineTable<'a> {
    pub lines: LineProgram<'a>,
    header: LineProgramHeader<Slice<'a>>,
    /// Each path is put together when a frame first needs it.
    paths: Vec<OnceLock<DwarfResult<Arc<str>>>>,
}

impl<'a> LineTable<'a> {
    /// Returns `None` if the unit has no `DW_AT_stmt_list`.
    pub fn read(unit: UnitRef<'_, 'a>) -> DwarfResult<Option<Self>> {
        let Some(offset) = unit.unit.line_offset else { return Ok(None) };
        let size = unit.unit.gimli.address_size();
        let name = Slice::new(unit.string(unit.unit.name)?, gimli::LittleEndian);
        let header =
            unit.dwarf.debug_line.program(offset, size, None, Some(name))?.header().clone();
        // Before DWARF 5, files count from 1.
        let paths = vec![OnceLock::new(); header.file_names().len() + 1];
        Ok(Some(Self { lines: LineProgram::new(&header, unit.code_start)?, header, paths }))
    }

    /// The path at `index`, or nothing if the table has no such file.
    pub fn path(&self, unit: UnitRef<'_, 'a>, index: u32) -> DwarfResult<Arc<str>> {
        match self.paths.get(index as usize) {
            Some(path) => path.get_or_init(|| self.spell(unit, index)).clone(),
            None => Ok(Arc::default()),
        }
    }

    fn spell(&self, unit: UnitRef<'_, 'a>, index: u32) -> DwarfResult<Arc<str>> {
        let Some(file) = self.header.file(index.into()) else { return Ok(Arc::default()) };
        // Directory 0 is the one that the compiler ran in.
        let directory = file.directory(&self.header).filter(|_| file.directory_index() != 0);
        let [root, directory, name] =
            [unit.unit.comp_dir, directory, Some(file.path_name())].map(|it| unit.string(it));
        let path = join(&[root?, directory?, name?]);
        Ok(String::from_utf8_lossy(&path).into())
    }
}

/// Joins paths and resolves `.` and `..` as text, since the files may be on another machine.
fn join(parts: &[&[u8]]) -> Vec<u8> {
    let root = parts.iter().rposition(|part| part.starts_with(b"/"));
    let mut components: Vec<&[u8]> = Vec::with_capacity(16);
    components.extend(root.map(|_| &b""[..]));
    for component in parts[root.unwrap_or(0)..].iter().flat_map(|part| part.split(|&b| b == b'/')) {
        match (component, components.last().copied()) {
            (b"" | b".", _) | (b"..", Some(b"")) => {}
            (b"..", Some(parent)) if parent != b".." => drop(components.pop()),
            _ => components.push(component),
        }
    }
    components.join(&b'/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_joined_and_tidied() {
        for (parts, path) in [
            (["/build", "src", "main.cc"], "/build/src/main.cc"),
            (["/build", "/usr/bin/../include/c++", "new"], "/usr/include/c++/new"),
            (["/build", "src", "/tmp/generated.cc"], "/tmp/generated.cc"),
            ([".", "../../src", "./main.cc"], "../../src/main.cc"),
            (["/", "..", "main.cc"], "/main.cc"),
            (["", "", "main.cc"], "main.cc"),
        ] {
            assert_eq!(join(&parts.map(str::as_bytes)), path.as_bytes());
        }
    }
}
