//! memfleet's own model of runs, calls and contexts, and the containers that its crates share.

mod call;
mod digest;
mod digest_map;
mod jagged;
mod prefetch;
mod profile_id;
mod run;
mod samples;

pub use call::{CallId, CallTraits, CodeSize, ContextId, NamedFrame, Step};
pub use digest::Digest;
pub use digest_map::DigestMap;
pub use jagged::Jagged;
pub use prefetch::{prefetch, prefetch_all};
pub use profile_id::profile_id;
pub use run::{Losses, ModuleLoss, NoFrameReason, Process, Run};
pub use samples::{Allocator, Samples};
