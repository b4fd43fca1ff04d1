//! Folds the runs of one build into a sink.
//!
//! A fleet repeats itself, so the work on each stack is only a hash and a lookup, and everything else
//! is done once per distinct stack or address. Files are taken in batches, each in four steps:
//!
//! 1. In parallel, check every dump and look its stacks up in the table as it stands (`read`).
//! 2. Ask the [`Ledger`] which runs count. Nothing has been added so far.
//! 3. Enter their new stacks, and symbolize those stacks' new addresses (`stacks`, `addresses`).
//! 4. In parallel, sort each run by context (`samples`), and hand the runs to the sink.

mod addresses;
mod keys;
mod losses;
mod read;
mod rebase;
mod repeats;
mod samples;
mod shape;
mod stacks;

use std::path::Path;

use memfleet_memprof::{BuildId, Digest, DigestMap, Losses, Process, Run, Sink};
use rayon::prelude::*;

use self::addresses::Addresses;
use self::losses::LossTally;
use self::read::ReadDump;
use self::rebase::Modules;
use self::samples::RunSamples;
use self::stacks::Stacks;
use crate::read_ahead::reading_ahead;
use crate::{Binaries, BinaryError, Contents, InputError, Phase, RawRun, Timings};

/// Enough work between two barriers, and few enough mapped pages.
const BATCH_BYTES_PER_THREAD: u64 = 48 << 20;
const BATCH_FILES: usize = 1024;

/// A file that holds dumps of the build being folded, and perhaps of others.
#[derive(Clone, Copy, Debug)]
pub struct DumpFile<'a> {
    /// The caller's number for it.
    pub input: usize,
    /// Where it is.
    pub path: &'a Path,
    /// How many runs each of its runs stands for.
    pub weight: u64,
    /// About how many bytes it holds.
    pub size: u64,
}

/// Decides which runs count, and hears what becomes of each file.
pub trait Ledger {
    /// Whether this run of a sound file is to be added, rather than known already.
    fn claim(&mut self, input: usize, run: &Run) -> bool;

    /// A claimed run cannot be symbolized. Nothing of it was added, unless `partly_added`.
    fn void(&mut self, run: Digest, error: &BinaryError, partly_added: bool);

    /// A file is bad. If runs of it were claimed, they may have been added.
    fn reject(&mut self, input: usize, error: InputError);

    /// A file also holds runs of another build.
    fn note_build(&mut self, input: usize, build: &BuildId);

    /// A file has been read.
    fn finish(&mut self, input: usize);
}

/// A run of a sound file, after step 1.
struct ReadRun<'a> {
    run: Run,
    dumps: Vec<ReadDump<'a>>,
}

/// The fold of one build's runs.
pub struct Fold<'a> {
    build: &'a BuildId,
    binaries: &'a Binaries,
    timings: &'a Timings,
    modules: Modules,
    /// Opened when the first run is claimed, so that known runs need no binary.
    addresses: Option<Result<Addresses<'a>, BinaryError>>,
    stacks: Stacks,
    losses: LossTally,
}

impl<'a> Fold<'a> {
    /// Starts on the runs whose executable is `build`.
    pub fn new(build: &'a BuildId, binaries: &'a Binaries, timings: &'a Timings) -> Self {
        let (modules, stacks, losses) = (Modules::new(build), <_>::default(), <_>::default());
        Self { build, binaries, timings, modules, addresses: None, stacks, losses }
    }

    /// Folds `files`, and returns the bytes that their runs lose.
    pub fn run(
        mut self,
        mut files: &[DumpFile],
        ledger: &mut impl Ledger,
        sink: &mut impl Sink,
    ) -> Losses {
        while !files.is_empty() {
            let batch;
            (batch, files) = files.split_at(batch_len(files));
            let next: Vec<_> = files[..batch_len(files)].iter().map(|file| file.path).collect();
            reading_ahead(&next, || self.fold_batch(batch, ledger, sink));
        }
        self.addresses.iter().flatten().for_each(|addresses| addresses.add_roles(sink));
        self.losses.finish(&self.stacks.shapes.list, &self.modules, self.binaries)
    }

    fn fold_batch(&mut self, files: &[DumpFile], ledger: &mut impl Ledger, sink: &mut impl Sink) {
        let reading = self.timings.start(Phase::Read);
        let opened: Vec<_> = files.par_iter().map(|file| Contents::open(file.path)).collect();
        let opened: Vec<_> = (files.iter().zip(opened))
            .filter_map(|(file, it)| {
                Some((file, it.map_err(|e| ledger.reject(file.input, e)).ok()?))
            })
            .collect();
        let (build, modules, table) = (self.build, &self.modules, &self.stacks.table);
        let read: Vec<_> = (opened.par_iter().with_max_len(1))
            .map(|(file, contents)| read_file(contents, file.weight, build, modules, table))
            .collect();
        let mut runs = Vec::new();
        for ((file, _), read) in opened.iter().zip(read) {
            match read {
                Ok((own, other_builds)) => {
                    other_builds.iter().for_each(|build| ledger.note_build(file.input, build));
                    runs.extend(own.into_iter().filter(|it| ledger.claim(file.input, &it.run)));
                }
                Err(error) => ledger.reject(file.input, error),
            }
        }
        drop(reading);
        if !runs.is_empty() {
            self.add(runs, ledger, sink);
        }
        let _reading = self.timings.start(Phase::Read);
        let verdicts: Vec<_> =
            opened.into_par_iter().map(|(file, it)| (file.input, it.verify())).collect();
        for (input, verdict) in verdicts {
            verdict.unwrap_or_else(|error| ledger.reject(input, error.into()));
        }
        files.iter().for_each(|file| ledger.finish(file.input));
    }

