//! Recognizes the MemProf runtime, whose frames LLVM drops, and tells `new` from `malloc`.

use object::LittleEndian as LE;
use rayon::prelude::*;

use super::{Resolved, within};
use crate::binaries::BuildFiles;

const SOURCES: [&str; 3] =
    ["memprof_malloc_linux.cpp", "memprof_interceptors.cpp", "memprof_new_delete.cpp"];

/// Whether LLVM drops the addresses in this file, as it must when the runtime has debug info.
pub(super) fn is_source(path: &str) -> bool {
    SOURCES.iter().any(|name| {
        path.strip_suffix(name)
            .is_some_and(|directory| directory.is_empty() || directory.ends_with('/'))
    })
}

/// Searches the symbol table for the addresses that gave no frames. An address with frames belongs
/// to the program, even if it is in an `operator new` that the program defines.
pub(super) fn mark_entry_points(files: &BuildFiles, addresses: &[u64], resolved: &mut [Resolved]) {
    let (places, frameless): (Vec<usize>, Vec<u64>) = (addresses.iter().enumerate())
        .filter(|&(place, _)| !matches!(resolved[place], Resolved::Call { .. }))
        .unzip();
    let table = match (&files.symbols, &files.code) {
        _ if frameless.is_empty() => return,
        (Some(file), _) => file.symbols(),
        (None, Some(file)) => file.dynamic_symbols(),
        (None, None) => return,
    };
    let entry_points: Vec<_> = (table.entries.par_iter().with_min_len(4096))
        .filter(|symbol| symbol.st_type() == object::elf::STT_FUNC)
        .filter_map(|symbol| {
            let begin = symbol.st_value.get(LE);
            let end = begin.saturating_add(symbol.st_size.get(LE));
            let held = &places[within(&frameless, gimli::Range { begin, end })];
            // Names are scattered over many pages, so they are read last.
            held.first()?;
            Some((held, entry_point(table.name(symbol))?))
        })
        .collect();
    for (held, operator_new) in entry_points {
        held.iter().for_each(|&place| resolved[place] = Resolved::Runtime { operator_new });
    }
}

/// For an entry point of the runtime, whether it is an `operator new` that LLVM can hint.
fn entry_point(symbol: &[u8]) -> Option<bool> {
    if let Some(rest) = symbol.strip_prefix(b"_Znwm").or_else(|| symbol.strip_prefix(b"_Znam")) {
        let rest = rest.strip_prefix(b"St11align_val_t").unwrap_or(rest);
        return matches!(rest, b"" | b"RKSt9nothrow_t").then_some(true);
    }
    (symbol.starts_with(b"__interceptor_") || symbol.starts_with(b"___interceptor_"))
        .then_some(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_operators_new_are_hintable() {
        for (symbol, expected) in [
            ("_Znwm", Some(true)),
            ("_ZnamRKSt9nothrow_t", Some(true)),
            ("_ZnwmSt11align_val_tRKSt9nothrow_t", Some(true)),
            ("___interceptor_malloc", Some(false)),
            ("__interceptor_strdup", Some(false)),
            ("_ZnwmR5Arena", None),
            ("_ZN4PoolnwEm", None),
            ("main", None),
        ] {
            assert_eq!(entry_point(symbol.as_bytes()), expected, "{symbol}");
        }
    }

    #[test]
    fn sources_are_known_by_their_whole_file_name() {
        assert!(is_source("compiler-rt/lib/memprof/memprof_new_delete.cpp"));
        assert!(!is_source("src/my_memprof_new_delete.cpp"));
    }
}
