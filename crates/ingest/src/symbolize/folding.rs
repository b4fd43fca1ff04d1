//! Finds the functions that the linker has folded with an identical one (`--icf`).
//!
//! Debug info describes only one of them, so its frames stand for all, and clang cannot match the
//! others' contexts.

use object::LittleEndian as LE;

use crate::binaries::Elf;

/// The function symbols that share their address with another: addresses and indexes, sorted.
#[derive(Default)]
pub(super) struct SharedAddresses(Vec<(u64, u32)>);

impl SharedAddresses {
    pub fn new(file: &Elf) -> Self {
        let functions = file.symbols().functions();
        let mut starts: Vec<_> =
            functions.map(|(it, index)| (it.st_value.get(LE), index)).collect();
        radsort::sort_by_key(&mut starts, |&(address, _)| address);
        Self(
            starts
                .chunk_by(|a, b| a.0 == b.0)
                .filter(|it| it.len() > 1)
                .flatten()
                .copied()
                .collect(),
        )
    }

    /// Whether the function that starts at `address` is also another one.
    pub fn is_folded(&self, file: &Elf, address: u64) -> bool {
        let (table, first) = (file.symbols(), self.0.partition_point(|it| it.0 < address));
        let aliases = self.0[first..].iter().take_while(|it| it.0 == address);
        let mut names = aliases.map(|&(_, index)| table.name(&table.entries[index as usize]));
        names.next().is_some_and(|first| names.any(|other| !is_compilers_alias(first, other)))
    }
}

/// clang gives a constructor two names that differ in one digit, lets a destructor stand for that
/// of its base, and adds a local name with a suffix.
fn is_compilers_alias(a: &[u8], b: &[u8]) -> bool {
    let extends = |long: &[u8], short| matches!(long.strip_prefix(short), Some([b'.' | b'$', ..]));
    let is_destructor = |name: &[u8]| matches!(name, [.., b'D', b'1' | b'2', b'E', b'v']);
    let is_variant = |at: usize| at > 0 && b"CI".contains(&a[at - 1]) && a[at].is_ascii_digit();
    let mut differences = (0..a.len().min(b.len())).filter(|&at| a[at] != b[at]);
    (a.len() == b.len() && differences.all(is_variant))
        || (is_destructor(a) && is_destructor(b))
        || extends(a, b)
        || extends(b, a)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_of_one_source_function_are_aliases() {
        for (a, b, expected) in [
            ("_ZN5CacheC1Ev", "_ZN5CacheC2Ev", true),
            ("_ZN4BaseD2Ev", "_ZN7DerivedD1Ev", true),
            ("_Z4makei", "_Z4makei$local", true),
            ("_Z5replyi", "_Z5tablei", false),
            ("_Z2f1v", "_Z2f2v", false),
            ("read", "read_all", false),
        ] {
            assert_eq!(is_compilers_alias(a.as_bytes(), b.as_bytes()), expected, "{a} and {b}");
        }
    }
}
