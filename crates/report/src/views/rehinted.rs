//! What `rehint` did: the figures before and after, and the calls that it left.

use std::io::{self, Write};

use memfleet_hints::rehint::{ByType, Rehinted};
use memfleet_merge::{LiveBytes, ProgramSummary};
use serde::Serialize;

use crate::names::printable;
use crate::output::text::units::{counted, size};
use crate::output::text::{Cell, Column, Format, Sheet, write_wrapped};

type BinaryRow = (&'static str, ByType);

/// What follows the rows in JSON.
#[derive(Serialize)]
struct RehintedJson<'a> {
    program: &'a str,
    cold_bytes: u128,
    notcold_bytes: u128,
    missing_cold_bytes: u128,
    within_budget: bool,
    changed_constants: u64,
    changed_calls: u64,
    left: Vec<LeftJson>,
}

#[derive(Serialize)]
struct LeftJson {
    reason: &'static str,
    description: String,
    calls: u64,
    cold_bytes: u128,
    notcold_bytes: u128,
}

/// Writes a row for the binary as it was and one for the binary as it is, and then what changed.
pub fn write_rehinted(
    rehinted: &Rehinted,
    program: &ProgramSummary,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    let left = rehinted.left.iter().map(|(obstacle, left)| LeftJson {
        reason: obstacle.name(),
        description: obstacle.to_string(),
        calls: left.calls,
        cold_bytes: left.contexts.cold.bytes,
        notcold_bytes: left.contexts.not_cold.bytes,
    });
    let json = RehintedJson {
        program: &program.name,
        cold_bytes: rehinted.all.cold.bytes,
        notcold_bytes: rehinted.all.not_cold.bytes,
        missing_cold_bytes: rehinted.missing.cold.bytes,
        within_budget: rehinted.is_within_budget,
        changed_constants: rehinted.changed_constants,
        changed_calls: rehinted.changed_calls,
        left: left.collect(),
    };
    let rows = [("before", rehinted.before), ("after", rehinted.after)];
    let columns = columns(rehinted.all, program.process_weight);
    let Format::Table { width } = format else {
        return Sheet::whole(out, format, "rehint", columns, &rows, &json);
    };
    let (cold, not_cold) = (size(json.cold_bytes), size(json.notcold_bytes));
    writeln!(out, "{}: {cold} cold and {not_cold} not cold\n", printable(&program.name))?;
    Sheet::whole(out, format, "rehint", columns, &rows, &json)?;
    writeln!(out)?;
    remarks(&json).iter().try_for_each(|remark| write_wrapped(out, "- ", remark, width))
}

fn columns(all: ByType, process_weight: u128) -> Vec<Column<BinaryRow>> {
    type Read = fn(&ByType) -> u128;
    let cell = |name, heading, read: Read, cell: fn(u128) -> Cell<'static>| {
        Column::new(name, move |row: &BinaryRow| cell(read(&row.1))).shown(heading)
    };
    let share = |name, heading, read: Read, whole| {
        Column::new(name, move |row: &BinaryRow| Cell::Share(read(&row.1), whole)).shown(heading)
    };
    let live = |name, read: Read| {
        let mean = move |row: &BinaryRow| LiveBytes(read(&row.1)).per_process(process_weight);
        Column::new(name, move |row| Cell::Bytes(mean(row).round() as u128)).shown("live")
    };
    let (cold, harm): (Read, Read) = (|it| it.cold.bytes, |it| it.not_cold.bytes);
    let (live_harm, accesses): (Read, Read) = (|it| it.not_cold.live.0, |it| it.not_cold.accesses);
    let all_accesses = (all.cold + all.not_cold).accesses;
    vec![
        Column::new("binary", |row: &BinaryRow| Cell::Word(row.0)).shown("binary"),
        cell("cold_built_cold_bytes", "cold,\nruns cold", cold, Cell::Bytes),
        share("cold_share", "of\ncold", cold, cold(&all)),
        live("cold_built_cold_live_bytes", |it| it.cold.live.0),
        cell("notcold_built_cold_bytes", "not cold,\nruns cold", harm, Cell::Bytes),
        share("notcold_share", "of not\ncold", harm, harm(&all)),
        live("notcold_built_cold_live_bytes", live_harm),
        share("notcold_live_share", "of not\ncold live", live_harm, live_harm(&all)),
        cell("notcold_built_cold_accesses", "accesses", accesses, Cell::Count),
        share("notcold_access_share", "of all\naccesses", accesses, all_accesses),
    ]
}

fn remarks(json: &RehintedJson) -> Vec<String> {
    let constants = counted(json.changed_constants.into(), "hint constant");
    let calls = counted(json.changed_calls.into(), "call");
    let mut remarks = vec![
        format!("Changed {constants}, and {calls} of operator new."),
        "Cold bytes count where they surely run cold, and not-cold bytes wherever they may.".into(),
    ];
    for left in &json.left {
        let (calls, why) = (counted(left.calls.into(), "call"), &left.description);
        let (cold, not_cold) = (size(left.cold_bytes), size(left.notcold_bytes));
        remarks.push(format!("Left {calls} with {cold} cold and {not_cold} not cold: {why}."));
    }
    if json.missing_cold_bytes > 0 {
        remarks.push(format!(
            "{} of cold bytes are allocated by calls that the binary lacks; `report \
             --hinted-binary` names the functions that changed.",
            size(json.missing_cold_bytes)
        ));
    }
    remarks
}
