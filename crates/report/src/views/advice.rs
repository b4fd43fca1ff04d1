//! Advice as a table with the flags below it, or as JSON.

use std::io::{self, Write};

use serde::Serialize;

use crate::names::printable;
use crate::output::text::units::{percent, size};
use crate::output::text::{Cell, Column, Format, Sheet};
use memfleet_hints::advise::{Advice, Choice};
use memfleet_hints::rehint::Footprint;

type ChoiceRow = (&'static str, Choice);

/// What follows the rows in JSON.
#[derive(Serialize)]
struct AdviceJson<'a> {
    program: &'a str,
    cold_bytes: u128,
    notcold_bytes: u128,
    notcold_live_bytes: u128,
    accesses: u128,
    budget_percent: f64,
    budget_bytes: u128,
    within_budget: bool,
    compile_flags: Vec<String>,
    link_flags: Vec<String>,
}

/// Writes the trade-off and then, except in CSV, the flags.
pub fn write_advice(
    advice: &Advice,
    format: Format,
    profile: Option<&str>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let summary = AdviceJson {
        program: &advice.program,
        cold_bytes: advice.cold.bytes,
        notcold_bytes: advice.not_cold.bytes,
        notcold_live_bytes: per_process(advice.not_cold, advice.process_weight),
        accesses: (advice.cold + advice.not_cold).accesses,
        budget_percent: advice.budget_percent,
        budget_bytes: advice.budget_bytes(),
        within_budget: advice.is_within_budget(),
        compile_flags: advice.compile_flags(profile),
        link_flags: advice.link_flags(),
    };
    let mut rows = advice.alternatives.clone();
    rows.extend(advice.if_infallible.map(|choice| ("if new is infallible", choice)));
    rows.push(("advised", advice.advised()));
    let is_table = matches!(format, Format::Table { .. });
    if is_table {
        write_heading(advice, out)?;
    }
    Sheet::whole(out, format, "advise", columns(advice), &rows, &summary)?;
    if is_table {
        write_conclusion(advice, out)?;
        write_flags(out, "Compile with", &advice.compile_flags(profile.or(Some("PROFILE"))))?;
        write_flags(out, "Link with", &summary.link_flags)?;
    }
    Ok(())
}

fn columns(advice: &Advice) -> Vec<Column<ChoiceRow>> {
    let (cold, not_cold) = (advice.cold.bytes, advice.not_cold.bytes);
    let threshold = |name, heading, read: fn(&Choice) -> u32| {
        Column::new(name, move |row: &ChoiceRow| Cell::Count(read(&row.1).into())).shown(heading)
    };
    let bytes = |name, read: fn(&Choice) -> u128| {
        Column::new(name, move |row: &ChoiceRow| Cell::Bytes(read(&row.1)))
    };
    let share = |heading, whole, read: fn(&Choice) -> u128| {
        Column::aside(heading, move |row: &ChoiceRow| Cell::Share(read(&row.1), whole))
    };
    let flag = |name, read: fn(&Choice) -> bool| {
        Column::new(name, move |row: &ChoiceRow| {
            Cell::Word(if read(&row.1) { "yes" } else { "no" })
        })
    };
    let weight = advice.process_weight;
    let live = |name, read: fn(&Choice) -> Footprint| {
        Column::new(name, move |row: &ChoiceRow| Cell::Bytes(per_process(read(&row.1), weight)))
    };
    let not_cold_live = advice.not_cold.live.0;
    let accesses = (advice.cold + advice.not_cold).accesses;
    vec![
        Column::new("setting", |row: &ChoiceRow| Cell::Word(row.0)).shown("setting"),
        threshold("matching_cold_threshold", "match-\ning", |it| it.setting.matching),
        threshold("callsite_cold_threshold", "call-\nsite", |it| it.setting.callsite),
        threshold("cloning_cold_threshold", "clon-\ning", |it| it.setting.cloning),
        flag("keep_all_not_cold_contexts", |it| it.setting.keep_all_not_cold).shown("keep\nall"),
        flag("new_infallible", |it| it.new_infallible),
        bytes("hinted_cold_bytes", |it| (it.totals.cold_hinted + it.totals.wrongly_cold).bytes),
        bytes("cold_hinted_cold_bytes", |it| it.totals.cold_hinted.bytes)
            .shown("cold,\nhinted cold"),
        share("of\ncold", cold, |it| it.totals.cold_hinted.bytes),
        bytes("notcold_hinted_cold_bytes", |it| it.totals.wrongly_cold.bytes)
            .shown("not cold,\nhinted cold"),
        share("of not\ncold", not_cold, |it| it.totals.wrongly_cold.bytes),
        bytes("notcold_hinted_cold_bytes_at_most", |it| it.wrongly_cold_at_most),
        share("at\nmost", not_cold, |it| it.wrongly_cold_at_most),
        live("cold_hinted_cold_live_bytes", |it| it.totals.cold_hinted),
        live("notcold_hinted_cold_live_bytes", |it| it.totals.wrongly_cold),
        share("of not\ncold live", not_cold_live, |it| it.totals.wrongly_cold.live.0),
        Column::new("notcold_hinted_cold_accesses", |row: &ChoiceRow| {
            Cell::Count(row.1.totals.wrongly_cold.accesses)
        }),
        share("of all\naccesses", accesses, |it| it.totals.wrongly_cold.accesses),
        Column::new("clones", |row: &ChoiceRow| Cell::Count(row.1.totals.clones.into()))
            .shown("clones"),
    ]
}

