//! A prediction in the words of `-memprof-report-hinted-sizes`.

use std::io::{self, Write};

use memfleet_memprof::AllocType;
use memfleet_merge::Program;
use memfleet_model::ContextId;
use rayon::prelude::*;

use super::judge::Prediction;
use crate::llvm::reports::{Compiled, SettlingLine};
use crate::llvm::types::MaxColdPercent;

/// Contexts are hashed and formatted in parallel, this many to a task.
const CONTEXTS_PER_TASK: usize = 1024;
/// This many tasks' lines are held in memory at once.
const TASKS_PER_WRITE: usize = 64;

/// Writes the line that LLVM 22 prints for each of `contexts`, in their order.
///
/// Where LLVM prints several, the one that settles the outcome is written. Contexts that it says
/// nothing of are left out.
pub fn write_llvm_lines(
    program: &Program,
    prediction: &Prediction,
    contexts: &[ContextId],
    out: &mut (impl Write + ?Sized),
) -> io::Result<()> {
    for batch in contexts.chunks(CONTEXTS_PER_TASK * TASKS_PER_WRITE) {
        let texts = batch.par_chunks(CONTEXTS_PER_TASK).map(|contexts| {
            let mut text = Vec::new();
            contexts.iter().try_for_each(|&at| write_line(program, prediction, at, &mut text))?;
            Ok(text)
        });
        for text in texts.collect::<io::Result<Vec<_>>>()? {
            out.write_all(&text)?;
        }
    }
    Ok(())
}

fn write_line(
    program: &Program,
    prediction: &Prediction,
    context: ContextId,
    out: &mut Vec<u8>,
) -> io::Result<()> {
    let verdict = prediction.verdict(context);
    let (Some(_), Some((_, _, report))) = (verdict.reported, prediction.place(context)) else {
        return Ok(());
    };
    let (hash, size) = (program.context_hash(context), program.usage(context).narrowed().bytes);
    let cold = verdict.alloc_type == AllocType::Cold;
    let sized = |out: &mut Vec<u8>, kind: &str, detail: std::fmt::Arguments| {
        writeln!(
            out,
            "MemProf hinting: Total size for {kind}full allocation context hash {hash}{detail}: {size}"
        )
    };
    match report.line(cold, prediction.thresholds().cloning_cold_threshold) {
        SettlingLine::Compiled(Compiled::Silent | Compiled::Lost) => Ok(()),
        SettlingLine::Compiled(Compiled::Pruned) => {
            sized(out, "pruned non-cold ", format_args!(""))
        }
        SettlingLine::Compiled(Compiled::Discarded(bits)) => {
            let percent = f32::from_bits(bits);
            sized(out, "discarded non-cold ", format_args!(" for {percent:5.2}% cold bytes"))
        }
        SettlingLine::Compiled(Compiled::Dominant) if cold => {
            sized(out, "", format_args!(" and dominant alloc type cold"))
        }
        SettlingLine::Compiled(Compiled::Dominant) => {
            sized(out, "ignored non-cold ", format_args!(""))
        }
        SettlingLine::Compiled(Compiled::Single(hint)) if hint != verdict.alloc_type => {
            sized(out, "ignored non-cold ", format_args!(""))
        }
        SettlingLine::Compiled(Compiled::Single(hint) | Compiled::Inlined(hint)) => {
            sized(out, "", format_args!(" and single alloc type {}", hint.name()))
        }
        SettlingLine::Linked(linked) => {
            let before = if cold { "Cold" } else { "NotCold" };
            let (after, mark) = match linked.level {
                MaxColdPercent::ALWAYS => ("Cold", ""),
                MaxColdPercent::NEVER => ("NotCold", ""),
                _ if verdict.is_reported_cold() => {
                    ("NotColdCold", " marked Cold due to cold byte percent")
                }
                _ => ("NotColdCold", ""),
            };
            writeln!(
                out,
                "MemProf hinting: {before} full allocation context {hash} with total size {size} \
                 is {after} after cloning{mark} (context id {})",
                linked.number
            )
        }
    }
}
