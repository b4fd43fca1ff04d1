//! One pass over the sound inputs, program by program.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use memfleet_ingest::{Binaries, DumpFile, FoldListener, Phase, fold};
use memfleet_merge::{IndexWriter, ProgramBuilder};

use super::intake::Intake;
use super::ledger::RunLedger;
use super::outcome::{MergeError, MergeOutcome};
use super::plan::{InputIndex, ProgramInputs, homes_for_profiles, map_indexes, open_indexes, plan};
use super::profiles::Profiles;
use super::request::Merge;
use crate::{CauseCode, Fate};

/// Writes an index to what `open` returns. Returns `None` if the merge must be retried.
pub(super) fn attempt<W: Write + Send>(
    merge: &Merge,
    binaries: &Binaries,
    outcome: &mut MergeOutcome,
    ledger: &mut RunLedger,
    open: impl FnOnce() -> io::Result<W>,
) -> Result<Option<W>, MergeError> {
    let files = &mut outcome.inputs;
    let used = files.iter_mut().filter(|it| matches!(it.fate, Fate::Merged | Fate::Duplicate));
    used.for_each(|file| file.fate = Fate::Unused);
    ledger.restart(|input| files[input].is_skipped());
    let output = open()?;
    let reading = merge.timings().start(Phase::Read);
    let mapped = map_indexes(files);
    let write = AssertUnwindSafe(|| {
        let indexes = open_indexes(&mapped, files, ledger)?;
        drop(reading);
        let (profiles, writer) = (Profiles::among(files, merge), IndexWriter::new(output)?);
        let intake = Intake::new(files, ledger, merge.progress);
        let mut pass = Pass { merge, binaries, intake, profiles, writer };
        pass.merge_programs(&indexes)?;
        let is_clean = pass.intake.close()?;
        outcome.counters_left_out = pass.profiles.with_counters;
        outcome.programs = pass.writer.programs().to_vec();
        Ok(is_clean.then(|| pass.writer.finish()).transpose()?)
    });
    // As in `IndexFile::read`, a panic is blamed on an index that changed while it was mapped.
    catch_unwind(write).unwrap_or_else(|panic| {
        let changed = mapped.iter().find_map(|(input, it)| Some((input, it.verify().err()?)));
        let Some((&input, error)) = changed else { resume_unwind(panic) };
        files[input].fate = Fate::Skipped(error.into());
        Ok(None)
    })
}

struct Pass<'a, W> {
    merge: &'a Merge<'a>,
    binaries: &'a Binaries,
    intake: Intake<'a>,
    profiles: Profiles<'a>,
    writer: IndexWriter<W>,
}

impl<W: Write + Send> Pass<'_, W> {
    fn merge_programs(&mut self, indexes: &[InputIndex]) -> Result<(), MergeError> {
        let (naming, binaries) = (&self.merge.naming, self.binaries);
        let mut programs = plan(self.intake.files, indexes, naming, binaries);
        let homes = homes_for_profiles(self.intake.files, indexes, naming, binaries);
        if let ([home], false) = (homes.as_slice(), self.profiles.is_empty()) {
            programs.entry(home.clone()).or_default().profiles = true;
        }
        programs.iter().try_for_each(|(name, inputs)| self.merge_program(name, inputs))?;
        indexes.iter().for_each(|index| self.settle_index(index));
        // Dumps that turned out bad must not decide where the profiles go.
        if !self.profiles.is_empty() {
            if homes != homes_for_profiles(self.intake.files, indexes, naming, binaries) {
                self.intake.must_retry = true;
            } else if homes.len() > 1 {
                self.profiles.refuse_unless_indexed(homes, &mut self.intake)?;
            }
        }
        Ok(())
    }

    fn merge_program(&mut self, name: &str, inputs: &ProgramInputs) -> io::Result<()> {
        let Self { merge, binaries, intake, profiles, writer } = self;
        let mut builder = ProgramBuilder::default();
        for (build, dumps) in &inputs.dumps {
            intake.program = (name.to_owned(), merge.naming.given(build, binaries).is_some());
            let files = dumps.iter().map(|&input| (input, &intake.files[input]));
            let files =
                Vec::from_iter(files.filter(|(_, it)| !it.is_skipped()).map(|(input, it)| {
                    DumpFile { input, path: it.path.clone(), weight: it.weight, size: it.size }
                }));
            fold(build, &files, binaries, merge.timings(), intake, &mut builder);
        }
        if inputs.profiles {
            intake.program = (name.to_owned(), merge.naming.name.is_some());
            profiles.add_to(&mut builder, intake);
        }
        for &(InputIndex { input, index, .. }, position) in &inputs.indexed {
            let _summing = merge.timings().start(Phase::Sum);
            let weight = intake.files[*input].weight;
            let is_alone = builder.is_empty() && inputs.indexed.len() == 1;
            match index.load(position).and_then(|program| Ok((program, index.runs(position)?))) {
                Ok((program, runs)) if is_alone && weight == 1 => writer.copy(&program, runs)?,
                Ok((program, runs)) => builder.add_program(&program, runs, weight),
                // The index has claimed its runs, so this leads to a retry without it.
                Err(error) => intake.files[*input].skip(CauseCode::Invalid.with(error)),
            }
        }
        let _indexing = merge.timings().start(Phase::Index);
        if builder.is_empty() { Ok(()) } else { writer.add(name, builder) }
    }

    fn settle_index(&mut self, InputIndex { input, file, index, is_contained }: &InputIndex) {
        let input_file = &mut self.intake.files[*input];
        if *is_contained {
            // It adds nothing, but its owner still needs to know that it is damaged.
            let loaded = (0..index.programs().len()).try_for_each(|it| index.load(it).map(drop));
            loaded.unwrap_or_else(|error| input_file.skip(CauseCode::Invalid.with(error)));
        } else if let Err(error) = file.verify() {
            input_file.skip(error);
        } else if input_file.fate == Fate::Unused {
            input_file.fate = Fate::Merged;
        }
        self.intake.finish(*input);
    }
}