fn per_process(contexts: Footprint, process_weight: u128) -> u128 {
    contexts.live.per_process(process_weight).round() as u128
}

fn write_heading(advice: &Advice, out: &mut dyn Write) -> io::Result<()> {
    let (cold, not_cold) = (size(advice.cold.bytes), size(advice.not_cold.bytes));
    writeln!(out, "{}: {cold} cold and {not_cold} not cold", printable(&advice.program))?;
    let (percent, bytes) = (advice.budget_percent, size(advice.budget_bytes()));
    writeln!(out, "Budget: {percent}% of the not-cold bytes, {bytes}, may run with a cold hint\n")
}

fn write_conclusion(advice: &Advice, out: &mut dyn Write) -> io::Result<()> {
    let [default, advised] =
        [advice.alternatives[0].1, advice.advised()].map(|it| it.totals.cold_hinted.bytes);
    let conclusion = if advice.cold.bytes == 0 {
        "Nothing is cold. Runs shorter than --memprof-ave-lifetime-cold-threshold never are.".into()
    } else if !advice.is_within_budget() {
        "No setting keeps to the budget, not even LLVM's defaults. `rehint` can.".into()
    } else if advice.alternatives[0].1.wrongly_cold_at_most > advice.budget_bytes() {
        let hinted = percent(advised, advice.cold.bytes);
        format!("LLVM's defaults may exceed the budget. These flags hint {hinted} of cold bytes.")
    } else if advised <= default {
        "No threshold hints noticeably more within the budget, so LLVM's defaults stay.".into()
    } else {
        let [before, after] = [default, advised].map(|bytes| percent(bytes, advice.cold.bytes));
        format!("The advised flags take the cold bytes that are hinted from {before} to {after}.")
    };
    writeln!(out, "\n{conclusion}")?;
    if let Some(choice) = advice.if_infallible {
        let hinted = percent(choice.totals.cold_hinted.bytes, advice.cold.bytes);
        writeln!(
            out,
            "With -fnew-infallible {hinted} would be hinted, but the program could no longer catch\n\
             std::bad_alloc. Give `advise` that flag to get the others that go with it."
        )?;
    }
    writeln!(out, "These are predictions; `report --hinted-binary` shows what a build did.")
}

/// One flag to a line, ready to paste into a shell.
fn write_flags(out: &mut dyn Write, title: &str, flags: &[String]) -> io::Result<()> {
    write!(out, "\n{title}:\n ")?;
    for (place, flag) in flags.iter().enumerate() {
        let continues = place == 0 || flags[place - 1] == "-mllvm";
        write!(out, "{} {}", if continues { "" } else { " \\\n " }, shell_word(&printable(flag)))?;
    }
    writeln!(out)
}

fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=,./+:@%".contains(c);
    if text.chars().all(is_plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
