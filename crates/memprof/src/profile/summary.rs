//! LLVM's `MemProfSummary`.

use crate::AllocType;

/// How many contexts there are of each type, and how large the largest is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemProfSummary {
    /// All contexts.
    pub contexts: u64,
    /// The cold ones.
    pub cold_contexts: u64,
    /// The hot ones.
    pub hot_contexts: u64,
    /// The largest `TotalSize` of a cold context: the one figure that the compiler reads.
    pub max_cold_size: u64,
    /// The largest `TotalSize` of a context that is neither cold nor hot.
    pub max_warm_size: u64,
    /// The largest `TotalSize` of a hot context.
    pub max_hot_size: u64,
}

impl MemProfSummary {
    /// Counts one context.
    #[inline]
    pub fn add(&mut self, alloc_type: AllocType, size: u64) {
        self.contexts += 1;
        self.cold_contexts += u64::from(alloc_type == AllocType::Cold);
        self.hot_contexts += u64::from(alloc_type == AllocType::Hot);
        let largest = match alloc_type {
            AllocType::Cold => &mut self.max_cold_size,
            AllocType::NotCold => &mut self.max_warm_size,
            AllocType::Hot => &mut self.max_hot_size,
        };
        *largest = size.max(*largest);
    }

    /// Counts the contexts of `other`, none of which is counted yet.
    pub fn merge(&mut self, other: &Self) {
        self.contexts += other.contexts;
        self.cold_contexts += other.cold_contexts;
        self.hot_contexts += other.hot_contexts;
        self.max_cold_size = self.max_cold_size.max(other.max_cold_size);
        self.max_warm_size = self.max_warm_size.max(other.max_warm_size);
        self.max_hot_size = self.max_hot_size.max(other.max_hot_size);
    }

    /// The fields in the order of both file formats.
    pub(crate) fn fields_mut(&mut self) -> [&mut u64; 6] {
        [
            &mut self.contexts,
            &mut self.cold_contexts,
            &mut self.hot_contexts,
            &mut self.max_cold_size,
            &mut self.max_warm_size,
            &mut self.max_hot_size,
        ]
    }
}
