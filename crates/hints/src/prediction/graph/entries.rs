//! Sets of entries, as the edges of the graph carry them.

use crate::prediction::types::Types;

/// An entry's number and type. Cold entries sort first, so a set's ends give its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct EntryId(u32);

impl EntryId {
    const NOT_COLD: u32 = 1 << 31;

    pub fn new(number: usize, cold: bool) -> Self {
        Self(number as u32 | if cold { 0 } else { Self::NOT_COLD })
    }

    pub fn number(self) -> usize {
        (self.0 & !Self::NOT_COLD) as usize
    }

    pub fn is_cold(self) -> bool {
        self.0 & Self::NOT_COLD == 0
    }
}

/// A sorted list of distinct entries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct EntrySet(Vec<EntryId>);

impl EntrySet {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = EntryId> {
        self.0.iter().copied()
    }

    pub fn contains(&self, entry: EntryId) -> bool {
        self.0.binary_search(&entry).is_ok()
    }

    pub fn types(&self) -> Types {
        Types {
            cold: self.0.first().is_some_and(|entry| entry.is_cold()),
            not_cold: self.0.last().is_some_and(|entry| !entry.is_cold()),
        }
    }

    /// Adds an entry that is no less than any in the set.
    pub fn append(&mut self, entry: EntryId) {
        if self.0.last() != Some(&entry) {
            self.0.push(entry);
        }
    }

    /// The entries in both sets. Each side skips ahead to the other, so sets that barely
    /// overlap, as those of different allocations do, cost next to nothing.
    pub fn common<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = EntryId> {
        let (mut left, mut right) = (&self.0[..], &other.0[..]);
        std::iter::from_fn(move || {
            loop {
                let (&a, &b) = (left.first()?, right.first()?);
                if a == b {
                    (left, right) = (&left[1..], &right[1..]);
                    return Some(a);
                }
                if a < b { left = skip_below(left, b) } else { right = skip_below(right, a) }
            }
        })
    }

    pub fn intersection(&self, other: &Self) -> Self {
        Self(self.common(other).collect())
    }

    pub fn common_types(&self, other: &Self) -> Types {
        Types::union(self.common(other).map(|entry| Types::of(entry.is_cold())))
    }

    /// Removes the entries of `other`, and returns those that were there.
    pub fn take(&mut self, other: &Self) -> Self {
        let taken = self.intersection(other);
        if taken.len() == self.len() {
            self.0 = Vec::new();
        } else if !taken.is_empty() {
            let mut rest = taken.iter().peekable();
            self.0.retain(|entry| rest.next_if_eq(entry).is_none());
        }
        taken
    }

    pub fn add(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
        } else if !other.is_empty() {
            *self = self.iter().chain(other.0).collect();
        }
    }
}

impl FromIterator<EntryId> for EntrySet {
    fn from_iter<I: IntoIterator<Item = EntryId>>(entries: I) -> Self {
        let mut entries = Vec::from_iter(entries);
        // The stable sort merges runs that are sorted already.
        entries.sort();
        entries.dedup();
        Self(entries)
    }
}

/// The part of a sorted list from `bound` on, found by doubling steps.
fn skip_below(entries: &[EntryId], bound: EntryId) -> &[EntryId] {
    let mut reach = 1;
    while reach < entries.len() && entries[reach] < bound {
        reach *= 2;
    }
    let near = &entries[..reach.min(entries.len())];
    &entries[near.partition_point(|&entry| entry < bound)..]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::btree_set;
    use proptest::prelude::*;

    use super::*;

    fn entries() -> impl Strategy<Value = BTreeSet<EntryId>> {
        btree_set((0..60usize).prop_map(|number| EntryId::new(number, number % 3 == 0)), 0..40)
    }

    proptest! {
        #[test]
        fn sets_behave_like_the_standard_ones(left in entries(), right in entries()) {
            let set = |entries: &BTreeSet<EntryId>| EntrySet(entries.iter().copied().collect());
            let mut rest = set(&left);
            let taken = rest.take(&set(&right));
            prop_assert_eq!(&taken, &set(&(&left & &right)));
            prop_assert_eq!(&rest, &set(&(&left - &right)));
            prop_assert_eq!(set(&left).common_types(&set(&right)), taken.types());
            rest.add(set(&right));
            prop_assert_eq!(rest, set(&(&left | &right)));
        }
    }
}
