//! The names that LLVM gives to the copies, parts and aliases of one source function.

use memfleet_memprof::Guid;

/// Clones, promoted statics, specializations, the parts of a coroutine and split-off blocks.
const SUFFIXES: [&[u8]; 11] = [
    b"memprof",
    b"llvm",
    b"part",
    b"specialized",
    b"resume",
    b"destroy",
    b"cleanup",
    b"cold",
    b"eh",
    b"__part",
    b"noalloc",
];

fn split_suffix(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let dot = name.iter().rposition(|&byte| byte == b'.')?;
    Some((&name[..dot], &name[dot + 1..]))
}

fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// The GUID of the source function that a linkage name is a copy or a part of.
pub(crate) fn source_function(mut name: &[u8]) -> Guid {
    // The number after `.__uniq` tells static functions of one name apart, and so stays.
    while let Some((stem, suffix)) = split_suffix(name)
        && (SUFFIXES.contains(&suffix) || (is_number(suffix) && !stem.ends_with(b".__uniq")))
    {
        name = stem;
    }
    Guid::of(name)
}

/// The functions that debug info may know this symbol as. A complete-object constructor or
/// destructor is often an alias of the base-object one, and the link may keep only the alias.
pub(super) fn possible_aliasees(name: &[u8]) -> impl Iterator<Item = Guid> {
    let is_complete_object = |at: &usize| {
        matches!(name[*at..], [b'C' | b'D', b'1', b'E' | b'I' | b'B', ..])
            || name[..=*at].ends_with(b"CI") && name.get(at + 1) == Some(&b'1')
    };
    (0..name.len()).filter(is_complete_object).map(|at| {
        let mut aliasee = name.to_vec();
        aliasee[at + 1] = b'2';
        source_function(&aliasee)
    })
}

/// Whether the link made this function to separate allocation contexts, so that only direct calls
/// reach it. A part that was split from a cloned coroutine is called through a pointer.
pub(super) fn is_clone(name: &[u8]) -> bool {
    const TELLING: [&[u8]; 4] = [b"memprof", b"resume", b"destroy", b"cleanup"];
    name.split(|&byte| byte == b'.').skip(1).filter(|it| TELLING.contains(it)).last()
        == Some(b"memprof")
}

/// The function whose blocks this symbol holds, if `-fsplit-machine-functions` or
/// `-fbasic-block-sections` made it.
pub(super) fn split_from(name: &[u8]) -> Option<&[u8]> {
    match split_suffix(name)? {
        (function, b"cold" | b"eh") => Some(function),
        (stem, number) => stem.strip_suffix(b".__part").filter(|_| is_number(number)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_and_parts_belong_to_their_source_function() {
        for name in ["f", "f.memprof.2", "f.llvm.77.memprof.1", "f.resume.memprof.1", "f.cold"] {
            assert_eq!(source_function(name.as_bytes()), Guid::of("f"), "{name}");
        }
        assert_eq!(source_function(b"f.__uniq.9.memprof.1"), Guid::of("f.__uniq.9"));
        assert_eq!(source_function(b"_GLOBAL__sub_I_a.cc"), Guid::of("_GLOBAL__sub_I_a.cc"));
    }

    #[test]
    fn a_complete_object_constructor_may_stand_for_the_base_object_one() {
        let aliasees = |name: &str| Vec::from_iter(possible_aliasees(name.as_bytes()));
        assert_eq!(aliasees("_ZN3RE2C1EPKc.memprof.1"), [Guid::of("_ZN3RE2C2EPKc")]);
        assert_eq!(aliasees("_ZN1BCI11AEi"), [Guid::of("_ZN1BCI21AEi")]);
        assert_eq!(aliasees("_ZN3RE24InitEv"), []);
    }

    #[test]
    fn a_part_of_a_cloned_coroutine_is_no_clone() {
        let names = ["f.memprof.1", "f.resume.memprof.1", "f.memprof.1.resume", "f.llvm.5"];
        assert_eq!(names.map(|name| is_clone(name.as_bytes())), [true, true, false, false]);
    }

    #[test]
    fn split_blocks_name_their_copy() {
        assert_eq!(split_from(b"f.memprof.1.cold"), Some(&b"f.memprof.1"[..]));
        assert_eq!(split_from(b"f.__part.3"), Some(&b"f"[..]));
        assert_eq!(split_from(b"f.memprof.1"), None);
    }
}
