//! What a hinted binary does with one context: its hint, and the copies of functions that it passes.

use std::io;

use memfleet_hints::walk::{Passed, ReachedNew};
use memfleet_memprof::AllocType;
use memfleet_model::ContextId;

use super::Page;
use crate::names::{bare_name, demangle};
use crate::output::text::Label;

/// The most calls or copies that are listed side by side.
const LISTED: usize = 6;

impl Page<'_> {
    pub(super) fn built(&mut self, context: ContextId) -> io::Result<()> {
        let Some(walk) = self.analysis.walk() else { return Ok(()) };
        let hint = walk.hint(context);
        let mut facts = vec![("Built", hint.built.name().to_owned())];
        let calls = walk.reached(context);
        facts.extend(
            (!calls.is_empty()).then(|| ("Reaches", list(calls.iter().map(describe), "; "))),
        );
        let is_cold = self.analysis.verdict(context).alloc_type == AllocType::Cold;
        if let Some(loss) = hint.loss.filter(|_| is_cold) {
            facts.push(("Cause", format!("{}: {}", loss.name(), loss.describe())));
            facts.extend(hint.changed.map(|location| ("Changed at", self.place(location))));
            facts.push(("Cure", loss.cure().to_owned()));
        }
        if hint.is_cold_by_1 {
            facts.push(("Beware", "tcmalloc takes the value 1 for not cold".into()));
        }
        writeln!(self.out)?;
        self.facts(&facts)
    }

    /// By frame, the function copies that hold its call. It is empty without a binary.
    pub(super) fn copies(&self, context: ContextId) -> Vec<Label> {
        let by_frame = self.analysis.walk().map(|it| it.copies(self.analysis.program(), context));
        let label = |symbols: Vec<&str>| match symbols.is_empty() {
            true => Label::new("not found"),
            false => Label::new(list(symbols.into_iter().map(copy_name), ", ")),
        };
        by_frame.into_iter().flatten().map(label).collect()
    }
}

fn describe(call: &ReachedNew) -> String {
    let kind = if call.is_invoke { "invoke" } else { "call" };
    let passed = match call.passed {
        Passed::Nothing => "no hint".to_owned(),
        Passed::Hint(hint) => format!("hint {hint}"),
        Passed::Computed => "a computed hint".to_owned(),
    };
    format!("the {kind} at {:#x}, with {passed}", call.address)
}

/// A function's name, with the suffix of a clone. Parameters and template arguments are left out.
fn copy_name(symbol: &str) -> String {
    let (original, suffix) = symbol.split_at(symbol.find('.').unwrap_or(symbol.len()));
    let clone = suffix.find(".memprof.").map_or("", |start| &suffix[start..]);
    format!("{}{clone}", bare_name(&demangle(original)))
}

fn list(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let more = items.len().saturating_sub(LISTED);
    let rest = (more > 0).then(|| format!("and {more} more"));
    items.take(LISTED).chain(rest).collect::<Vec<_>>().join(separator)
}
