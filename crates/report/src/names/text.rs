//! Text from binaries and profiles, made safe and narrow enough for a terminal.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// `text` with every character that a terminal would act on written as an escape, like `\n`.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, is_control)
}

/// Whether a character moves the cursor, starts an escape sequence or reorders the line.
pub(crate) fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with the characters that are `unwanted` written as escapes.
pub(crate) fn escape(text: &str, unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&unwanted) {
        return text.into();
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if unwanted(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// The end of `text` that fits in `width` columns: names and paths are most specific there.
pub fn keep_end(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fitting = text.char_indices().rev().take_while(|(_, character)| {
        used += character.width().unwrap_or(0);
        used <= width
    });
    let start = fitting.last().map_or(text.len(), |(start, _)| start);
    format!("…{}", &text[start..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_visible() {
        assert_eq!(printable("größe<\"a\">"), "größe<\"a\">");
        assert_eq!(printable("a\x1b[2J\r\n\u{9b}\u{202e}"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}");
    }

    #[test]
    fn wide_characters_count_twice() {
        assert_eq!(keep_end("src/main.cc", 11), "src/main.cc");
        assert_eq!(keep_end("src/main.cc", 8), "…main.cc");
        assert_eq!(keep_end("源文件.cc", 7), "…件.cc");
    }
}
