//! Asks for memory before it is needed, through `prefetch-index`, since `std` has no safe way to.
//! Without it, merging the corpus's 16 dumps of `rules` takes over twice the CPU time.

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
