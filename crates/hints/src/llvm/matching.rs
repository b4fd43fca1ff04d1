//! What the compiler does with one site: it hints whole allocations where it can, and leaves
//! the others with the MIBs that the link needs to tell their contexts apart.

use std::ops::ControlFlow;

use memfleet_memprof::{AllocType, Thresholds};
use memfleet_model::CallId;

use super::inlining::Inlining;
use super::reports::{Compiled, NodeReport};
use super::trie::{CallStackTrie, TrieIndex};
use super::types::{AllocTypes, MaxColdPercent};
use crate::labels::{BytesByType, LabelTable};

/// An allocation that is still mixed when it reaches the link.
pub(crate) struct Undecided {
    pub call: CallId,
    /// The node of its outermost frame.
    pub node: TrieIndex,
    /// In pre-order.
    pub mibs: Vec<TrimmedMib>,
}

/// A trimmed stack of one type.
pub(crate) struct TrimmedMib {
    /// The node whose first frame is the stack's last.
    pub node: TrieIndex,
    pub cold: bool,
    /// The subtrees whose contexts it stands for: `node` alone, unless it was trimmed again
    /// after inlining.
    pub members: Vec<TrieIndex>,
}

/// What the compiler leaves on a call of `operator new`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CallHint {
    /// It calls something else.
    NoNew,
    /// The profile does not match it.
    Unmatched,
    /// It is an invoke. LLVM rewrites only plain calls to pass a hint, whatever the log says.
    Invoke,
    /// Every copy of its function gives this hint.
    Final(AllocType),
    /// The link decides, for each copy of its function.
    Ambiguous,
}

/// The compiler's work on one site.
pub(crate) struct Matched {
    /// One for each node of the trie.
    pub reports: Vec<NodeReport>,
    pub hints: Vec<(CallId, CallHint)>,
    pub undecided: Vec<Undecided>,
}

/// Matches each allocation of a site with the frames it has after the early inliner, and then
/// inlines it the rest of the way.
pub(crate) fn match_site(
    trie: &CallStackTrie,
    inlining: &Inlining,
    labels: &LabelTable,
    thresholds: &Thresholds,
) -> Matched {
    let matched = Matched {
        reports: vec![NodeReport::NONE; trie.nodes.len()],
        hints: vec![],
        undecided: vec![],
    };
    let mut matcher = Matcher { trie, inlining, labels, thresholds, matched };
    let mut copies: Vec<(TrieIndex, TrieIndex, CallId)> = (trie.allocations.iter())
        .filter(|&&(_, call)| inlining.of(call).has_lines)
        .filter(|&&(_, call)| !inlining.of(call).is_inlined_too_far(thresholds.new_infallible))
        .map(|&(node, call)| (matcher.ancestor(node, inlining.of(call).matched_frames), node, call))
        .collect();
    copies.sort_unstable();
    for copies in copies.chunk_by(|a, b| a.0 == b.0) {
        let matched = matcher.match_allocation(copies[0].0);
        for &(_, node, call) in copies {
            let hint = match &matched {
                ControlFlow::Break(hint) => CallHint::Final(*hint),
                ControlFlow::Continue(mibs) => matcher.inline(mibs, node, call),
            };
            let is_invoke = inlining.of(call).is_invoke && !thresholds.new_infallible;
            matcher.matched.hints.push((call, if is_invoke { CallHint::Invoke } else { hint }));
        }
    }
    matcher.matched
}

/// The nodes at which an allocation's MIBs end, each list in pre-order.
#[derive(Default)]
struct KeptMibs {
    cold: Vec<TrieIndex>,
    not_cold: Vec<TrieIndex>,
}

impl KeptMibs {
    /// The cold and the not-cold MIBs in the subtree of `node`.
    fn under(&self, trie: &CallStackTrie, node: TrieIndex) -> [&[TrieIndex]; 2] {
        let subtree = trie.subtree(node);
        [&self.cold, &self.not_cold].map(|mibs| {
            let place = |bound| mibs.partition_point(|&mib| mib < bound);
            &mibs[place(subtree.start)..place(subtree.end)]
        })
    }

    fn types_under(&self, trie: &CallStackTrie, node: TrieIndex) -> AllocTypes {
        let [cold, not_cold] = self.under(trie, node);
        AllocTypes { cold: !cold.is_empty(), not_cold: !not_cold.is_empty() }
    }

    fn len(&self) -> usize {
        self.cold.len() + self.not_cold.len()
    }
}

struct Matcher<'a> {
    trie: &'a CallStackTrie,
    inlining: &'a Inlining,
    labels: &'a LabelTable,
    thresholds: &'a Thresholds,
    matched: Matched,
}

