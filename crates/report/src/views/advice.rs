//! Advice as a table with the flags below it, or as JSON.

use std::io::{self, Write};

use serde::Serialize;

use crate::names::printable;
use crate::output::text::units::{percent, size};
use crate::output::text::{Cell, Column, Format, Sheet};
use memfleet_hints::advise::{Advice, Choice};

type Row = (&'static str, Choice);

/// What follows the rows in JSON.
#[derive(Serialize)]
struct Summary<'a> {
    program: &'a str,
    cold_bytes: u128,
    notcold_bytes: u128,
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
    let summary = Summary {
        program: &advice.program,
        cold_bytes: advice.cold_bytes,
        notcold_bytes: advice.not_cold_bytes,
        budget_percent: advice.budget_percent,
        budget_bytes: advice.budget_bytes(),
        within_budget: advice.is_within_budget(),
        compile_flags: advice.compile_flags(profile),
        link_flags: advice.link_flags(),
    };
    let rows: Vec<Row> =
        advice.alternatives.iter().copied().chain([("advised", advice.advised())]).collect();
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

fn columns(advice: &Advice) -> Vec<Column<Row>> {
    let (cold, not_cold) = (advice.cold_bytes, advice.not_cold_bytes);
    let threshold = |name, heading, read: fn(&Choice) -> u32| {
        Column::new(name, move |row: &Row| Cell::Count(read(&row.1).into())).shown(heading)
    };
    let bytes = |name, read: fn(&Choice) -> u128| {
        Column::new(name, move |row: &Row| Cell::Bytes(read(&row.1)))
    };
    let share = |heading, whole, read: fn(&Choice) -> u128| {
        Column::aside(heading, move |row: &Row| Cell::Share(read(&row.1), whole))
    };
    let keeps_all =
        |row: &Row| Cell::Word(if row.1.setting.keep_all_not_cold { "yes" } else { "no" });
    vec![
        Column::new("setting", |row: &Row| Cell::Word(row.0)).shown("setting"),
        threshold("matching_cold_threshold", "match-\ning", |it| it.setting.matching),
        threshold("callsite_cold_threshold", "call-\nsite", |it| it.setting.callsite),
        threshold("cloning_cold_threshold", "clon-\ning", |it| it.setting.cloning),
        Column::new("keep_all_not_cold_contexts", move |row| keeps_all(row)).shown("keep\nall"),
        bytes("hinted_cold_bytes", |it| it.totals.logged_cold),
        bytes("cold_hinted_cold_bytes", |it| it.totals.cold_hinted).shown("cold,\nhinted cold"),
        share("of\ncold", cold, |it| it.totals.cold_hinted),
        bytes("notcold_hinted_cold_bytes", |it| it.totals.wrongly_cold)
            .shown("not cold,\nhinted cold"),
        share("of not\ncold", not_cold, |it| it.totals.wrongly_cold),
        bytes("notcold_hinted_cold_bytes_at_most", |it| it.wrongly_cold_at_most),
        share("at\nmost", not_cold, |it| it.wrongly_cold_at_most),
        Column::new("clones", |row: &Row| Cell::Count(row.1.totals.clones.into())).shown("clones"),
    ]
}

fn write_heading(advice: &Advice, out: &mut dyn Write) -> io::Result<()> {
    let (cold, not_cold) = (size(advice.cold_bytes), size(advice.not_cold_bytes));
    writeln!(out, "{}: {cold} cold and {not_cold} not cold", printable(&advice.program))?;
    let (percent, bytes) = (advice.budget_percent, size(advice.budget_bytes()));
    writeln!(out, "Budget: {percent}% of the not-cold bytes, {bytes}, may run with a cold hint\n")
}

fn write_conclusion(advice: &Advice, out: &mut dyn Write) -> io::Result<()> {
    let [default, advised] =
        [advice.alternatives[0].1, advice.advised()].map(|it| it.totals.cold_hinted);
    let conclusion = if advice.cold_bytes == 0 {
        "Nothing is cold. Runs shorter than --memprof-ave-lifetime-cold-threshold never are.".into()
    } else if !advice.is_within_budget() {
        "Even LLVM's defaults exceed the budget: some stacks are too short to tell apart.".into()
    } else if advised <= default {
        "No threshold hints more within the budget.".into()
    } else {
        let [before, after] = [default, advised].map(|bytes| percent(bytes, advice.cold_bytes));
        format!("The advised flags take the cold bytes that are hinted from {before} to {after}.")
    };
    writeln!(
        out,
        "\n{conclusion}\nThese are upper estimates; `report --build-log` shows what a build did."
    )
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
