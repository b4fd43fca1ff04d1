//! The copies of functions that the link leaves, with the callees and hints in each.
//!
//! LLVM's `assignFunctions` ends by writing each node's callee or hint into the copy that holds it.
//! A call that nothing is written to calls the original function, and such an allocation stays
//! ambiguous. Its `createFunctionClones` then makes a copy an alias of an earlier one that looks
//! the same.

use std::collections::BTreeMap;

use foldhash::HashMap;
use memfleet_memprof::Guid;
use memfleet_merge::LocationId;
use memfleet_model::CallId;

use super::assign::{Dealer, DealtFunction, Placement};
use super::edges::{EdgeEnd, NodeId};
use super::link::Link;
use crate::llvm::types::MaxColdPercent;

/// A function that the link copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClonedFunction {
    /// The function.
    pub function: Guid,
    /// A location in it, by which to look up its name.
    pub location: LocationId,
    /// How many copies are made, the original not counted.
    pub copies: u32,
}

/// A copy of a function is known by its number, and the original has number 0.
#[derive(Default)]
pub(crate) struct FunctionCopies {
    /// For a call, the copy that holds it and a function that it calls: the copy that it calls.
    callees: HashMap<(CallId, u32, Guid), u32>,
    /// For an allocation and the copy that holds it: the cloning thresholds at which it is cold.
    levels: HashMap<(CallId, u32), MaxColdPercent>,
    /// The copies that are aliases, each with the copy whose code it runs.
    aliases: HashMap<(Guid, u32), u32>,
    /// For each call, whether any copy of it calls a clone. Most do not, and need no lookup.
    redirected: Vec<bool>,
    /// The functions with most copies come first.
    pub cloned: Vec<ClonedFunction>,
}

impl FunctionCopies {
    /// The copy of `callee` that runs when `call` is made in a given copy of its own function.
    #[inline]
    pub fn callee(&self, call: CallId, copy: u32, callee: impl FnOnce() -> Guid) -> u32 {
        if !self.redirected[call.0 as usize] {
            return 0;
        }
        let callee = callee();
        let named = self.callees.get(&(call, copy, callee));
        named.map_or(0, |&named| *self.aliases.get(&(callee, named)).unwrap_or(&named))
    }

    /// The cloning thresholds at which an allocation is cold in a given copy of its function.
    pub fn level(&self, allocation: CallId, copy: u32) -> MaxColdPercent {
        self.levels.get(&(allocation, copy)).copied().unwrap_or(MaxColdPercent::NEVER)
    }
}

