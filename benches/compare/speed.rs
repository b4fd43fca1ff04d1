//! Times both tools on a whole fleet and on single dumps.

use std::path::Path;

use anyhow::Result;
use memfleet::report::output::text::units::percent;

use crate::support::corpus::Workload;
use crate::support::measure::{Method, Timing};
use crate::support::table::{print_heading, print_row, rate, size, time, times};
use crate::support::{hash, total_size};
use crate::{llvm_merge, memfleet_merge};

const PHASES: [&str; 7] = ["survey", "read", "symbolize", "sum", "index", "render", "sync"];

/// The program, which of its dumps, and the extension of what memfleet writes.
const CASES: [(&str, Dumps, &str); 5] = [
    ("warehouse", Dumps::All, INDEX),
    ("rules", Dumps::All, INDEX),
    ("warehouse", Dumps::One, PROFILE),
    ("warehouse", Dumps::Long, PROFILE),
    ("routes", Dumps::One, PROFILE),
];
const INDEX: &str = "mfi";
const PROFILE: &str = "memprofdata";

enum Dumps {
    All,
    One,
    Long,
}

struct Measured {
    label: String,
    input_bytes: u64,
    output_bytes: u64,
    llvm: Timing,
    memfleet: Timing,
    one_thread: Timing,
    hashing: Timing,
    /// Only of an index.
    show: Option<Timing>,
}

pub fn run(method: &Method, corpus: &Path, workloads: &[Workload], scratch: &Path) -> Result<()> {
    print_heading(
        "Beside llvm-profdata",
        &[
            "Input, output",
            "llvm-profdata",
            "memfleet",
            "Faster",
            "llvm-profdata RSS",
            "memfleet RSS",
            "Share",
        ],
    );
    let mut rows = Vec::new();
    for (program, dumps, extension) in CASES {
        let Some(all) = workloads.iter().find(|it| it.name == program) else { continue };
        let (workload, input) = match dumps {
            Dumps::All => (all.clone(), format!("{} dumps", all.dumps.len())),
            Dumps::One => (all.first(1), "one dump".into()),
            Dumps::Long => (Workload::long_warehouse(corpus)?, "the long dump".into()),
        };
        let label = format!("{program}, {input}, to .{extension}");
        let row =
            measure(method, label, &workload, &scratch.join("ours").with_extension(extension))?;
        let Measured { llvm, memfleet, .. } = &row;
        let speed =
            [time(llvm.seconds), time(memfleet.seconds), times(llvm.seconds, memfleet.seconds)];
        let share = percent(memfleet.peak.into(), llvm.peak.into());
        print_row(
            &row.label,
            speed.into_iter().chain([size(llvm.peak), size(memfleet.peak), share]),
        );
        rows.push(row);
    }
    if rows.iter().any(|row| row.show.is_some()) {
        print_indexes(&rows);
    }
    print_phases(&rows);
    Ok(())
}

fn measure(method: &Method, label: String, workload: &Workload, output: &Path) -> Result<Measured> {
    let merge = memfleet_merge(method, workload, output);
    let [llvm, memfleet, one_thread, hashing] = method.compare([
        &llvm_merge(method, workload, &output.with_file_name("llvm.memprofdata")),
        &merge,
        &merge.clone().threads(1),
        &|| Timing::of(|| hash(&workload.dumps)),
    ])?;
    let is_index = output.extension().is_some_and(|extension| extension == INDEX);
    let show = is_index.then(|| method.compare([&method.memfleet("show").args([output])]));
    Ok(Measured {
        label,
        input_bytes: total_size(&workload.dumps)?,
        output_bytes: output.metadata()?.len(),
        llvm,
        memfleet,
        one_thread,
        hashing,
        show: show.transpose()?.map(|[show]| show),
    })
}

fn print_indexes(rows: &[Measured]) {
    print_heading("The index", &["Input, output", "Dumps", "Index", "Share", "`show`"]);
    for Measured { label, input_bytes: input, output_bytes: output, show, .. } in rows {
        let Some(show) = show else { continue };
        let share = percent((*output).into(), (*input).into());
        print_row(label, [size(*input), size(*output), share, time(show.seconds)]);
    }
}

/// Sets each phase beside the whole, one thread, and just mapping and hashing the same dumps.
fn print_phases(rows: &[Measured]) {
    let beside = ["Whole", "`-j 1`", "Gain", "Hashing", "Slower", "Hashing rate", "Merge rate"];
    print_heading("Time per phase", &[&["Input, output"][..], &PHASES, &beside].concat());
    for row in rows {
        let phases = PHASES.map(|name| row.memfleet.phase(name).map_or("-".into(), time));
        let [whole, one, hash] =
            [&row.memfleet, &row.one_thread, &row.hashing].map(|it| it.seconds);
        let beside = [time(whole), time(one), times(one, whole), time(hash), times(whole, hash)];
        let rates = [hash, whole].map(|seconds| rate(row.input_bytes, seconds));
        print_row(&row.label, phases.into_iter().chain(beside).chain(rates));
    }
}
