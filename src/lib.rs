//! Merges a fleet's LLVM MemProf heap dumps into one index, writes the profile that clang consumes,
//! and predicts what the next ThinLTO build will hint cold.
//!
//! This crate wires the pipeline. [`Merge`] turns inputs into an index, [`Export`] turns an index
//! into files, and the modules of [`report`] read one. The formats and the vocabulary are in
//! [`memprof`]. Inputs are memory-mapped: call [`handle_sigbus`] if they may shrink meanwhile.
//!
//! Dumps, profile files and already symbolized records in memory all merge the same way:
//!
//! ```
//! use memfleet::memprof::{Counters, ProfileBuilder, Thresholds, Usage};
//! use memfleet::{Export, Merge, Outputs};
//!
//! // One context from elsewhere: a table that is loaded once and never read.
//! let mut records = ProfileBuilder::default();
//! let stack = [records.frame("_Z10load_tablev", 2, 14), records.frame("main", 5, 3)];
//! let usage = Usage { allocations: 1, bytes: 4096, lifetime: 900_000, density: 0 };
//! records.add_context(&stack, &Counters { usage, ..Counters::default() })?;
//!
//! let merge = Merge {
//!     inputs: vec!["examples/fleet/dumps/inbox-host1.memprofraw".into()],
//!     binaries: vec!["examples/fleet/binaries".into()],
//!     profiles: vec![records.finish()],
//!     ..Merge::default()
//! };
//! let (outcome, merged) = merge.to_index();
//! let merged = merged?;
//! assert_eq!((outcome.programs[0].name.as_str(), outcome.programs[0].runs), ("inbox", 2));
//!
//! // What will the next build hint cold?
//! let index = merged.index()?;
//! let program = index.load(0)?;
//! let prediction = memfleet::hints::predict(&program, &Thresholds::default());
//! for context in program.context_ids() {
//!     let verdict = prediction.verdict(context);
//!     println!("{} {:?}: {}", program.context_hash(context), verdict.hint, verdict.reason.name());
//! }
//!
//! // The profile for clang appears whole, or not at all.
//! # let directory = tempfile::tempdir()?;
//! let mut outputs = Outputs::default();
//! Export::to(directory.path().join("inbox.memprofdata")).write(&index, &mut outputs)?;
//! outputs.commit()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cause;
mod export;
mod index_file;
mod lists;
mod merge;
mod naming;
mod output;
mod scan;
mod sniff;
mod survey;

pub use cause::{Cause, CauseCode};
pub use export::{Encoder, Export, ExportError, ExportFormat};
pub use index_file::{IndexFile, IndexFileError};
pub use lists::{Input, ListError, read_input_list, read_program_map};
pub use memfleet_hints as hints;
pub use memfleet_ingest::{Binaries, LinkedBinary, LinkedError, Phase, Timings, handle_sigbus};
pub use memfleet_memprof as memprof;
pub use memfleet_merge::{Index, Program, ProgramSummary};
pub use memfleet_model as model;
pub use memfleet_report as report;
pub use merge::{FailureMode, Merge, MergeError, MergeOutcome, MergeTotals, read_profile};
pub use naming::Naming;
pub use output::{OutputFile, Outputs, is_stream};
pub use scan::{Scan, ScannedBuild, ScannedInput, ScannedRun};
pub use sniff::{InputKind, kind_of};
pub use survey::{Fate, InputFile, list_files};