impl Link<'_> {
    /// Deals the graph's clones to copies of functions, until it has more than `node_limit` nodes.
    pub(super) fn copy_functions(&mut self, node_limit: usize) -> FunctionCopies {
        let mut functions = self.functions();
        let mut dealer = Dealer::new(&mut self.graph, node_limit);
        functions.iter_mut().for_each(|function| dealer.deal(function));
        let placements = dealer.placements;

        let redirected = vec![false; self.calls.ids().count()];
        let mut copies = FunctionCopies { redirected, ..FunctionCopies::default() };
        let counts = functions.iter().map(|it| (it.function, it.copies)).collect();
        for node in self.writing_order() {
            self.write_node(node, &placements, &counts, &mut copies);
        }
        for function in functions.iter().filter(|function| function.copies > 1) {
            self.find_aliases(function, &placements, &mut copies);
        }
        copies
            .callees
            .retain(|&(call, _, callee), _| !self.assumed.missing_imports.contains(call, callee));
        copies.cloned.sort_by_key(|function| std::cmp::Reverse(function.copies));
        copies
    }

    /// Functions are in the order of their GUIDs, and the allocations of each come before its
    /// calls.
    fn functions(&self) -> Vec<DealtFunction> {
        let originals = self.graph.nodes.iter().enumerate().filter(|(id, it)| it.original == *id);
        let mut calls: Vec<_> = originals.filter_map(|(id, it)| Some((id, it.call?))).collect();
        calls.sort_by_key(|&(id, call)| (!self.allocations.contains(&id), self.calls.place(call)));
        let mut functions = BTreeMap::<Guid, Vec<NodeId>>::new();
        for (node, call) in calls {
            functions.entry(self.calls.function(call)).or_default().push(node);
        }
        let undealt = |(function, nodes)| DealtFunction { function, nodes, copies: 0 };
        functions.into_iter().map(undealt).collect()
    }

    /// Each node comes after its clones and its callers. Of two writes to one call the later stays.
    fn writing_order(&self) -> Vec<NodeId> {
        let mut seen = vec![false; self.graph.nodes.len()];
        let mut pending: Vec<_> = self.allocations.clone().rev().map(|at| (at, false)).collect();
        let mut order = vec![];
        while let Some((node, is_ready)) = pending.pop() {
            if is_ready {
                order.push(node);
            } else if !std::mem::replace(&mut seen[node], true) {
                let callers = self.graph.edges(node, EdgeEnd::Caller).iter();
                let callers = callers.map(|&edge| self.graph.end(edge, EdgeEnd::Caller));
                let before = self.graph.nodes[node].clones.iter().copied().chain(callers);
                pending.push((node, true));
                pending.extend(before.rev().map(|next| (next, false)));
            }
        }
        order
    }

    fn write_node(
        &self,
        id: NodeId,
        placements: &[Placement],
        counts: &HashMap<Guid, u32>,
        copies: &mut FunctionCopies,
    ) {
        let (node, placement) = (&self.graph.nodes[id], placements[id]);
        let Some(call) = node.call.filter(|_| self.graph.has_mibs(id)) else { return };
        if self.allocations.contains(&node.original) {
            copies.levels.insert((call, placement.copy), self.level(id));
        }
        let Some((callee, callee_copy)) = placement.callee else { return };
        let mut write = |calls: &[CallId], copy| {
            for &call in calls {
                copies.callees.insert((call, copy, callee), callee_copy);
                copies.redirected[call.0 as usize] |= callee_copy != 0;
            }
        };
        let matching = &self.graph.nodes[node.original].matching_calls;
        write(&[call], placement.copy);
        write(matching, placement.matching_copy);

        // Copies that hold no clone of a call do as its original does. LLVM 22 asks whether the
        // next copy holds one, and so also overwrites some clones and passes over some gaps.
        let count = counts[&self.calls.function(call)];
        if node.original == id && node.clones.len() as u32 + 1 < count {
            let holds_clone = |copy| node.clones.iter().any(|&it| placements[it].copy == copy);
            for copy in (1..count).filter(|copy| !holds_clone(copy + 1)) {
                write(&[call], copy);
                write(matching, copy);
            }
        }
    }

    /// LLVM compares the lists of the clones that two copies call and of the hints that they give,
    /// without regard to which call has which.
    fn find_aliases(
        &self,
        dealt: &DealtFunction,
        placements: &[Placement],
        copies: &mut FunctionCopies,
    ) {
        let mut calls = vec![];
        for &id in &dealt.nodes {
            let node = &self.graph.nodes[id];
            let callee = self.graph.versions(id).find_map(|version| placements[version].callee);
            let all = node.call.iter().chain(&node.matching_calls);
            calls.extend(all.map(|&call| (call, callee.map(|callee| callee.0))));
        }
        calls.sort_by_key(|&(call, _)| self.calls.place(call));
        let mut distinct = HashMap::<(Vec<u32>, Vec<MaxColdPercent>), u32>::default();
        for copy in 0..dealt.copies {
            let called =
                calls.iter().filter_map(|&(call, to)| copies.callees.get(&(call, copy, to?)));
            let levels = calls.iter().filter_map(|&(call, _)| copies.levels.get(&(call, copy)));
            let look = (called.copied().filter(|&it| it != 0).collect(), levels.copied().collect());
            let first = *distinct.entry(look).or_insert(copy);
            if first != copy {
                copies.aliases.insert((dealt.function, copy), first);
            }
        }
        if distinct.len() > 1 {
            copies.cloned.push(ClonedFunction {
                function: dealt.function,
                location: self.calls.outermost(calls[0].0),
                copies: distinct.len() as u32 - 1,
            });
        }
    }
}
