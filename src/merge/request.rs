//! What a merge is asked to do.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memfleet_ingest::Timings;
use memfleet_memprof::Profile;

use crate::{Input, Naming};

/// What a bad input does to a merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FailureMode {
    /// One bad input fails the merge, after all bad inputs are named
    #[default]
    Any,
    /// Bad inputs are named and left out whole; the merge fails if none is good
    #[value(alias = "warn")]
    All,
}

/// A merge of dumps, indexes and LLVM profiles. It runs on rayon's current thread pool.
#[derive(Default)]
pub struct Merge<'a> {
    /// Files, and directories to search.
    pub inputs: Vec<Input>,
    /// Already symbolized profiles, each merged as one run.
    pub profiles: Vec<Profile>,
    /// ELF files, and directories to search for them.
    pub binaries: Vec<PathBuf>,
    /// Whether to fetch missing binaries from `DEBUGINFOD_URLS`.
    pub debuginfod: bool,
    /// What programs are called.
    pub naming: Naming,
    /// What a bad input does.
    pub failure_mode: FailureMode,
    /// Whether an input with PGO counters is bad. An LLVM profile of the result would lack them.
    pub refuse_counters: bool,
    /// Picks the files in input directories that the caller will overwrite. They are passed over.
    pub is_output: Option<&'a (dyn Fn(&Path) -> bool + Sync)>,
    /// Is called with the bytes of input that are done, and with their total.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    /// Collects the time that each phase takes.
    pub timings: Option<&'a Timings>,
}

impl Merge<'_> {
    pub(super) fn timings(&self) -> &Timings {
        static UNREAD: LazyLock<Timings> = LazyLock::new(Timings::default);
        self.timings.unwrap_or(&UNREAD)
    }
}
