//! Sorts the sound inputs by the program they go into.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use memfleet_ingest::Binaries;
use memfleet_memprof::BuildId;
use memfleet_merge::{Index, IndexedRuns, Overlap, Part};
use memfleet_model::Run;
use rayon::prelude::*;

use super::MergeError;
use crate::index_file::IndexFileError;
use crate::{Fate, IndexFile, InputFile, InputKind, Naming};

/// The name of profiles that lie beside no program.
const DEFAULT_PROGRAM: &str = "default";

/// What goes into one program.
#[derive(Default)]
pub(super) struct Sources {
    /// Each build's inputs, the largest first, since the longest copy of a run wins.
    pub dumps: BTreeMap<BuildId, Vec<usize>>,
    /// Each index, as a position in [`Indexes`], and the program's position in it.
    pub indexed: Vec<(usize, usize)>,
    /// Whether the LLVM profiles go here.
    pub profiles: bool,
}

/// The indexes among the inputs, each with its position there.
pub(super) struct Indexes<'a> {
    pub inputs: Vec<usize>,
    pub opened: Vec<(&'a IndexFile, Index<'a>)>,
    pub runs: IndexedRuns,
}

/// Maps the sound indexes. Those that cannot be are marked bad.
pub(super) fn map_indexes(files: &mut [InputFile]) -> Vec<(usize, IndexFile)> {
    let indexes =
        files.par_iter_mut().enumerate().filter(|(_, file)| file.is_sound(InputKind::Index));
    let open = |(input, file): (usize, &mut InputFile)| {
        let opened = IndexFile::open(&file.path);
        Some((input, opened.map_err(|error| file.fate = Fate::Skipped(error.into())).ok()?))
    };
    indexes.filter_map(open).collect()
}

impl<'a> Indexes<'a> {
    /// Reads their runs, and refuses overlaps.
    pub fn open(
        mapped: &'a [(usize, IndexFile)],
        files: &mut [InputFile],
    ) -> Result<Self, MergeError> {
        let (mut inputs, mut opened, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        for (input, file) in mapped {
            match read_runs(file, files[*input].weight) {
                Ok((index, part)) => {
                    inputs.push(*input);
                    opened.push((file, index));
                    parts.push(part);
                }
                Err(error) => files[*input].fate = Fate::Skipped(error.into()),
            }
        }
        let runs = IndexedRuns::resolve(parts).map_err(|Overlap { parts, cause }| {
            let [first, second] = parts.map(|part| files[inputs[part]].path.clone());
            MergeError::Conflict(first, second, cause)
        })?;
        Ok(Self { inputs, opened, runs })
    }

    /// The positions of those that no other contains.
    pub fn contributing(&self) -> impl Iterator<Item = usize> {
        (0..self.opened.len()).filter(|&part| !self.runs.is_contained(part))
    }
}

fn read_runs(file: &IndexFile, weight: u64) -> Result<(Index<'_>, Part), IndexFileError> {
    let index = file.index()?;
    let mut runs = Vec::new();
    for (position, program) in index.programs().iter().enumerate() {
        let weigh = |run: Run| (program.name.clone(), run.weighted(weight));
        runs.extend(index.runs(position)?.into_iter().map(weigh));
    }
    let checksum = index.checksum();
    Ok((index, Part { runs, checksum }))
}

/// Each program's sources, by name.
pub(super) fn plan(
    files: &[InputFile],
    indexes: &Indexes,
    naming: &Naming,
    binaries: &Binaries,
) -> BTreeMap<String, Sources> {
    let mut by_build = BTreeMap::<&BuildId, Vec<usize>>::new();
    for (input, file) in
        files.iter().enumerate().filter(|(_, file)| file.is_sound(InputKind::Dumps))
    {
        file.builds.iter().for_each(|build| by_build.entry(build).or_default().push(input));
    }
    let mut programs = BTreeMap::<String, Sources>::new();
    for (build, mut inputs) in by_build {
        inputs.sort_by_key(|&input| Reverse(files[input].size));
        let sources = programs.entry(naming.program(build, binaries)).or_default();
        sources.dumps.insert(build.clone(), inputs);
    }
    for part in indexes.contributing() {
        for (position, program) in indexes.opened[part].1.programs().iter().enumerate() {
            programs.entry(program.name.clone()).or_default().indexed.push((part, position));
        }
    }
    programs
}

/// The programs that LLVM profiles could belong to: the given name, else those of the dumps beside
/// them, else those of the indexes. Only if there is exactly one do they have a home.
pub(super) fn homes_for_profiles(
    files: &[InputFile],
    indexes: &Indexes,
    naming: &Naming,
    binaries: &Binaries,
) -> Vec<String> {
    let dumps = files.iter().filter(|file| file.is_sound(InputKind::Dumps));
    let builds: BTreeSet<_> = dumps.flat_map(|file| &file.builds).collect();
    let indexed = indexes.opened.iter().flat_map(|(_, index)| index.programs());
    let candidates: [BTreeSet<String>; 4] = [
        naming.name.iter().cloned().collect(),
        builds.into_iter().map(|build| naming.program(build, binaries)).collect(),
        indexed.map(|program| program.name.clone()).collect(),
        [DEFAULT_PROGRAM.to_owned()].into(),
    ];
    candidates.into_iter().find(|names| !names.is_empty()).into_iter().flatten().collect()
}
