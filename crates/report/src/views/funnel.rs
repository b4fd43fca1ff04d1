//! A program's way from all bytes to those hinted cold, with every loss on the way.

use std::cmp::Reverse;

use memfleet_merge::{Program, ProgramSummary};
use memfleet_model::ModuleLoss;
use memfleet_model::{CallId, CallTraits};
use serde::Serialize;

use super::BuiltFunnel;
use crate::analysis::{Analysis, Figures, Split};
use crate::output::text::{Cell, Column, Label};
use memfleet_hints::{CureGain, Reason, Stage};

/// The totals of one program. It is also a row of the view by program.
#[derive(Clone, Debug)]
pub struct Funnel {
    /// The program's name.
    pub program: Label,
    /// Its runs and builds, and the bytes that are in no context or in doubt.
    pub summary: ProgramSummary,
    /// The sum of its selected contexts.
    pub figures: Figures,
    /// Those of them that are cold and not hinted cold: by stage, and then largest first.
    pub misses: Vec<Miss>,
    /// Those that are hinted cold, and would not be under another guess at inlining.
    pub guessed_hinted: Figures,
    /// Those that are not, and would be.
    pub guessed_unhinted: Figures,
    /// What would hint more. [`Funnel::of`] leaves it empty, since [`Analysis::cures`] takes time.
    pub cures: Vec<CureGain>,
    /// What its hinted binaries make of the prediction, if it has any.
    pub built: Option<BuiltFunnel>,
    /// How many functions the link clones.
    pub cloned_functions: usize,
    /// How many copies it makes of them in all.
    pub clones: u64,
    /// Whether it has dumps, and they were merged with debug files alone.
    pub lacks_code: bool,
    /// How many of its calls are in functions that the linker folded with an identical one.
    pub folded_calls: usize,
}

/// The cold contexts that one reason keeps from being hinted cold.
#[derive(Clone, Copy, Debug)]
pub struct Miss {
    /// The reason.
    pub reason: Reason,
    /// Their sum.
    pub figures: Figures,
}

impl Funnel {
    /// Sums a program.
    pub fn of(analysis: &Analysis) -> Self {
        let sums = analysis.sum_by(|context| {
            let verdict = analysis.verdict(context);
            (analysis.miss(context), verdict.guessed.then_some(verdict.is_hinted_cold()))
        });
        let miss = |sums: &[((Option<Reason>, _), Figures)]| {
            Some(Miss { reason: sums[0].0.0?, figures: sums.iter().map(|it| it.1).sum() })
        };
        let guessed = |hinted| sums.iter().filter(|it| it.0.1 == Some(hinted)).map(|it| it.1).sum();
        let mut misses: Vec<_> = sums.chunk_by(|a, b| a.0.0 == b.0.0).filter_map(miss).collect();
        misses.sort_by_key(|miss| (miss.reason.stage(), Reverse(miss.figures.bytes.all)));
        let mut figures: Figures = sums.iter().map(|&(_, figures)| figures).sum();
        if let Some(comparison) = analysis.whole_comparison() {
            figures.logged_cold_bytes = comparison.total_cold_bytes();
        }
        Self {
            program: analysis.name().clone(),
            summary: analysis.program().summary().clone(),
            figures,
            misses,
            guessed_hinted: guessed(true),
            guessed_unhinted: guessed(false),
            cures: vec![],
            built: analysis.walk().map(|walk| BuiltFunnel::new(analysis, walk)),
            cloned_functions: analysis.prediction().clones().len(),
            clones: analysis.prediction().clone_count(),
            lacks_code: lacks_code(analysis.program()),
            folded_calls: call_traits(analysis.program())
                .filter(|it| it.contains(CallTraits::IN_FOLDED_FUNCTION))
                .count(),
        }
    }

    /// The least and the most that is hinted cold over all guesses at inlining, in one unit.
    pub fn hinted_range(&self, unit: fn(&Figures) -> Split) -> [u128; 2] {
        let hinted = unit(&self.figures).hinted_cold;
        let [less, more] = [&self.guessed_hinted, &self.guessed_unhinted].map(|it| unit(it).all);
        [hinted.saturating_sub(less), hinted.saturating_add(more)]
    }

