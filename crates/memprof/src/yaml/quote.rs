//! Quotes strings exactly when and how LLVM's YAML writer does.

use std::borrow::Cow;
use std::fmt::Write;

/// `text` as a scalar in a block.
pub(super) fn quote(text: &str) -> Cow<'_, str> {
    let needs_escapes = |c: char| !c.is_ascii() || c.is_ascii_control() && c != '\t';
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-^., \t".contains(c);
    if text.contains(needs_escapes) {
        double_quoted(text).into()
    } else if text.is_empty()
        || !text.chars().all(is_plain)
        || text.starts_with(['-', ',', ' ', '\t'])
        || text.ends_with([' ', '\t'])
        || is_keyword(text)
        || is_number(text)
    {
        format!("'{}'", text.replace('\'', "''")).into()
    } else {
        text.into()
    }
}

/// `text` as a scalar between braces or brackets, where a comma would end it.
pub(super) fn quote_in_flow(text: &str) -> Cow<'_, str> {
    match quote(text) {
        Cow::Borrowed(plain) if plain.contains(',') => format!("'{plain}'").into(),
        quoted => quoted,
    }
}

fn double_quoted(text: &str) -> String {
    const ESCAPED: &str = "\\\"\0\x07\x08\t\n\x0b\x0c\r\x1b\u{85}\u{a0}\u{2028}\u{2029}";
    const LETTERS: &str = "\\\"0abtnvfreN_LP";
    let mut quoted = String::from('"');
    for c in text.chars() {
        let letter = ESCAPED.chars().zip(LETTERS.chars()).find(|&(escaped, _)| escaped == c);
        let written = match (letter, u32::from(c)) {
            (Some((_, letter)), _) => write!(quoted, "\\{letter}"),
            _ if is_printable(c) => quoted.write_char(c),
            (_, code @ ..=0xff) => write!(quoted, "\\x{code:02X}"),
            (_, code @ ..=0xffff) => write!(quoted, "\\u{code:04X}"),
            (_, code) => write!(quoted, "\\U{code:08X}"),
        };
        written.expect("strings grow as needed");
    }
    quoted + "\""
}

/// Rust's table of printable characters is LLVM's, but for spaces, the soft hyphen and DEL.
fn is_printable(c: char) -> bool {
    // The leading letter keeps a combining mark from being escaped.
    let unescaped = String::from_iter(['a', c]).escape_debug().count() == 2;
    unescaped || c.is_whitespace() || matches!(c, '\'' | '\x7f' | '\u{ad}')
}

fn is_keyword(text: &str) -> bool {
    ["null", "Null", "NULL", "true", "True", "TRUE", "false", "False", "FALSE"].contains(&text)
}

/// The numbers of YAML's core schema. One with a leading sign is quoted in any case.
fn is_number(text: &str) -> bool {
    let all_digits = |digits: &str, radix| digits.chars().all(|c| c.is_digit(radix));
    match text.split_at_checked(2) {
        Some(("0x", digits)) => !digits.is_empty() && all_digits(digits, 16),
        Some(("0o", digits)) => !digits.is_empty() && all_digits(digits, 8),
        _ => {
            [".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF"].contains(&text)
                || !text.starts_with(char::is_alphabetic) && text.parse::<f64>().is_ok()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_quoted_as_llvm_22_prints_them() {
        for plain in ["a", "a b", "yes", "file.h", ".str.1", "inf", "e5", "1e", "0x", "a,b", "."] {
            assert_eq!(quote(plain), plain);
        }
        for single in ["", "a$b", "/a/b.c", "-x", "null", "123", "1e5", "1.", ".5", "0x1F", " a"] {
            assert_eq!(quote(single), format!("'{single}'"));
        }
        assert_eq!(quote("a'b\t.c"), "'a''b\t.c'");
        assert_eq!(quote("/a/b é.c"), "\"/a/b é.c\"");
        assert_eq!(
            quote("\n\x02\\\"'\u{a0}\u{200b}\u{1f600}\x1b\u{80}\u{301}\u{e0001}"),
            "\"\\n\\x02\\\\\\\"'\\_\\u200B\u{1f600}\\e\\x80\u{301}\\U000E0001\""
        );
        assert_eq!(quote_in_flow("a,b"), "'a,b'");
    }
}
