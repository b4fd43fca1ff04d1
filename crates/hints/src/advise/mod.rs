//! Finds the compiler flags that hint the most cold bytes, and shows what they cost.

mod search;

use memfleet_memprof::Thresholds;
use memfleet_merge::Program;

use self::search::Search;
use crate::llvm::flags;
pub use crate::prediction::Totals;
use crate::prediction::Trials;

/// The trade-off shows what each of these budgets would buy, in percent.
const OTHER_BUDGETS: [(f64, &str); 6] = [
    (0.0, "best within 0%"),
    (1.0, "best within 1%"),
    (2.0, "best within 2%"),
    (5.0, "best within 5%"),
    (10.0, "best within 10%"),
    (20.0, "best within 20%"),
];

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
    /// LLVM's.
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

    fn without_cloning(self) -> Self {
        Self { cloning: 100, ..self }
    }
}

/// A setting, and what a build with it comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The flags.
    pub setting: Setting,
    /// As `report` predicts them.
    pub totals: Totals,
    /// [`Totals::wrongly_cold`] if the build inlines more or less than predicted, with a
    /// reserve. It is this that must keep to the budget.
    pub wrongly_cold_at_most: u128,
}

/// The flags for one program.
#[derive(Clone, Debug)]
pub struct Advice {
    /// The program's name.
    pub program: String,
    thresholds: Thresholds,
    /// The bytes of its cold contexts.
    pub cold_bytes: u128,
    /// The bytes of its other contexts.
    pub not_cold_bytes: u128,
    /// The share of those that may run with a cold hint.
    pub budget_percent: f64,
    advised: Choice,
    /// Other settings, each with its label. LLVM's defaults come first.
    pub alternatives: Vec<(&'static str, Choice)>,
}

/// Searches for the setting that hints the most cold bytes of `program`, while at most
/// `budget_percent` of its other bytes run with a cold hint. All else is taken from `thresholds`.
pub fn advise(program: &Program, thresholds: &Thresholds, budget_percent: f64) -> Advice {
    let trials = Trials::new(program, thresholds);
    let bytes = trials.bytes();
    let mut search = Search::new(&trials, thresholds);
    let default = Setting::DEFAULT;
    let plain = [
        ("default", default),
        ("matching at 80", Setting { matching: 80, ..default }),
        ("callsite at 80", Setting { callsite: 80, ..default }),
        ("cloning at 80", Setting { cloning: 80, ..default }),
    ];
    let mut alternatives = plain.map(|(label, setting)| (label, search.choice(setting))).to_vec();
    let advised = search.refine(share_of(bytes.not_cold, budget_percent));
    for (percent, label) in OTHER_BUDGETS {
        let best = search.best(share_of(bytes.not_cold, percent));
        let shown = alternatives.iter().map(|(_, choice)| choice).chain([&advised]);
        if percent != budget_percent
            && shown.into_iter().all(|choice| choice.setting != best.setting)
        {
            alternatives.push((label, best));
        }
    }
    Advice {
        program: program.summary().name.clone(),
        thresholds: advised.setting.applied_to(thresholds),
        cold_bytes: bytes.cold,
        not_cold_bytes: bytes.not_cold,
        budget_percent,
        advised,
        alternatives,
    }
}

impl Advice {
    /// The best setting found.
    pub fn advised(&self) -> Choice {
        self.advised
    }

    /// The not-cold bytes that may run with a cold hint.
    pub fn budget_bytes(&self) -> u128 {
        share_of(self.not_cold_bytes, self.budget_percent)
    }

    /// False only if even LLVM's defaults exceed the budget. They are then the advice.
    pub fn is_within_budget(&self) -> bool {
        self.advised.wrongly_cold_at_most <= self.budget_bytes()
    }

    /// Clang's arguments for each module. They name a profile only if one is given.
    pub fn compile_flags(&self, profile: Option<&str>) -> Vec<String> {
        flags::compile_flags(&self.thresholds, profile)
    }

    /// Clang's arguments for the link.
    pub fn link_flags(&self) -> Vec<String> {
        flags::link_flags(&self.thresholds)
    }
}

fn share_of(bytes: u128, percent: f64) -> u128 {
    (bytes as f64 * percent / 100.0) as u128
}
