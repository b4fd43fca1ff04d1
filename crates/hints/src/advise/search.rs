//! Searches the percentage thresholds for the most cold bytes hinted within a budget.
//!
//! One modelled build answers for every cloning threshold, so only the compiler's settings are
//! searched: on a coarse grid first, and then in ever smaller steps around the best. A winner must
//! keep to the budget under every guess at inlining, which is checked only once it leads.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use memfleet_memprof::Thresholds;
use rayon::prelude::*;

use super::setting::{Choice, Setting};
use crate::llvm::guess::Guess;
use crate::prediction::{Sweep, Trials};

/// The coarse grid, most telling values first.
const GRID: [u32; 8] = [100, 80, 60, 90, 40, 70, 50, 20];
/// Thresholds are multiples of this. Finer ones would only fit tonight's profile.
const FINEST_STEP: u32 = 5;
/// A real clone's cold share may be this many points off, to either side.
const SHARE_DOUBT: u32 = 2;

/// One part in this many of the cold bytes is worth neither a flag nor more harm.
const NEGLIGIBLE_PART: u128 = 200;

/// How many frames all builds of a search may follow. Counting work, and not time, keeps the
/// advice the same on every machine.
const FRAME_ALLOWANCE: usize = 200_000_000;
const FEWEST_BUILDS: usize = 12;
const MOST_BUILDS: usize = 300;

pub(super) struct Search<'a> {
    trials: &'a Trials<'a>,
    base: Thresholds,
    /// By settings whose cloning threshold is off.
    sweeps: BTreeMap<(Setting, Guess), Box<Sweep>>,
    builds_left: usize,
    /// Settings whose cold bytes differ by no more than this win about the same.
    pub negligible_bytes: u128,
}

impl<'a> Search<'a> {
    /// Tries the coarse grid, as far as half of the allowance goes.
    pub fn new(trials: &'a Trials<'a>, base: &Thresholds) -> Self {
        let builds = FRAME_ALLOWANCE / trials.frames_per_build().max(1);
        let builds_left = builds.clamp(FEWEST_BUILDS, MOST_BUILDS);
        let negligible_bytes = trials.footprint(true).bytes / NEGLIGIBLE_PART;
        let mut search =
            Self { trials, base: *base, sweeps: BTreeMap::new(), builds_left, negligible_bytes };
        search.run(coarse_grid().take(builds_left / 2).map(|setting| (setting, Guess::Likely)));
        search.check(Setting::DEFAULT);
        search
    }

    /// The best setting for `budget`, after looking closer around the leader.
    pub fn refine(&mut self, budget: u128) -> Choice {
        let mut step = 2 * FINEST_STEP;
        loop {
            let best = self.best(budget);
            if step < FINEST_STEP || self.builds_left == 0 {
                return best;
            }
            let around = neighbours(best.setting.without_cloning(), step);
            if self.run(around.map(|setting| (setting, Guess::Likely))) == 0 {
                step /= 2;
            }
        }
    }

    /// The best setting for `budget` among those tried, or the default if none keeps to it.
    pub fn best(&mut self, budget: u128) -> Choice {
        // With the allowance spent, one more leader is still checked.
        let mut may_check = true;
        loop {
            let within_budget = (self.sweeps.keys())
                .filter(|&&(setting, guess)| {
                    guess == Guess::Likely && (may_check || self.is_checked(setting))
                })
                .flat_map(|&(setting, _)| {
                    thresholds().map(move |cloning| Setting { cloning, ..setting })
                })
                .filter(|&setting| self.worst_case(setting) <= budget);
            let most = within_budget.clone().map(|setting| self.gain(setting)).max().unwrap_or(0);
            let leader = within_budget
                .filter(|&setting| most - self.gain(setting) <= self.negligible_bytes)
                .max_by_key(|&setting| self.merit(setting));
            match leader {
                Some(setting) if !self.is_checked(setting) => {
                    may_check = self.builds_left > 0;
                    self.check(setting);
                }
                _ => return self.choice(leader.unwrap_or(Setting::DEFAULT)),
            }
        }
    }

    /// What one setting comes to.
    pub fn choice(&mut self, setting: Setting) -> Choice {
        self.check(setting);
        let totals = self.likely(setting)[setting.cloning as usize];
        Choice {
            setting,
            new_infallible: self.base.new_infallible,
            totals,
            wrongly_cold_at_most: self.worst_case(setting),
        }
    }

