//! An index's totals and losses, as `merge` and `show` both give them.

use memfleet::memprof::BuildId;
use memfleet::model::ModuleLoss;
use memfleet::report::losses;
use memfleet::report::output::text::units::{counted, percent, size};
use memfleet::{MergeTotals, ProgramSummary};
use serde::Serialize;

/// A fleet of thousands of programs must not bury the totals.
const MOST_REMARKS: usize = 8;

pub fn headline(totals: &MergeTotals) -> String {
    let runs = counted(totals.runs.into(), "run");
    let programs = counted(totals.programs as u128, "program");
    format!("{runs} of {programs}, {}", counted(totals.contexts.into(), "context"))
}

/// The bytes attributed and not, then the largest losses.
pub fn attribution(totals: &MergeTotals, programs: &[ProgramSummary]) -> Vec<String> {
    let (lost, all) = (totals.unattributed_bytes, totals.all_bytes());
    let (bytes, share) = (size(totals.bytes), percent(lost, all.max(1)));
    let mut lines = vec![format!("{bytes} attributed, {} ({share}) unattributed", size(lost))];
    let mut remarks: Vec<_> = (programs.iter())
        .flat_map(|program| losses::remarks(program).into_iter().map(move |it| (program, it)))
        .collect();
    let left_out = remarks.len().saturating_sub(MOST_REMARKS);
    if left_out > 0 {
        remarks.sort_by_key(|(_, remark)| std::cmp::Reverse(remark.bytes));
    }
    let shown = remarks.iter().take(MOST_REMARKS);
    lines.extend(shown.map(|(program, remark)| format!("  {}: {}", program.name, remark.text)));
    lines
        .extend((left_out > 0).then(|| format!("  and {left_out} smaller; `report` has them all")));
    lines
}

#[derive(Serialize)]
pub struct ProgramJson<'a> {
    name: &'a str,
    runs: u64,
    builds: &'a [BuildId],
    contexts: u64,
    bytes: u128,
    unattributed_bytes: u128,
    depth_cut_bytes: u128,
    possibly_recounted_bytes: u128,
    forked_runs: u64,
    fork_shared_bytes: u128,
    modules: Vec<ModuleLossJson<'a>>,
}

#[derive(Serialize)]
struct ModuleLossJson<'a> {
    build: &'a BuildId,
    name: Option<&'a str>,
    code: &'static str,
    cause: &'static str,
    unattributed_bytes: u128,
    incomplete_bytes: u128,
}

impl<'a> From<&'a ProgramSummary> for ProgramJson<'a> {
    fn from(program: &'a ProgramSummary) -> Self {
        let module = |loss: &'a ModuleLoss| ModuleLossJson {
            build: &loss.build,
            name: loss.name.as_deref(),
            code: losses::code(loss.cause),
            cause: loss.cause.describe(),
            unattributed_bytes: loss.unattributed_bytes,
            incomplete_bytes: loss.incomplete_bytes,
        };
        Self {
            name: &program.name,
            runs: program.runs,
            builds: &program.builds,
            contexts: program.contexts,
            bytes: program.bytes,
            unattributed_bytes: program.losses.unattributed_bytes(),
            depth_cut_bytes: program.losses.depth_cut_bytes,
            possibly_recounted_bytes: program.losses.possibly_recounted_bytes,
            forked_runs: program.forked_runs,
            fork_shared_bytes: program.fork_shared_bytes,
            modules: program.losses.modules.iter().map(module).collect(),
        }
    }
}
