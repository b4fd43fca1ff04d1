//! The default report: each program's funnel, and what is in doubt.

use std::io::{self, Write};

use super::{Funnel, cures};
use crate::analysis::{Figures, Split};
use crate::losses;
use crate::names::printable;
use crate::output::text::units::{counted, percent, size};
use crate::output::text::{Cell, Column, Label, table, write_wrapped};
use memfleet_hints::Stage;

/// The most builds that a headline names.
const BUILDS_NAMED: usize = 3;

pub(super) fn write(out: &mut dyn Write, funnels: &[Funnel], width: usize) -> io::Result<()> {
    for (number, funnel) in funnels.iter().enumerate() {
        if number > 0 {
            writeln!(out)?;
        }
        write_headline(out, funnel, width)?;
        writeln!(out)?;
        table::write(out, &columns(funnel), &steps(funnel), width)?;
        writeln!(out)?;
        remarks(funnel).iter().try_for_each(|remark| write_wrapped(out, "- ", remark, width))?;
    }
    cures::write(out, funnels, width)
}

fn write_headline(out: &mut dyn Write, funnel: &Funnel, width: usize) -> io::Result<()> {
    let Funnel { summary, figures, .. } = funnel;
    let mut facts = vec![counted(summary.runs.into(), "run")];
    if summary.process_weight > summary.runs.into() {
        facts.push(format!("weighing {}", summary.process_weight));
    }
    if !summary.builds.is_empty() {
        let builds = summary.builds.iter().take(BUILDS_NAMED).map(|id| format!("{id:.8}"));
        let more = if summary.builds.len() > BUILDS_NAMED { ", …" } else { "" };
        let (count, ids) = (counted(summary.builds.len() as u128, "build"), Vec::from_iter(builds));
        facts.push(format!("{count} ({}{more})", ids.join(", ")));
    }
    facts.push(match counted(summary.contexts.into(), "context") {
        all if figures.contexts == u128::from(summary.contexts) => all,
        all => format!("{} selected of {all}", figures.contexts),
    });
    writeln!(out, "== {}: {}", printable(&funnel.program), facts.join(", "))?;

    let (unit, what): (fn(&Figures) -> Split, _) = match summary.process_weight {
        0 => (|it| it.bytes, "allocated"),
        _ => (|it| it.live, "live in the mean process"),
    };
    let (split, [low, high]) = (unit(figures), funnel.hinted_range(unit).map(size));
    let part = |bytes| format!("{} ({})", size(bytes), percent(bytes, split.all));
    let (all, cold, hinted) = (size(split.all), part(split.cold), part(split.hinted_cold));
    let headline = match funnel.built {
        None if low == high => {
            format!("Of {all} {what}, {cold} is cold; about {hinted} gets hinted cold.")
        }
        None => format!(
            "Of {all} {what}, {cold} is cold; about {hinted} gets hinted cold, or {low} to {high} \
             if the build inlines otherwise."
        ),
        Some(_) => format!(
            "Of {all} {what}, {cold} is cold; the binary hints {} cold.",
            part(split.built_cold)
        ),
    };
    write_wrapped(out, "", &headline, width)
}

/// Bytes allocated, live per process and live in the fleet.
type Amounts = [u128; 3];

type FunnelStep = (Label, Amounts);

fn amounts(figures: &Figures, part: fn(Split) -> u128) -> Amounts {
    [figures.bytes, figures.live, figures.fleet_live].map(part)
}

fn less(from: Amounts, taken: Amounts) -> Amounts {
    std::array::from_fn(|unit| from[unit].saturating_sub(taken[unit]))
}

