//! The order in which LLVM's `OnDiskChainedHashTable` stores records, and so prints them.

use std::collections::VecDeque;

/// The number of buckets that LLVM gives a table of `items`.
pub(crate) fn bucket_count(items: usize) -> u64 {
    if items <= 2 { 1 } else { (items as u64 * 4 / 3 + 1).next_power_of_two() }
}

/// The order in which LLVM stores items that were inserted in this order.
///
/// LLVM inserts at the front of a bucket, so every resize reverses the items that stay together.
pub(super) fn in_llvm_order<T>(items: Vec<T>, key: impl Fn(&T) -> u64) -> Vec<T> {
    let sort = |items: &mut [T], buckets: u64| items.sort_by_key(|item| key(item) & (buckets - 1));
    let mut buckets = 64;
    let mut table = VecDeque::with_capacity(items.len());
    for item in items {
        if 4 * (table.len() as u64 + 1) >= 3 * buckets {
            sort(table.make_contiguous(), buckets);
            table.make_contiguous().reverse();
            buckets *= 2;
        }
        table.push_front(item);
    }
    let mut items = Vec::from(table);
    sort(&mut items, buckets);
    let final_buckets = bucket_count(items.len());
    if final_buckets != buckets {
        items.reverse();
        sort(&mut items, final_buckets);
    }
    items
}
