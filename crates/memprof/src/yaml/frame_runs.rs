//! Keeps most frames away from the YAML parser, which is where the time would go.
//!
//! A profile is nearly all lines like `- { Function: ... }`, and few of them are distinct. Those
//! laid out as LLVM prints them are read here, each distinct one once. Of a run of them only the
//! first stays in the text, so the parser still judges where the run stands. The others leave empty
//! lines, so positions hold.

use std::ops::Range;

use foldhash::HashMap;
use memchr::{memchr, memchr_iter};

use super::events::parse_integer;

/// In the order LLVM prints them. It may start a new line before each.
pub(super) const FRAME_KEYS: [&str; 4] = ["Function", "LineOffset", "Column", "IsInlineFrame"];

/// A frame whose text can mean only one thing.
pub(super) struct PrintedFrame<'a> {
    pub(super) function: &'a str,
    pub(super) line_offset: u32,
    pub(super) column: u32,
    pub(super) inline: bool,
}

impl<'a> PrintedFrame<'a> {
    fn parse(item: &'a str, indent: usize) -> Option<Self> {
        let is_aligned = |line: &str| line.len() - line.trim_start_matches(' ').len() > indent + 1;
        if has_lone_return(item) || !item.lines().skip(1).all(is_aligned) {
            return None;
        }
        let blank = [' ', '\r', '\n'];
        let entries = item.trim_matches(blank).strip_prefix("- {")?.strip_suffix('}')?;
        let mut entries = entries.splitn(FRAME_KEYS.len(), ',');
        let [function, line_offset, column, inline] = FRAME_KEYS.map(|key| {
            let value = entries.next()?.trim_matches(blank).strip_prefix(key)?.strip_prefix(": ");
            Some(value?.trim_start_matches(' '))
        });
        let number = |text| parse_integer(text)?.try_into().ok();
        Some(Self {
            function: simple_name(function?)?,
            line_offset: number(line_offset?)?,
            column: number(column?)?,
            inline: inline?.parse().ok()?,
        })
    }
}

fn simple_name(scalar: &str) -> Option<&str> {
    let name = scalar.strip_prefix('\'').map_or(Some(scalar), |rest| rest.strip_suffix('\''))?;
    let is_simple = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte);
    (!name.is_empty() && name.bytes().all(is_simple)).then_some(name)
}

/// The frames that were taken out of a text.
#[derive(Default)]
pub(super) struct FrameRuns {
    frames: Vec<u32>,
    /// Maps the line of a run's first frame to the others, and to whether a stack has taken them.
    runs: HashMap<usize, (Range<usize>, bool)>,
}

impl FrameRuns {
    /// Returns what is left of `text`. A frame that gets no `number` stays in it.
    pub(super) fn take(
        text: &str,
        mut number: impl FnMut(PrintedFrame) -> Option<u32>,
    ) -> (String, Self) {
        let mut taken = Self::default();
        let mut left = String::new();
        let mut known = HashMap::default();
        let (mut rest, mut line) = (text, 1);
        // The line and indentation of the first frame of the current run.
        let mut run = None;
        while !rest.is_empty() {
            let frame = frame_item(rest).and_then(|(item, lines, indent)| {
                let read = || PrintedFrame::parse(item, indent).and_then(&mut number);
                Some((item, lines, indent, (*known.entry(item).or_insert_with(read))?))
            });
            let (item, lines) = frame.map_or((first_line(rest), 1), |frame| (frame.0, frame.1));
            match (frame, run) {
                (Some((.., indent, number)), Some((first, margin))) if indent == margin => {
                    taken.add(first, number);
                    left.extend(std::iter::repeat_n('\n', lines));
                }
                _ if has_lone_return(item) => break,
                _ => {
                    run = frame.map(|(.., indent, _)| (line, indent));
                    left.push_str(item);
                }
            }
            (rest, line) = (&rest[item.len()..], line + lines);
        }
        (left + rest, taken)
    }

    fn add(&mut self, first_line: usize, frame: u32) {
        let start = self.frames.len();
        self.frames.push(frame);
        self.runs.entry(first_line).or_insert((start..start, false)).0.end += 1;
    }

    /// The frames that came after the one on `line`.
    pub(super) fn after(&mut self, line: usize) -> &[u32] {
        let Some((range, asked_for)) = self.runs.get_mut(&line) else { return &[] };
        *asked_for = true;
        &self.frames[range.clone()]
    }

    /// The first line of a run that was in no stack, and so must have been inside a string.
    pub(super) fn stray(&self) -> Option<usize> {
        self.runs.iter().filter(|(_, (_, asked_for))| !asked_for).map(|(&line, _)| line).min()
    }
}

/// The list item in braces that `text` starts with, its number of lines, and its indentation.
#[inline]
fn frame_item(text: &str) -> Option<(&str, usize, usize)> {
    let indent = text.bytes().position(|byte| byte != b' ')?;
    if !text[indent..].starts_with("- {") {
        return None;
    }
    let ends = memchr_iter(b'\n', text.as_bytes()).take(FRAME_KEYS.len());
    let mut items = ends.zip(1..).map(|(end, lines)| (&text[..=end], lines, indent));
    items.find(|(item, ..)| item.trim_ascii_end().ends_with('}'))
}

fn first_line(text: &str) -> &str {
    &text[..memchr(b'\n', text.as_bytes()).map_or(text.len(), |end| end + 1)]
}

/// Such a line break would put the parser's line numbers ahead of ours.
fn has_lone_return(text: &str) -> bool {
    memchr_iter(b'\r', text.as_bytes()).any(|at| text.as_bytes().get(at + 1) != Some(&b'\n'))
}
