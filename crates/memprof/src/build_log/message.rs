//! The grammar of LLVM's messages. Each parser takes a whole message or nothing.

use bitflags::bitflags;

use crate::{ContextHash, LocationHash};

bitflags! {
    /// What lines say of a context. Several lines unite.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Facts: u8 {
        const DECIDED = 1;
        const HINTED_COLD = 1 << 1;
        const DISCARDED = 1 << 2;
        const IGNORED = 1 << 3;
        const IS_COLD = 1 << 4;
        const IS_NOT_COLD = 1 << 5;
        const IS_HOT = 1 << 6;
        const AFTER_CLONING = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Message<'a> {
    Context {
        hash: ContextHash,
        bytes: u64,
        facts: Facts,
    },
    /// LLVM 19's compile-time line.
    Site {
        hash: LocationHash,
        bytes: u64,
        alloc_type: Facts,
    },
    /// LLVM 19's link-time line.
    LoggedMib {
        number: u64,
        bytes: u64,
        cold: bool,
    },
    Clone {
        name: &'a [u8],
    },
    /// Whole, but about no context.
    Other,
}

type Parser = for<'a> fn(&mut Unread<'a>) -> Option<Message<'a>>;

/// How each kind of message begins, and the parser of the rest. The commonest come first.
/// Remarks begin at their first fixed words: the place and function before them are of no use.
pub(super) const FORMS: [(&str, Parser); 11] = [
    ("MemProf hinting: ", hinting),
    ("MemProf notcold context with id ", |rest| matched(rest, Facts::IS_NOT_COLD)),
    ("MemProf cold context with id ", |rest| matched(rest, Facts::IS_COLD)),
    ("MemProf hot context with id ", |rest| matched(rest, Facts::IS_HOT)),
    ("MemProf callsite match for inline call stack", |rest| rest.ids().map(|()| Message::Other)),
    ("Total size for allocation with location hash ", site),
    ("NotCold context ", link_entry),
    ("Cold context ", link_entry),
    (" matched alloc context with alloc type ", matched_remark),
    (" marked with memprof allocation attribute ", attribute_remark),
    (": created clone ", clone_remark),
];

/// The message that `text` consists of, if it is exactly one.
pub(super) fn parse(text: &[u8]) -> Option<Message<'_>> {
    let mut cursor = Unread(text);
    let (_, parser) = FORMS.iter().find(|(opening, _)| cursor.skip(opening))?;
    let message = parser(&mut cursor)?;
    if cursor.skip(" [-Rpass=") {
        cursor.word().strip_suffix(b"]")?;
    }
    cursor.0.is_empty().then_some(message)
}

fn context(hash: u64, bytes: u64, facts: Facts) -> Option<Message<'static>> {
    Some(Message::Context { hash: ContextHash(hash), bytes, facts })
}

fn decided(cold: bool) -> Facts {
    if cold { Facts::DECIDED | Facts::HINTED_COLD } else { Facts::DECIDED }
}

fn hinting<'a>(rest: &mut Unread<'a>) -> Option<Message<'a>> {
    if !rest.skip("Total size for ") {
        after_cloning(rest)
    } else if rest.skip("full allocation context hash ") {
        hinted_at_compile_time(rest)
    } else {
        left_out(rest)
    }
}

/// `HASH and single alloc type cold: SIZE`
fn hinted_at_compile_time<'a>(rest: &mut Unread<'a>) -> Option<Message<'a>> {
    let hash = rest.number()?;
    let single = rest.one_of([
        (" and single", true),
        (" and dominant", false),
        (" and indistinguishable", false),
    ])?;
    let hint = rest.after(" alloc type ")?.alloc_type()?;
    let bytes = rest.after(": ")?.number()?;
    // Only when all contexts agree is the hint also this context's type.
    let own_type = if single { hint } else { Facts::empty() };
    context(hash, bytes, decided(hint == Facts::IS_COLD) | own_type)
}

/// `discarded non-cold full allocation context hash HASH for 90.01% cold bytes: SIZE`
fn left_out<'a>(rest: &mut Unread<'a>) -> Option<Message<'a>> {
    let how = rest.one_of([
        ("pruned", Facts::empty()),
        ("discarded", Facts::DISCARDED),
        ("ignored", Facts::IGNORED),
    ])?;
    let hash = rest.after(" non-cold full allocation context hash ")?.number()?;
    if how == Facts::DISCARDED {
        rest.after(" for ")?.skip(" ");
        rest.number()?;
        rest.after(".")?.take_while(u8::is_ascii_digit);
        rest.after("% cold bytes")?;
    }
    context(hash, rest.after(": ")?.number()?, Facts::DECIDED | Facts::IS_NOT_COLD | how)
}

