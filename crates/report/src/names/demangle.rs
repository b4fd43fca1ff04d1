//! Linkage names as their authors wrote them.

use std::borrow::Cow;
use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// Expression templates nest deeper than the demangler allows by default.
const MAX_NESTING: u32 = 256;

/// Back references let a short linkage name stand for gigabytes of text.
const MAX_DEMANGLED_BYTES: usize = 1 << 18;

/// How many beginnings of a name are tried when the whole cannot be demangled.
const MAX_CUTS: usize = 64;

/// The C++ or Rust name behind a linkage name. Any other name is returned as it is.
pub fn demangle(name: &str) -> Cow<'_, str> {
    // Rust's older scheme is also valid C++, which would show its hash and escapes.
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        return format!("{rust:#}").into();
    }
    // Without the prefix, a C function named `f` would be read as the type `float`.
    name.starts_with("_Z").then(|| demangle_cpp(name)).flatten().map_or(name.into(), Cow::Owned)
}

fn demangle_cpp(name: &str) -> Option<String> {
    // `-funique-internal-linkage-names` appends a 39-digit hash of the file's path.
    let name = name.split_once(".__uniq.").map_or(name, |(stem, _)| stem);
    print(name, DemangleOptions::new()).or_else(|| qualified_name(name))
}

/// The scopes and name of a function that cannot be demangled whole.
///
/// Since version 18, clang mangles constraints (`Q`) and the declarations of template parameters
/// (inside `I`), which the demangler does not know. What comes before them is a name of its own.
fn qualified_name(name: &str) -> Option<String> {
    let end = if name.starts_with("_ZN") { "Ev" } else { "" };
    let cuts: Vec<_> = name.match_indices(['I', 'Q']).take(MAX_CUTS).collect();
    let options = DemangleOptions::new().no_params().no_return_type();
    let stem = cuts.iter().rev().find_map(|&(cut, _)| {
        let stem = &name[..cut];
        print(stem, options).or_else(|| print(&format!("{stem}{end}"), options))
    });
    Some(stem? + "(...)")
}

fn print(name: &str, options: DemangleOptions) -> Option<String> {
    let parsing = ParseOptions::default().recursion_limit(MAX_NESTING);
    let symbol = Symbol::new_with_options(name, &parsing).ok()?;
    let mut text = Bounded(String::new());
    symbol.structured_demangle(&mut text, &options.recursion_limit(MAX_NESTING)).ok()?;
    Some(text.0)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_DEMANGLED_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpp_and_rust_are_demangled_and_c_is_kept() {
        for (name, demangled) in [
            ("_Z4makei", "make(int)"),
            ("_ZL4makei.__uniq.2468601609700", "make(int)"),
            ("_ZNK5store5Cache4sizeEv", "store::Cache::size() const"),
            ("_ZN9warehouse4main17h0123456789abcdefE", "warehouse::main"),
            ("_RNvCs1234_9warehouse4main", "warehouse::main"),
            ("_Z4makeITk5SmalliEPT_v", "make(...)"),
            ("_ZN3BoxIiE3putIlEEvT_Q5SmallIS2_E", "Box<int>::put<long>(...)"),
            ("main", "main"),
            ("f", "f"),
            ("_Znot a name", "_Znot a name"),
        ] {
            assert_eq!(demangle(name), demangled);
        }
    }

    #[test]
    fn a_name_that_doubles_with_every_argument_is_cut_short() {
        let mut name = String::from("_Z1f1a1pIS_S_E");
        for last in "123456789ABCDEFGHIJKLMNOPQRSTUVWXY".chars() {
            name += &format!("S0_IS{last}_S{last}_E");
        }
        assert_eq!(demangle(&name[..25]), "f(a, p<a, a>, p<p<a, a>, p<a, a> >)");
        assert_eq!(demangle(&name), "f(...)");
    }
}
