//! The flags among which `advise` chooses.

use memfleet_memprof::Thresholds;

use crate::prediction::BuildTotals;

/// The flags that are searched. A percentage of 100 is off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    /// `-memprof-matching-cold-threshold`.
    pub matching: u32,
    /// `-memprof-callsite-cold-threshold`.
    pub callsite: u32,
    /// `-memprof-cloning-cold-threshold`.
    pub cloning: u32,
    /// `-memprof-keep-all-not-cold-contexts`.
    pub keep_all_not_cold: bool,
}

impl Setting {
    /// LLVM's defaults.
    pub const DEFAULT: Self =
        Self { matching: 100, callsite: 100, cloning: 100, keep_all_not_cold: false };

    /// `thresholds` with these four in place of its own.
    pub fn applied_to(self, thresholds: &Thresholds) -> Thresholds {
        Thresholds {
            matching_cold_threshold: self.matching,
            callsite_cold_threshold: self.callsite,
            cloning_cold_threshold: self.cloning,
            keep_all_not_cold_contexts: self.keep_all_not_cold,
            ..*thresholds
        }
    }

    pub(super) fn without_cloning(self) -> Self {
        Self { cloning: 100, ..self }
    }
}

/// A setting, and what a build with it comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The flags.
    pub setting: Setting,
    /// Whether the build has `-fnew-infallible`, which is never searched.
    pub new_infallible: bool,
    /// As `report` predicts them.
    pub totals: BuildTotals,
    /// The bytes of [`BuildTotals::wrongly_cold`] if the build inlines more or less than predicted,
    /// with a reserve. It is this that must keep to the budget.
    pub wrongly_cold_at_most: u128,
}
