//! Gives each context a verdict, from where it arrives in a simulated build and what is logged.

use memfleet_memprof::{AllocType, Thresholds};
use memfleet_merge::{LocationId, Program};
use memfleet_model::ContextId;
use rayon::prelude::*;

use super::blame::DecidingPath;
use super::model::{Model, SimulatedBuild};
use super::routes::{Arrival, follow_all};
use super::verdict::{Blocker, Decision, Reason, TrieNode, Verdict};
use crate::llvm::allocators::MisplacedNew;
use crate::llvm::assumptions::Assumptions;
use crate::llvm::graph::ClonedFunction;
use crate::llvm::guess::Guess;
use crate::llvm::matching::CallHint;
use crate::llvm::reports::{Compiled, NodeReport, SettlingLine};
use crate::llvm::trie::{CallStackTrie, TrieIndex};
use crate::llvm::types::MaxColdPercent;

/// How many of a context's innermost calls are searched for an `operator new`.
const OPERATOR_DEPTH: usize = 3;

/// Predicts the hints of a build by clang and lld 22 that is given memfleet's export of `program`.
pub fn predict(program: &Program, thresholds: &Thresholds) -> Prediction {
    let model = Model::new(program, thresholds);
    let simulate = |guess| {
        let assumed = Assumptions::new(program, &model.calls, guess);
        let build = model.build(&assumed, thresholds);
        (follow_all(program, &model, &build), build, assumed)
    };
    let ((arrivals, build, assumed), (less, more)) = rayon::join(
        || simulate(Guess::Likely),
        || rayon::join(|| simulate(Guess::Less).0, || simulate(Guess::More).0),
    );
    let cold = model.labels.0.iter().filter(|label| label.is_cold());
    let mut prediction = Prediction {
        thresholds: *thresholds,
        largest_cold: cold.map(|label| label.bytes).max().unwrap_or(0),
        places: places(&model),
        verdicts: vec![],
        arrivals,
        model,
        assumed,
        build,
    };
    let verdict = |context: u32| {
        let others = [&less, &more].map(|arrivals| arrivals[context as usize]);
        prediction.judge(program, ContextId(context), others)
    };
    prediction.verdicts = (0..program.contexts() as u32).into_par_iter().map(verdict).collect();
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
    pub(super) model: Model,
    pub(super) assumed: Assumptions,
    build: SimulatedBuild,
    largest_cold: u128,
    places: Vec<Option<(u32, u32)>>,
    pub(super) arrivals: Vec<Arrival>,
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

    /// Whether it is the link, and not the compile, that logs the line which settles a context.
    pub fn is_reported_by_link(&self, context: ContextId) -> bool {
        let (cold, threshold) =
            (self.model.labels[context].is_cold(), self.thresholds.cloning_cold_threshold);
        self.place(context)
            .is_some_and(|it| matches!(it.2.line(cold, threshold), SettlingLine::Linked(_)))
    }

    /// The functions that the link clones, those with most copies first.
    pub fn clones(&self) -> &[ClonedFunction] {
        &self.build.copies.cloned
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
        let blocker = if !verdict.is_missed() || verdict.reason == Reason::Misrouted {
            None
        } else if report.linked.is_some() && verdict.reason != Reason::NewIsInvoke {
            path.obstacle(&self.assumed).1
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

    /// `others` has where the context arrives under the other guesses.
    fn judge(&self, program: &Program, context: ContextId, others: [Arrival; 2]) -> Verdict {
        let label = self.model.labels[context];
        let arrival = self.arrivals[context.0 as usize];
        let threshold = self.thresholds.cloning_cold_threshold;
        let runs_cold = arrival.level.reaches(threshold);
        let (reported, logged_reason) = self.logged(program, context);
        let is_reported_cold = reported == Some(AllocType::Cold);
        let reason = match (label.is_cold(), runs_cold) {
            (true, false) if arrival.hint == CallHint::Invoke => Reason::NewIsInvoke,
            (true, false) if is_reported_cold => self
                .path(program, context)
                .blocked(&self.assumed)
                .map_or(Reason::Misrouted, |it| it.0),
            (false, true) if logged_reason == Reason::EndsAtMixedNode => logged_reason,
            (_, true) if !is_reported_cold && !self.explains_cold_hint(logged_reason, arrival) => {
                Reason::Incidental
            }
            _ => logged_reason,
        };
        Verdict {
            alloc_type: label.alloc_type,
            hint: arrival.hint_at(threshold),
            reported,
            reason,
            guessed: others.iter().any(|other| other.level.reaches(threshold) != runs_cold),
        }
    }

    /// Whether a threshold accounts for the cold hint of a context that is not logged cold.
    fn explains_cold_hint(&self, logged_reason: Reason, arrival: Arrival) -> bool {
        let by_threshold = arrival.level != MaxColdPercent::ALWAYS
            || self.thresholds.callsite_cold_threshold < 100;
        matches!(logged_reason, Reason::Dominant | Reason::Discarded)
            || (logged_reason == Reason::Pruned && by_threshold)
    }

    /// What the log says of a context, and why.
    fn logged(&self, program: &Program, context: ContextId) -> (Option<AllocType>, Reason) {
        let cold = self.model.labels[context].is_cold();
        let report = self.place(context).map_or(NodeReport::NONE, |(_, _, report)| report);
        let threshold = self.thresholds.cloning_cold_threshold;
        let logged_cold = report.hinted_level(cold).reaches(threshold);
        let reported = Some(if logged_cold { AllocType::Cold } else { AllocType::NotCold });
        match report.line(cold, threshold) {
            SettlingLine::Compiled(Compiled::Dominant) => (reported, Reason::Dominant),
            SettlingLine::Compiled(Compiled::Discarded(_)) => (reported, Reason::Discarded),
            SettlingLine::Compiled(Compiled::Single(hint) | Compiled::Inlined(hint)) => {
                (Some(hint), Reason::SingleType)
            }
            SettlingLine::Compiled(Compiled::Pruned) => (reported, Reason::Pruned),
            SettlingLine::Compiled(Compiled::Lost) => (None, Reason::InlinedThroughInvoke),
            SettlingLine::Compiled(Compiled::Silent) => (None, self.why_absent(program, context)),
            SettlingLine::Linked(linked) if !linked.is_mixed() => (reported, Reason::Cloned),
            SettlingLine::Linked(_) if logged_cold => (reported, Reason::Threshold),
            SettlingLine::Linked(_) if !cold => (reported, Reason::Ambiguous),
            SettlingLine::Linked(_) => {
                (reported, self.path(program, context).obstacle(&self.assumed).0)
            }
        }
    }

    fn path(&self, program: &Program, context: ContextId) -> DecidingPath<'_> {
        let frame = self.place(context).and_then(|(trie, node, _)| deciding_frame(trie, node));
        DecidingPath::new(program, &self.model.calls, context, frame.unwrap_or(0))
    }

    fn why_absent(&self, program: &Program, context: ContextId) -> Reason {
        if self.place(context).is_some_and(|(trie, node, _)| trie.nodes[node].hintable) {
            let first = program.stack(context).next();
            return match first.map(|step| self.assumed.inlining.of(step.call())) {
                Some(call) if !call.has_lines => Reason::NoSourceLine,
                Some(call) if call.is_inlined_too_far(self.thresholds.new_infallible) => {
                    Reason::InlinedEarly
                }
                _ => Reason::EndsAtMixedNode,
            };
        }
        let measured = program.measurement(context);
        // An `operator new` of the program's own may call `malloc` through other functions.
        let mut calls = program.stack(context).take(OPERATOR_DEPTH);
        match calls.find_map(|step| MisplacedNew::of(program, step.call())) {
            Some(MisplacedNew::InOwnOperator) => Reason::OwnOperatorNew,
            Some(MisplacedNew::InHintedOperator) => Reason::HintedInSource,
            _ if measured.foreign_bytes > measured.usage.bytes / 2 => Reason::ForeignLibrary,
            Some(MisplacedNew::BehindTailCall) if measured.hintable_bytes > 0 => {
                Reason::TailCallOfNew
            }
            _ => Reason::NotHintable,
        }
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
