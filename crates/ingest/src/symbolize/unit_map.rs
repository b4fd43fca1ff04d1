//! Which unit an address belongs to.

use std::collections::BTreeSet;

use gimli::Range;

/// Disjoint address ranges, in order, each with the index of its unit.
pub(super) struct UnitMap(Vec<(Range, usize)>);

impl UnitMap {
    pub fn new(mut ranges: Vec<(Range, usize)>) -> Self {
        // Linkers mostly keep the order of units, and this sort gains from that.
        ranges.sort_by_key(|(range, _)| range.begin);
        let disjoint = ranges.is_sorted_by(|(before, _), (after, _)| before.end <= after.begin);
        Self(if disjoint { ranges } else { settle_overlaps(&ranges) })
    }

    pub fn unit_at(&self, address: u64) -> Option<usize> {
        let after = self.0.partition_point(|(range, _)| range.begin <= address);
        let &(range, unit) = self.0[..after].last()?;
        (address < range.end).then_some(unit)
    }
}

/// GNU linkers point every unit's copy of an inline or folded function at the one that was kept.
/// As in LLVM's `DWARFDebugAranges::construct`, such a range goes to the unit that has the code just
/// before it, if that unit claims it, and else to the first unit that does.
fn settle_overlaps(ranges: &[(Range, usize)]) -> Vec<(Range, usize)> {
    let mut edges: Vec<_> = (ranges.iter().enumerate())
        .flat_map(|(serial, &(range, unit))| [range.begin, range.end].map(|at| (at, unit, serial)))
        .collect();
    edges.sort_unstable();
    let mut settled: Vec<(Range, usize)> = Vec::new();
    let mut open = BTreeSet::new();
    let mut begin = 0;
    for (end, unit, serial) in edges {
        if let Some(&(first, _)) = open.first().filter(|_| begin < end) {
            let is_open = |unit| open.range((unit, 0)..(unit + 1, 0)).next().is_some();
            match settled.last_mut() {
                Some((last, unit)) if last.end == begin && is_open(*unit) => last.end = end,
                _ => settled.push((Range { begin, end }, first)),
            }
        }
        if !open.remove(&(unit, serial)) {
            open.insert((unit, serial));
        }
        begin = end;
    }
    settled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_code_goes_to_the_unit_before_it_or_else_the_first() {
        let ranges = [(10, 20, 2), (20, 30, 2), (20, 30, 1), (40, 50, 2), (40, 50, 1)];
        let map =
            UnitMap::new(ranges.map(|(begin, end, unit)| (Range { begin, end }, unit)).into());
        let units = [9, 10, 29, 30, 40, 50].map(|address| map.unit_at(address));
        assert_eq!(units, [None, Some(2), Some(2), None, Some(1), None]);
    }
}
