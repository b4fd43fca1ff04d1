//! What the compiler does with one site: it hints whole allocations where it can, and leaves
//! the others with the entries (LLVM's MIBs) that the link needs to tell their contexts apart.

use memfleet_memprof::{AllocType, Thresholds};
use memfleet_model::CallId;

use super::inlining::Inlining;
use super::outcome::{Compiled, Outcome};
use super::trie::{NodeId, Sample, Trie};
use super::types::{Bytes, Types};

/// An allocation that is still mixed when it reaches the link.
pub(super) struct Undecided {
    pub call: CallId,
    /// The node of its outermost frame.
    pub node: NodeId,
    /// In pre-order.
    pub entries: Vec<Entry>,
}

/// A trimmed stack of one type.
pub(super) struct Entry {
    /// The node whose first frame is the stack's last.
    pub node: NodeId,
    pub cold: bool,
    /// The subtrees whose contexts it stands for: `node` alone, unless it was trimmed again
    /// after inlining.
    pub members: Vec<NodeId>,
}

/// The compiler's work on one site.
pub(super) struct Matched {
    /// One for each node of the trie.
    pub outcomes: Vec<Outcome>,
    pub undecided: Vec<Undecided>,
}

/// Matches each allocation of a site with the frames it has after the early inliner, and then
/// inlines it the rest of the way.
pub(super) fn match_site(
    trie: &Trie,
    inlining: &Inlining,
    samples: &[Sample],
    thresholds: &Thresholds,
) -> Matched {
    let matched = Matched { outcomes: vec![Outcome::NONE; trie.nodes.len()], undecided: vec![] };
    let mut matcher = Matcher { trie, inlining, samples, thresholds, matched };
    let mut copies: Vec<(NodeId, NodeId, CallId)> = (trie.allocations.iter())
        .filter(|&&(_, call)| inlining.of(call).has_lines)
        .map(|&(node, call)| (matcher.ancestor(node, inlining.of(call).matched_frames), node, call))
        .collect();
    copies.sort_unstable();
    for copies in copies.chunk_by(|a, b| a.0 == b.0) {
        if let Some(entries) = matcher.match_allocation(copies[0].0) {
            copies.iter().for_each(|&(_, node, call)| matcher.inline(&entries, node, call));
        }
    }
    matcher.matched
}

/// The nodes at which an allocation's entries end, each list in pre-order.
#[derive(Default)]
struct Selection {
    cold: Vec<NodeId>,
    not_cold: Vec<NodeId>,
}

impl Selection {
    /// The cold and the not-cold entries in the subtree of `node`.
    fn under(&self, trie: &Trie, node: NodeId) -> [&[NodeId]; 2] {
        let subtree = trie.subtree(node);
        [&self.cold, &self.not_cold].map(|entries| {
            let place = |bound| entries.partition_point(|&entry| entry < bound);
            &entries[place(subtree.start)..place(subtree.end)]
        })
    }

    fn types_under(&self, trie: &Trie, node: NodeId) -> Types {
        let [cold, not_cold] = self.under(trie, node);
        Types { cold: !cold.is_empty(), not_cold: !not_cold.is_empty() }
    }

    fn len(&self) -> usize {
        self.cold.len() + self.not_cold.len()
    }
}

struct Matcher<'a> {
    trie: &'a Trie,
    inlining: &'a Inlining,
    samples: &'a [Sample],
    thresholds: &'a Thresholds,
    matched: Matched,
}

