//! Multiplies real dumps into a fleet of any size.
//!
//! Each new program is modelled on one workload, and each of its builds is that workload's binary
//! under a new build id. Each run is one of the workload's dumps, loaded at a new address and with
//! varied counters. So runs and builds grow while a program's distinct contexts stay the same.

use std::fs;
use std::num::NonZero;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use memfleet::memprof::raw::Header;
use memfleet::memprof::raw::synthetic::{OwnedDump, OwnedRecord};
use memfleet::memprof::{BuildId, Field};
use memfleet::model::Digest;
use rayon::prelude::*;

use super::corpus::Workload;
use super::{map, named};

const PAGE: u64 = 4096;
const ZSTD_LEVEL: i32 = 3;

/// The sums that grow when a context allocates more blocks of the same kind.
const SUMS: [Field; 6] = [
    Field::AllocCount,
    Field::TotalAccessCount,
    Field::TotalSize,
    Field::TotalLifetime,
    Field::TotalAccessDensity,
    Field::TotalLifetimeAccessDensity,
];

/// What grows when each block is touched more often.
const ACCESSES: [Field; 9] = [
    Field::TotalAccessCount,
    Field::MinAccessCount,
    Field::MaxAccessCount,
    Field::TotalAccessDensity,
    Field::MinAccessDensity,
    Field::MaxAccessDensity,
    Field::TotalLifetimeAccessDensity,
    Field::MinLifetimeAccessDensity,
    Field::MaxLifetimeAccessDensity,
];

/// The fleet to make. The same recipe and workloads give the same bytes.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Recipe {
    /// Programs, modelled on the source programs in turn [default: one for each]
    #[arg(long, value_name = "N")]
    pub programs: Option<NonZero<usize>>,
    /// Builds of each program [default: 1]
    #[arg(long, value_name = "N")]
    pub builds: Option<NonZero<usize>>,
    /// Runs of each build [default: one for each source dump]
    #[arg(long, value_name = "N")]
    pub runs: Option<NonZero<usize>>,
    /// Keep only this many stacks in each dump
    #[arg(long, value_name = "N")]
    pub stacks: Option<NonZero<usize>>,
    /// Compress the dumps
    #[arg(long)]
    pub zst: bool,
    /// Another seed gives other runs and builds
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
}

/// A fleet on disk.
#[derive(Clone, Debug)]
pub struct Fleet {
    /// Holds `PROGRAM/host-RUN-build-BUILD.memprofraw`.
    pub dumps: PathBuf,
    /// Holds `BUILD_ID/PROGRAM`.
    pub binaries: PathBuf,
    /// The programs' names.
    pub programs: Vec<String>,
}

struct Variant {
    program: usize,
    number: usize,
    id: BuildId,
}

impl Recipe {
    /// Writes the fleet into a new directory.
    pub fn generate(&self, workloads: &[Workload], root: &Path) -> Result<Fleet> {
        ensure!(!workloads.is_empty(), "there is no dump to multiply");
        let programs = 0..self.programs.map_or(workloads.len(), NonZero::get);
        let name =
            |program: usize| format!("{}-{program:03}", workloads[program % workloads.len()].name);
        let fleet = Fleet {
            dumps: root.join("dumps"),
            binaries: root.join("binaries"),
            programs: programs.clone().map(name).collect(),
        };
        fs::create_dir(root).with_context(|| named(root))?;
        for (first, workload) in programs.clone().zip(workloads) {
            let modelled = programs.clone().skip(first).step_by(workloads.len());
            let builds = self.write_binaries(workload, modelled, &fleet)?;
            self.write_dumps(workload, &builds, &fleet)?;
        }
        Ok(fleet)
    }

