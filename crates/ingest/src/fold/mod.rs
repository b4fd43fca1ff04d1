//! Folds the runs of one build into a builder.
//!
//! A fleet repeats itself, so the work on each stack is only a hash and a lookup, and everything else
//! is done once per distinct stack or address. Files are taken in batches, each in four steps:
//!
//! 1. In parallel, check every dump and look its stacks up in the table as it stands (`read`).
//! 2. Ask the [`Ledger`] which runs count. Nothing has been added so far.
//! 3. Enter their new stacks, and symbolize those stacks' new addresses (`stacks`, `addresses`).
//! 4. In parallel, sort each run by context (`samples`), and hand the runs to the builder.
//!
//! During steps 3 and 4, idle threads map and hash the next batch's files (`file`).

mod addresses;
mod file;
mod keys;
mod losses;
mod read;
mod rebase;
mod repeats;
mod samples;
mod shape;
mod stacks;

use std::path::Path;

use memfleet_memprof::BuildId;
use memfleet_merge::ProgramBuilder;
use memfleet_model::{Digest, Losses, Run};
use rayon::prelude::*;

use self::addresses::Addresses;
use self::file::{OpenFile, ReadRun};
use self::losses::LossTally;
use self::rebase::Modules;
use self::samples::RunSamples;
use self::stacks::Stacks;
use crate::read_ahead::reading_ahead;
use crate::{Binaries, BinaryError, InputError, Phase, Timings};

/// Enough work between two barriers, and few enough mapped pages.
const BATCH_BYTES_PER_THREAD: u64 = 24 << 20;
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
        builder: &mut ProgramBuilder,
    ) -> Losses {
        let reading = self.timings.start(Phase::Read);
        let mut batch = open_batch(take_batch(&mut files), OpenFile::open);
        drop(reading);
        while !batch.is_empty() {
            let next = take_batch(&mut files);
            let paths: Vec<_> = next.iter().map(|file| file.path).collect();
            batch = reading_ahead(&paths, || self.fold_batch(batch, next, ledger, builder));
        }
        self.addresses.iter().flatten().for_each(|addresses| addresses.add_roles(builder));
        self.losses.finish(&self.stacks.shapes.list, &self.modules, self.binaries)
    }

    /// Folds `batch`, and opens the files of the `next`.
    fn fold_batch<'f>(
        &mut self,
        batch: Batch,
        next: &[DumpFile<'f>],
        ledger: &mut impl Ledger,
        builder: &mut ProgramBuilder,
    ) -> Batch<'f> {
        let reading = self.timings.start(Phase::Read);
        let inputs: Vec<_> = batch.iter().map(|(file, _)| file.input).collect();
        let opened: Vec<_> = (batch.into_iter())
            .filter_map(|(file, it)| {
                Some((file, it.map_err(|e| ledger.reject(file.input, e)).ok()?))
            })
            .collect();
        let (build, modules, table) = (self.build, &self.modules, &self.stacks.table);
        let read: Vec<_> = (opened.par_iter().with_max_len(1))
            .map(|(file, open)| open.read(file.weight, build, modules, table))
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
        let mut next_batch = Vec::new();
        rayon::in_place_scope(|scope| {
            // Parts of adding take one thread, and this is work for the others.
            scope.spawn(|_| next_batch = open_batch(next, OpenFile::prepare));
            if !runs.is_empty() {
                self.add(runs, ledger, builder);
            }
        });
        let _reading = self.timings.start(Phase::Read);
        let verdicts: Vec<_> =
            opened.into_par_iter().map(|(file, it)| (file.input, it.close())).collect();
        for (input, verdict) in verdicts {
            verdict.unwrap_or_else(|error| ledger.reject(input, error.into()));
        }
        inputs.into_iter().for_each(|input| ledger.finish(input));
        next_batch
    }

    fn add(
        &mut self,
        mut runs: Vec<ReadRun>,
        ledger: &mut impl Ledger,
        builder: &mut ProgramBuilder,
    ) {
        let symbolizing = self.timings.start(Phase::Symbolize);
        let open = || Ok(Addresses::new(self.binaries, self.binaries.open_executable(self.build)?));
        let addresses = match self.addresses.get_or_insert_with(open) {
            Ok(addresses) => addresses,
            Err(error) => return runs.iter().for_each(|it| ledger.void(it.run.id, error, false)),
        };
        let dumps = runs.iter_mut().flat_map(|read| &mut read.dumps);
        self.stacks.learn(dumps, (addresses, &self.modules), builder);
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
        builder.add_runs(&samples);
    }
}

type Batch<'f> = Vec<(DumpFile<'f>, Result<OpenFile, InputError>)>;

fn open_batch<'f>(
    files: &[DumpFile<'f>],
    open: fn(&Path) -> Result<OpenFile, InputError>,
) -> Batch<'f> {
    files.par_iter().with_max_len(1).map(|file| (*file, open(file.path))).collect()
}

fn take_batch<'a, 'f>(files: &mut &'a [DumpFile<'f>]) -> &'a [DumpFile<'f>] {
    let threads = rayon::current_num_threads();
    let mut room = BATCH_BYTES_PER_THREAD * threads as u64;
    let fitting = files.iter().take(BATCH_FILES).take_while(|file| {
        let has_room = room > 0;
        room = room.saturating_sub(file.size);
        has_room
    });
    // Threads can share a dump, but each is quicker with one of its own.
    let count = fitting.count();
    let count = if count < threads { count } else { count.next_multiple_of(threads) };
    files.split_off(..count.min(files.len())).expect("they are some of the files")
}

/// A run is bad if it needs a module that cannot be read, or if faulty debug info leaves it no frame
/// at all. The flag says whether any of its stacks reached the builder.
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
