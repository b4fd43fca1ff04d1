//! Folds the runs of one build into a `ProgramBuilder`.
//!
//! A fleet repeats itself, so the work on each stack is only a hash and a lookup, and everything else
//! is done once per distinct stack or address. Files are taken in batches, each in four steps:
//!
//! 1. In parallel, check every dump and look its stacks up in the table as it stands (`read`).
//! 2. Ask the [`FoldListener`] which runs count. Nothing has been added so far.
//! 3. Enter their new stacks, and symbolize those stacks' new addresses (`stacks`, `addresses`).
//! 4. In parallel, sort each run by context (`samples`), and hand the runs to the builder.
//!
//! During steps 3 and 4, idle threads read and hash the next batch's files (`pipeline`).

mod addresses;
mod file;
mod keys;
mod losses;
mod pipeline;
mod read;
mod rebase;
mod repeats;
mod samples;
mod stack_loss;
mod stacks;

use memfleet_memprof::BuildId;
use memfleet_merge::ProgramBuilder;
use memfleet_model::{Digest, Run};
use rayon::prelude::*;

use self::addresses::Addresses;
use self::file::ReadRun;
use self::losses::LossTally;
pub use self::pipeline::DumpFile;
use self::pipeline::{Opened, Pipeline, warming_cache};
use self::rebase::Modules;
use self::samples::RunSamples;
use self::stacks::StackTable;
use crate::{Binaries, BinaryError, InputError, Phase, Symbolizer, Timings};

/// Decides which runs count, and is told what becomes of each file.
pub trait FoldListener {
    /// Whether this run of a sound file is to be added, rather than known already.
    fn claim(&mut self, input: usize, run: &Run) -> bool;

    /// Reports that a claimed run cannot be symbolized. Only if `partly_added` was any of it added.
    fn reject_run(&mut self, run: Digest, error: &BinaryError, partly_added: bool);

    /// Reports a bad file. If runs of it were claimed, they may have been added.
    fn reject_file(&mut self, input: usize, error: InputError);

    /// Reports that a file also holds runs of another build.
    fn note_build(&mut self, input: usize, build: &BuildId);

    /// Reports that a file has been read.
    fn finish(&mut self, input: usize);
}

/// Adds to `builder` the runs in `files` whose executable is `build`, with the bytes that they lose.
pub fn fold(
    build: &BuildId,
    files: &[DumpFile],
    binaries: &Binaries,
    timings: &Timings,
    listener: &mut dyn FoldListener,
    builder: &mut ProgramBuilder,
) {
    let (modules, addresses, (stacks, losses)) = (Modules::new(build), None, Default::default());
    let mut fold =
        Fold { build, binaries, timings, listener, builder, modules, addresses, stacks, losses };
    rayon::in_place_scope(|scope| {
        let mut pipeline = Pipeline::new(scope, files);
        while !pipeline.upcoming.is_empty() {
            let reading = timings.start(Phase::Read);
            let batch = pipeline.next_batch();
            drop(reading);
            warming_cache(pipeline.upcoming, || fold.fold_batch(batch, &mut pipeline));
        }
    });
    fold.addresses.iter().flatten().for_each(|addresses| addresses.add_roles(fold.builder));
    fold.builder.add_losses(&fold.losses.finish(&fold.stacks.losses.list, &fold.modules, binaries));
}

struct Fold<'a> {
    build: &'a BuildId,
    binaries: &'a Binaries,
    timings: &'a Timings,
    listener: &'a mut dyn FoldListener,
    builder: &'a mut ProgramBuilder,
    modules: Modules,
    /// The executable is opened when the first run is claimed, so that known runs need no binary.
    addresses: Option<Result<Addresses<'a>, BinaryError>>,
    stacks: StackTable,
    losses: LossTally,
}

impl Fold<'_> {
    fn fold_batch(&mut self, batch: Vec<Opened>, pipeline: &mut Pipeline) {
        let listener = &mut *self.listener;
        let reading = self.timings.start(Phase::Read);
        let inputs: Vec<_> = batch.iter().map(|(file, _)| file.input).collect();
        let opened: Vec<_> = (batch.into_iter())
            .filter_map(|(file, it)| {
                Some((file, it.map_err(|e| listener.reject_file(file.input, e)).ok()?))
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
                    other_builds.iter().for_each(|build| listener.note_build(file.input, build));
                    runs.extend(own.into_iter().filter(|it| listener.claim(file.input, &it.run)));
                }
                Err(error) => listener.reject_file(file.input, error),
            }
        }
        drop(reading);
        // Parts of adding take only one thread, so this is when the others have time to read.
        pipeline.read_ahead();
        if !runs.is_empty() {
            self.add(runs);
        }
        let _reading = self.timings.start(Phase::Read);
        let verdicts: Vec<_> =
            opened.into_par_iter().map(|(file, it)| (file.input, it.contents.verify())).collect();
        for (input, verdict) in verdicts {
            verdict.unwrap_or_else(|error| self.listener.reject_file(input, error.into()));
        }
        inputs.into_iter().for_each(|input| self.listener.finish(input));
    }

    fn add(&mut self, mut runs: Vec<ReadRun>) {
        let Self { listener, builder, .. } = self;
        let symbolizing = self.timings.start(Phase::Symbolize);
        let open = || {
            Ok(Addresses::new(self.binaries, Symbolizer::of_executable(self.binaries, self.build)?))
        };
        let addresses = match self.addresses.get_or_insert_with(open) {
            Ok(addresses) => addresses,
            Err(error) => {
                return runs.iter().for_each(|it| listener.reject_run(it.run.id, error, false));
            }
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
                listener.reject_run(samples.run.id, &error, partly_added);
                false
            }
            None => true,
        });
        samples.iter().for_each(|samples| self.losses.add(samples));
        builder.add_runs(&samples);
    }
}

/// A run is bad if it needs a module that cannot be read, or if faulty debug info leaves it no frame
/// at all. The flag says whether any of its stacks reached the builder.
fn symbolization_error(
    samples: &RunSamples,
    stacks: &StackTable,
    addresses: &Addresses,
) -> Option<(BinaryError, bool)> {
    let losses = stacks.losses.list.iter().zip(&samples.bytes_by_loss);
    let losses = losses.filter_map(|(loss, bytes)| bytes.map(|_| loss));
    let has_frames = losses.clone().any(|loss| loss.unattributed.is_none());
    let failed = losses.clone().find_map(|loss| addresses.error(loss.failed?, None));
    let fault = losses.filter_map(|loss| loss.fault()).max_by_key(|&(_, cause)| cause);
    let frameless =
        || fault.filter(|_| !has_frames).and_then(|it| addresses.error(it.0, Some(it.1)));
    Some((failed.or_else(frameless)?, has_frames))
}
