//! How far a real build falls short of the prediction.

use std::fmt;

use memfleet_memprof::AllocType;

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
        let source = analysis.walk().map(|_| "binary").or(analysis.comparison().map(|_| "log"))?;
        let sums = analysis.sum_by(|it| analysis.verdict(it).alloc_type == AllocType::Cold);
        let cold: Figures = sums.into_iter().filter(|&(is_cold, _)| is_cold).map(|it| it.1).sum();
        let hinted = match analysis.walk() {
            Some(_) => cold.bytes.built_cold,
            // LLVM 19 logs sites, whose bytes are in no context.
            None => {
                cold.logged_cold_bytes
                    + analysis
                        .whole_comparison()
                        .iter()
                        .flat_map(|log| &log.sites)
                        .map(|it| it.1.cold_bytes)
                        .sum::<u128>()
            }
        };
        Some(Self {
            program: analysis.name().clone(),
            predicted: analysis.walk().map_or(cold.reported_cold_bytes, |_| cold.bytes.hinted_cold),
            hinted,
            source,
        })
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
