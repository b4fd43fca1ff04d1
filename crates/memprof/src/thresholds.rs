//! LLVM's thresholds, and the type they give a context.

use crate::{Means, Usage};

/// How a context's memory is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AllocType {
    /// Long-lived and rarely touched.
    Cold,
    /// Neither cold nor hot.
    NotCold,
    /// Touched very often. Only with [`Thresholds::use_hot_hints`].
    Hot,
}

impl AllocType {
    /// The name that LLVM prints.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cold => "cold",
            Self::NotCold => "notcold",
            Self::Hot => "hot",
        }
    }
}

/// The compiler flags that decide types and hints, under LLVM's names and with its defaults.
#[derive(Clone, Copy, Debug, PartialEq, clap::Args, serde::Serialize)]
#[command(about = None, long_about = None, next_help_heading = "Thresholds, as LLVM spells them")]
pub struct Thresholds {
    /// Cold contexts have fewer accesses per byte and second than this
    #[arg(long = "memprof-lifetime-access-density-cold-threshold", value_name = "DENSITY")]
    #[arg(default_value_t = Self::default().lifetime_access_density_cold_threshold)]
    pub lifetime_access_density_cold_threshold: f32,
    /// Cold contexts live at least this long on average
    #[arg(long = "memprof-ave-lifetime-cold-threshold", value_name = "SECONDS")]
    #[arg(default_value_t = Self::default().ave_lifetime_cold_threshold)]
    pub ave_lifetime_cold_threshold: u32,
    /// Hot contexts have more accesses per byte and second than this
    #[arg(long = "memprof-min-ave-lifetime-access-density-hot-threshold", value_name = "DENSITY")]
    #[arg(default_value_t = Self::default().min_ave_lifetime_access_density_hot_threshold)]
    pub min_ave_lifetime_access_density_hot_threshold: u32,
    /// Tell hot contexts from other not-cold ones
    #[arg(long = "memprof-use-hot-hints", value_name = "BOOL")]
    #[arg(default_value_t = Self::default().use_hot_hints)]
    pub use_hot_hints: bool,
    /// Hint a whole allocation cold if this share of its bytes is; 100 is off
    #[arg(long = "memprof-matching-cold-threshold", value_name = "PERCENT")]
    #[arg(default_value_t = Self::default().matching_cold_threshold)]
    pub matching_cold_threshold: u32,
    /// Discard a call site's not-cold contexts if this share of its bytes is cold; 100 is off
    #[arg(long = "memprof-callsite-cold-threshold", value_name = "PERCENT")]
    #[arg(default_value_t = Self::default().callsite_cold_threshold)]
    pub callsite_cold_threshold: u32,
    /// Hint a clone that stays mixed cold if this share of its bytes is; 100 is off
    #[arg(long = "memprof-cloning-cold-threshold", value_name = "PERCENT")]
    #[arg(default_value_t = Self::default().cloning_cold_threshold)]
    pub cloning_cold_threshold: u32,
    /// Keep the not-cold contexts that bound no clone
    #[arg(long = "memprof-keep-all-not-cold-contexts", value_name = "BOOL")]
    #[arg(default_value_t = Self::default().keep_all_not_cold_contexts)]
    pub keep_all_not_cold_contexts: bool,
    /// List only cold contexts of at least this share of the largest; 100 is off
    #[arg(long = "memprof-min-percent-max-cold-size", value_name = "PERCENT")]
    #[arg(default_value_t = Self::default().min_percent_max_cold_size)]
    pub min_percent_max_cold_size: u32,
    /// How many of the largest cold contexts have their path through the call graph repaired
    #[arg(long = "memprof-top-n-important", value_name = "N")]
    #[arg(default_value_t = Self::default().top_n_important)]
    pub top_n_important: u32,
    /// Make that repair
    #[arg(long = "memprof-fixup-important", value_name = "BOOL")]
    #[arg(default_value_t = Self::default().fixup_important)]
    pub fixup_important: bool,
    /// The hinted build has clang's -fnew-infallible, so that no `new` is an invoke
    #[arg(long = "fnew-infallible")]
    pub new_infallible: bool,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            lifetime_access_density_cold_threshold: 0.05,
            ave_lifetime_cold_threshold: 200,
            min_ave_lifetime_access_density_hot_threshold: 1000,
            use_hot_hints: false,
            matching_cold_threshold: 100,
            callsite_cold_threshold: 100,
            cloning_cold_threshold: 100,
            keep_all_not_cold_contexts: false,
            min_percent_max_cold_size: 100,
            top_n_important: 10,
            fixup_important: true,
            new_infallible: false,
        }
    }
}

impl Thresholds {
    /// The type that clang gives a context with this usage.
    #[inline]
    pub fn classify(&self, usage: Usage) -> AllocType {
        let means = usage.means();
        let hot_above = self.min_ave_lifetime_access_density_hot_threshold as f32;
        if self.is_cold(means) {
            AllocType::Cold
        } else if self.use_hot_hints && means.density > hot_above {
            AllocType::Hot
        } else {
            AllocType::NotCold
        }
    }

    /// Whether these means are both on the cold side.
    #[inline]
    pub fn is_cold(&self, means: Means) -> bool {
        // LLVM's product is 32 bits wide too.
        let milliseconds = self.ave_lifetime_cold_threshold.wrapping_mul(1000) as f32;
        means.density < self.lifetime_access_density_cold_threshold
            && means.lifetime >= milliseconds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_fall_as_in_f32() {
        let thresholds = Thresholds { use_hot_hints: true, ..Thresholds::default() };
        for (allocations, lifetime, density, expected) in [
            (1, 200_000, 4, AllocType::Cold),
            (1, 199_999, 4, AllocType::NotCold),
            (1, 200_000, 5, AllocType::NotCold),
            (100, 19_999_999, 0, AllocType::Cold),
            (1, 0, 100_000, AllocType::NotCold),
            (1, 0, 100_001, AllocType::Hot),
            (0, 200_000, 0, AllocType::NotCold),
        ] {
            let usage = Usage { allocations, bytes: 1, lifetime, density };
            assert_eq!(thresholds.classify(usage), expected, "{usage:?}");
        }
    }
}
