//! Keeps repeated frames away from the YAML parser, which is where the time would go.
//!
//! A profile is nearly all lines like `- { Function: ... }`, and few of them are distinct. Each
//! distinct one is parsed once, on its own. Of a run of them only the first stays in the text, so
//! the parser still judges where the run stands. The others leave empty lines, so positions hold.

use std::ops::Range;

use foldhash::HashMap;
use memchr::{memchr, memchr_iter};

/// LLVM may wrap a frame before each of its four keys.
const MAX_FRAME_LINES: usize = 4;

/// The frames that were taken out of a text.
#[derive(Default)]
pub(super) struct FrameRuns {
    frames: Vec<u32>,
    /// By the line of the frame that stayed: those that follow it, and whether they were asked for.
    runs: HashMap<usize, (Range<usize>, bool)>,
}

impl FrameRuns {
    /// Returns what is left of `text`. `parse` numbers the frame of a list that has just that one.
    pub(super) fn take(text: &str, mut parse: impl FnMut(&str) -> Option<u32>) -> (String, Self) {
        let mut taken = Self::default();
        let mut left = String::new();
        let mut known = HashMap::default();
        let (mut rest, mut line) = (text, 1);
        // The line and indentation of the first frame of the current run.
        let mut run = None;
        while !rest.is_empty() {
            let frame = frame_item(rest).and_then(|(item, lines, indent)| {
                let number = *known.entry(item).or_insert_with(|| parse(item));
                Some((item, lines, indent, number?))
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
    let ends = memchr_iter(b'\n', text.as_bytes()).take(MAX_FRAME_LINES);
    let mut items = ends.zip(1..).map(|(end, lines)| (&text[..=end], lines, indent));
    items.find(|(item, ..)| item.trim_ascii_end().ends_with('}'))
}

fn first_line(text: &str) -> &str {
    &text[..memchr(b'\n', text.as_bytes()).map_or(text.len(), |end| end + 1)]
}

/// Such a line break would put the parser's line numbers ahead of ours.
pub(super) fn has_lone_return(text: &str) -> bool {
    memchr_iter(b'\r', text.as_bytes()).any(|at| text.as_bytes().get(at + 1) != Some(&b'\n'))
}
