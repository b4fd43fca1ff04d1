//! Finds the compiler flags that hint the most cold bytes, and shows what they cost.

mod search;
mod setting;

use memfleet_memprof::Thresholds;
use memfleet_merge::Program;

use self::search::Search;
pub use self::setting::{Choice, Setting};
use crate::llvm::flags;
use crate::prediction::Trials;
use crate::rehint::{Footprint, share_of};

/// The trade-off shows what each of these budgets would buy, in percent.
const OTHER_BUDGETS: [(f64, &str); 6] = [
    (0.0, "best within 0%"),
    (1.0, "best within 1%"),
    (2.0, "best within 2%"),
    (5.0, "best within 5%"),
    (10.0, "best within 10%"),
    (20.0, "best within 20%"),
];

/// The flags for one program.
#[derive(Clone, Debug)]
pub struct Advice {
    /// The program's name.
    pub program: String,
    thresholds: Thresholds,
    /// What to divide live bytes by, to have those of the mean process.
    pub process_weight: u128,
    /// Its cold contexts.
    pub cold: Footprint,
    /// Its other contexts.
    pub not_cold: Footprint,
    /// The share of their bytes that may run with a cold hint.
    pub budget_percent: f64,
    advised: Choice,
    /// Other settings, each with its label. LLVM's defaults come first.
    pub alternatives: Vec<(&'static str, Choice)>,
    /// The advice for a build with `-fnew-infallible`, if that was not given and would win more.
    pub if_infallible: Option<Choice>,
}

/// Searches for the setting with which the most cold bytes of `program` run cold, while at most
/// `budget_percent` of its other bytes run with a cold hint. All else is taken from `thresholds`.
pub fn advise(program: &Program, thresholds: &Thresholds, budget_percent: f64) -> Advice {
    let trials = Trials::new(program, thresholds);
    let (cold, not_cold) = (trials.footprint(true), trials.footprint(false));
    let budget = share_of(not_cold.bytes, budget_percent);
    let mut search = Search::new(&trials, thresholds);
    let default = Setting::DEFAULT;
    let plain = [
        ("default", default),
        ("matching at 80", Setting { matching: 80, ..default }),
        ("callsite at 80", Setting { callsite: 80, ..default }),
        ("cloning at 80", Setting { cloning: 80, ..default }),
    ];
    let mut alternatives = plain.map(|(label, setting)| (label, search.choice(setting))).to_vec();
    let advised = search.refine(budget);
    for (percent, label) in OTHER_BUDGETS {
        let best = search.best(share_of(not_cold.bytes, percent));
        let shown = alternatives.iter().map(|(_, choice)| choice).chain([&advised]);
        if percent != budget_percent
            && shown.into_iter().all(|choice| choice.setting != best.setting)
        {
            alternatives.push((label, best));
        }
    }
    let infallible = Thresholds { new_infallible: true, ..*thresholds };
    let if_infallible = (!thresholds.new_infallible && trials.has_cold_invoke())
        .then(|| Search::new(&trials, &infallible).refine(budget))
        .filter(|choice| {
            choice.totals.cold_hinted.bytes
                > advised.totals.cold_hinted.bytes + search.negligible_bytes
        });
    Advice {
        program: program.summary().name.clone(),
        thresholds: advised.setting.applied_to(thresholds),
        process_weight: program.summary().process_weight,
        cold,
        not_cold,
        budget_percent,
        advised,
        alternatives,
        if_infallible,
    }
}

impl Advice {
    /// The best setting found.
    pub fn advised(&self) -> Choice {
        self.advised
    }

    /// The not-cold bytes that may run with a cold hint.
    pub fn budget_bytes(&self) -> u128 {
        share_of(self.not_cold.bytes, self.budget_percent)
    }

    /// False only if every setting exceeds the budget. LLVM's defaults are then the advice.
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
