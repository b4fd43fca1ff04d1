//! What the benchmarks share.

pub mod corpus;
pub mod fleet;
pub mod measure;
pub mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use memfleet::model::Digest;
use memfleet_ingest::Mapped;
use rayon::prelude::*;

/// Small enough that even one dump keeps every thread busy.
const HASH_CHUNK: usize = 1 << 20;

/// The command line, less the `--bench` that cargo adds to it.
pub fn parse_args<Args: Parser>() -> Args {
    Args::parse_from(std::env::args_os().filter(|arg| arg != "--bench"))
}

/// Every file under `root`, in the order of names, or `root` itself if it is a file.
pub fn files(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// The bytes in some files.
pub fn total_size(files: &[PathBuf]) -> Result<u64> {
    files.iter().map(|file| Ok(file.metadata().with_context(|| named(file))?.len())).sum()
}

/// Maps a file, as memfleet does.
pub fn map(file: &Path) -> Result<Mapped> {
    Mapped::open(file).with_context(|| named(file))
}

/// Maps and hashes files on the current thread pool: the least that any merge has to do.
pub fn hash(files: &[PathBuf]) -> Result<u128> {
    let hash_file = |file: &PathBuf| {
        let mapped = map(file)?;
        let hash_chunk = |chunk: &[u8]| {
            mapped.populate(chunk);
            Digest::of(chunk).0
        };
        Ok(mapped.par_chunks(HASH_CHUNK).map(hash_chunk).reduce(|| 0, u128::wrapping_add))
    };
    files.par_iter().map(hash_file).try_reduce(|| 0, |a, b| Ok(a.wrapping_add(b)))
}

/// A path as an error names it.
pub fn named(path: &Path) -> String {
    path.display().to_string()
}
