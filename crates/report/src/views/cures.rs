//! What would hint more: the end of the default report.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use memfleet_hints::{Cure, CureGain};

use super::{Funnel, Miss};
use crate::losses;
use crate::output::text::units::size;
use crate::output::text::write_wrapped;

/// A cure that wins less than one part in this many of the missed bytes is not worth a line.
const NEGLIGIBLE_PART: u128 = 200;

/// The cures that were simulated come first, and then the losses whose cure could not be.
pub(super) fn write(out: &mut dyn Write, funnels: &[Funnel], width: usize) -> io::Result<()> {
    let (won, lost) = (gains(funnels), bounds(funnels));
    if won.is_empty() && lost.is_empty() {
        return Ok(());
    }
    let unattributed = funnels.iter().flat_map(|funnel| losses::cures(&funnel.summary));
    let lost = lost.into_iter().chain(unattributed);
    let lines = won.into_iter().map(|(bytes, text)| (size(bytes), text));
    writeln!(out, "\n== What would hint more, each on its own")?;
    for (bytes, text) in lines.chain(lost.map(|(bytes, text)| (format!("≤ {}", size(bytes)), text)))
    {
        write_wrapped(out, &format!("{bytes:>10}  "), &text, width)?;
    }
    let next = "`report --by caller --sort missed` says where, and `explain` why.";
    write_wrapped(out, "", next, width)
}

/// The cold bytes that each simulated cure wins in all programs, and a sentence for it.
pub(crate) fn gains(funnels: &[Funnel]) -> Vec<(u128, String)> {
    let mut sums = BTreeMap::<Cure, [u128; 2]>::new();
    for funnel in funnels {
        for &CureGain { cure, won_bytes, wrongly_cold_bytes } in &funnel.cures {
            let harm = wrongly_cold_bytes.saturating_sub(funnel.figures.notcold_hinted_cold_bytes);
            let [all_won, all_harm] = sums.entry(cure).or_default();
            (*all_won, *all_harm) =
                (all_won.saturating_add(won_bytes), all_harm.saturating_add(harm));
        }
    }
    let missed = funnels.iter().map(|it| it.figures.missed_bytes).fold(0, u128::saturating_add);
    let line = |(cure, [won, harm]): (Cure, [u128; 2])| match harm {
        0 => (won, format!("{}.", cure.describe())),
        _ => (won, format!("{}; {} more that is not cold runs cold.", cure.describe(), size(harm))),
    };
    let mut lines: Vec<_> = sums.into_iter().map(line).collect();
    lines.retain(|&(won, _)| won >= missed / NEGLIGIBLE_PART);
    lines.sort_by_key(|&(won, _)| Reverse(won));
    lines
}

/// The cold bytes of each loss that has no simulated cure. Its cure wins no more than those.
fn bounds(funnels: &[Funnel]) -> Vec<(u128, String)> {
    let mut missed = BTreeMap::<_, u128>::new();
    for funnel in funnels {
        let misses = funnel.misses.iter().filter(|miss| Cure::lifting(miss.reason).is_empty());
        // What a binary hints beyond the prediction needs no cure.
        let predicted = misses.map(|Miss { reason, figures }| {
            let words = (reason.describe(), reason.cure().unwrap_or_default());
            (words, figures.bytes.all - figures.bytes.built_cold)
        });
        let losses = funnel.built.iter().flat_map(|built| &built.losses);
        let built = losses.map(|(loss, it)| ((loss.describe(), loss.cure()), it.bytes.cold));
        for (words, bytes) in predicted.chain(built).filter(|&(_, bytes)| bytes > 0) {
            let sum = missed.entry(words).or_default();
            *sum = sum.saturating_add(bytes);
        }
    }
    let line = |((loss, cure), bytes)| (bytes, format!("{loss}. Cure: {cure}."));
    let mut lines: Vec<_> = missed.into_iter().map(line).collect();
    lines.sort_by_key(|&(bytes, _)| Reverse(bytes));
    lines
}
