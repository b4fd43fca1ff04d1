//! LLVM MemProf's vocabulary and byte formats. Nothing here touches files or starts threads.

mod build_id;
pub mod build_log;
mod counters;
mod data_access;
mod field;
mod frame;
pub mod indexed;
mod profile;
pub mod raw;
mod thresholds;
pub mod yaml;

pub use build_id::BuildId;
pub use counters::{Counters, Means, Span, Usage};
pub use data_access::{DataAccess, DataId, SampledData};
pub use field::Field;
pub use frame::{
    ContextHash, Frame, Guid, Location, LocationHash, MAX_CONTEXT_FRAMES, MAX_INLINE_DEPTH,
    canonical_name, is_thunk,
};
pub use profile::{
    Allocations, CallSite, DepthError, FunctionNames, MemProfSummary, PortableMib, Profile,
    ProfileBuilder, Record, Schema, StackArray, StackId, Stacks, Tail,
};
pub use thresholds::{AllocType, Thresholds};
