//! Tells the standard library and system headers from a program's own code.

/// Where toolchains keep headers, wherever the toolchain or its sysroot is installed.
const SYSTEM_DIRECTORIES: [&str; 9] = [
    "/usr/include/",
    "/usr/local/include/",
    "/include/c++/",
    "/lib/gcc/",
    "/lib64/gcc/",
    "/lib/clang/",
    "/libcxx/include/",
    "/rustlib/src/",
    "/rustc/",
];

/// How the names of `std` (with its abbreviations) and of libstdc++'s helpers are mangled.
const STANDARD_SCOPES: [&str; 9] =
    ["St", "Sa", "Sb", "Ss", "Si", "So", "Sd", "9__gnu_cxx", "6__pstl"];

/// Whether a frame lies in the standard library or a system header.
///
/// The linkage name decides as well as the file, since profiles have no files.
pub fn is_system(linkage_name: &str, file: &str) -> bool {
    is_standard(linkage_name) || SYSTEM_DIRECTORIES.iter().any(|system| file.contains(system))
}

fn is_standard(linkage_name: &str) -> bool {
    linkage_name.strip_prefix("_Z").is_some_and(|name| {
        // Skips the marks of local and nested names, of internal linkage and of qualifiers.
        let scope = name.trim_start_matches(['Z', 'N', 'L', 'K', 'V', 'R', 'O']);
        STANDARD_SCOPES.iter().any(|standard| scope.starts_with(standard))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_or_the_file_marks_system_code() {
        for (name, file) in [
            ("_ZNSt15__new_allocatorIiE8allocateEmPKv", ""),
            ("_ZNKSt3__16vectorIiE4sizeEv", "third_party/libc++/src/include/vector"),
            ("_ZZNSt9once_flag4callEvENUlvE_clEv", ""),
            ("_ZN9__gnu_cxx13new_allocatorIcE8allocateEmPKv", ""),
            ("_ZN5boost3anyC2Ev", "/usr/include/boost/any.hpp"),
            ("_ZN5boost3anyC2Ev", "/opt/sysroot/usr/include/boost/any.hpp"),
            ("f", "/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/new"),
            ("_ZN5alloc5alloc5alloc17h0123456789abcdefE", "/rustc/59807616/library/alloc.rs"),
        ] {
            assert!(is_system(name, file), "{name} in {file}");
        }
        for (name, file) in [
            ("_Z4loadSt6vectorIiSaIiEE", "/usr/src/app/load.cc"),
            ("_ZN5Store3addEv", "/home/me/include/store.h"),
            ("_ZN4core5Table4growEv", "core/table.cc"),
            ("Start", ""),
        ] {
            assert!(!is_system(name, file), "{name} in {file}");
        }
    }
}
