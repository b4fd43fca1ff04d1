//! What the build's log would say of the contexts of one trie node, over all copies of their
//! allocation.

use memfleet_memprof::AllocType;

use super::trie::CallStackTrie;
use super::types::MaxColdPercent;
use crate::labels::BytesByType;

/// A decision made at compile time. Of several copies' decisions the greatest is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Compiled {
    /// Nothing is printed.
    Silent,
    /// The allocation loses its MIBs to an invoke. Nothing is printed.
    Lost,
    Pruned,
    /// Inlining leaves MIBs of one type.
    Inlined(AllocType),
    /// The matched contexts have one type, or are hot and not cold.
    Single(AllocType),
    /// The callsite threshold drops it. The number is the bits of the cold percentage, an `f32`.
    Discarded(u32),
    Dominant,
}

impl Compiled {
    pub fn discarded(bytes: BytesByType) -> Self {
        Self::Discarded(((bytes.cold as f64 * 100.0 / bytes.total() as f64) as f32).to_bits())
    }

    /// Whether the allocation gets a cold hint, whatever the type of the context.
    fn is_cold(self) -> bool {
        use {AllocType::Cold, Compiled::*};
        matches!(self, Inlined(Cold) | Single(Cold) | Discarded(_) | Dominant)
    }
}

/// The clone of an allocation that an MIB ends up in. Of several the greatest is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Linked {
    /// The cloning thresholds at which the clone is hinted cold.
    pub level: MaxColdPercent,
    /// The MIB's number in the link.
    pub number: u32,
}

impl Linked {
    pub fn is_mixed(self) -> bool {
        self.level != MaxColdPercent::NEVER && self.level != MaxColdPercent::ALWAYS
    }
}

/// The decision that settles a context's outcome.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SettlingLine {
    Compiled(Compiled),
    Linked(Linked),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeReport {
    pub compiled: Compiled,
    pub linked: Option<Linked>,
}

impl NodeReport {
    pub const NONE: Self = Self { compiled: Compiled::Silent, linked: None };

    pub fn add_compiled(&mut self, compiled: Compiled) {
        self.compiled = self.compiled.max(compiled);
    }

    pub fn add_linked(&mut self, linked: Option<Linked>) {
        self.linked = self.linked.max(linked);
    }

    /// The cloning thresholds at which the log reports a context as hinted cold.
    pub fn hinted_level(self, cold: bool) -> MaxColdPercent {
        if cold && self.compiled.is_cold() {
            return MaxColdPercent::ALWAYS;
        }
        self.linked.map_or(MaxColdPercent::NEVER, |linked| linked.level)
    }

    /// A cold hint outweighs any other line, and a final hint one that another copy is left with.
    pub fn line(self, cold: bool, cloning_threshold: u32) -> SettlingLine {
        match self.linked {
            Some(_) if cold && self.compiled.is_cold() => SettlingLine::Compiled(self.compiled),
            Some(linked) if linked.level.reaches(cloning_threshold) => SettlingLine::Linked(linked),
            Some(linked) if self.compiled <= Compiled::Pruned => SettlingLine::Linked(linked),
            _ => SettlingLine::Compiled(self.compiled),
        }
    }
}

/// Completes the outcomes of a trie, of which each was recorded at the top of its subtree.
pub(crate) fn spread(trie: &CallStackTrie, reports: &mut [NodeReport]) {
    for (id, node) in trie.nodes.iter().enumerate().skip(1) {
        let above = reports[node.parent];
        reports[id].add_compiled(above.compiled);
        reports[id].add_linked(above.linked);
    }
}
