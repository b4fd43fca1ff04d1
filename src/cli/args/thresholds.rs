//! LLVM's thresholds, as every command that classifies takes them.

use memfleet::memprof::Thresholds;

#[derive(clap::Args)]
#[command(next_help_heading = "Thresholds, as LLVM spells them")]
pub struct ThresholdArgs {
    /// Cold contexts live at least this long on average
    #[arg(long, value_name = "SECONDS", default_value_t = llvm().ave_lifetime_cold_threshold)]
    memprof_ave_lifetime_cold_threshold: u32,
    /// Cold contexts have fewer accesses per byte and second than this
    #[arg(long, value_name = "DENSITY", default_value_t = llvm().lifetime_access_density_cold_threshold)]
    memprof_lifetime_access_density_cold_threshold: f32,
    /// Hot contexts have more accesses per byte and second than this
    #[arg(long, value_name = "DENSITY")]
    #[arg(default_value_t = llvm().min_ave_lifetime_access_density_hot_threshold)]
    memprof_min_ave_lifetime_access_density_hot_threshold: u32,
    /// Tell hot contexts from other not-cold ones
    #[arg(long, value_name = "BOOL", default_value_t = llvm().use_hot_hints)]
    memprof_use_hot_hints: bool,
    /// Hint a whole allocation cold if this share of its bytes is; 100 is off
    #[arg(long, value_name = "PERCENT", default_value_t = llvm().matching_cold_threshold)]
    memprof_matching_cold_threshold: u32,
    /// Discard a call site's not-cold contexts if this share of its bytes is cold; 100 is off
    #[arg(long, value_name = "PERCENT", default_value_t = llvm().callsite_cold_threshold)]
    memprof_callsite_cold_threshold: u32,
    /// Hint a clone that stays mixed cold if this share of its bytes is; 100 is off
    #[arg(long, value_name = "PERCENT", default_value_t = llvm().cloning_cold_threshold)]
    memprof_cloning_cold_threshold: u32,
    /// Keep the not-cold contexts that bound no clone
    #[arg(long, value_name = "BOOL", default_value_t = llvm().keep_all_not_cold_contexts)]
    memprof_keep_all_not_cold_contexts: bool,
    /// List only cold contexts of at least this share of the largest; 100 is off
    #[arg(long, value_name = "PERCENT", default_value_t = llvm().min_percent_max_cold_size)]
    memprof_min_percent_max_cold_size: u32,
    /// How many of the largest cold contexts have their path through the call graph repaired
    #[arg(long, value_name = "N", default_value_t = llvm().top_n_important)]
    memprof_top_n_important: u32,
    /// Make that repair
    #[arg(long, value_name = "BOOL", default_value_t = llvm().fixup_important)]
    memprof_fixup_important: bool,
    /// The hinted build has clang's -fnew-infallible, so that no `new` is an invoke
    #[arg(long)]
    fnew_infallible: bool,
}

fn llvm() -> Thresholds {
    Thresholds::default()
}

impl ThresholdArgs {
    pub fn get(&self) -> Thresholds {
        Thresholds {
            ave_lifetime_cold_threshold: self.memprof_ave_lifetime_cold_threshold,
            lifetime_access_density_cold_threshold: self
                .memprof_lifetime_access_density_cold_threshold,
            min_ave_lifetime_access_density_hot_threshold: self
                .memprof_min_ave_lifetime_access_density_hot_threshold,
            use_hot_hints: self.memprof_use_hot_hints,
            matching_cold_threshold: self.memprof_matching_cold_threshold,
            callsite_cold_threshold: self.memprof_callsite_cold_threshold,
            cloning_cold_threshold: self.memprof_cloning_cold_threshold,
            keep_all_not_cold_contexts: self.memprof_keep_all_not_cold_contexts,
            min_percent_max_cold_size: self.memprof_min_percent_max_cold_size,
            top_n_important: self.memprof_top_n_important,
            fixup_important: self.memprof_fixup_important,
            new_infallible: self.fnew_infallible,
        }
    }
}
