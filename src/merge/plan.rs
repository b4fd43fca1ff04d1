//! Sorts the sound inputs by the program they go into.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use memfleet_ingest::Binaries;
use memfleet_memprof::BuildId;
use memfleet_merge::Index;
use rayon::prelude::*;

use super::ledger::{Claim, RunLedger};
use super::outcome::MergeError;
use crate::{IndexFile, IndexFileError, InputFile, InputKind, Naming};

/// The name of profiles that lie beside no program.
const DEFAULT_PROGRAM: &str = "default";

/// What goes into one program.
#[derive(Default)]
pub(super) struct ProgramInputs<'a> {
    /// Each build's inputs. The largest come first, since the longest copy of a run wins.
    pub dumps: BTreeMap<BuildId, Vec<usize>>,
    /// Each index that has the program, and the program's position in it.
    pub indexed: Vec<(&'a InputIndex<'a>, usize)>,
    /// Whether the LLVM profiles go here.
    pub profiles: bool,
}

/// An index among the inputs.
pub(super) struct InputIndex<'a> {
    pub input: usize,
    pub file: &'a IndexFile,
    pub index: Index<'a>,
    /// Whether another index holds all its runs, so that it adds nothing.
    pub is_contained: bool,
}

/// Maps the sound indexes, and marks as bad those that cannot be mapped.
pub(super) fn map_indexes(files: &mut [InputFile]) -> Vec<(usize, IndexFile)> {
    let open = |(input, file): (usize, &mut InputFile)| {
        let opened = file.is_sound(InputKind::Index).then(|| IndexFile::open(&file.path))?;
        Some((input, opened.map_err(|error| file.skip(error)).ok()?))
    };
    files.par_iter_mut().enumerate().filter_map(open).collect()
}

/// Opens the mapped indexes, and claims their runs.
pub(super) fn open_indexes<'a>(
    mapped: &'a [(usize, IndexFile)],
    files: &mut [InputFile],
    ledger: &mut RunLedger,
) -> Result<Vec<InputIndex<'a>>, MergeError> {
    let (mut indexes, mut claims) = (Vec::new(), Vec::new());
    for &(input, ref file) in mapped {
        match read_runs(input, file, files[input].weight) {
            Ok((index, runs)) => {
                claims.push((runs, index.checksum()));
                indexes.push(InputIndex { input, file, index, is_contained: false });
            }
            Err(error) => files[input].skip(error),
        }
    }
    let contained = ledger.claim_indexes(claims).map_err(|it| MergeError::conflict(files, it))?;
    indexes.iter_mut().for_each(|it| it.is_contained = contained.contains(&it.input));
    Ok(indexes)
}

fn read_runs(
    input: usize,
    file: &IndexFile,
    weight: u64,
) -> Result<(Index<'_>, Vec<Claim>), IndexFileError> {
    let (index, mut claims) = (file.index()?, Vec::new());
    for (position, program) in index.programs().iter().enumerate() {
        let runs = index.runs(position)?.into_iter();
        claims.extend(runs.map(|run| Claim::new(input, &program.name, run.weighted(weight), true)));
    }
    Ok((index, claims))
}

/// Sorts the inputs by the name of their program.
pub(super) fn plan<'a>(
    files: &[InputFile],
    indexes: &'a [InputIndex],
    naming: &Naming,
    binaries: &Binaries,
) -> BTreeMap<String, ProgramInputs<'a>> {
    let mut by_build = BTreeMap::<&BuildId, Vec<usize>>::new();
    for (input, file) in
        files.iter().enumerate().filter(|(_, file)| file.is_sound(InputKind::Dumps))
    {
        file.builds.iter().for_each(|build| by_build.entry(build).or_default().push(input));
    }
    let mut programs = BTreeMap::<String, ProgramInputs>::new();
    for (build, mut inputs) in by_build {
        inputs.sort_by_key(|&input| Reverse(files[input].size));
        let sources = programs.entry(naming.program(build, binaries)).or_default();
        sources.dumps.insert(build.clone(), inputs);
    }
    for part in indexes.iter().filter(|it| !it.is_contained) {
        for (position, program) in part.index.programs().iter().enumerate() {
            programs.entry(program.name.clone()).or_default().indexed.push((part, position));
        }
    }
    programs
}

/// The programs that LLVM profiles could belong to: the given name, else those of the dumps beside
/// them, else those of the indexes. The profiles can be merged only if there is just one.
pub(super) fn homes_for_profiles(
    files: &[InputFile],
    indexes: &[InputIndex],
    naming: &Naming,
    binaries: &Binaries,
) -> Vec<String> {
    let dumps = files.iter().filter(|file| file.is_sound(InputKind::Dumps));
    let builds: BTreeSet<_> = dumps.flat_map(|file| &file.builds).collect();
    let indexed = indexes.iter().flat_map(|it| it.index.programs());
    let candidates: [BTreeSet<String>; 4] = [
        naming.name.iter().cloned().collect(),
        builds.into_iter().map(|build| naming.program(build, binaries)).collect(),
        indexed.map(|program| program.name.clone()).collect(),
        [DEFAULT_PROGRAM.to_owned()].into(),
    ];
    candidates.into_iter().find(|names| !names.is_empty()).into_iter().flatten().collect()
}
