//! Tells from its mangled name or its file which modules have a function.

/// Marks of an anonymous namespace, of a lambda without a name in the ABI, and of
/// `-funique-internal-linkage-names`. A template over such a type is local too.
const LOCAL_MARKS: [&str; 3] = ["12_GLOBAL__N_1", "$_", ".__uniq."];

/// Whether a C++ function is `static` or in an anonymous namespace. C names do not say.
pub(crate) fn has_internal_linkage(linkage_name: &str) -> bool {
    let Some(name) = linkage_name.strip_prefix("_Z") else { return false };
    let mut rest = name.trim_start_matches(['Z', 'N']);
    while let Some(after_namespace) = skip_identifier(rest) {
        rest = after_namespace;
    }
    rest.starts_with('L') || LOCAL_MARKS.iter().any(|mark| name.contains(mark))
}

/// Whether a file is no header, so that its functions are defined in one module only.
pub(crate) fn is_source_file(file: &str) -> bool {
    let extension = file.rsplit_once('.').map(|(_, extension)| extension);
    matches!(extension, Some("c" | "C" | "cc" | "cpp" | "cxx" | "c++"))
}

/// What follows a length and that many bytes.
fn skip_identifier(text: &str) -> Option<&str> {
    let (length, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.get(length.parse::<usize>().ok()?..)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn static_and_anonymous_functions_are_internal() {
        for name in
            ["_ZL4makei", "_ZN3kitL4makeEi", "_ZN12_GLOBAL__N_14Shop4loadEv", "_ZZ4mainENK3$_0clEv"]
        {
            assert!(has_internal_linkage(name), "{name}");
        }
    }

    #[test]
    fn other_functions_are_not() {
        for name in
            ["", "main", "_Z4Loadi", "_ZN3kit4List3addEv", "_ZNSt5arrayIiLm3EE4fillEv", "_ZN99x"]
        {
            assert!(!has_internal_linkage(name), "{name}");
        }
    }
}
