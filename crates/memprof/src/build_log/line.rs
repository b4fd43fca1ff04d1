//! Finds messages in lines of build output, and tells torn ones from noise.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::{memchr, memchr2, memchr2_iter};

use super::message::{self, FORMS, Message};

/// Words that only LLVM's MemProf messages have. LLVM writes a message field by field, so a torn
/// line still has some of them whole.
const TELLTALES: [&str; 13] = [
    "MemProf hinting:",
    "MemProf callsite match",
    "Total size for allocation with location hash",
    "full allocation context",
    " context with id",
    " has total profiled size",
    " alloc type cold",
    " alloc type notcold",
    " alloc type hot",
    " with total size",
    " after cloning",
    " memprof allocation attribute ",
    CLONE_REMARK,
];

/// The one telltale that other tools might print too.
const CLONE_REMARK: &str = ": created clone ";

const ESCAPE: u8 = 0x1b;

static TELLTALE: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(TELLTALES));
static OPENING: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(FORMS.map(|form| form.0)));

fn searcher<const N: usize>(phrases: [&str; N]) -> AhoCorasick {
    let built = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(phrases);
    built.expect("a few short phrases are within the automaton's limits")
}

/// What one line of output holds.
pub(super) enum LogLine<'a> {
    Whole(Message<'a>),
    Torn,
    Noise,
}

/// Cuts `text` at line ends into pieces of about `size` bytes, which can be read independently.
pub fn chunks(mut text: &[u8], size: usize) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let beyond = text.get(size..).and_then(|tail| memchr2(b'\n', b'\r', tail));
        let (chunk, rest) = text.split_at(beyond.map_or(text.len(), |extra| size + extra + 1));
        text = rest;
        (!chunk.is_empty()).then_some(chunk)
    })
}

/// Visits every line. A lone carriage return ends one too, as it does after a progress display.
pub(super) fn for_each(text: &[u8], mut visit: impl FnMut(LogLine)) {
    let mut plain = Vec::new();
    let mut start = 0;
    for end in memchr2_iter(b'\n', b'\r', text).chain([text.len()]) {
        let line = &text[start..end];
        start = end + 1;
        visit(match message::parse(line) {
            Some(message) => LogLine::Whole(message),
            None => search(without_colours(line, &mut plain).trim_ascii_end()),
        });
    }
}

/// Reads a line that is not just a message. One may follow any prefix but a piece of another.
fn search(line: &[u8]) -> LogLine<'_> {
    let Some(telltale) = TELLTALE.find(line) else { return LogLine::Noise };
    let opening = OPENING.find(line).filter(|opening| opening.start() <= telltale.start());
    match opening.and_then(|opening| message::parse(&line[opening.start()..])) {
        Some(message) => LogLine::Whole(message),
        None if &line[telltale.range()] == CLONE_REMARK.as_bytes() => LogLine::Noise,
        None => LogLine::Torn,
    }
}

/// The line without its `ESC [ ... letter` sequences, in `plain` if it had any.
fn without_colours<'a>(mut line: &'a [u8], plain: &'a mut Vec<u8>) -> &'a [u8] {
    if memchr(ESCAPE, line).is_none() {
        return line;
    }
    plain.clear();
    while let Some(escape) = memchr(ESCAPE, line) {
        plain.extend_from_slice(&line[..escape]);
        // The first byte says what kind of sequence it is: `[`, or the `(` of a terminal's reset.
        let sequence = line.get(escape + 2..).unwrap_or_default();
        let last = sequence.iter().position(|byte| (b'@'..=b'~').contains(byte));
        line = last.map_or(&[], |last| &sequence[last + 1..]);
    }
    plain.extend_from_slice(line);
    plain
}
