//! Sharded tries and the zero-copy index of memfleet.
//!
//! A [`ProgramBuilder`] takes one program's measurements in any order. An [`IndexWriter`] sorts
//! them into a form that depends only on their sum, and an [`Index`] reads that form in place.
//! Nothing here knows of DWARF or thresholds.

mod builder;
mod format;
mod ids;
mod index;
mod summary;
mod tally;

pub use builder::ProgramBuilder;
pub use builder::writer::IndexWriter;
pub use format::container::{FORMAT_VERSION, IndexError, MAGIC};
pub use ids::{FrameId, LocationId};
pub use index::Index;
pub use index::program::{Call, Pages, Place, Program};
pub use index::shard::{Shard, ShardNode};
pub use summary::ProgramSummary;
pub use tally::{LiveBytes, Measurement};
