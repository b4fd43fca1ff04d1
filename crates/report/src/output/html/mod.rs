//! The report as one HTML file that needs nothing else.
//!
//! The file is the page in `page/` with one JSON document in it, from which its scripts draw
//! everything. Totals are always whole. The flame graphs and tables share a fixed number of bytes,
//! and what does not fit is summed under "other", so a fleet's report is no larger than a program's.

mod curve;
mod flame;
mod room;
mod tables;

use std::collections::BTreeMap;
use std::io::{self, Write};

use memfleet_memprof::build_log::BuildLog;
use serde::Serialize;

use self::flame::Flame;
use self::room::{Strings, Weigher};
use self::tables::Table;
use crate::analysis::{Analysis, Figures, ReportError, Selection, Split, for_each_program};
use crate::names::printable;
use crate::views::{BuiltFunnel, Findings, Funnel, Miss, Places, Report, Shortfall, cures};
use memfleet_hints::{Reason, Stage};

/// The bytes of JSON that all programs share.
const ROOM: usize = 4_000_000;

/// About what a program's totals and chart take.
const FIXED_SIZE: usize = 2000;

const STYLE: &str = include_str!("page/style.css");
const BODY: &str = include_str!("page/body.html");
const SCRIPT: &str = concat!(
    include_str!("page/common.js"),
    include_str!("page/funnel.js"),
    include_str!("page/curve.js"),
    include_str!("page/flame.js"),
    include_str!("page/table.js"),
    include_str!("page/main.js"),
);

#[derive(Serialize)]
struct Document {
    lifetime: u32,
    density: f32,
    reasons: BTreeMap<&'static str, Explanation>,
    programs: Vec<ProgramData>,
    strings: Vec<String>,
}

#[derive(Serialize)]
struct Explanation {
    text: &'static str,
    cure: &'static str,
}

#[derive(Serialize)]
struct ProgramData {
    name: String,
    runs: u64,
    contexts: u128,
    clones: u64,
    unattributed: u128,
    /// Not-cold bytes that run with a cold hint.
    wrong: u128,
    /// The least and the most bytes that are hinted cold, over all guesses at inlining.
    range: [u128; 2],
    /// The cold bytes that each cure wins, and what to do.
    cures: Vec<(u128, String)>,
    logged: Option<Logged>,
    built: Option<BuiltData>,
    allocated: Stages,
    live: Stages,
    losses: Vec<Loss>,
    curve: Vec<curve::Point>,
    flame: Flame,
    sites: Table,
    callers: Table,
    misses: Table,
}

/// What a real build's log says.
#[derive(Serialize)]
struct Logged {
    cold: u128,
    torn: u64,
}

/// What a real build's binaries do.
#[derive(Serialize)]
struct BuiltData {
    losses: Vec<BuiltStep>,
    gained: BuiltStep,
    remarks: Vec<String>,
}

#[derive(Serialize)]
struct BuiltStep {
    #[serde(flatten)]
    explanation: Explanation,
    allocated: u128,
    live: u128,
}

/// The funnel in one unit.
#[derive(Serialize)]
struct Stages {
    all: u128,
    cold: u128,
    hintable: u128,
    hinted: u128,
    built: u128,
    /// Cold on every host.
    safe: u128,
}

#[derive(Serialize)]
struct Loss {
    reason: &'static str,
    hintable: bool,
    allocated: u128,
    live: u128,
}

/// Writes the report.
pub fn write(report: &Report, out: &mut dyn Write) -> Result<Findings, ReportError> {
    let &Report { index, thresholds, selection, logs, .. } = report;
    let mut findings = Findings::default();
    let summaries = selection.programs_in(index)?.into_iter().map(|at| &index.programs()[at]);
    let contexts: Vec<_> = summaries.map(|summary| summary.contexts).collect();
    let mut rooms = room::share(ROOM.saturating_sub(FIXED_SIZE * contexts.len()), &contexts);
    let (mut programs, mut strings) = (Vec::new(), Strings::default());
    for_each_program::<ReportError>(index, thresholds, selection, |mut analysis| {
        report.add_real_build(&mut analysis)?;
        findings.shortfalls.extend(Shortfall::of(&analysis));
        let log = logs.get(&**analysis.name());
        let room = rooms.next().unwrap_or(0);
        programs.push(ProgramData::new(&analysis, selection, log, room, &mut strings));
        Ok(())
    })?;
    let explain = |reason: Reason| {
        Some((reason.name(), Explanation { text: reason.describe(), cure: reason.cure()? }))
    };
    let document = Document {
        lifetime: thresholds.ave_lifetime_cold_threshold,
        density: thresholds.lifetime_access_density_cold_threshold,
        reasons: Reason::ALL.into_iter().filter_map(explain).collect(),
        programs,
        strings: strings.into_list(),
    };
    write_page(&document, out)?;
    Ok(findings)
}

