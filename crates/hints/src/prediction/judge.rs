//! Turns what a simulated build did to each trie node into a verdict for each context.

use memfleet_memprof::{AllocType, Thresholds};
use memfleet_merge::{LocationId, Program};
use memfleet_model::ContextId;
use rayon::prelude::*;

use super::blame::DecidingPath;
use super::model::{Model, SimulatedBuild};
use super::verdict::{Blocker, Decision, Reason, TrieNode, Verdict};
use crate::llvm::graph::ClonedFunction;
use crate::llvm::inlining::{Inlining, LIKELY_LIMIT};
use crate::llvm::reports::{Compiled, NodeReport, SettlingLine};
use crate::llvm::trie::{CallStackTrie, TrieIndex};

/// Predicts what clang and lld 22 report when they are given memfleet's export of `program`.
pub fn predict(program: &Program, thresholds: &Thresholds) -> Prediction {
    let model = Model::new(program, thresholds);
    let inlining = Inlining::new(program, &model.calls, LIKELY_LIMIT);
    let build = model.build(&inlining, thresholds);
    let cold = model.labels.0.iter().filter(|label| label.is_cold());
    let mut prediction = Prediction {
        thresholds: *thresholds,
        largest_cold: cold.map(|label| label.bytes).max().unwrap_or(0),
        places: places(&model),
        verdicts: vec![],
        model,
        inlining,
        build,
    };
    let contexts = (0..program.contexts() as u32).into_par_iter().map(ContextId);
    prediction.verdicts = contexts.map(|context| prediction.judge(program, context)).collect();
    prediction
}

/// For each context, its trie and the last node there that it passes.
fn places(model: &Model) -> Vec<Option<(u32, u32)>> {
    let mut places = vec![None; model.labels.0.len()];
    for (number, trie) in (0..).zip(&model.tries) {
        for node in trie.subtree(0) {
            for context in trie.own_contexts(node) {
                places[context.0 as usize] = Some((number, node as u32));
            }
        }
    }
    places
}

/// The hints of one program. Methods that take a program need the one that was predicted.
pub struct Prediction {
    thresholds: Thresholds,
    model: Model,
    inlining: Inlining,
    build: SimulatedBuild,
    largest_cold: u128,
    places: Vec<Option<(u32, u32)>>,
    verdicts: Vec<Verdict>,
}

impl Prediction {
    /// The thresholds that it was made with.
    pub fn thresholds(&self) -> &Thresholds {
        &self.thresholds
    }

    /// A warning for the user, if the model gave up on a part of the link's graph.
    pub fn warning(&self, program: &str) -> Option<String> {
        let text = "its cycles of calls are too tangled to follow, so lld may clone otherwise";
        self.build.cut_short.then(|| format!("{program}: {text}"))
    }

    /// What the build does with a context.
    #[inline]
    pub fn verdict(&self, context: ContextId) -> Verdict {
        self.verdicts[context.0 as usize]
    }

    /// Whether lists of contexts show this one. `--memprof-min-percent-max-cold-size` hides the
    /// cold ones that are small beside the largest. Totals count them all the same.
    pub fn is_listed(&self, context: ContextId) -> bool {
        let label = self.model.labels[context];
        let percent = self.thresholds.min_percent_max_cold_size;
        !label.is_cold()
            || percent >= 100
            || label.bytes.saturating_mul(100) >= self.largest_cold.saturating_mul(percent.into())
    }

    /// The functions that the link clones, those with most copies first.
    pub fn clones(&self) -> &[ClonedFunction] {
        &self.build.clones
    }

    /// How many function copies the link makes in all.
    pub fn clone_count(&self) -> u64 {
        self.build.clone_count()
    }

    /// Where on a context's stack its verdict was settled.
    pub fn decision(&self, program: &Program, context: ContextId) -> Decision {
        let verdict = self.verdict(context);
        let Some((trie, node, report)) = self.place(context) else { return Decision::default() };
        let Some(frame) = deciding_frame(trie, node) else { return Decision::default() };
        let path = DecidingPath::new(program, &self.model.calls, context, frame);
        let blocker = if !verdict.is_missed() {
            None
        } else if report.linked.is_some() {
            path.obstacle(&self.inlining).1
        } else {
            let allocation = program.stack(context).next();
            allocation.map(|step| Blocker { call: step.call(), frame: 0 })
        };
        let cloned = verdict.reason == Reason::Cloned && verdict.is_hinted_cold();
        let mut cloned_functions = if cloned { path.functions() } else { vec![] };
        cloned_functions.retain(|&function| self.clones().iter().any(|c| c.function == function));
        Decision { deciding_frame: Some(frame), blocker, cloned_functions }
    }

