//! The parts that merge and read indexes.

use std::fs::File;
use std::io::BufWriter;
use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::slice::from_ref;

use anyhow::{Result, ensure};
use memfleet::Index;
use memfleet::report::output::text::units::counted;
use memfleet_merge::{IndexWriter, ProgramBuilder};

use crate::lab::{Lab, SERVICES, Scenario, with_runs};
use crate::support::corpus::Workload;
use crate::support::fleet::{Fleet, Recipe};
use crate::support::measure::Trial;
use crate::support::table::{print_heading, print_row, size, time, times};
use crate::support::{files, map};

/// With a margin, so that the last program lies wholly beyond 4 GiB.
const LARGE_BYTES: usize = (4 << 30) + (128 << 20);

/// The large index is merged from this many.
const LARGE_PARTS: usize = 4;

pub fn merging(lab: &Lab) -> Result<()> {
    merge_runs(lab)?;
    merge_programs(lab)
}

fn merge_runs(lab: &Lab) -> Result<()> {
    let few = lab.scaled(4).max(2);
    let fleet = lab.fleet(&["warehouse"], with_runs(2 * 8 * few))?;
    let parts = index_each(lab, &fleet, "runs", files(&fleet.dumps)?.chunks(2).map(Vec::from))?;
    let case = |count| merge_case(lab, format!("{count} indexes"), &parts[..count]);
    lab.report("Merging indexes of two warehouse runs each", &[case(few)?, case(parts.len())?])?;
    check_same_bytes(lab, &fleet)
}

fn merge_programs(lab: &Lab) -> Result<()> {
    const HOSTS: usize = 4;
    let programs = lab.scaled(60).max(SERVICES.len());
    let recipe = Recipe { programs: NonZero::new(programs), ..with_runs(HOSTS) };
    let fleet = lab.fleet(&SERVICES, recipe)?;
    let case = |label: String, dumps: &Path| {
        let dumps = files(dumps)?;
        let of_host = |host| dumps.iter().skip(host).step_by(HOSTS).cloned().collect();
        let parts = index_each(lab, &fleet, &label, (0..HOSTS).map(of_host))?;
        merge_case(lab, label, &parts)
    };
    let largest = fleet.dumps.join(&fleet.programs[SERVICES.len() - 1]);
    let cases = [
        case("The largest alone".into(), &largest)?,
        case(counted(programs as u128, "program"), &fleet.dumps)?,
    ];
    lab.report(&format!("Merging {HOSTS} indexes, each with one run of every program"), &cases)?;
    check_same_bytes(lab, &fleet)
}

/// Writes an index of each group of dumps.
fn index_each(
    lab: &Lab,
    fleet: &Fleet,
    stem: &str,
    groups: impl Iterator<Item = Vec<PathBuf>>,
) -> Result<Vec<PathBuf>> {
    let index = |(number, dumps): (usize, Vec<PathBuf>)| {
        let index = lab.scratch.join(format!("{stem}-{number}.mfi"));
        lab.merge_to(fleet, &dumps, &index).run()?;
        Ok(index)
    };
    groups.enumerate().map(index).collect()
}

fn merge_case(lab: &Lab, label: String, indexes: &[PathBuf]) -> Result<Scenario> {
    Scenario::new(label, indexes, lab.method.merge(indexes, &merged(lab)))
}

fn merged(lab: &Lab) -> PathBuf {
    lab.scratch.join("merged.mfi")
}

/// The case that ran last merged indexes of the whole fleet.
fn check_same_bytes(lab: &Lab, fleet: &Fleet) -> Result<()> {
    let direct = lab.scratch.join("direct.mfi");
    lab.merge_to(fleet, from_ref(&fleet.dumps), &direct).run()?;
    ensure!(*map(&direct)? == *map(&merged(lab))?, "the merged indexes differ from one merge");
    println!("\nThe last row's result is byte for byte that of one merge of the dumps.");
    Ok(())
}

pub fn large(lab: &Lab) -> Result<()> {
    let warehouse = Workload::of(lab.corpus, "warehouse")?;
    let [model, small, large] =
        ["model", "small", "large"].map(|it| lab.scratch.join(format!("{it}.mfi")));
    lab.method.merge(&warehouse.dumps, &model).option("-b", &warehouse.binary).run()?;
    let model = map(&model)?;
    let per_part = lab.scaled(LARGE_BYTES).div_ceil(LARGE_PARTS * model.len());
    let (model, programs) = (Index::open(&model)?, LARGE_PARTS * per_part);
    let mut parts = Vec::new();
    for first in (0..programs).step_by(per_part) {
        let part = lab.scratch.join(format!("part-{first}.mfi"));
        write_copies(&model, first..first + per_part, &part)?;
        parts.push(part);
    }
    write_copies(&model, programs - 1..programs, &small)?;

    // Only once: replacing the index would take room for a third copy.
    let writing = lab.method.merge(&parts, &large).run()?;
    compare_reading(lab, [&small, &large], &copy_name(programs - 1))?;
    println!(
        "\nMerging the large index, of {programs} programs, from {LARGE_PARTS} parts took {} and {} \
         of RSS, in one run.",
        time(writing.seconds),
        size(writing.peak),
    );
    Ok(())
}

fn compare_reading(lab: &Lab, indexes: [&Path; 2], program: &str) -> Result<()> {
    let [small, large] = [indexes[0].metadata()?.len(), indexes[1].metadata()?.len()].map(size);
    print_heading(
        &format!("An index of {large} against one of {small}"),
        &["Command", "Small", "Large", "Ratio", "Small RSS", "Large RSS"],
    );
    let show = lab.method.memfleet("show");
    let report = lab.method.memfleet("report").option("--program", program);
    let report = report.args(["--memprof-ave-lifetime-cold-threshold=1"]);
    for (label, command) in [("`show`", show), ("`report`, last program", report)] {
        let [small, large] = indexes.map(|index| command.clone().args([index]));
        let [small, large] = lab.method.compare([&small, &large])?;
        let speed = [time(small.seconds), time(large.seconds), times(large.seconds, small.seconds)];
        print_row(label, speed.into_iter().chain([small.peak, large.peak].map(size)));
    }
    Ok(())
}

/// Writes the model's program under many names, which takes no dumps and no symbolizing.
fn write_copies(model: &Index, copies: Range<usize>, path: &Path) -> Result<()> {
    let program = model.load(0)?;
    let mut writer = IndexWriter::new(BufWriter::new(File::create(path)?))?;
    for copy in copies {
        // One run cannot belong to two programs.
        let mut runs = model.runs(0)?;
        runs.iter_mut().for_each(|run| run.id.0 ^= copy as u128);
        let mut builder = ProgramBuilder::default();
        builder.add_program(&program, runs, 1);
        writer.add(&copy_name(copy), builder)?;
    }
    Ok(writer.finish()?.into_inner()?.sync_all()?)
}

fn copy_name(copy: usize) -> String {
    format!("warehouse-{copy:06}")
}
