//! `cargo bench --bench phases`: each phase's throughput, on the corpus that `MEMFLEET_CORPUS`
//! names, else on the example fleet.
//!
//! The phases of a merge count the dumps' bytes, so that they compare with `hash`. What reads an
//! index counts the index's, and each codec counts those of its own format.

pub mod support;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};
use memfleet::hints::{self, export};
use memfleet::memprof::raw::Dump;
use memfleet::memprof::{Profile, Thresholds, indexed, yaml};
use memfleet::report::logged;
use memfleet::{Index, Input, Merge, Program, Timings};
use memfleet_merge::{IndexWriter, ProgramBuilder};
use rayon::prelude::*;

use crate::support::corpus::{EXAMPLES, PROGRAMS, Workload};
use crate::support::{hash, map, total_size};

/// The binary's allocator, since that is part of what is measured.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Each benchmark that is a part of a merge, with the phases of `--timings` that it covers.
const MERGE_PARTS: [(&str, &[&str]); 3] =
    [("fold", &["read", "sum"]), ("symbolize", &["symbolize"]), ("write_index", &["index"])];

/// The YAML of more contexts takes gigabytes.
const MAX_YAML_CONTEXTS: usize = 20_000;

const EXPORT: export::ExportOptions =
    export::ExportOptions { version: indexed::Version::V4, full_schema: false };

/// The benchmarks of one program.
struct Group<'a>(BenchmarkGroup<'a, WallTime>);

impl Group<'_> {
    fn bench<T>(&mut self, name: &str, bytes: usize, mut work: impl FnMut() -> T) {
        self.0.throughput(Throughput::BytesDecimal(bytes as u64));
        self.0.bench_function(name, |bencher| bencher.iter(&mut work));
    }

    fn dumps(&mut self, workload: &Workload) {
        let bytes = total_size(&workload.dumps).unwrap() as usize;
        self.bench("hash", bytes, || hash(&workload.dumps).unwrap());
        self.bench("parse_raw", bytes, || {
            workload.dumps.par_iter().map(|it| count_pcs(it)).sum::<usize>()
        });
        self.bench("merge", bytes, || merge(workload, &Timings::default(), io::sink));
        for (name, phases) in MERGE_PARTS {
            self.0.bench_function(name, |bencher| {
                bencher.iter_custom(|merges| time_phases(workload, phases, merges));
            });
        }
    }

    fn index(&mut self, bytes: &[u8], program: &Program) {
        self.bench("load_index", bytes.len(), || Index::open(bytes).unwrap().load(0).unwrap());
        self.bench("merge_indexes", 2 * bytes.len(), || sum_indexes([bytes, bytes]));
        self.bench("export", bytes.len(), || export::export(program, &thresholds(), EXPORT));
        self.bench("predict", bytes.len(), || hints::predict(program, &thresholds()));
    }

    fn codec(&mut self, format: &str, write: impl Fn(&mut Vec<u8>), read: fn(&[u8]) -> Profile) {
        let mut bytes = Vec::new();
        write(&mut bytes);
        self.bench(&format!("write_{format}"), bytes.len(), || {
            bytes.clear();
            write(&mut bytes);
        });
        self.bench(&format!("read_{format}"), bytes.len(), || read(&bytes));
    }

    fn profiles(&mut self, program: &Program) {
        let profile = export::export(program, &thresholds(), EXPORT);
        let write = |out: &mut Vec<u8>| indexed::write(&profile, EXPORT.version, out).unwrap();
        self.codec("indexed", write, |bytes| indexed::read(bytes).unwrap());
        if program.contexts() <= MAX_YAML_CONTEXTS {
            let write = |out: &mut Vec<u8>| yaml::write(&profile, None, out).unwrap();
            self.codec("yaml", write, |bytes| yaml::read(bytes).unwrap());
        }
    }

    /// Reads clang's own log where the corpus has one, and else the lines that memfleet predicts.
    fn build_log(&mut self, path: Option<PathBuf>, program: &Program) {
        let log = match path.filter(|path| path.exists()) {
            Some(path) => std::fs::read(path).unwrap(),
            None => predicted_log(program),
        };
        self.bench("read_build_log", log.len(), || logged::read(&log).finish());
    }
}

/// The runs are short: at LLVM's default of 200 s, nothing in them is cold.
fn thresholds() -> Thresholds {
    Thresholds { ave_lifetime_cold_threshold: 1, ..Thresholds::default() }
}

fn count_pcs(dump: &Path) -> usize {
    let bytes = map(dump).unwrap();
    bytes.populate(&bytes);
    Dump::parse(&bytes).unwrap().records().unwrap().map(|record| record.unwrap().pcs.len()).sum()
}

fn merge<W: io::Write + Send>(workload: &Workload, timings: &Timings, open: fn() -> W) -> W {
    let merge = Merge {
        inputs: workload.dumps.iter().map(Input::from).collect(),
        binaries: vec![workload.binary.clone()],
        timings: Some(timings),
        ..Merge::default()
    };
    merge.write_index(|| Ok(open())).1.unwrap()
}

/// These phases take turns, batch by batch, so each is timed inside whole merges.
fn time_phases(workload: &Workload, phases: &[&str], merges: u64) -> Duration {
    let timings = Timings::default();
    for _ in 0..merges {
        merge(workload, &timings, io::sink);
    }
    timings.phases().filter(|(name, _)| phases.contains(name)).map(|(_, time)| time).sum()
}

/// A builder adds whatever it is given, so one index can stand for two nights of the same program.
fn sum_indexes(indexes: [&[u8]; 2]) {
    let mut builder = ProgramBuilder::default();
    for index in indexes.map(|bytes| Index::open(bytes).unwrap()) {
        builder.add_program(&index.load(0).unwrap(), index.runs(0).unwrap(), 1);
    }
    IndexWriter::new(io::sink()).unwrap().add("sum", builder).unwrap();
}

fn predicted_log(program: &Program) -> Vec<u8> {
    let (prediction, mut log) = (hints::predict(program, &thresholds()), Vec::new());
    let contexts = Vec::from_iter(program.context_ids());
    hints::write_llvm_lines(program, &prediction, &contexts, &mut log).unwrap();
    log
}

fn phases(criterion: &mut Criterion) {
    let corpus = std::env::var_os("MEMFLEET_CORPUS").map(PathBuf::from);
    let workloads = match &corpus {
        Some(corpus) => Vec::from(PROGRAMS.map(|name| Workload::of(corpus, name).unwrap())),
        None => Vec::from(EXAMPLES.map(|name| Workload::example(name).unwrap())),
    };
    for workload in &workloads {
        let index = merge(workload, &Timings::default(), Vec::new);
        let program = Index::open(&index).unwrap().load(0).unwrap();
        let log = corpus.as_ref().map(|it| it.join(format!("hinted/{}/build.log", workload.name)));
        let mut group = Group(criterion.benchmark_group(&workload.name));
        group.0.sampling_mode(SamplingMode::Flat);
        group.dumps(workload);
        group.index(&index, &program);
        group.profiles(&program);
        group.build_log(log, &program);
    }
}

fn main() {
    let brief = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500));
    let mut criterion = brief.measurement_time(Duration::from_secs(2)).configure_from_args();
    phases(&mut criterion);
    criterion.final_summary();
}