/// `Cold full allocation context HASH with total size SIZE is Cold after cloning (context id N)`
fn after_cloning<'a>(rest: &mut Unread<'a>) -> Option<Message<'a>> {
    let own_type = rest.one_of([("Cold", Facts::IS_COLD), ("NotCold", Facts::IS_NOT_COLD)])?;
    let subject = if rest.skip(" full allocation context ") { Some(rest.sized()?) } else { None };
    let cold = rest.clone_is_cold()? | rest.skip(" marked Cold due to cold byte percent");
    if rest.skip(" (context id ") || rest.skip(" (internal context id ") {
        rest.number()?;
        rest.after(")")?;
    }
    match subject {
        Some((hash, bytes)) => {
            context(hash, bytes, decided(cold) | own_type | Facts::AFTER_CLONING)
        }
        None => Some(Message::Other),
    }
}

/// `HASH has total profiled size SIZE is matched with K frames and call stack ID ID`
fn matched<'a>(rest: &mut Unread<'a>, own_type: Facts) -> Option<Message<'a>> {
    let hash = rest.number()?;
    let bytes = rest.after(" has total profiled size ")?.number()?;
    if rest.after(" is matched")?.skip(" with ") {
        rest.number()?;
        if rest.after(" frames")?.skip(" and call stack") {
            rest.ids()?;
        }
    }
    context(hash, bytes, own_type)
}

/// `LOC and single alloc type cold: SUM`
fn site<'a>(rest: &mut Unread<'a>) -> Option<Message<'a>> {
    let hash = LocationHash(rest.number()?);
    let alloc_type = rest.after(" and single alloc type ")?.alloc_type()?;
    Some(Message::Site { hash, alloc_type, bytes: rest.after(": ")?.number()? })
}

/// `N with total size SUM is Cold after cloning`
fn link_entry<'a>(rest: &mut Unread<'a>) -> Option<Message<'a>> {
    let (number, bytes) = rest.sized()?;
    Some(Message::LoggedMib { number, bytes, cold: rest.clone_is_cold()? })
}

/// `cold total size SIZE full context id HASH frame count K`
fn matched_remark<'a>(rest: &mut Unread<'a>) -> Option<Message<'a>> {
    let own_type = rest.alloc_type()?;
    let bytes = rest.after(" total size ")?.number()?;
    let hash = rest.after(" full context id ")?.number()?;
    rest.after(" frame count ")?.number()?;
    context(hash, bytes, own_type)
}

/// `cold`, to which releases after 22 add `for full allocation context hash HASH with total size SIZE`
fn attribute_remark<'a>(rest: &mut Unread<'a>) -> Option<Message<'a>> {
    let facts = match rest.skip("ambiguous") {
        true => Facts::empty(),
        false => decided(rest.alloc_type()? == Facts::IS_COLD),
    };
    if !rest.skip(" for full allocation context hash ") {
        return Some(Message::Other);
    }
    let (hash, bytes) = rest.sized()?;
    context(hash, bytes, facts)
}

/// `NAME`, `alias NAME` or `decl NAME`. Only the first is a copy of code.
fn clone_remark<'a>(rest: &mut Unread<'a>) -> Option<Message<'a>> {
    let has_body = !rest.skip("alias ") && !rest.skip("decl ");
    let name = rest.word();
    memchr::memmem::find(name, b".memprof.")?;
    Some(if has_body { Message::Clone { name } } else { Message::Other })
}

/// The unread part of a line.
pub(super) struct Unread<'a>(&'a [u8]);

impl<'a> Unread<'a> {
    #[inline]
    fn skip(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    #[inline]
    fn after(&mut self, text: &str) -> Option<&mut Self> {
        self.skip(text).then_some(self)
    }

    #[inline]
    fn one_of<T, const N: usize>(&mut self, choices: [(&str, T); N]) -> Option<T> {
        choices.into_iter().find(|(text, _)| self.skip(text)).map(|(_, value)| value)
    }

    #[inline]
    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let length = self.0.iter().take_while(|byte| wanted(byte)).count();
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    fn word(&mut self) -> &'a [u8] {
        self.take_while(|&byte| byte != b' ')
    }

    /// A u64 as LLVM prints it. Two numbers run together are mostly too long to be one.
    #[inline]
    fn number(&mut self) -> Option<u64> {
        match self.take_while(u8::is_ascii_digit) {
            [] | [b'0', _, ..] => None,
            digits => digits.iter().try_fold(0u64, |value, digit| {
                value.checked_mul(10)?.checked_add(u64::from(digit - b'0'))
            }),
        }
    }

    /// ` ID ID...`
    fn ids(&mut self) -> Option<()> {
        while !self.0.is_empty() {
            self.after(" ")?.number()?;
        }
        Some(())
    }

    /// `ID with total size SIZE`
    fn sized(&mut self) -> Option<(u64, u64)> {
        Some((self.number()?, self.after(" with total size ")?.number()?))
    }

    fn alloc_type(&mut self) -> Option<Facts> {
        self.one_of([
            ("notcold", Facts::IS_NOT_COLD),
            ("cold", Facts::IS_COLD),
            ("hot", Facts::IS_HOT),
        ])
    }

    /// ` is NotColdCold after cloning`
    fn clone_is_cold(&mut self) -> Option<bool> {
        let types = [("NotColdCold", false), ("NotCold", false), ("Cold", true)];
        let cold = self.after(" is ")?.one_of(types)?;
        self.after(" after cloning").map(|_| cold)
    }
}
