//! The numbers by which a program knows its locations and frames.

/// A location of one program. In an index, ids are in the order of their locations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocationId(pub u32);

/// A location of one program, with its inline flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameId(pub u32);

impl FrameId {
    /// Packs the two into an id that is below twice the number of locations.
    #[inline]
    pub fn new(location: LocationId, inline: bool) -> Self {
        Self(location.0 << 1 | u32::from(inline))
    }

    /// Where the call is made.
    #[inline]
    pub fn location(self) -> LocationId {
        LocationId(self.0 >> 1)
    }

    /// Whether the function was inlined into the next outer frame's.
    #[inline]
    pub fn inline(self) -> bool {
        self.0 & 1 == 1
    }
}