fn steps(funnel: &Funnel) -> Vec<FunnelStep> {
    let of = |part| amounts(&funnel.figures, part);
    let mut left = of(|split| split.cold);
    let mut steps = vec![
        (Label::new("all"), of(|split| split.all)),
        (Label::new("cold"), left),
        (Label::new("  of which on every host"), of(|split| split.every_host_cold)),
    ];
    for stage in [Stage::Hintable, Stage::Hinted] {
        for miss in funnel.misses.iter().filter(|miss| miss.reason.stage() == Some(stage)) {
            let lost = amounts(&miss.figures, |split| split.all);
            steps.push((Label::new(format!("  - {}", miss.reason.describe())), lost));
            left = less(left, lost);
        }
        if stage == Stage::Hintable {
            steps.push((Label::new("hintable"), left));
        }
    }
    let hinted = of(|split| split.hinted_cold);
    if hinted != left {
        steps.push((Label::new("  + not cold, and hinted cold"), less(hinted, left)));
    }
    steps.push((Label::new("hinted cold"), hinted));
    if funnel.guessed_hinted.contexts > 0 {
        let guessed = amounts(&funnel.guessed_hinted, |split| split.all);
        steps.push((Label::new("  of which by a guess at inlining"), guessed));
    }
    if let Some(built) = &funnel.built {
        let whole = |figures| amounts(figures, |split| split.all);
        let lost = built.losses.iter().map(|(loss, it)| (format!("  - {}", loss.describe()), it));
        let gained = ("  + cold in the binary alone".to_owned(), &built.gained);
        let by_1 =
            ("  of which with the value 1, not cold to tcmalloc".to_owned(), &built.cold_by_1);
        let step = |(label, it): (String, _)| {
            Some((Label::new(label), whole(it))).filter(|_| it.contexts > 0)
        };
        steps.extend(lost.chain([gained]).filter_map(step));
        steps.push((Label::new("cold in the binary"), of(|split| split.built_cold)));
        steps.extend(step(by_1));
    }
    steps
}

fn columns(funnel: &Funnel) -> Vec<Column<FunnelStep>> {
    let all = amounts(&funnel.figures, |split| split.all);
    let bytes = |heading, unit: usize| {
        Column::aside(heading, move |step: &FunnelStep| Cell::Bytes(step.1[unit]))
    };
    let share = |unit: usize| {
        Column::aside("share", move |step: &FunnelStep| Cell::Share(step.1[unit], all[unit]))
    };
    let mut columns = vec![
        Column::aside("bytes", |step: &FunnelStep| Cell::Text(&step.0)),
        bytes("allocated", 0),
        share(0).ranked(1),
    ];
    if funnel.summary.process_weight > 0 {
        columns.extend([
            bytes("live per\nprocess", 1),
            share(1),
            bytes("live in\nfleet", 2).ranked(2),
        ]);
    }
    columns
}

/// What hinting costs, and which bytes the funnel lacks or may have wrong.
fn remarks(funnel: &Funnel) -> Vec<String> {
    let Funnel { summary, figures, .. } = funnel;
    let wrongly_cold = figures.notcold_hinted_cold_bytes;
    let mut remarks = vec![format!(
        "It takes {} of {}. Not-cold bytes that would be hinted cold: {} ({} of them).",
        counted(funnel.clones.into(), "clone"),
        counted(funnel.cloned_functions as u128, "function"),
        size(wrongly_cold),
        percent(wrongly_cold, (figures.bytes.all - figures.bytes.cold).max(1)),
    )];
    if let Some(built) = &funnel.built {
        remarks.push(built.harm(figures));
        remarks.extend(built.warnings());
    }
    remarks.extend(losses::remarks(summary).into_iter().map(|remark| remark.text));
    if funnel.folded_calls > 0 {
        remarks.push(format!(
            "The profiled binary has {} in functions that the linker folded with identical ones. \
             Contexts through those may be charged to the wrong function, and then get no hint. \
             Link the profiled build with -Wl,--icf=none.",
            counted(funnel.folded_calls as u128, "call")
        ));
    }
    if funnel.lacks_code {
        let advice = "Only debug files were merged, so invokes and indirect calls are unknown and \
            the prediction may be too high. Give the stripped binary with -b as well.";
        remarks.push(advice.into());
    }
    if summary.process_weight == 0 {
        remarks.push("Live bytes are unknown: only dumps say how long a process ran.".into());
    }
    remarks
}