    pub(super) fn columns(measures: Vec<Column<Self>>) -> Vec<Column<Self>> {
        let bytes = |name, read: fn(&ProgramSummary) -> u128| {
            Column::new(name, move |row: &Self| Cell::Bytes(read(&row.summary)))
        };
        let hinted = |name, end: usize| {
            Column::new(name, move |row: &Self| Cell::Bytes(row.hinted_range(|it| it.bytes)[end]))
        };
        let mut columns = vec![
            Column::new("program", |row: &Self| Cell::Text(&row.program)).shown("program"),
            Column::new("runs", |row: &Self| Cell::Count(row.summary.runs.into())).shown("runs"),
        ];
        columns.extend(measures);
        columns.extend([
            bytes("unattributed_bytes", |summary| summary.losses.unattributed_bytes())
                .shown("in no\ncontext")
                .ranked(6),
            bytes("depth_cut_bytes", |summary| summary.losses.depth_cut_bytes),
            bytes("possibly_recounted_bytes", |summary| summary.losses.possibly_recounted_bytes),
            bytes("fork_shared_bytes", |summary| summary.fork_shared_bytes),
            Column::new("processes", |row: &Self| Cell::Count(row.summary.process_weight)),
            Column::new("builds", |row: &Self| Cell::Count(row.summary.builds.len() as u128)),
            Column::new("cloned_functions", |row: &Self| Cell::Count(row.cloned_functions as u128)),
            Column::new("clones", |row: &Self| Cell::Count(row.clones.into())),
            hinted("hinted_cold_bytes_low", 0),
            hinted("hinted_cold_bytes_high", 1),
        ]);
        columns
    }

    /// What a row has no room for.
    pub(super) fn json(&self) -> impl Serialize {
        FunnelJson {
            program: &self.program,
            build_ids: self.summary.builds.iter().map(ToString::to_string).collect(),
            misses: self.misses.iter().map(MissJson::from).collect(),
            cures: self.cures.iter().map(CureJson::from).collect(),
            modules: self.summary.losses.modules.iter().map(ModuleJson::from).collect(),
        }
    }
}

impl AsRef<Figures> for Funnel {
    fn as_ref(&self) -> &Figures {
        &self.figures
    }
}

#[derive(Serialize)]
struct FunnelJson<'a> {
    program: &'a str,
    build_ids: Vec<String>,
    misses: Vec<MissJson>,
    cures: Vec<CureJson>,
    modules: Vec<ModuleJson<'a>>,
}

#[derive(Serialize)]
struct MissJson {
    reason: &'static str,
    hintable: bool,
    description: &'static str,
    cure: Option<&'static str>,
    contexts: u128,
    bytes: u128,
    live_bytes: u128,
}

impl From<&Miss> for MissJson {
    fn from(&Miss { reason, figures }: &Miss) -> Self {
        Self {
            reason: reason.name(),
            hintable: reason.stage() != Some(Stage::Hintable),
            description: reason.describe(),
            cure: reason.cure(),
            contexts: figures.contexts,
            bytes: figures.bytes.all,
            live_bytes: figures.live.all,
        }
    }
}

#[derive(Serialize)]
struct CureJson {
    cure: &'static str,
    description: &'static str,
    won_bytes: u128,
    notcold_hinted_cold_bytes: u128,
}

impl From<&CureGain> for CureJson {
    fn from(&CureGain { cure, won_bytes, wrongly_cold_bytes }: &CureGain) -> Self {
        Self {
            cure: cure.name(),
            description: cure.describe(),
            won_bytes,
            notcold_hinted_cold_bytes: wrongly_cold_bytes,
        }
    }
}

#[derive(Serialize)]
struct ModuleJson<'a> {
    build_id: String,
    name: Option<&'a str>,
    code: &'static str,
    cause: &'static str,
    unattributed_bytes: u128,
    incomplete_bytes: u128,
}

impl<'a> From<&'a ModuleLoss> for ModuleJson<'a> {
    fn from(loss: &'a ModuleLoss) -> Self {
        Self {
            build_id: loss.build.to_string(),
            name: loss.name.as_deref(),
            code: crate::losses::code(loss.cause),
            cause: loss.cause.describe(),
            unattributed_bytes: loss.unattributed_bytes,
            incomplete_bytes: loss.incomplete_bytes,
        }
    }
}

fn call_traits(program: &Program) -> impl Iterator<Item = CallTraits> {
    (0..program.calls() as u32).map(|call| program.call(CallId(call)).traits)
}

fn lacks_code(program: &Program) -> bool {
    let mut traits = call_traits(program);
    let has_dumps = program.summary().process_weight > 0 && program.contexts() > 0;
    has_dumps && !traits.any(|traits| traits.intersects(CallTraits::DIRECT | CallTraits::INDIRECT))
}
