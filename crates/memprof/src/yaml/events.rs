//! YAML's events as typed values, with aliases expanded and a position for every error.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use super::{MAX_ALIAS_EXPANSION, YamlError};

/// What an event costs against [`MAX_ALIAS_EXPANSION`], besides its text.
const EVENT_COST: usize = 4;

pub(super) struct Events<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// Where the last event started.
    pub(super) mark: Marker,
    peeked: Option<Event<'a>>,
    /// The events of anchored nodes, and which of them each finished anchor stands for.
    recorded: Vec<(Event<'a>, Marker)>,
    anchors: HashMap<usize, Range<usize>>,
    /// For each open collection since recording began: its anchor or 0, and its first event.
    open: Vec<(usize, usize)>,
    replaying: Vec<Range<usize>>,
    budget: usize,
}

impl<'a> Events<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            parser: Parser::new_from_str(text),
            mark: Marker::new(0, 1, 0),
            peeked: None,
            recorded: Vec::new(),
            anchors: HashMap::default(),
            open: Vec::new(),
            replaying: Vec::new(),
            budget: MAX_ALIAS_EXPANSION,
        }
    }

    pub(super) fn error(&self, message: impl ToString) -> YamlError {
        error_at(self.mark, message)
    }

    /// Whether the last event came from an alias.
    pub(super) fn is_replaying(&self) -> bool {
        !self.replaying.is_empty()
    }

    /// Counts `bytes` of text that an alias stands for.
    pub(super) fn charge(&mut self, bytes: usize) -> Result<(), YamlError> {
        let limit = MAX_ALIAS_EXPANSION >> 20;
        let exceeded = || self.error(format!("aliases expand past the limit of {limit} MiB"));
        self.budget = self.budget.checked_sub(bytes).ok_or_else(exceeded)?;
        Ok(())
    }

    /// Moves to the next document that is not empty, if there is one.
    pub(super) fn next_document(&mut self) -> Result<bool, YamlError> {
        loop {
            match self.next()? {
                Event::StreamEnd => return Ok(false),
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
                event if is_null(&event) => {}
                event => {
                    self.peeked = Some(event);
                    return Ok(true);
                }
            }
        }
    }

    /// Reads a mapping whose keys are among `keys`, the first `required` of which must be there.
    /// `value` is given the key's position in `keys`. No value counts as an empty mapping.
    pub(super) fn mapping(
        &mut self,
        keys: &[&str],
        required: usize,
        mut value: impl FnMut(&mut Self, usize) -> Result<(), YamlError>,
    ) -> Result<(), YamlError> {
        let event = self.next()?;
        let start = self.mark;
        let mut seen = 0u32;
        if matches!(event, Event::MappingStart(..)) {
            while let Some(key) = self.key(keys)? {
                if seen & 1 << key != 0 {
                    return Err(self.error(format!("{} is given twice", keys[key])));
                }
                seen |= 1 << key;
                value(self, key)?;
            }
        } else if !is_null(&event) {
            return Err(self.unexpected(&event, &format!("a mapping with {}", keys[0])));
        }
        match keys[..required].get(seen.trailing_ones() as usize) {
            Some(missing) => Err(error_at(start, format!("{missing} is missing"))),
            None => Ok(()),
        }
    }

    fn key(&mut self, keys: &[&str]) -> Result<Option<usize>, YamlError> {
        match self.next()? {
            Event::MappingEnd => Ok(None),
            Event::Scalar(key, ..) => match keys.iter().position(|known| *known == key) {
                None => {
                    let (key, keys) = (excerpt(&key), keys.join(", "));
                    Err(self.error(format!("unknown key {key}; expected one of {keys}")))
                }
                position => Ok(position),
            },
            event => Err(self.unexpected(&event, "a key")),
        }
    }

    /// Reads a list. No value counts as an empty one.
    pub(super) fn list(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<(), YamlError>,
    ) -> Result<(), YamlError> {
        match self.next()? {
            Event::SequenceStart(..) => {}
            event if is_null(&event) => return Ok(()),
            event => return Err(self.unexpected(&event, "a list")),
        }
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(()),
                event => self.peeked = Some(event),
            }
            item(self)?;
        }
    }

    pub(super) fn scalar(&mut self, expected: &str) -> Result<Cow<'a, str>, YamlError> {
        match self.next()? {
            Event::Scalar(text, ..) => Ok(text),
            event => Err(self.unexpected(&event, expected)),
        }
    }

    /// A name that is matched by its bytes, so that none of them may have been lost in decoding.
    pub(super) fn name(&mut self, expected: &str) -> Result<Cow<'a, str>, YamlError> {
        match self.scalar(expected)? {
            name if name.is_empty() => Err(self.error(format!("expected {expected}"))),
            name if name.contains(char::REPLACEMENT_CHARACTER) => {
                Err(self.error(format!("{} is not UTF-8", excerpt(&name))))
            }
            name => Ok(name),
        }
    }

    /// An integer up to `limit`, in any base that LLVM takes.
    pub(super) fn integer(&mut self, limit: u64) -> Result<u64, YamlError> {
        let text = self.scalar("an integer")?;
        parse_integer(&text).filter(|&value| value <= limit).ok_or_else(|| {
            self.error(format!("expected an integer from 0 to {limit}, found {}", excerpt(&text)))
        })
    }

    pub(super) fn u32(&mut self) -> Result<u32, YamlError> {
        self.integer(u32::MAX.into()).map(|value| value as u32)
    }

    pub(super) fn boolean(&mut self) -> Result<bool, YamlError> {
        let text = self.scalar("true or false")?;
        let is_any = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(&text));
        if is_any(["true", "yes", "on", "y"]) {
            Ok(true)
        } else if is_any(["false", "no", "off", "n"]) {
            Ok(false)
        } else {
            Err(self.error(format!("expected true or false, found {}", excerpt(&text))))
        }
    }

    fn unexpected(&self, event: &Event, expected: &str) -> YamlError {
        let found = match event {
            Event::Scalar(text, ..) => excerpt(text),
            Event::SequenceStart(..) => "a list".into(),
            Event::MappingStart(..) => "a mapping".into(),
            _ => "nothing".into(),
        };
        self.error(format!("expected {expected}, found {found}"))
    }

    #[inline]
    fn next(&mut self) -> Result<Event<'a>, YamlError> {
        if let Some(event) = self.peeked.take() {
            return Ok(event);
        }
        loop {
            let event = match self.replayed()? {
                Some(event) => event,
                None => self.parsed()?,
            };
            let Event::Alias(anchor) = event else { return Ok(event) };
            let events = self.anchors.get(&anchor).cloned();
            self.replaying.push(events.ok_or_else(|| self.error("an alias contains itself"))?);
        }
    }

    #[inline]
    fn replayed(&mut self) -> Result<Option<Event<'a>>, YamlError> {
        while let Some(events) = self.replaying.last_mut() {
            if let Some(position) = events.next() {
                let event;
                (event, self.mark) = self.recorded[position].clone();
                let text = if let Event::Scalar(text, ..) = &event { text.len() } else { 0 };
                self.charge(EVENT_COST + text)?;
                return Ok(Some(event));
            }
            self.replaying.pop();
        }
        Ok(None)
    }

    #[inline]
    fn parsed(&mut self) -> Result<Event<'a>, YamlError> {
        let Some(parsed) = self.parser.next_event() else { return Ok(Event::StreamEnd) };
        let (event, span) = parsed.map_err(|error| error_at(*error.marker(), error.info()))?;
        self.mark = span.start;
        let anchor = match event {
            Event::Scalar(_, _, anchor, _)
            | Event::SequenceStart(anchor, _)
            | Event::MappingStart(anchor, _) => anchor,
            _ => 0,
        };
        if anchor != 0 || !self.open.is_empty() {
            self.record(&event, anchor);
        }
        Ok(event)
    }

    fn record(&mut self, event: &Event<'a>, anchor: usize) {
        let this = (anchor, self.recorded.len());
        self.recorded.push((event.clone(), self.mark));
        let finished = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) => return self.open.push(this),
            Event::SequenceEnd | Event::MappingEnd => self.open.pop(),
            _ => Some(this),
        };
        if let Some((anchor @ 1.., start)) = finished {
            self.anchors.insert(anchor, start..self.recorded.len());
        }
    }
}

pub(super) fn error_at(mark: Marker, message: impl ToString) -> YamlError {
    YamlError { line: mark.line(), column: mark.col() + 1, message: message.to_string() }
}

/// The start of some input, quoted so that it is safe to print.
pub(super) fn excerpt(text: &str) -> String {
    let end = text.floor_char_boundary(60);
    format!("{:?}{}", &text[..end], if end < text.len() { "..." } else { "" })
}

pub(super) fn parse_integer(text: &str) -> Option<u64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o', ..] => (&text[2..], 8),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

fn is_null(event: &Event) -> bool {
    matches!(event, Event::Scalar(text, ScalarStyle::Plain, ..)
        if matches!(&**text, "" | "~" | "null" | "Null" | "NULL"))
}
