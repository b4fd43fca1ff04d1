//! Times both tools on a whole fleet and on single dumps.

use std::path::Path;

use anyhow::Result;
use memfleet::report::output::text::units::percent;

use crate::support::corpus::Workload;
use crate::support::measure::{Method, Sample};
use crate::support::table::{Table, rate, size, time, times};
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
    llvm: Sample,
    memfleet: Sample,
    one_thread: Sample,
    hashing: Sample,
    /// Only of an index.
    show: Option<Sample>,
}

pub fn run(method: &Method, corpus: &Path, workloads: &[Workload], scratch: &Path) -> Result<()> {
    let table = Table::new(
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
        table.row(
            &row.label,
            speed.into_iter().chain([size(llvm.peak), size(memfleet.peak), share]),
        );
        rows.push(row);
    }
    print_threads(&rows, method);
    if rows.iter().any(|row| row.show.is_some()) {
        print_indexes(&rows);
    }
    print_phases(&rows);
    print_hashing(&rows);
    Ok(())
}

fn measure(method: &Method, label: String, workload: &Workload, output: &Path) -> Result<Measured> {
    let merge = memfleet_merge(method, workload, output);
    let [llvm, memfleet, one_thread, hashing] = method.compare([
        &llvm_merge(method, workload, &output.with_file_name("llvm.memprofdata")),
        &merge,
        &merge.clone().threads(1),
        &|| Sample::of(|| hash(&workload.dumps)),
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

fn print_threads(rows: &[Measured], method: &Method) {
    let many = format!("-j {}", method.threads);
    let table = Table::new("Threads", &["Input, output", "-j 1", &many, "Faster"]);
    for row in rows {
        let (one, many) = (row.one_thread.seconds, row.memfleet.seconds);
        table.row(&row.label, [time(one), time(many), times(one, many)]);
    }
}

fn print_indexes(rows: &[Measured]) {
    let table = Table::new("The index", &["Input, output", "Dumps", "Index", "Share", "`show`"]);
    for Measured { label, input_bytes: input, output_bytes: output, show, .. } in rows {
        let Some(show) = show else { continue };
        let share = percent((*output).into(), (*input).into());
        table.row(label, [size(*input), size(*output), share, time(show.seconds)]);
    }
}

fn print_phases(rows: &[Measured]) {
    let table = Table::new("Time per phase", &[&["Input, output"][..], &PHASES].concat());
    for row in rows {
        table.row(&row.label, PHASES.map(|name| row.memfleet.phase(name).map_or("-".into(), time)));
    }
}

fn print_hashing(rows: &[Measured]) {
    let table = Table::new(
        "Beside mapping and hashing the same dumps",
        &["Input, output", "Dumps", "Hashing", "memfleet", "Slower"],
    );
    for Measured { label, input_bytes, hashing, memfleet, .. } in rows {
        let [floor, ours] = [hashing, memfleet].map(|sample| rate(*input_bytes, sample.seconds));
        table.row(
            label,
            [size(*input_bytes), floor, ours, times(memfleet.seconds, hashing.seconds)],
        );
    }
}
