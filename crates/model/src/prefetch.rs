//! Asks for memory before it is needed. Most of a merge would otherwise be spent waiting for it.

const CACHE_LINE: usize = 64;

/// Starts loading `lines` cache lines, from `offset` bytes after the start of `items`. They may lie
/// beyond `items`, or in no memory at all.
#[inline(always)]
pub fn prefetch<T>(items: &[T], offset: usize, lines: usize) {
    for line in 0..lines {
        prefetch_index::prefetch_index(
            items,
            (offset + line * CACHE_LINE).div_ceil(size_of::<T>()),
        );
    }
}

/// Starts loading all of `items`.
#[inline(always)]
pub fn prefetch_all<T>(items: &[T]) {
    prefetch(items, 0, size_of_val(items) / CACHE_LINE + 1);
}
