//! What the build's log would say of the contexts of one trie node, over all copies of their
//! allocation.

use memfleet_memprof::AllocType;

use super::trie::Trie;
use super::types::{Bytes, Level};

/// A decision made at compile time. Of several copies' decisions the greatest is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Compiled {
    /// Nothing is printed.
    Silent,
    /// The allocation loses its entries to an invoke. Nothing is printed.
    Lost,
    Pruned,
    /// Inlining leaves entries of one type.
    Inlined(AllocType),
    /// The matched contexts have one type, or are hot and not cold.
    Single(AllocType),
    /// With the bits of the call site's cold percentage, an `f32`.
    Discarded(u32),
    Dominant,
}

impl Compiled {
    pub fn discarded(bytes: Bytes) -> Self {
        Self::Discarded(((bytes.cold as f64 * 100.0 / bytes.total() as f64) as f32).to_bits())
    }

    /// Whether the allocation gets a cold hint, whatever the type of the context.
    fn is_cold(self) -> bool {
        use {AllocType::Cold, Compiled::*};
        matches!(self, Inlined(Cold) | Single(Cold) | Discarded(_) | Dominant)
    }
}

/// The clone of an allocation that an entry ends up in. Of several the greatest is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Linked {
    /// The cloning thresholds at which the clone is hinted cold.
    pub level: Level,
    /// The entry's number in the link.
    pub number: u32,
}

impl Linked {
    pub fn is_mixed(self) -> bool {
        self.level != Level::NEVER && self.level != Level::ALWAYS
    }
}

/// The decision that settles a context's outcome.
#[derive(Clone, Copy, Debug)]
pub(super) enum Line {
    Compiled(Compiled),
    Linked(Linked),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Outcome {
    pub compiled: Compiled,
    pub linked: Option<Linked>,
    /// The cloning thresholds at which not-cold contexts without an entry run through a cold
    /// clone.
    exposure: Level,
}

impl Outcome {
    pub const NONE: Self =
        Self { compiled: Compiled::Silent, linked: None, exposure: Level::NEVER };

    pub fn add_compiled(&mut self, compiled: Compiled) {
        self.compiled = self.compiled.max(compiled);
    }

    pub fn add_linked(&mut self, linked: Option<Linked>) {
        self.linked = self.linked.max(linked);
    }

    /// The cloning thresholds at which the log reports a context as hinted cold.
    pub fn hinted_level(self, cold: bool) -> Level {
        if cold && self.compiled.is_cold() {
            return Level::ALWAYS;
        }
        self.linked.map_or(Level::NEVER, |linked| linked.level)
    }

    /// The cloning thresholds at which a not-cold context runs with a cold hint.
    pub fn wrongly_cold_level(self) -> Level {
        if self.compiled.is_cold() {
            Level::ALWAYS
        } else {
            self.hinted_level(false).max(self.exposure)
        }
    }

    /// A cold hint outweighs any other line, and a final hint one that another copy is left with.
    pub fn line(self, cold: bool, cloning_threshold: u32) -> Line {
        match self.linked {
            Some(_) if cold && self.compiled.is_cold() => Line::Compiled(self.compiled),
            Some(linked) if linked.level.reaches(cloning_threshold) => Line::Linked(linked),
            Some(linked) if self.compiled <= Compiled::Pruned => Line::Linked(linked),
            _ => Line::Compiled(self.compiled),
        }
    }

    fn has_entry(self) -> bool {
        self.linked.is_some() || matches!(self.compiled, Compiled::Inlined(_) | Compiled::Single(_))
    }
}

/// Completes the outcomes of a trie, of which each was recorded at the top of its subtree.
pub(super) fn spread(trie: &Trie, outcomes: &mut [Outcome]) {
    for (id, node) in trie.nodes.iter().enumerate().skip(1) {
        let above = outcomes[node.parent];
        outcomes[id].add_compiled(above.compiled);
        outcomes[id].add_linked(above.linked);
    }
    if trie.nodes[0].types.is_mixed() {
        expose(trie, outcomes);
    }
}

/// A context without an entry leaves the cloned calls at some mixed node. From there it runs
/// with the not-cold entries below that node or, if there are none, with the cold ones.
fn expose(trie: &Trie, outcomes: &mut [Outcome]) {
    // For each subtree, the highest level among its not-cold entries and among its cold ones.
    let mut levels: Vec<[Option<Level>; 2]> = vec![[None; 2]; trie.nodes.len()];
    for (id, node) in trie.nodes.iter().enumerate().rev() {
        if !node.types.is_mixed() && outcomes[id].has_entry() {
            let level = &mut levels[id][usize::from(node.types.cold)];
            *level = Some(outcomes[id].hinted_level(node.types.cold)).max(*level);
        }
        levels[node.parent] = [0, 1].map(|cold| levels[node.parent][cold].max(levels[id][cold]));
    }
    let mut shared = vec![Level::NEVER; trie.nodes.len()];
    for (id, node) in trie.nodes.iter().enumerate() {
        shared[id] = if node.types.is_mixed() && node.hintable {
            levels[id][0].or(levels[id][1]).unwrap_or(Level::NEVER)
        } else {
            shared[node.parent]
        };
        if !outcomes[id].has_entry() {
            outcomes[id].exposure = shared[id];
        }
    }
}