fn write_page(document: &Document, out: &mut dyn Write) -> io::Result<()> {
    let data = room::inert(&serde_json::to_string(document)?);
    write!(
        out,
        r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>memfleet: cold memory report</title>
<style>
{STYLE}</style>
{BODY}<script id="data" type="application/json">{data}</script>
<script>
"use strict";
{SCRIPT}</script>
</html>
"#
    )
}

impl ProgramData {
    fn new(
        analysis: &Analysis,
        selection: &Selection,
        log: Option<&BuildLog>,
        room: usize,
        strings: &mut Strings,
    ) -> Self {
        let funnel = Funnel { cures: analysis.cures(), ..Funnel::of(analysis) };
        let weigher = Weigher::new(&funnel.figures);
        let mut tables = tables::Maker { analysis, selection, weigher, strings, room: room / 6 };
        let (sites, callers) = (tables.places(Places::sites()), tables.places(Places::callers()));
        let misses = tables.misses();
        Self {
            name: printable(analysis.name()).into(),
            runs: funnel.summary.runs,
            contexts: funnel.figures.contexts,
            clones: funnel.clones,
            unattributed: funnel.summary.losses.unattributed_bytes(),
            wrong: funnel.figures.notcold_hinted_cold_bytes,
            range: funnel.hinted_range(|figures| figures.bytes),
            cures: cures::gains(std::slice::from_ref(&funnel)),
            logged: log.map(|log| Logged {
                cold: funnel.figures.logged_cold_bytes,
                torn: log.lines().torn,
            }),
            built: funnel.built.as_ref().map(|built| BuiltData::new(built, &funnel.figures)),
            allocated: Stages::new(&funnel, |figures| figures.bytes),
            live: Stages::new(&funnel, |figures| figures.live),
            losses: funnel.misses.iter().map(Loss::new).collect(),
            curve: curve::points(analysis),
            flame: Flame::new(analysis, weigher, strings, room / 2),
            sites,
            callers,
            misses,
        }
    }
}

impl BuiltData {
    fn new(built: &BuiltFunnel, all: &Figures) -> Self {
        let step = |text, cure, figures: &Figures| BuiltStep {
            explanation: Explanation { text, cure },
            allocated: figures.bytes.all,
            live: figures.live.all,
        };
        Self {
            losses: built
                .losses
                .iter()
                .map(|(it, sum)| step(it.describe(), it.cure(), sum))
                .collect(),
            gained: step("cold in the binary alone", "", &built.gained),
            remarks: [built.harm(all)].into_iter().chain(built.warnings()).collect(),
        }
    }
}

impl Stages {
    fn new(funnel: &Funnel, unit: fn(&Figures) -> Split) -> Self {
        let Split { all, cold, hinted_cold, every_host_cold, built_cold } = unit(&funnel.figures);
        let unhintable = funnel.misses.iter().filter(|miss| !is_hintable(miss));
        let hintable =
            unhintable.fold(cold, |left, miss| left.saturating_sub(unit(&miss.figures).all));
        Self { all, cold, hintable, hinted: hinted_cold, built: built_cold, safe: every_host_cold }
    }
}

impl Loss {
    fn new(miss: &Miss) -> Self {
        Self {
            reason: miss.reason.name(),
            hintable: is_hintable(miss),
            allocated: miss.figures.bytes.all,
            live: miss.figures.live.all,
        }
    }
}

fn is_hintable(miss: &Miss) -> bool {
    miss.reason.stage() != Some(Stage::Hintable)
}