    fn add(&mut self, mut runs: Vec<ReadRun>, ledger: &mut impl Ledger, sink: &mut impl Sink) {
        let symbolizing = self.timings.start(Phase::Symbolize);
        let open = || Ok(Addresses::new(self.binaries, self.binaries.open_executable(self.build)?));
        let addresses = match self.addresses.get_or_insert_with(open) {
            Ok(addresses) => addresses,
            Err(error) => return runs.iter().for_each(|it| ledger.void(it.run.id, error, false)),
        };
        let dumps = runs.iter_mut().flat_map(|read| &mut read.dumps);
        self.stacks.learn(dumps, (addresses, &self.modules), sink);
        drop(symbolizing);

        let _summing = self.timings.start(Phase::Sum);
        let mut samples: Vec<_> = (runs.into_par_iter().with_max_len(1))
            .map(|ReadRun { run, dumps }| RunSamples::new(run, dumps, &self.stacks))
            .collect();
        samples.retain(|samples| match symbolization_error(samples, &self.stacks, addresses) {
            Some((error, partly_added)) => {
                ledger.void(samples.run.id, &error, partly_added);
                false
            }
            None => true,
        });
        samples.iter().for_each(|samples| self.losses.add(samples));
        sink.add_runs(&samples);
    }
}

fn batch_len(files: &[DumpFile]) -> usize {
    let threads = rayon::current_num_threads();
    let mut room = BATCH_BYTES_PER_THREAD * threads as u64;
    let fitting = files.iter().take(BATCH_FILES).take_while(|file| {
        let has_room = room > 0;
        room = room.saturating_sub(file.size);
        has_room
    });
    fitting.count()
}

/// The file's runs of `build`, and the other builds that it has runs of.
fn read_file<'a>(
    contents: &'a Contents,
    weight: u64,
    build: &BuildId,
    modules: &Modules,
    table: &DigestMap,
) -> Result<(Vec<ReadRun<'a>>, Vec<BuildId>), InputError> {
    let read = RawRun::split(contents).and_then(|runs| {
        let (own, others): (Vec<_>, Vec<_>) = runs.into_iter().partition(|it| it.build() == build);
        let own = own.par_iter().map(|raw| {
            raw.dumps.iter().for_each(|(_, dump)| contents.populate(dump.bytes));
            read_run(raw, weight, modules, table)
        });
        let others = others.iter().map(|raw| raw.build().clone()).collect();
        Ok((own.collect::<Result<_, _>>()?, others))
    });
    // A file that changed under us looks damaged, so that cause comes first.
    contents.verify()?;
    read
}

fn read_run<'a>(
    raw: &RawRun<'a>,
    weight: u64,
    modules: &Modules,
    table: &DigestMap,
) -> Result<ReadRun<'a>, InputError> {
    let read = |(offset, dump): &(usize, _)| {
        ReadDump::new(Clone::clone(dump), modules, table).map_err(InputError::in_dump(*offset))
    };
    let ((id, content), dumps) =
        rayon::join(|| raw.digests(), || raw.dumps.par_iter().map(read).collect::<Result<_, _>>());
    let mut dumps: Vec<ReadDump> = dumps?;
    repeats::forget_repeated_misses(&mut dumps);
    let end = dumps.iter().map(ReadDump::clock).max().unwrap_or(0);
    let start = dumps.iter().filter_map(ReadDump::first_allocation).min().unwrap_or(0);
    let process = Process {
        build: raw.build().clone(),
        dumps: dumps.len() as u32,
        content,
        family: raw.family(),
        duration: end.saturating_sub(start),
        bytes: 0,
    };
    Ok(ReadRun { run: Run { id, weight, process: Some(process) }, dumps })
}

/// A run is bad if it needs a module that cannot be read, or if faulty debug info leaves it no frame
/// at all. The flag says whether any of its stacks reached the sink.
fn symbolization_error(
    samples: &RunSamples,
    stacks: &Stacks,
    addresses: &Addresses,
) -> Option<(BinaryError, bool)> {
    let shapes = stacks.shapes.list.iter().zip(&samples.bytes_by_shape);
    let shapes = shapes.filter_map(|(shape, bytes)| bytes.map(|_| shape));
    let has_frames = shapes.clone().any(|shape| shape.unattributed.is_none());
    let failed = shapes.clone().find_map(|shape| addresses.error(shape.failed?, None));
    let fault = shapes.filter_map(|shape| shape.fault()).max_by_key(|&(_, cause)| cause);
    let blinded = || fault.filter(|_| !has_frames).and_then(|it| addresses.error(it.0, Some(it.1)));
    Some((failed.or_else(blinded)?, has_frames))
}
