//! The choices of a build that no profile shows, and what memfleet supposes of them.

use memfleet_model::CodeSize;

/// A prediction rests on the likely guess. The other two show how far it can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Guess {
    Likely,
    /// The build inlines early, and imports, less than is likely.
    Less,
    /// It does more of both.
    More,
}

impl Guess {
    pub const ALL: [Self; 3] = [Self::Likely, Self::Less, Self::More];

    /// The size from which a function escapes the early inliner, whose limit is worth some 15 to
    /// 20 instructions.
    pub fn early_inlining_limit(self) -> CodeSize {
        match self {
            Self::Likely => CodeSize::Medium,
            Self::Less => CodeSize::Small,
            Self::More => CodeSize::Large,
        }
    }

    /// Whether the early inliner takes a function that holds one `new` and its handler, once
    /// `-fnew-infallible` has removed that handler.
    pub fn inlines_lone_invokes(self) -> bool {
        self != Self::Less
    }

    /// The source lines from which a function has more than the 100 instructions that ThinLTO
    /// imports (`-import-instr-limit`).
    pub fn import_limit(self) -> u32 {
        match self {
            Self::Likely => 20,
            Self::Less => 5,
            Self::More => u32::MAX,
        }
    }

    /// lld breaks ties between callers by the order of a hash table. This says whether to suppose
    /// that the caller with the later MIBs comes first.
    pub fn reverses_ties(self) -> bool {
        self == Self::Less
    }
}
