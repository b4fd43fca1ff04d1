//! Sets of allocation types, and the cold shares that LLVM's percentage thresholds test.

use std::ops::BitOr;

use crate::labels::BytesByType;

/// Which of cold and not cold occur in a group of contexts. Hot counts as not cold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AllocTypes {
    pub cold: bool,
    pub not_cold: bool,
}

impl AllocTypes {
    pub fn of(cold: bool) -> Self {
        Self { cold, not_cold: !cold }
    }

    pub fn is_empty(self) -> bool {
        !self.cold && !self.not_cold
    }

    pub fn is_mixed(self) -> bool {
        self.cold && self.not_cold
    }

    /// Whether the group gets a cold hint. A mixed one does not.
    pub fn is_cold(self) -> bool {
        self.cold && !self.not_cold
    }

    /// Whether both groups get the same hint. An empty group goes with any other.
    pub fn agrees_with(self, other: Self) -> bool {
        self.is_empty() || other.is_empty() || self.is_cold() == other.is_cold()
    }

    /// The union of `parts`, which are read only until it is mixed.
    pub fn union(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut union = Self::default();
        for part in parts {
            union = union | part;
            if union.is_mixed() {
                break;
            }
        }
        union
    }
}

impl BitOr for AllocTypes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { cold: self.cold | other.cold, not_cold: self.not_cold | other.not_cold }
    }
}

/// The highest percentage threshold at which something is hinted cold.
///
/// Keeping this in place of a yes or no lets one run of the graph answer for every threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MaxColdPercent(i8);

impl MaxColdPercent {
    pub const NEVER: Self = Self(-1);
    /// It is hinted cold even when the threshold is off.
    pub const ALWAYS: Self = Self(100);

    /// The highest threshold that the cold share of `bytes` reaches.
    pub fn of(bytes: BytesByType) -> Self {
        let percent = bytes.cold.saturating_mul(100).checked_div(bytes.total());
        Self(percent.map_or(99, |percent| percent.min(99) as i8))
    }

    pub fn reaches(self, threshold: u32) -> bool {
        self.percent().is_some_and(|percent| percent >= threshold.min(100) as usize)
    }

    pub fn percent(self) -> Option<usize> {
        self.0.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_is_reached_at_equality_and_is_off_from_100() {
        let level = |cold, not_cold| MaxColdPercent::of(BytesByType { cold, not_cold });
        assert!(level(800, 200).reaches(80));
        assert!(!level(1599, 402).reaches(80));
        assert!(level(5, 0).reaches(99) && !level(5, 0).reaches(100));
        assert!(MaxColdPercent::ALWAYS.reaches(250) && !MaxColdPercent::NEVER.reaches(0));
    }
}
