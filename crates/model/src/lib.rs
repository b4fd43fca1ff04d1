//! memfleet's model of runs and contexts, and the interface through which they are merged.

mod digest_map;
mod prefetch;
mod profile;
mod run;
mod source;

pub use digest_map::DigestMap;
pub use memfleet_memprof::{Digest, Jagged};
pub use prefetch::{prefetch, prefetch_all};
pub use run::{Losses, ModuleLoss, NoFrameReason, Process, Run, RunConflict};
pub use source::{
    Allocator, CallId, CallTraits, CodeSize, ContextId, NamedFrame, Samples, Sink, Source, Step,
};
