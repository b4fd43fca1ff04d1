//! The values of `__hot_cold_t` that reach the allocator.

/// The one value that tcmalloc takes for cold however it is configured.
pub const COLD: u8 = 0;
/// What LLVM passes for cold unless `-cold-new-hint-value` says otherwise.
pub const DEFAULT_COLD: u8 = 1;
pub const NOT_COLD: u8 = 128;
/// What LLVM passes where cold and not-cold contexts share a call that has no clones.
pub const AMBIGUOUS: u8 = 222;
pub const HOT: u8 = 254;

/// Whether the compiler can have chosen this hint. Any other is the source's own.
pub fn is_llvms(hint: u8) -> bool {
    [COLD, DEFAULT_COLD, NOT_COLD, AMBIGUOUS, HOT].contains(&hint)
}
