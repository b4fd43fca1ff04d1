//! The paths in a unit's file table, each spelled out when a frame first needs it.

use std::sync::{Arc, OnceLock};

use gimli::LineProgramHeader;

use super::unit::UnitRef;
use super::{Bytes, Damage};

pub(super) struct Files<'a> {
    header: LineProgramHeader<Bytes<'a>>,
    paths: Vec<OnceLock<Result<Arc<str>, Damage>>>,
}

impl<'a> Files<'a> {
    pub fn new(header: LineProgramHeader<Bytes<'a>>) -> Self {
        // Before DWARF 5, files count from 1.
        Self { paths: vec![OnceLock::new(); header.file_names().len() + 1], header }
    }

    /// The path at `index`, or nothing if the table has no such file.
    pub fn path(&self, unit: UnitRef<'_, 'a>, index: u32) -> Result<Arc<str>, Damage> {
        match self.paths.get(index as usize) {
            Some(path) => path.get_or_init(|| self.spell(unit, index)).clone(),
            None => Ok(Arc::default()),
        }
    }

    fn spell(&self, unit: UnitRef<'_, 'a>, index: u32) -> Result<Arc<str>, Damage> {
        let Some(file) = self.header.file(index.into()) else { return Ok(Arc::default()) };
        // Directory 0 is the one that the compiler ran in.
        let directory = file.directory(&self.header).filter(|_| file.directory_index() != 0);
        let directory = directory.map(|name| unit.string(name)).transpose()?.unwrap_or_default();
        let path = join(&[unit.directory()?, directory, unit.string(file.path_name())?]);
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