    fn write_binaries(
        &self,
        workload: &Workload,
        programs: impl Iterator<Item = usize>,
        fleet: &Fleet,
    ) -> Result<Vec<Variant>> {
        let dump = &workload.dumps[0];
        let original = Header::parse(&map(dump)?).with_context(|| named(dump))?.build;
        // Linkers put the note at the start of the file, before anything that could repeat it.
        let note = memchr::memmem::find(&map(&workload.binary)?, &original.0)
            .with_context(|| format!("{} is not build {original}", named(&workload.binary)))?;
        let mut builds = Vec::new();
        for program in programs {
            let name = &fleet.programs[program];
            fs::create_dir_all(fleet.dumps.join(name))?;
            for number in 0..self.builds.map_or(1, NonZero::get) {
                let mut id = original.clone();
                self.rng(&[program, number]).fill(&mut id.0);
                let copy = fleet.binaries.join(id.to_string()).join(name);
                copy_patched(&workload.binary, &copy, note, &id).with_context(|| named(&copy))?;
                builds.push(Variant { program, number, id });
            }
        }
        Ok(builds)
    }

    /// Builds start at different source dumps, so that even one run of each uses them all.
    fn write_dumps(&self, workload: &Workload, builds: &[Variant], fleet: &Fleet) -> Result<()> {
        let sources = workload.dumps.len();
        let runs = self.runs.map_or(sources, NonZero::get);
        let total = builds.len() * runs;
        workload.dumps.par_iter().enumerate().take(total).try_for_each(|(first, source)| {
            let model = OwnedDump::parse(&map(source)?).with_context(|| named(source))?;
            (first..total).step_by(sources).try_for_each(|serial| {
                let (build, run) = (&builds[serial / runs], serial % runs);
                let name = format!("host-{run:06}-build-{:04}.memprofraw", build.number);
                let path = fleet.dumps.join(&fleet.programs[build.program]).join(name);
                self.save(&self.vary(&model, build, run), &path).with_context(|| named(&path))
            })
        })
    }

    fn vary(&self, model: &OwnedDump, build: &Variant, run: usize) -> OwnedDump {
        let mut rng = self.rng(&[build.program, build.number, run]);
        // The runtime lists stacks in the order of a hash, so neighbours are a fair sample.
        let all = model.records.len();
        let kept = self.stacks.map_or(all, |stacks| stacks.get().min(all));
        let records = model.records[rng.usize(..=all - kept)..][..kept].to_vec();
        let mut dump = OwnedDump { records, segments: model.segments.clone(), ..*model };
        let own = dump.segments.iter_mut().filter(|it| it.build == model.segments[0].build);
        own.for_each(|segment| segment.build = build.id.clone());
        // Runs of one build that shared an address would pass for forks.
        dump.relocate((1 + run as u64) * PAGE);
        let salt = rng.u64(..);
        for record in &mut dump.records {
            record.stack_id ^= salt;
            scale(record, &SUMS, rng.u64(1..=3));
            scale(record, &ACCESSES, rng.u64(1..=2));
        }
        dump
    }

    fn save(&self, dump: &OwnedDump, path: &Path) -> std::io::Result<()> {
        let bytes = dump.to_bytes();
        if self.zst {
            fs::write(path.with_added_extension("zst"), zstd::bulk::compress(&bytes, ZSTD_LEVEL)?)
        } else {
            fs::write(path, bytes)
        }
    }

    /// A generator of its own for each build and run, so that the order of work changes nothing.
    fn rng(&self, place: &[usize]) -> Rng {
        let words = place.iter().map(|&number| number as u64).chain([self.seed]);
        Rng::with_seed(Digest::of(&Vec::from_iter(words.flat_map(u64::to_le_bytes))).0 as u64)
    }
}

/// Multiplies all of `fields`, or none if one would overflow, so that they stay consistent.
fn scale(record: &mut OwnedRecord, fields: &[Field], factor: u64) {
    if fields.iter().all(|&field| record.fields[field as usize] <= field.limit() / factor) {
        fields.iter().for_each(|&field| record.fields[field as usize] *= factor);
    }
}

/// `io::copy` shares the unchanged blocks with the original where the file system can.
fn copy_patched(binary: &Path, copy: &Path, offset: usize, id: &BuildId) -> Result<()> {
    copy.parent().map(fs::create_dir_all).transpose()?;
    let mut copy = fs::File::create(copy)?;
    std::io::copy(&mut fs::File::open(binary)?, &mut copy)?;
    Ok(copy.write_all_at(&id.0, offset as u64)?)
}
