//! How LLVM names code: function GUIDs, locations, frames and their hashes.

use std::fmt;

use md5::{Digest, Md5};

/// The most frames that one physical call may have.
pub const MAX_INLINE_DEPTH: usize = 4096;

/// The most frames that one context may have.
pub const MAX_CONTEXT_FRAMES: usize = 65_536;

/// A function, known by the MD5 of its canonical linkage name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Guid(pub u64);

impl Guid {
    /// The GUID of a linkage name, with or without the suffixes that optimization adds.
    pub fn of(name: impl AsRef<[u8]>) -> Self {
        Self(first_word(&Md5::digest(canonical_bytes(name.as_ref()))))
    }
}

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// A linkage name without a final `.llvm.N` and then without a final `.part.N`.
pub fn canonical_name(name: &str) -> &str {
    &name[..canonical_bytes(name.as_bytes()).len()]
}

/// A linkage name need not be UTF-8.
fn canonical_bytes(name: &[u8]) -> &[u8] {
    [b".llvm.", b".part."].into_iter().fold(name, |name, marker| {
        let to_last_dot = &name[..memchr::memrchr(b'.', name).map_or(0, |dot| dot + 1)];
        to_last_dot.strip_suffix(marker).unwrap_or(name)
    })
}

/// Whether a linkage name is that of a thunk, which adjusts `this` or a result for a virtual call.
pub fn is_thunk(name: &str) -> bool {
    matches!(name.as_bytes(), [b'_', b'Z', b'T', b'h' | b'v' | b'c', ..])
}

/// A place in a function that stays the same when other functions move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The function that holds it.
    pub function: Guid,
    /// Lines after the function's first, modulo 2^32.
    pub line_offset: u32,
    /// The column, or 0 if unknown.
    pub column: u32,
}

impl Location {
    /// LLVM's location hash, also called frame id or stack id.
    pub fn location_hash(self) -> LocationHash {
        LocationHash(first_word(blake3::hash(&self.to_bytes()).as_bytes()))
    }

    /// The bytes that LLVM's location and context hashes are taken over.
    pub fn to_bytes(self) -> [u8; 16] {
        let place = u128::from(self.column) << 32 | u128::from(self.line_offset);
        (place << 64 | u128::from(self.function.0)).to_le_bytes()
    }
}

/// One level of a symbolized stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frame {
    /// Where the call is made.
    pub location: Location,
    /// Whether the function was inlined into the next outer frame's.
    pub inline: bool,
}

impl Frame {
    /// A frame that is not inlined.
    pub fn new(function: Guid, line_offset: u32, column: u32) -> Self {
        Self { location: Location { function, line_offset, column }, inline: false }
    }

    /// The same frame, inlined into the next outer one.
    pub fn inlined(self) -> Self {
        Self { inline: true, ..self }
    }

    /// The frame as an indexed profile stores it.
    #[inline]
    pub(crate) fn to_bytes(self) -> [u8; 17] {
        let mut bytes = [u8::from(self.inline); 17];
        bytes[..16].copy_from_slice(&self.location.to_bytes());
        bytes
    }
}

/// The number by which LLVM's logs know a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocationHash(pub u64);

/// The number by which LLVM's logs know a whole context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContextHash(pub u64);

impl ContextHash {
    /// Hashes a context's locations, innermost first.
    pub fn of(locations: impl IntoIterator<Item = Location>) -> Self {
        let packed: Vec<[u8; 16]> = locations.into_iter().map(Location::to_bytes).collect();
        Self::of_packed(&packed)
    }

    /// The same, given each location's [`Location::to_bytes`].
    pub fn of_packed(locations: &[[u8; 16]]) -> Self {
        Self(first_word(blake3::hash(locations.as_flattened()).as_bytes()))
    }
}

impl fmt::Display for LocationHash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for ContextHash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn first_word(digest: &[u8]) -> u64 {
    u64::from_le_bytes(*digest.first_chunk().expect("digests are longer than a word"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_final_llvm_and_part_suffixes_are_cut() {
        for (name, canonical) in [
            ("f.llvm.123", "f"),
            ("f.part.0", "f"),
            ("f.__uniq.7.part.1.llvm.9", "f.__uniq.7"),
            ("f.llvm.1.part.2", "f.llvm.1"),
            ("f.llvm.1.cold.1", "f.llvm.1.cold.1"),
            ("f.memprof.1", "f.memprof.1"),
        ] {
            assert_eq!(canonical_name(name), canonical);
        }
    }

    #[test]
    fn a_name_is_hashed_as_bytes() {
        assert_eq!(Guid::of(b"f\xff.llvm.1"), Guid(first_word(&Md5::digest(b"f\xff"))));
    }

    #[test]
    fn hashes_are_the_ones_clang_prints() {
        let make = Location { function: Guid::of("_Z4makei"), line_offset: 0, column: 32 };
        let main = Location { function: Guid::of("main.llvm.1"), line_offset: 1, column: 3 };
        assert_eq!(make.function, Guid(705936797720284412));
        assert_eq!(make.location_hash(), LocationHash(9404550183421030822));
        assert_eq!(ContextHash::of([make, main]), ContextHash(13349617178222722782));
    }
}
