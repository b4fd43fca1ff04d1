//! A program's hinted binaries beside the prediction: what they lose of it, and what they add.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use memfleet_hints::walk::{BuiltLoss, Walk};
use memfleet_memprof::AllocType;
use serde::Serialize;

use crate::analysis::{Analysis, Figures};
use crate::names::{printable, shorten};
use crate::output::text::units::{percent, size};

/// How many changed functions a sentence names. JSON has them all.
const FUNCTIONS_NAMED: usize = 5;
const FUNCTION_WIDTH: usize = 60;

/// The end of a funnel, from the bytes that are predicted cold to those that the binaries hint so.
#[derive(Clone, Debug, Default)]
pub struct BuiltFunnel {
    /// The contexts that are predicted cold and are not so in the binaries, largest cause first.
    pub losses: Vec<(BuiltLoss, Figures)>,
    /// The contexts that are cold in the binaries alone.
    pub gained: Figures,
    /// The contexts whose cold hint is 1.
    pub cold_by_1: Figures,
    /// The contexts that are not cold, and reach calls of which some are.
    pub undecided_not_cold: Figures,
    /// The cold contexts that changed code keeps from their hint, by function, largest first.
    pub changed: Vec<(String, Figures)>,
    /// Whether any call in the binaries has a hint.
    pub has_hints: bool,
}

impl BuiltFunnel {
    pub(super) fn new(analysis: &Analysis, walk: &Walk) -> Self {
        let sums = analysis.sum_by(|context| {
            let (verdict, hint) = (analysis.verdict(context), walk.hint(context));
            let is_cold = verdict.alloc_type == AllocType::Cold;
            (verdict.is_hinted_cold(), is_cold, hint.loss, hint.is_cold_by_1, hint.changed)
        });
        let mut built = Self { has_hints: walk.has_hints(), ..Self::default() };
        let mut losses = BTreeMap::<_, Figures>::new();
        let mut changed = BTreeMap::<_, Figures>::new();
        for ((is_predicted, is_cold, loss, is_cold_by_1, location), figures) in sums {
            match (loss, is_predicted) {
                (Some(loss), true) => *losses.entry(loss).or_default() += figures,
                (None, false) => built.gained += figures,
                _ => {}
            }
            if is_cold_by_1 {
                built.cold_by_1 += figures;
            }
            if !is_cold && loss == Some(BuiltLoss::Undecided) {
                built.undecided_not_cold += figures;
            }
            if let Some(location) = location.filter(|_| is_cold) {
                *changed.entry(analysis.names().function(location).to_string()).or_default() +=
                    figures;
            }
        }
        Self { losses: largest_first(losses), changed: largest_first(changed), ..built }
    }

    /// What the binaries do to the not-cold contexts among `all`.
    pub(crate) fn harm(&self, all: &Figures) -> String {
        let (bytes, undecided) = (all.notcold_built_cold_bytes, self.undecided_not_cold.bytes.all);
        let share = percent(bytes, (all.bytes.all - all.bytes.cold).max(1));
        let harm = format!(
            "Not-cold bytes that are cold in the binary: {} ({share} of them)",
            size(bytes)
        );
        match undecided {
            0 => harm + ".",
            _ => format!(
                "{harm}, and up to {} more that reach calls which disagree.",
                size(undecided)
            ),
        }
    }

    /// What is wrong with the build as a whole.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.has_hints {
            let cure = BuiltLoss::NoHints.cure();
            warnings.push(format!(
                "No call in the binary has a hint. Unless LLVM found none that it can hint, {cure}."
            ));
        }
        if self.cold_by_1.contexts > 0 {
            warnings.push(format!(
                "{} of the cold hints in the binary have the value 1, which tcmalloc takes for not \
                 cold. Link with -Wl,-mllvm,-cold-new-hint-value=0, or run `memfleet rehint`.",
                size(self.cold_by_1.bytes.all)
            ));
        }
        if !self.changed.is_empty() {
            let name = |(function, figures): &(String, Figures)| {
                format!(
                    "{} ({})",
                    printable(&shorten(function, FUNCTION_WIDTH)),
                    size(figures.bytes.all)
                )
            };
            let mut names: Vec<_> = self.changed.iter().take(FUNCTIONS_NAMED).map(name).collect();
            let more = self.changed.len() - names.len();
            names.extend((more > 0).then(|| format!("and {more} more")));
            warnings.push(format!(
                "Cold bytes pass code that changed since it was profiled: {}.",
                names.join(", ")
            ));
        }
        warnings
    }

    pub(super) fn json<'a>(&'a self, program: &'a str) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a> {
            program: &'a str,
            has_hints: bool,
            losses: Vec<LossJson>,
            gained_bytes: u128,
            cold_value_1_bytes: u128,
            undecided_notcold_bytes: u128,
            changed_functions: Vec<ChangedJson<'a>>,
        }
        #[derive(Serialize)]
        struct LossJson {
            reason: &'static str,
            description: &'static str,
            cure: &'static str,
            contexts: u128,
            bytes: u128,
            live_bytes: u128,
        }
        #[derive(Serialize)]
        struct ChangedJson<'a> {
            function: &'a str,
            cold_bytes: u128,
        }
        let loss = |&(loss, figures): &(BuiltLoss, Figures)| LossJson {
            reason: loss.name(),
            description: loss.describe(),
            cure: loss.cure(),
            contexts: figures.contexts,
            bytes: figures.bytes.all,
            live_bytes: figures.live.all,
        };
        let changed = self.changed.iter();
        Json {
            program,
            has_hints: self.has_hints,
            losses: self.losses.iter().map(loss).collect(),
            gained_bytes: self.gained.bytes.all,
            cold_value_1_bytes: self.cold_by_1.bytes.all,
            undecided_notcold_bytes: self.undecided_not_cold.bytes.all,
            changed_functions: changed
                .map(|(function, it)| ChangedJson { function, cold_bytes: it.bytes.all })
                .collect(),
        }
    }
}

fn largest_first<Key>(sums: BTreeMap<Key, Figures>) -> Vec<(Key, Figures)> {
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|(_, figures)| Reverse(figures.bytes.all));
    sums
}
