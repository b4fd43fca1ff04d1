//! How far a real build falls short of the prediction.

use std::fmt;

use memfleet_memprof::AllocType;
use memfleet_model::ContextId;

use crate::analysis::{Analysis, Figures};
use crate::names::printable;
use crate::output::text::Label;
use crate::output::text::units::{percent, size};

/// A program's cold bytes that are hinted cold: as predicted, and in a real build.
#[derive(Clone, Debug)]
pub struct Shortfall {
    program: Label,
    predicted: u128,
    hinted: u128,
    /// Where the real figure comes from.
    source: &'static str,
}

impl Shortfall {
    /// By its hinted binaries, or else by its log against the prediction of that log. `None` if it
    /// has neither.
    pub(crate) fn of(analysis: &Analysis) -> Option<Self> {
        let cold_among = |counts: &(dyn Fn(ContextId) -> bool + Sync)| -> Figures {
            let is_cold = |context| analysis.verdict(context).alloc_type == AllocType::Cold;
            let sums = analysis.sum_by(|context| is_cold(context) && counts(context));
            sums.into_iter().filter(|&(counted, _)| counted).map(|it| it.1).sum()
        };
        let (source, predicted, hinted) = if analysis.walk().is_some() {
            let cold = cold_among(&|_| true).bytes;
            ("binary", cold.hinted_cold, cold.built_cold)
        } else {
            let coverage = analysis.comparison()?.coverage;
            let cold = cold_among(&|context| coverage.covers(analysis.prediction(), context));
            // LLVM 19's sites and salvaged contexts are tied to no context of the profile.
            let untied = analysis.whole_comparison().map_or(0, |log| {
                log.sites.iter().map(|it| it.1.cold_bytes).sum::<u128>() + log.unplaced_cold_bytes()
            });
            ("log", cold.reported_cold_bytes, cold.logged_cold_bytes + untied)
        };
        Some(Self { program: analysis.name().clone(), predicted, hinted, source })
    }

    /// Whether the build is more than `percent` below the prediction.
    pub fn exceeds(&self, percent: f64) -> bool {
        self.predicted.saturating_sub(self.hinted) as f64 * 100.0 > self.predicted as f64 * percent
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let &Self { predicted, hinted, source, .. } = self;
        let (program, short) =
            (printable(&self.program), percent(predicted.saturating_sub(hinted), predicted));
        let (hinted, predicted) = (size(hinted), size(predicted));
        write!(
            f,
            "{program} has {hinted} of cold bytes hinted cold in its {source}, {short} below the predicted {predicted}"
        )
    }
}
