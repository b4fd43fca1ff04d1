//! Adds LLVM profiles, from files and from memory, each as one run.

use std::borrow::Cow;
use std::path::Path;

use memfleet_ingest::{FoldListener, InputError, Mapped, Phase};
use memfleet_memprof::{Profile, indexed, yaml};
use memfleet_merge::ProgramBuilder;
use memfleet_model::{Run, profile_id};
use rayon::prelude::*;

use super::intake::Intake;
use super::outcome::MergeError;
use super::request::Merge;
use crate::survey::{path_of, refused_counters};
use crate::{Cause, CauseCode, InputFile, InputKind};

/// Reads an indexed or YAML profile. The error does not name the file.
pub fn read_profile(path: &Path) -> Result<Profile, Cause> {
    let contents = Mapped::decompressed(path)?;
    let profile = match contents.starts_with(&indexed::MAGIC) {
        true => indexed::read(&contents).map_err(|error| CauseCode::Invalid.with(error)),
        false => yaml::read(&contents).map_err(|error| CauseCode::Invalid.with(error)),
    };
    contents.verify().map_err(InputError::from)?;
    profile
}

/// The profiles of one attempt.
pub(super) struct Profiles<'a> {
    merge: &'a Merge<'a>,
    /// Positions among the files, and beyond them for profiles in memory.
    inputs: Vec<usize>,
    /// Those whose PGO counters were left out.
    pub with_counters: Vec<usize>,
}

impl<'a> Profiles<'a> {
    pub fn among(files: &[InputFile], merge: &'a Merge<'a>) -> Self {
        let is_profile = |file: &InputFile| {
            file.is_sound(InputKind::LlvmIndexed) || file.is_sound(InputKind::LlvmYaml)
        };
        let inputs = 0..files.len() + merge.profiles.len();
        let inputs = inputs.filter(|&input| files.get(input).is_none_or(is_profile)).collect();
        Self { merge, inputs, with_counters: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    pub fn add_to(&mut self, builder: &mut ProgramBuilder, intake: &mut Intake) {
        let timings = self.merge.timings();
        self.for_each(intake, |intake, input, profile, run| {
            if intake.claim(input, run) {
                let _summing = timings.start(Phase::Sum);
                builder.add_profile(profile, run);
            }
        });
    }

    /// Beside several programs, only a profile that an index already holds can be placed.
    pub fn refuse_unless_indexed(
        &mut self,
        programs: Vec<String>,
        intake: &mut Intake,
    ) -> Result<(), MergeError> {
        let mut homeless = None;
        intake.program = Default::default();
        self.for_each(intake, |intake, input, _, run| {
            if intake.ledger.is_indexed(run.id) {
                intake.claim(input, run);
            } else {
                homeless.get_or_insert(path_of(intake.files, input));
            }
        });
        homeless.map_or(Ok(()), |path| Err(MergeError::WhichProgram(path, programs)))
    }

    /// Reads one profile per thread at a time, and visits the sound ones.
    fn for_each(
        &mut self,
        intake: &mut Intake,
        mut visit: impl FnMut(&mut Intake, usize, &Profile, &Run),
    ) {
        let merge = self.merge;
        for inputs in self.inputs.chunks(rayon::current_num_threads()) {
            let reading = merge.timings().start(Phase::Read);
            let files = &*intake.files;
            let read = |&input: &usize| match files.get(input) {
                Some(file) => read_profile(&file.path).map(|it| (Cow::Owned(it), file.weight)),
                None => Ok((Cow::Borrowed(&merge.profiles[input - files.len()]), 1)),
            };
            let read: Vec<_> = inputs.par_iter().map(read).collect();
            drop(reading);
            for (&input, profile) in inputs.iter().zip(read) {
                let counts =
                    |profile: &Profile| profile.has_pgo_counters() && input < intake.files.len();
                match profile {
                    Err(cause) => intake.files[input].skip(cause),
                    Ok((profile, _)) if counts(&profile) && merge.refuse_counters => {
                        intake.files[input].skip(refused_counters());
                    }
                    Ok((profile, weight)) => {
                        self.with_counters.extend(counts(&profile).then_some(input));
                        let run = Run { id: profile_id(&profile), weight, process: None };
                        visit(intake, input, &profile, &run);
                    }
                }
                intake.finish(input);
            }
        }
    }
}