    /// Of settings that win about the same, LLVM's defaults come first. Then come fewer bytes
    /// wrongly cold, more cold bytes, and the least departure from the defaults.
    fn merit(&self, setting: Setting) -> impl Ord + use<> {
        let percentages = [setting.matching, setting.callsite, setting.cloning];
        (
            setting == Setting::DEFAULT,
            Reverse(self.worst_case(setting)),
            self.gain(setting),
            percentages.iter().filter(|&&percent| percent == 100).count(),
            // Cloning sees true shares only if no context is pruned.
            setting.keep_all_not_cold == (setting.cloning < 100),
            percentages,
        )
    }

    /// The cold bytes hinted. Large amounts count half if their clones barely reach the threshold,
    /// or if they are not hinted under another guess that has been tried.
    fn gain(&self, setting: Setting) -> u128 {
        let hinted = self.likely(setting)[setting.cloning as usize].cold_hinted.bytes;
        let stricter = (setting.cloning + SHARE_DOUBT).min(100) as usize;
        let least = self.tried(setting).map(|sweep| sweep[stricter].cold_hinted.bytes).min();
        let at_risk = hinted - least.unwrap_or(hinted);
        if at_risk > hinted / 100 { hinted - at_risk / 2 } else { hinted }
    }

    /// The most bytes wrongly cold under any guess tried so far, and a tenth more for what no
    /// guess foresees.
    fn worst_case(&self, setting: Setting) -> u128 {
        let laxer = if setting.cloning < 100 { setting.cloning - SHARE_DOUBT } else { 100 };
        let wrongly_cold =
            self.tried(setting).map(|sweep| sweep[laxer as usize].wrongly_cold.bytes);
        wrongly_cold.max().map_or(0, |bytes| bytes.saturating_add(bytes / 10))
    }

    /// The sweeps of `setting` under the guesses that have been tried.
    fn tried(&self, setting: Setting) -> impl Iterator<Item = &Sweep> {
        let sweep = move |guess| Some(&**self.sweeps.get(&(setting.without_cloning(), guess))?);
        Guess::ALL.into_iter().filter_map(sweep)
    }

    fn likely(&self, setting: Setting) -> &Sweep {
        &self.sweeps[&(setting.without_cloning(), Guess::Likely)]
    }

    fn is_checked(&self, setting: Setting) -> bool {
        self.tried(setting).count() == Guess::ALL.len()
    }

    fn check(&mut self, setting: Setting) {
        self.run(Guess::ALL.into_iter().map(|guess| (setting.without_cloning(), guess)));
    }

    /// Runs those of `builds` that are new, in parallel, and says how many they were.
    fn run(&mut self, builds: impl Iterator<Item = (Setting, Guess)>) -> usize {
        let new: Vec<_> = builds.filter(|build| !self.sweeps.contains_key(build)).collect();
        let sweeps: Vec<_> = (new.par_iter())
            .map(|&(setting, guess)| {
                Box::new(self.trials.sweep(&setting.applied_to(&self.base), guess))
            })
            .collect();
        self.sweeps.extend(new.iter().copied().zip(sweeps));
        self.builds_left = self.builds_left.saturating_sub(new.len());
        new.len()
    }
}

fn thresholds() -> impl Iterator<Item = u32> + Clone {
    (FINEST_STEP..=100).step_by(FINEST_STEP as usize)
}

/// Each threshold alone comes before the two together.
fn coarse_grid() -> impl Iterator<Item = Setting> {
    let alone = GRID[1..].iter().flat_map(|&percent| [(percent, 100), (100, percent)]);
    let together =
        GRID[1..].iter().flat_map(|&first| GRID[1..].iter().map(move |&second| (first, second)));
    [(100, 100)].into_iter().chain(alone).chain(together).flat_map(|(matching, callsite)| {
        [false, true].map(|keep_all_not_cold| Setting {
            matching,
            callsite,
            keep_all_not_cold,
            cloning: 100,
        })
    })
}

/// A step away in one threshold, with a threshold that is off brought in at the other's value, or
/// with pruning switched.
fn neighbours(setting: Setting, step: u32) -> impl Iterator<Item = Setting> {
    let near =
        |percent: u32| [percent.saturating_sub(step).max(FINEST_STEP), (percent + step).min(100)];
    let lowest = setting.matching.min(setting.callsite);
    let mut around = std::collections::BTreeSet::from([
        Setting { keep_all_not_cold: !setting.keep_all_not_cold, ..setting },
        Setting { matching: lowest, callsite: lowest, ..setting },
    ]);
    around.extend(near(setting.matching).map(|matching| Setting { matching, ..setting }));
    around.extend(near(setting.callsite).map(|callsite| Setting { callsite, ..setting }));
    around.into_iter()
}
