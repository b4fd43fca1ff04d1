//! How dumps and profiles hand a run's counters to a merge.

use memfleet_memprof::Counters;

use crate::{ContextId, Run};

/// Who served an allocation, as far as hints are concerned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Allocator {
    /// `operator new`, called from instrumented code; or unknown, as in a profile.
    #[default]
    Hintable,
    /// `malloc` and its kin, called from instrumented code.
    Malloc,
    /// Any allocator, called from code that gave no frames.
    Foreign,
}

/// The MIBs of one run. A merge reads them on demand, so a mapped dump is never copied.
pub trait Samples: Sync {
    /// The run that made the allocations.
    fn run(&self) -> &Run;

    /// Lists each MIB's context and its key for [`Samples::sample`], sorted by context.
    fn keys(&self) -> &[(ContextId, u32)];

    /// Reads the MIB with this key.
    fn sample(&self, key: u32) -> (Counters, Allocator);

    /// Starts loading the MIB with this key into the cache.
    fn prefetch(&self, _key: u32) {}
}