impl Matcher<'_> {
    /// The node of an allocation's first `frames` frames, given the node of all of them.
    fn ancestor(&self, node: TrieIndex, frames: usize) -> TrieIndex {
        let mut path = self.trie.path_to_root(node);
        path.find(|&node| self.trie.nodes[node].first_frame < frames).unwrap_or(0)
    }

    fn record(&mut self, nodes: &[TrieIndex], compiled: Compiled) {
        nodes.iter().for_each(|&node| self.matched.reports[node].add_compiled(compiled));
    }

    /// Hints the allocation whose frames end at `root`, or returns the MIBs that it keeps.
    fn match_allocation(&mut self, root: TrieIndex) -> ControlFlow<AllocType, KeptMibs> {
        let node = &self.trie.nodes[root];
        let matching_threshold = self.thresholds.matching_cold_threshold;
        let (compiled, hint) = if node.bytes.not_cold > 0
            && MaxColdPercent::of(node.bytes).reaches(matching_threshold)
        {
            (Compiled::Dominant, AllocType::Cold)
        } else if node.types.is_mixed() {
            let types = |node: TrieIndex| self.trie.nodes[node].types;
            let (kept, dropped) = self.select(root, types, self.thresholds.callsite_cold_threshold);
            dropped.into_iter().for_each(|(node, how)| self.record(&[node], how));
            return ControlFlow::Continue(kept);
        } else {
            let contexts = self.trie.contexts(root).iter();
            let least = contexts
                .map(|&context| self.labels[context].alloc_type)
                .min()
                .unwrap_or(AllocType::NotCold);
            (Compiled::Single(least), least)
        };
        self.record(&[root], compiled);
        ControlFlow::Break(hint)
    }

    /// Trims and filters the subtree of a mixed `root`, whose nodes have `types`. Returns the
    /// MIBs that stay, and the not-cold ones that do not.
    fn select(
        &self,
        root: TrieIndex,
        types: impl Fn(TrieIndex) -> AllocTypes,
        callsite_threshold: u32,
    ) -> (KeptMibs, Vec<(TrieIndex, Compiled)>) {
        let (mut kept, mut dropped) = (KeptMibs::default(), vec![]);
        // Children come before their parent, so its subtree's MIBs are the latest kept.
        for id in self.trie.subtree(root).rev().filter(|&id| types(id).is_mixed()) {
            let node = &self.trie.nodes[id];
            let is_deeper = |mib: &mut TrieIndex| *mib < node.end;
            let mut keep_next = !kept.not_cold.last_mut().is_some_and(is_deeper);
            let bytes = node.mib_bytes;
            let mostly_cold =
                bytes.cold > 0 && MaxColdPercent::of(bytes).reaches(callsite_threshold);
            for child in self.trie.children(id) {
                match types(child) {
                    AllocTypes { cold: true, not_cold: false } => kept.cold.push(child),
                    AllocTypes { cold: false, not_cold: true } => {
                        if keep_next || mostly_cold || self.thresholds.keep_all_not_cold_contexts {
                            kept.not_cold.push(child);
                        } else {
                            dropped.push((child, Compiled::Pruned));
                        }
                        keep_next = false;
                    }
                    _ => {}
                }
            }
            while mostly_cold && let Some(mib) = kept.not_cold.pop_if(is_deeper) {
                dropped.push((mib, Compiled::discarded(bytes)));
            }
        }
        kept.cold.sort_unstable();
        kept.not_cold.sort_unstable();
        (kept, dropped)
    }

    /// Follows a matched allocation into the function that `call` ends in.
    fn inline(&mut self, matched: &KeptMibs, node: TrieIndex, call: CallId) -> CallHint {
        // An allocation that is hinted by the time it meets an invoke keeps its hint.
        let lost_with =
            self.inlining.of(call).frames_when_lost.filter(|_| !self.thresholds.new_infallible);
        let node = lost_with.map_or(node, |frames| self.ancestor(node, frames));
        let [cold, not_cold] = matched.under(self.trie, self.trie.deciding(node).unwrap_or(node));
        let fewer = cold.len() + not_cold.len() < matched.len();
        if fewer && (cold.is_empty() || not_cold.is_empty()) {
            self.record(cold, Compiled::Inlined(AllocType::Cold));
            self.record(not_cold, Compiled::Inlined(AllocType::NotCold));
            return CallHint::Final(if cold.is_empty() {
                AllocType::NotCold
            } else {
                AllocType::Cold
            });
        } else if lost_with.is_some() {
            self.record(cold, Compiled::Lost);
            self.record(not_cold, Compiled::Lost);
        } else {
            let mibs = if fewer { self.trim_again(matched, node) } else { mibs_of(matched) };
            self.matched.undecided.push(Undecided { call, node, mibs });
        }
        CallHint::Ambiguous
    }

    /// The MIBs of a copy that has lost some. Nodes that were mixed only through contexts
    /// without an MIB no longer are.
    fn trim_again(&mut self, matched: &KeptMibs, root: TrieIndex) -> Vec<TrimmedMib> {
        let trie = self.trie;
        let (kept, dropped) = self.select(root, |node| matched.types_under(trie, node), u32::MAX);
        for (node, how) in dropped {
            self.record(matched.under(trie, node)[1], how);
        }
        let mut mibs = mibs_of(&kept);
        for mib in &mut mibs {
            mib.members = matched.under(trie, mib.node).concat();
        }
        mibs
    }
}

fn mibs_of(selection: &KeptMibs) -> Vec<TrimmedMib> {
    let mib = |cold| move |&node: &TrieIndex| TrimmedMib { node, cold, members: vec![node] };
    let cold = selection.cold.iter().map(mib(true));
    let mut mibs: Vec<TrimmedMib> = cold.chain(selection.not_cold.iter().map(mib(false))).collect();
    mibs.sort_by_key(|mib| mib.node);
    mibs
}

impl TrimmedMib {
    pub fn bytes(&self, trie: &CallStackTrie) -> BytesByType {
        self.members.iter().map(|&member| trie.nodes[member].bytes).sum()
    }
}
