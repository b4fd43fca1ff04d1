//! The parts that merge dumps.

use std::fs::File;
use std::io::{self, BufReader};
use std::num::NonZero;
use std::path::PathBuf;
use std::slice::from_ref;

use anyhow::Result;
use memfleet::report::output::text::units::counted;
use rayon::prelude::*;
use rustix::fs::{Advice, fadvise};

use crate::lab::{Lab, SERVICES, Scenario, with_runs};
use crate::support::fleet::Recipe;
use crate::support::measure::{Timing, Trial};
use crate::support::table::{print_heading, print_row, rate, size, time, times};
use crate::support::{files, total_size};

const READ_BUFFER: usize = 1 << 20;

pub fn runs(lab: &Lab) -> Result<()> {
    let few = lab.scaled(32);
    let fleet = lab.fleet(&["warehouse"], with_runs(10 * few))?;
    let dumps = files(&fleet.dumps)?;
    let case = |runs| lab.case(counted(runs as u128, "run"), &fleet, &dumps[..runs]);
    lab.report("Runs of warehouse", &[case(few)?, case(3 * few)?, case(10 * few)?])
}

pub fn programs(lab: &Lab) -> Result<()> {
    let all = lab.scaled(200).max(SERVICES.len());
    let fleet = lab.fleet(&SERVICES, Recipe { programs: NonZero::new(all), ..with_runs(2) })?;
    let programs = Vec::from_iter(fleet.programs.iter().map(|name| fleet.dumps.join(name)));
    let case = |count| lab.case(counted(count as u128, "program"), &fleet, &programs[..count]);
    let largest = lab.case("The largest alone", &fleet, from_ref(&programs[SERVICES.len() - 1]))?;
    lab.report(
        "Programs modelled on routes, catalog and rules, two runs each",
        &[largest, case((all / 10).max(SERVICES.len()))?, case(all)?],
    )
}

pub fn threads(lab: &Lab) -> Result<()> {
    let runs = lab.scaled(96);
    let fleet = lab.fleet(&["warehouse"], with_runs(runs))?;
    let (inputs, cores) = (from_ref(&fleet.dumps), std::thread::available_parallelism()?.get());
    let doubling = (0..).map(|power| 1 << power).take_while(|&threads| threads < cores);
    let cases = doubling.chain([cores]).map(|threads| {
        Scenario::new(format!("`-j {threads}`"), inputs, lab.merge(&fleet, inputs).threads(threads))
    });
    lab.report(
        &format!("Threads, on {runs} runs of warehouse"),
        &cases.collect::<Result<Vec<_>>>()?,
    )
}

pub fn tiny(lab: &Lab) -> Result<()> {
    let case = |runs| {
        let fleet =
            lab.fleet(&["routes"], Recipe { stacks: NonZero::new(50), ..with_runs(runs) })?;
        lab.case(counted(runs as u128, "dump"), &fleet, from_ref(&fleet.dumps))
    };
    let few = lab.scaled(5_000);
    lab.report("Tiny dumps: 50 stacks of routes in each", &[case(few)?, case(10 * few)?])
}

pub fn builds(lab: &Lab) -> Result<()> {
    let some = lab.scaled(16);
    let runs = 16 * some;
    let case = |builds| {
        let recipe = Recipe { builds: NonZero::new(builds), ..with_runs(runs / builds) };
        let fleet = lab.fleet(&["routes"], recipe)?;
        lab.case(counted(builds as u128, "build"), &fleet, from_ref(&fleet.dumps))
    };
    lab.report(
        &format!("Builds among {runs} runs of routes"),
        &[case(1)?, case(some)?, case(runs)?],
    )
}

pub fn zst(lab: &Lab) -> Result<()> {
    let runs = lab.scaled(32);
    let case = |label, zst| {
        let fleet = lab.fleet(&["warehouse"], Recipe { zst, ..with_runs(runs) })?;
        lab.case(label, &fleet, from_ref(&fleet.dumps))
    };
    let title = format!("Compression, on {runs} runs of warehouse");
    lab.report(&title, &[case("Plain", false)?, case("`.zst`", true)?])
}

pub fn cold(lab: &Lab) -> Result<()> {
    let runs = lab.scaled(96);
    let fleet = lab.fleet(&["warehouse"], with_runs(runs))?;
    let (dumps, binaries) = (files(&fleet.dumps)?, files(&fleet.binaries)?);
    let merge = lab.merge(&fleet, from_ref(&fleet.dumps));
    let read = || Timing::of(|| read(&dumps));
    // Each trial leaves the cache as the next one needs it.
    let samples = lab.method.compare([
        &|| evict(&dumps).and_then(|()| read()),
        &|| evict(&dumps).and_then(|()| merge.run()),
        &|| evict(&dumps).and_then(|()| evict(&binaries)).and_then(|()| merge.run()),
        &merge,
    ])?;
    let labels =
        ["Just reading, cold", "Merge, dumps cold", "Merge, binary cold too", "Merge, warm"];
    let bytes = total_size(&dumps)?;
    let title = format!("A cold page cache, on {runs} runs of warehouse ({})", size(bytes));
    print_heading(&title, &["Case", "Time", "To first row", "Input rate"]);
    for (label, &Timing { seconds, .. }) in labels.into_iter().zip(&samples) {
        print_row(label, [time(seconds), times(seconds, samples[0].seconds), rate(bytes, seconds)]);
    }
    Ok(())
}

fn evict(files: &[PathBuf]) -> Result<()> {
    files.iter().try_for_each(|file| Ok(fadvise(File::open(file)?, 0, None, Advice::DontNeed)?))
}

/// Reads each file from start to end, one on each thread.
fn read(files: &[PathBuf]) -> Result<()> {
    files.par_iter().with_max_len(1).try_for_each(|file| {
        io::copy(&mut BufReader::with_capacity(READ_BUFFER, File::open(file)?), &mut io::sink())?;
        Ok(())
    })
}
