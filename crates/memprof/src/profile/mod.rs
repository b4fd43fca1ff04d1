//! An LLVM MemProf profile in memory, about as compact as its indexed file.

mod allocations;
mod builder;
mod order;
mod stacks;
mod summary;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub use allocations::{Allocations, PortableMib, Schema};
pub use builder::ProfileBuilder;
pub(crate) use order::bucket_count;
pub(crate) use stacks::StackInterner;
pub use stacks::{DepthError, StackArray, StackId, Stacks, Tail};
pub use summary::MemProfSummary;

use crate::{DataAccess, Guid, Thresholds};

/// Canonical linkage names by GUID.
pub type FunctionNames = HashMap<Guid, Arc<str>>;

/// A call that the compiler may redirect to a clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// The call's inline chain.
    pub stack: StackId,
    /// The functions it was seen to call. The compiler considers the first three.
    pub callees: Arc<[Guid]>,
}

/// What the compiler looks up when it compiles one function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// The function.
    pub function: Guid,
    /// Rows of [`Profile::allocations`].
    pub allocations: Vec<u32>,
    /// The calls in the function, inlined ones included.
    pub call_sites: Vec<CallSite>,
}

/// An LLVM MemProf profile: what an indexed or YAML file holds.
///
/// Get one from [`indexed::read`](crate::indexed::read), [`yaml::read`](crate::yaml::read) or a
/// [`ProfileBuilder`].
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub(crate) stacks: Stacks,
    pub(crate) allocations: Allocations,
    pub(crate) records: Vec<Record>,
    pub(crate) summary: Option<MemProfSummary>,
    /// Whether a counted summary takes stacks that differ only in inlining for one context. LLVM
    /// does so when it shows version 2 or 3, but not when it writes version 4.
    pub(crate) summary_ignores_inlining: bool,
    pub(crate) thresholds: Thresholds,
    pub(crate) data_access: DataAccess,
    pub(crate) names: FunctionNames,
    pub(crate) has_pgo_counters: bool,
    pub(crate) file_hash: Option<u128>,
}

impl Profile {
    /// A profile of `records`, one per function, which it puts in the order LLVM would store them.
    ///
    /// The records must refer only to these `stacks`, and must list every row of `allocations`.
    pub fn new(stacks: Stacks, allocations: Allocations, records: Vec<Record>) -> Self {
        let records = order::in_llvm_order(records, |record| record.function.0);
        Self { stacks, allocations, records, ..Self::default() }
    }

    /// Sets the data-access records.
    pub fn with_data_access(self, data_access: DataAccess) -> Self {
        Self { data_access, file_hash: None, ..self }
    }

    /// Sets the names of functions.
    pub fn with_names(self, names: FunctionNames) -> Self {
        Self { names, file_hash: None, ..self }
    }

    /// Sets the summary, which is otherwise counted when it is needed.
    pub fn with_summary(self, summary: MemProfSummary) -> Self {
        Self { summary: Some(summary), ..self }
    }

    /// Sets the thresholds by which a summary is counted. A stored summary stays as it is.
    pub fn with_thresholds(self, thresholds: Thresholds) -> Self {
        Self { thresholds, ..self }
    }

    /// One record per function, in the order of the indexed file.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The stacks of allocations and call sites.
    pub fn stacks(&self) -> &Stacks {
        &self.stacks
    }

    /// The allocation sites that records list.
    pub fn allocations(&self) -> &Allocations {
        &self.allocations
    }

    /// The data-access records, in stored order.
    pub fn data_access(&self) -> &DataAccess {
        &self.data_access
    }

    /// The function names that are known. An indexed file has none.
    pub fn names(&self) -> &FunctionNames {
        &self.names
    }

    /// The XXH3-128 of the indexed file that this was read from, unless it was changed since.
    pub fn file_hash(&self) -> Option<u128> {
        self.file_hash
    }

    /// Whether the file also held PGO counters, which are not kept here.
    pub fn has_pgo_counters(&self) -> bool {
        self.has_pgo_counters
    }

    /// The stored summary, or else the one that llvm-profdata would count.
    pub fn summary(&self) -> MemProfSummary {
        self.summary.unwrap_or_else(|| {
            let mut hash = self.stacks.hasher(!self.summary_ignores_inlining);
            let (mut seen, mut summary) = (HashSet::default(), MemProfSummary::default());
            for (_, mib) in self.allocations.iter().filter(|&(stack, _)| seen.insert(hash(stack))) {
                let usage = mib.counters().usage;
                summary.add(self.thresholds.classify(usage), usage.bytes as u64);
            }
            summary
        })
    }
}
