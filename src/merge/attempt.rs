//! One pass over the sound inputs, program by program.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use memfleet_ingest::{Binaries, DumpFile, Fold, Ledger as _, Phase};
use memfleet_memprof::BuildId;
use memfleet_merge::{IndexWriter, ProgramBuilder};

use super::ledger::{Hindsight, Ledger};
use super::plan::{Indexes, Sources, homes_for_profiles, map_indexes, plan};
use super::profiles::Profiles;
use super::{Merge, MergeError, MergeOutcome};
use crate::{Fate, IndexFile, IndexFileError};

pub(super) struct Attempt<'a> {
    merge: &'a Merge<'a>,
    binaries: &'a Binaries,
    outcome: &'a mut MergeOutcome,
    hindsight: &'a mut Hindsight,
}

impl<'a> Attempt<'a> {
    pub fn new(
        merge: &'a Merge<'a>,
        binaries: &'a Binaries,
        outcome: &'a mut MergeOutcome,
        hindsight: &'a mut Hindsight,
    ) -> Self {
        let used = |fate: &Fate| matches!(fate, Fate::Merged | Fate::Duplicate);
        let fates = outcome.inputs.iter_mut().map(|input| &mut input.fate);
        fates.filter(|fate| used(fate)).for_each(|fate| *fate = Fate::Unused);
        Self { merge, binaries, outcome, hindsight }
    }

    /// Writes an index. `None` if it cannot stand, and another attempt is needed.
    pub fn run<W: Write + Send>(mut self, output: W) -> Result<Option<W>, MergeError> {
        let reading = self.merge.timings().start(Phase::Read);
        let mapped = map_indexes(&mut self.outcome.inputs);
        drop(reading);
        // As in `IndexFile::read`, an index that turns to zeros may cause a panic, and is then to blame.
        catch_unwind(AssertUnwindSafe(|| self.write(&mapped, output))).unwrap_or_else(|panic| {
            let changed = mapped.iter().find_map(|(input, it)| Some((input, it.verify().err()?)));
            let Some((&input, error)) = changed else { resume_unwind(panic) };
            self.outcome.inputs[input].fate = Fate::Skipped(error.into());
            Ok(None)
        })
    }

    fn write<W: Write + Send>(
        &mut self,
        mapped: &[(usize, IndexFile)],
        output: W,
    ) -> Result<Option<W>, MergeError> {
        let Self { merge, binaries, outcome, hindsight } = self;
        let files = &mut outcome.inputs;
        let reading = merge.timings().start(Phase::Read);
        let indexes = Indexes::open(mapped, files)?;
        drop(reading);
        let mut programs = plan(files, &indexes, &merge.naming, binaries);
        let mut profiles = Profiles::among(files, merge);
        let homes = homes_for_profiles(files, &indexes, &merge.naming, binaries);
        if let ([home], false) = (homes.as_slice(), profiles.is_empty()) {
            programs.entry(home.clone()).or_default().profiles = true;
        }

        let ledger =
            Ledger::new(files, hindsight, (&indexes.runs, &indexes.inputs), merge.progress);
        let writer = IndexWriter::new(output)?;
        let mut pass = Pass { merge, binaries, indexes: &indexes, ledger, writer };
        for (name, sources) in &programs {
            pass.merge_program(name, sources, &mut profiles)?;
        }
        pass.settle_indexes();
        let Pass { mut ledger, writer, .. } = pass;
        // Dumps that turned out bad have no say in where profiles go.
        if !profiles.is_empty() {
            if homes != homes_for_profiles(ledger.files, &indexes, &merge.naming, binaries) {
                ledger.spoil();
            } else if homes.len() > 1 {
                profiles.refuse_unless_indexed(homes, &mut ledger)?;
            }
        }
        let stands = ledger.close()?;
        outcome.counters_left_out = profiles.with_counters;
        outcome.programs = writer.programs().to_vec();
        Ok(stands.then(|| writer.finish()).transpose()?)
    }
}

struct Pass<'a, W> {
    merge: &'a Merge<'a>,
    binaries: &'a Binaries,
    indexes: &'a Indexes<'a>,
    ledger: Ledger<'a>,
    writer: IndexWriter<W>,
}

impl<W: Write + Send> Pass<'_, W> {
    fn merge_program(
        &mut self,
        name: &str,
        sources: &Sources,
        profiles: &mut Profiles,
    ) -> Result<(), MergeError> {
        let mut builder = ProgramBuilder::default();
        for (build, inputs) in &sources.dumps {
            let is_named = self.merge.naming.given(build, self.binaries).is_some();
            self.ledger.program = (name.to_owned(), is_named);
            self.fold(build, inputs, &mut builder);
        }
        if sources.profiles {
            self.ledger.program = (name.to_owned(), self.merge.naming.name.is_some());
            profiles.add_to(&mut builder, &mut self.ledger);
        }
        for &(part, position) in &sources.indexed {
            let _summing = self.merge.timings().start(Phase::Sum);
            let (input, (_, index)) = (self.indexes.inputs[part], &self.indexes.opened[part]);
            let weight = self.ledger.files[input].weight;
            match index.load(position).and_then(|program| Ok((program, index.runs(position)?))) {
                Ok((program, runs))
                    if builder.is_empty() && sources.indexed.len() == 1 && weight == 1 =>
                {
                    self.writer.copy(&program, runs)?;
                }
                Ok((program, runs)) => builder.add_program(&program, runs, weight),
                Err(error) => self.reject_index(input, error.into()),
            }
        }
        let _indexing = self.merge.timings().start(Phase::Index);
        if !builder.is_empty() {
            self.writer.add(name, builder)?;
        }
        Ok(())
    }

    fn fold(&mut self, build: &BuildId, inputs: &[usize], builder: &mut ProgramBuilder) {
        let files: Vec<_> = inputs.iter().map(|&input| self.ledger.files[input].clone()).collect();
        let files: Vec<_> = (files.iter().zip(inputs))
            .filter(|(file, _)| !matches!(file.fate, Fate::Skipped(_)))
            .map(|(it, &input)| DumpFile {
                input,
                path: &it.path,
                weight: it.weight,
                size: it.size,
            })
            .collect();
        let fold = Fold::new(build, self.binaries, self.merge.timings());
        let losses = fold.run(&files, &mut self.ledger, builder);
        builder.add_losses(&losses);
    }

    fn settle_indexes(&mut self) {
        for (part, (file, index)) in self.indexes.opened.iter().enumerate() {
            let input = self.indexes.inputs[part];
            if self.indexes.runs.is_contained(part) {
                // It adds nothing, but its owner still needs to know that it is damaged.
                let mut programs = 0..index.programs().len();
                if let Err(error) = programs.try_for_each(|it| index.load(it).map(drop)) {
                    self.ledger.skip(input, Fate::Skipped(IndexFileError::from(error).into()));
                }
            } else if let Err(error) = file.verify() {
                self.reject_index(input, error);
            } else if self.ledger.files[input].fate == Fate::Unused {
                self.ledger.files[input].fate = Fate::Merged;
            }
            self.ledger.finish(input);
        }
    }

    /// Its other programs may have been added, and its runs have kept their copies out.
    fn reject_index(&mut self, input: usize, error: IndexFileError) {
        self.ledger.skip(input, Fate::Skipped(error.into()));
        self.ledger.spoil();
    }
}
