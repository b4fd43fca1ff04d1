//! LLVM MemProf's vocabulary and byte formats. Nothing here touches files or starts threads.

pub mod build_log;
mod counters;
mod data_access;
mod digest_map;
mod field;
mod frame;
mod identity;
pub mod indexed;
mod jagged;
mod prefetch;
mod profile;
pub mod raw;
mod run;
mod source;
mod thresholds;
pub mod yaml;

pub use counters::{Counters, Means, Span, Usage};
pub use data_access::{DataAccess, DataId, SampledData};
pub use digest_map::DigestMap;
pub use field::Field;
pub use frame::{ContextHash, Frame, Guid, Location, LocationHash, canonical_name};
pub use identity::{BuildId, Digest};
pub use jagged::Jagged;
pub use prefetch::{prefetch, prefetch_all};
pub use profile::{
    Allocations, CallSite, DepthError, FunctionNames, Mib, Profile, ProfileBuilder, Record, Schema,
    StackArray, StackId, Stacks, Summary, Tail,
};
pub use run::{Blindness, Losses, ModuleLoss, Process, Run, RunConflict};
pub use source::{
    Allocator, CallId, CallTraits, CodeSize, ContextId, MAX_CONTEXT_FRAMES, MAX_INLINE_DEPTH,
    NamedFrame, Samples, Sink, Source, Step,
};
pub use thresholds::{AllocType, Thresholds};
