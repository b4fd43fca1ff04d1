//! One file of a batch: opened, cut into runs, checked and looked up.

use std::path::Path;

use memfleet_memprof::BuildId;
use memfleet_memprof::raw::Dump;
use memfleet_model::{Digest, DigestMap, Process, Run};
use rayon::prelude::*;

use super::read::ReadDump;
use super::rebase::Modules;
use super::repeats::forget_repeated_misses;
use crate::{InputError, Mapped, RawRun};

/// A run of a sound file.
pub(super) struct ReadRun<'a> {
    pub run: Run,
    pub dumps: Vec<ReadDump<'a>>,
}

pub(super) struct OpenFile {
    pub contents: Mapped,
    /// The hash of its first dump, if that is mapped in and hashed already.
    first_dump: Option<Digest>,
}

impl OpenFile {
    pub fn open(path: &Path) -> Result<Self, InputError> {
        Ok(Self { contents: Mapped::decompressed(path)?, first_dump: None })
    }

    /// Opens a file ahead of its turn, and hashes its first dump, which needs no table.
    pub fn prepare(path: &Path) -> Result<Self, InputError> {
        let contents = Mapped::decompressed(path)?;
        let first_dump = Dump::parse(&contents).ok().map(|dump| {
            contents.populate(dump.bytes);
            Digest::of(dump.bytes)
        });
        Ok(Self { contents, first_dump })
    }

    /// Returns the file's runs of `build`, and the other builds that it has runs of.
    pub fn read(
        &self,
        weight: u64,
        build: &BuildId,
        modules: &Modules,
        table: &DigestMap,
    ) -> Result<(Vec<ReadRun<'_>>, Vec<BuildId>), InputError> {
        let prepared = |offset: usize| self.first_dump.filter(|_| offset == 0);
        let read = RawRun::split(&self.contents).and_then(|runs| {
            let (own, others): (Vec<_>, Vec<_>) =
                runs.into_iter().partition(|it| it.build() == build);
            let own = own.par_iter().map(|raw| {
                let unprepared = raw.dumps.iter().filter(|(offset, _)| prepared(*offset).is_none());
                unprepared.for_each(|(_, dump)| self.contents.populate(dump.bytes));
                read_run(raw, prepared(raw.dumps[0].0), weight, modules, table)
            });
            let others = others.iter().map(|raw| raw.build().clone()).collect();
            Ok((own.collect::<Result<_, _>>()?, others))
        });
        // A file that changed under us looks damaged, so that cause comes first.
        self.contents.verify()?;
        read
    }
}

fn read_run<'a>(
    raw: &RawRun<'a>,
    known_id: Option<Digest>,
    weight: u64,
    modules: &Modules,
    table: &DigestMap,
) -> Result<ReadRun<'a>, InputError> {
    let read = |(offset, dump): &(usize, _)| {
        ReadDump::new(Clone::clone(dump), modules, table).map_err(InputError::in_dump(*offset))
    };
    let ((id, content), dumps) = rayon::join(
        || raw.digests(known_id),
        || raw.dumps.par_iter().map(read).collect::<Result<_, _>>(),
    );
    let mut dumps: Vec<ReadDump> = dumps?;
    forget_repeated_misses(&mut dumps);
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
