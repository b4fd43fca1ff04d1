//! Demangled names with their least telling parts left out.

use unicode_width::UnicodeWidthStr;

use super::{keep_end, printable};

/// Template arguments nested deeper than this are never worth the columns they take.
const DEEPEST_SHOWN: usize = 3;

/// Parts of names that say nothing about the code, and what stands for them.
const NOISE: [(&str, &str); 4] = [
    ("std::__cxx11::", "std::"),
    ("std::__1::", "std::"),
    ("[abi:cxx11]", ""),
    ("(anonymous namespace)::", ""),
];

/// Operators whose spelling would be taken for brackets, longest first.
const BRACKET_OPERATORS: [&str; 12] =
    ["<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "<", ">"];

/// A demangled name, safe for a terminal and at most `width` columns wide.
///
/// The return type and parameters go first, then the scopes and nesting of template arguments,
/// then the outer scopes.
pub fn shorten(name: &str, width: usize) -> String {
    let name = printable(name);
    if name.width() <= width {
        return name.into_owned();
    }
    let name = without_noise(&name);
    let outlines = (1..=DEEPEST_SHOWN).rev().map(|depth| outline(&name, depth, "…"));
    let mut outlines = outlines.flat_map(|outline| {
        let plain = without_argument_scopes(&outline);
        [outline, plain]
    });
    let fitting = outlines.find(|outline| outline.width() <= width);
    fitting.unwrap_or_else(|| innermost_scopes(&outline(&name, 0, "…"), width))
}

/// `std::vector<shop::Row>` as `std::vector<Row>`.
fn without_argument_scopes(name: &str) -> String {
    let (mut kept, mut level, mut rest) = (String::new(), 0usize, name);
    while !rest.is_empty() {
        let token = first_token(rest);
        rest = &rest[token.len()..];
        level = (level + usize::from(token == "<")).saturating_sub(usize::from(token == ">"));
        let is_word = token.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        match rest.strip_prefix("::") {
            Some(inner) if level > 0 && is_word => rest = inner,
            _ => kept.push_str(token),
        }
    }
    kept
}

/// As much of the end of `name` as fits, cut between scopes if that leaves any.
fn innermost_scopes(name: &str, width: usize) -> String {
    let end = keep_end(name, width);
    match end.find("::") {
        Some(scope) if end != name => format!("…{}", &end[scope..]),
        _ => end.into_owned(),
    }
}

/// A demangled name without return type, template arguments and parameters: `std::vector::at`.
pub fn bare_name(name: &str) -> String {
    outline(&without_noise(name), 0, "").replace("::<>", "").replace("<>", "")
}

fn without_noise(name: &str) -> String {
    NOISE.iter().fold(name.to_owned(), |name, (noise, plain)| name.replace(noise, plain))
}

/// The qualified name alone, with `gap` for whatever lies inside more than `depth` brackets.
fn outline(name: &str, depth: usize, gap: &str) -> String {
    let mut kept = String::new();
    let mut level = 0;
    // Rust's `<Type as Trait>::method` has its subject in the first brackets.
    let mut subject = usize::from(name.starts_with('<'));
    let (mut past_return_type, mut in_parameters) = (false, false);
    let mut rest = name;
    while !rest.is_empty() {
        let token = first_token(rest);
        rest = &rest[token.len()..];
        if level == 0 && token == "(" && !kept.is_empty() && !kept.ends_with(' ') {
            (past_return_type, in_parameters) = (true, true);
        }
        past_return_type |= level == 0 && token.starts_with("operator");
        if matches!(token, ">" | ")" | "}") && level > 0 {
            level -= 1;
        }
        // Parameters and qualifiers end where the name of a local entity, like a lambda, goes on.
        in_parameters &= !(level == 0 && token == ":");
        let shown = level <= depth + subject && !in_parameters;
        if level == 0 && token == " " && !past_return_type && !rest.starts_with('(') {
            kept.clear();
        } else if shown {
            kept.push_str(token);
        }
        if matches!(token, "<" | "(" | "{") {
            level += 1;
            if shown && level > depth + subject {
                kept.push_str(elided(token, rest, gap));
            }
        } else if level == 0 {
            subject = 0;
        }
    }
    kept.replace(" >", ">").replace(",>", ">")
}

/// What stands for the hidden contents of a bracket.
fn elided<'a>(bracket: &str, contents: &str, gap: &'a str) -> &'a str {
    match bracket {
        "{" if contents.starts_with("lambda") => "lambda",
        "{" if contents.contains("closure") => "closure",
        _ if contents.starts_with([')', '>']) => "",
        _ => gap,
    }
}

/// A whole identifier, with its symbol if it is `operator`; an arrow; or one character.
fn first_token(text: &str) -> &str {
    let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let length = match &text[..word] {
        "" if text.starts_with("->") => 2,
        "" => text.chars().next().map_or(0, char::len_utf8),
        "operator" => {
            let symbol = BRACKET_OPERATORS.iter().find(|symbol| text[word..].starts_with(*symbol));
            word + symbol.map_or(0, |symbol| symbol.len())
        }
        _ => word,
    };
    &text[..length]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn detail_goes_as_the_width_shrinks() {
        let name = "void std::vector<Row, std::allocator<Row> >::_M_insert<int>(int&&) const";
        for (width, expected) in [
            (80, name),
            (60, "std::vector<Row, std::allocator<Row>>::_M_insert<int>"),
            (50, "std::vector<Row, allocator<Row>>::_M_insert<int>"),
            (47, "std::vector<Row, allocator<…>>::_M_insert<int>"),
            (30, "std::vector<…>::_M_insert<…>"),
            (18, "…::_M_insert<…>"),
            (9, "…nsert<…>"),
        ] {
            assert_eq!(shorten(name, width), expected);
        }
    }

    #[test]
    fn operators_lambdas_and_traits_keep_their_names() {
        for (name, bare) in [
            ("make(int)", "make"),
            ("Out& operator<< <int>(Out&, Box<int> const&)", "operator<< "),
            ("Less<int>::operator()(int, int) const", "Less::operator()"),
            ("Pool::operator new[](unsigned long)", "Pool::operator new[]"),
            ("Ptr<A>::operator->() const", "Ptr::operator->"),
            ("decltype (a(b)) call<F>(F&&)", "call"),
            ("(anonymous namespace)::load[abi:cxx11](int)", "load"),
            ("run(int) const::{lambda(int)#1}::operator()(int)", "run::{lambda}::operator()"),
            ("<a::Vec<T> as b::Clone>::clone", "<a::Vec as b::Clone>::clone"),
            ("a::spawn::<fn() -> u8>::{closure#0}", "a::spawn::{closure}"),
        ] {
            assert_eq!(bare_name(name), bare);
        }
    }

    proptest! {
        #[test]
        fn any_text_fits_and_is_printable(
            name in "(operator|[<>(){}: a界\\x1b-]){0,40}",
            width in 1usize..30,
        ) {
            let short = shorten(&name, width);
            prop_assert!(short.width() <= width && !short.contains('\x1b'), "{short}");
        }
    }
}
