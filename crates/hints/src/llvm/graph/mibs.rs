//! Sets of MIBs, which LLVM keeps in the `ContextIds` of each edge.
//!
//! A set is a sorted list with its cold MIBs first, so that its type, which LLVM's
//! `computeAllocType` has to search for, can be read from its two ends.

use crate::llvm::types::AllocTypes;

/// An MIB's number and type. Cold MIBs sort first, so a set's ends give its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MibId(u32);

impl MibId {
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

/// A sorted list of distinct MIBs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct MibSet(Vec<MibId>);

impl MibSet {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = MibId> {
        self.0.iter().copied()
    }

    pub fn contains(&self, mib: MibId) -> bool {
        self.0.binary_search(&mib).is_ok()
    }

    pub fn types(&self) -> AllocTypes {
        AllocTypes {
            cold: self.0.first().is_some_and(|mib| mib.is_cold()),
            not_cold: self.0.last().is_some_and(|mib| !mib.is_cold()),
        }
    }

    /// Adds an MIB that is no less than any in the set.
    pub fn append(&mut self, mib: MibId) {
        if self.0.last() != Some(&mib) {
            self.0.push(mib);
        }
    }

    /// The MIBs in both sets. Each side skips ahead to the other, so sets that barely
    /// overlap, as those of different allocations do, cost next to nothing.
    pub fn common<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = MibId> {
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

    pub fn common_types(&self, other: &Self) -> AllocTypes {
        AllocTypes::union(self.common(other).map(|mib| AllocTypes::of(mib.is_cold())))
    }

    /// Removes the MIBs of `other`, and returns those that were there.
    pub fn take(&mut self, other: &Self) -> Self {
        let taken = self.intersection(other);
        if taken.len() == self.len() {
            self.0 = Vec::new();
        } else if !taken.is_empty() {
            let mut rest = taken.iter().peekable();
            self.0.retain(|mib| rest.next_if_eq(mib).is_none());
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

impl FromIterator<MibId> for MibSet {
    fn from_iter<I: IntoIterator<Item = MibId>>(mibs: I) -> Self {
        let mut mibs = Vec::from_iter(mibs);
        // The stable sort merges runs that are sorted already.
        mibs.sort();
        mibs.dedup();
        Self(mibs)
    }
}

/// The part of a sorted list from `bound` on, found by doubling steps.
fn skip_below(mibs: &[MibId], bound: MibId) -> &[MibId] {
    let mut reach = 1;
    while reach < mibs.len() && mibs[reach] < bound {
        reach *= 2;
    }
    let near = &mibs[..reach.min(mibs.len())];
    &mibs[near.partition_point(|&mib| mib < bound)..]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::btree_set;
    use proptest::prelude::*;

    use super::*;

    fn mibs() -> impl Strategy<Value = BTreeSet<MibId>> {
        btree_set((0..60usize).prop_map(|number| MibId::new(number, number % 3 == 0)), 0..40)
    }

    proptest! {
        #[test]
        fn sets_behave_like_the_standard_ones(left in mibs(), right in mibs()) {
            let set = |mibs: &BTreeSet<MibId>| MibSet(mibs.iter().copied().collect());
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