    /// A site's trie, parents before children, down to the deciding frames. It is empty if the
    /// site is not hintable. [`TrieNode::contexts`] gives the verdicts below a node.
    pub fn trie(&self, site: LocationId) -> Vec<TrieNode<'_>> {
        let tries = &self.model.tries;
        let Ok(found) = tries.binary_search_by_key(&site, CallStackTrie::site) else {
            return vec![];
        };
        let trie = &tries[found];
        let (mut rows, mut pending) = (vec![], vec![(0, 0)]);
        while let Some((id, level)) = pending.pop() {
            let node = &trie.nodes[id];
            rows.push(TrieNode {
                level,
                first_frame: node.first_frame,
                locations: trie.frames(id),
                contexts: trie.contexts(id),
                is_mixed: node.types.is_mixed(),
                bytes: node.bytes.total(),
                cold_bytes: node.bytes.cold,
            });
            if node.types.is_mixed() {
                let first = pending.len();
                pending.extend(trie.children(id).map(|child| (child, level + 1)));
                pending[first..].reverse();
            }
        }
        rows
    }

    pub(super) fn place(
        &self,
        context: ContextId,
    ) -> Option<(&CallStackTrie, TrieIndex, NodeReport)> {
        let (trie, node) = self.places[context.0 as usize]?;
        let (trie, node) = (trie as usize, node as usize);
        Some((&self.model.tries[trie], node, self.build.reports[trie][node]))
    }

    fn judge(&self, program: &Program, context: ContextId) -> Verdict {
        let label = self.model.labels[context];
        let (alloc_type, cold) = (label.alloc_type, label.is_cold());
        let place = self.place(context);
        let report = place.map_or(NodeReport::NONE, |(_, _, report)| report);
        let threshold = self.thresholds.cloning_cold_threshold;
        let hinted_cold = report.hinted_level(cold).reaches(threshold);
        let runs_cold = hinted_cold || (!cold && report.wrongly_cold_level().reaches(threshold));
        let verdict = |hint, reason| Verdict { alloc_type, hint, reason, runs_cold };
        let reported = |reason| {
            verdict(Some(if hinted_cold { AllocType::Cold } else { AllocType::NotCold }), reason)
        };
        match report.line(cold, threshold) {
            SettlingLine::Compiled(Compiled::Dominant) => reported(Reason::Dominant),
            SettlingLine::Compiled(Compiled::Discarded(_)) => reported(Reason::Discarded),
            SettlingLine::Compiled(Compiled::Single(hint) | Compiled::Inlined(hint)) => {
                verdict(Some(hint), Reason::SingleType)
            }
            SettlingLine::Compiled(Compiled::Pruned) => reported(Reason::Pruned),
            SettlingLine::Compiled(Compiled::Lost) => verdict(None, Reason::InlinedThroughInvoke),
            SettlingLine::Compiled(Compiled::Silent) => {
                verdict(None, self.why_absent(program, context))
            }
            SettlingLine::Linked(linked) if !linked.is_mixed() => reported(Reason::Cloned),
            SettlingLine::Linked(_) if hinted_cold => reported(Reason::Threshold),
            SettlingLine::Linked(_) if !cold => reported(Reason::Ambiguous),
            SettlingLine::Linked(_) => {
                let frame = place.and_then(|(trie, node, _)| deciding_frame(trie, node));
                let path =
                    DecidingPath::new(program, &self.model.calls, context, frame.unwrap_or(0));
                reported(path.obstacle(&self.inlining).0)
            }
        }
    }

    fn why_absent(&self, program: &Program, context: ContextId) -> Reason {
        if self.place(context).is_some_and(|(trie, node, _)| trie.nodes[node].hintable) {
            let first = program.stack(context).next();
            let found = first.is_some_and(|step| self.inlining.of(step.call()).has_lines);
            return if found { Reason::EndsAtMixedNode } else { Reason::NoSourceLine };
        }
        let measured = program.measurement(context);
        let mostly_foreign = measured.foreign_bytes > measured.usage.bytes / 2;
        if mostly_foreign { Reason::ForeignLibrary } else { Reason::NotHintable }
    }
}

/// The first frame at which the contexts of `node` agree on cold or not.
fn deciding_frame(trie: &CallStackTrie, node: TrieIndex) -> Option<usize> {
    trie.nodes[node]
        .hintable
        .then(|| trie.deciding(node))
        .flatten()
        .map(|at| trie.nodes[at].first_frame)
}
