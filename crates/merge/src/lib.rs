//! Sharded tries and the zero-copy index of memfleet.
//!
//! A [`ProgramBuilder`] takes one program's measurements in any order. An [`IndexWriter`] sorts
//! them into a form that depends only on their sum, and an [`Index`] reads that form in place.
//! Nothing here knows of DWARF or thresholds.

mod builder;
mod index;
mod layout;
mod overlap;
mod packed;
mod program;
mod shard;
mod summary;
mod tally;
mod writer;

pub use builder::ProgramBuilder;
pub use index::{Index, Pages};
pub use layout::{FORMAT_VERSION, IndexError, MAGIC};
pub use overlap::{IndexedRun, IndexedRuns, Overlap, Part};
pub use program::{Call, FrameId, LocationId, Place, Program};
pub use shard::{Shard, ShardNode};
pub use summary::ProgramSummary;
pub use tally::{LiveBytes, Measurement};
pub use writer::IndexWriter;