impl Matcher<'_> {
    /// The node of an allocation's first `frames` frames, given the node of all of them.
    fn ancestor(&self, node: NodeId, frames: usize) -> NodeId {
        let mut path = self.trie.path_to_root(node);
        path.find(|&node| self.trie.nodes[node].first_frame < frames).unwrap_or(0)
    }

    fn record(&mut self, nodes: &[NodeId], compiled: Compiled) {
        nodes.iter().for_each(|&node| self.matched.outcomes[node].add_compiled(compiled));
    }

    /// Hints the allocation whose frames end at `root`, or returns the entries that it keeps.
    fn match_allocation(&mut self, root: NodeId) -> Option<Selection> {
        let node = &self.trie.nodes[root];
        let matching_threshold = self.thresholds.matching_cold_threshold;
        let compiled = if node.bytes.not_cold > 0 && node.bytes.level().reaches(matching_threshold)
        {
            Compiled::Dominant
        } else if node.types.is_mixed() {
            let types = |node: NodeId| self.trie.nodes[node].types;
            let (kept, dropped) = self.select(root, types, self.thresholds.callsite_cold_threshold);
            dropped.into_iter().for_each(|(node, how)| self.record(&[node], how));
            return Some(kept);
        } else {
            let contexts = self.trie.contexts(root).iter();
            let least = contexts.map(|context| self.samples[context.0 as usize].alloc_type).min();
            Compiled::Single(least.unwrap_or(AllocType::NotCold))
        };
        self.record(&[root], compiled);
        None
    }

    /// Trims and filters the subtree of a mixed `root`, whose nodes have `types`. Returns the
    /// entries that stay, and the not-cold ones that do not.
    fn select(
        &self,
        root: NodeId,
        types: impl Fn(NodeId) -> Types,
        callsite_threshold: u32,
    ) -> (Selection, Vec<(NodeId, Compiled)>) {
        let (mut kept, mut dropped) = (Selection::default(), vec![]);
        // Children come before their parent, so its subtree's entries are the latest kept.
        for id in self.trie.subtree(root).rev().filter(|&id| types(id).is_mixed()) {
            let node = &self.trie.nodes[id];
            let is_deeper = |entry: &mut NodeId| *entry < node.end;
            let mut keep_next = !kept.not_cold.last_mut().is_some_and(is_deeper);
            let bytes = node.entry_bytes;
            let mostly_cold = bytes.cold > 0 && bytes.level().reaches(callsite_threshold);
            for child in self.trie.children(id) {
                match types(child) {
                    Types { cold: true, not_cold: false } => kept.cold.push(child),
                    Types { cold: false, not_cold: true } => {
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
            while mostly_cold && let Some(entry) = kept.not_cold.pop_if(is_deeper) {
                dropped.push((entry, Compiled::discarded(bytes)));
            }
        }
        kept.cold.sort_unstable();
        kept.not_cold.sort_unstable();
        (kept, dropped)
    }

    /// Follows a matched allocation into the function that `call` ends in.
    fn inline(&mut self, matched: &Selection, node: NodeId, call: CallId) {
        // An allocation that is hinted by the time it meets an invoke keeps its hint.
        let lost_with = self.inlining.of(call).frames_when_lost;
        let node = lost_with.map_or(node, |frames| self.ancestor(node, frames));
        let [cold, not_cold] = matched.under(self.trie, self.trie.deciding(node).unwrap_or(node));
        let fewer = cold.len() + not_cold.len() < matched.len();
        if fewer && (cold.is_empty() || not_cold.is_empty()) {
            self.record(cold, Compiled::Inlined(AllocType::Cold));
            self.record(not_cold, Compiled::Inlined(AllocType::NotCold));
        } else if lost_with.is_some() {
            self.record(cold, Compiled::Lost);
            self.record(not_cold, Compiled::Lost);
        } else {
            let entries = if fewer { self.trim_again(matched, node) } else { entries_of(matched) };
            self.matched.undecided.push(Undecided { call, node, entries });
        }
    }

    /// The entries of a copy that has lost some. Nodes that were mixed only through contexts
    /// without an entry no longer are.
    fn trim_again(&mut self, matched: &Selection, root: NodeId) -> Vec<Entry> {
        let trie = self.trie;
        let (kept, dropped) = self.select(root, |node| matched.types_under(trie, node), u32::MAX);
        for (node, how) in dropped {
            self.record(matched.under(trie, node)[1], how);
        }
        let mut entries = entries_of(&kept);
        for entry in &mut entries {
            entry.members = matched.under(trie, entry.node).concat();
        }
        entries
    }
}

fn entries_of(selection: &Selection) -> Vec<Entry> {
    let entry = |cold| move |&node: &NodeId| Entry { node, cold, members: vec![node] };
    let cold = selection.cold.iter().map(entry(true));
    let mut entries: Vec<Entry> = cold.chain(selection.not_cold.iter().map(entry(false))).collect();
    entries.sort_by_key(|entry| entry.node);
    entries
}

impl Entry {
    pub fn bytes(&self, trie: &Trie) -> Bytes {
        self.members.iter().map(|&member| trie.nodes[member].bytes).sum()
    }
}
