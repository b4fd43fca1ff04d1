//! Merges a fleet's LLVM MemProf heap dumps into one index, writes the profile that clang consumes,
//! and predicts what the next ThinLTO build will hint cold.
//!
//! This crate wires the pipeline. [`Merge`] turns inputs into an index, [`Export`] turns an index
//! into files, and the modules of [`report`] read one. The formats and the vocabulary are in
//! [`memprof`].

mod export;
mod index_file;
mod lists;
mod merge;
mod naming;
mod output;
mod scan;
mod sniff;
mod survey;

pub use export::{Encoder, Export, ExportError, Format};
pub use index_file::{IndexFile, IndexFileError};
pub use lists::{Input, ListError, read_input_list, read_program_map};
pub use memfleet_ingest::{Phase, Timings};
pub use memfleet_memprof as memprof;
pub use memfleet_merge::{Index, Program, ProgramSummary};
pub use memfleet_report as report;
pub use merge::{FailureMode, Merge, MergeError, Outcome, Totals, read_profile};
pub use naming::Naming;
pub use output::{OutputFile, Outputs, is_stream};
pub use scan::{Scan, ScannedBuild, ScannedRun};
pub use sniff::{Kind, kind_of};
pub use survey::{Fate, InputFile};
