//! What a binary does with one context, in words that a person can act on.

use memfleet_merge::LocationId;

use super::cursor::Destination;
use super::slots::Passed;

/// The hint that a linked binary gives a context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Built {
    /// Every call that it reaches passes a cold hint.
    Cold,
    /// It gets a hint, and never a cold one.
    NotCold,
    /// It reaches a plain `new`, or no call that could be hinted.
    None,
    /// It reaches calls that disagree, or a hint that is computed.
    Mixed,
    /// Its frames are not in the binary.
    Missing,
}

impl Built {
    /// A short, stable name for CSV and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cold => "cold",
            Self::NotCold => "notcold",
            Self::None => "none",
            Self::Mixed => "mixed",
            Self::Missing => "missing",
        }
    }

    pub(crate) fn of(destination: &Destination, passed: impl Iterator<Item = Passed>) -> Self {
        let one = |passed: Passed| match passed {
            _ if passed.is_cold() => Self::Cold,
            Passed::Nothing => Self::None,
            Passed::Hint(_) => Self::NotCold,
            Passed::Computed => Self::Mixed,
        };
        let both = |a, b| match (a, b) {
            _ if a == b => a,
            (Self::NotCold, Self::None) | (Self::None, Self::NotCold) => Self::NotCold,
            _ => Self::Mixed,
        };
        match passed.map(one).reduce(both).unwrap_or(Self::None) {
            _ if !destination.is_found => Self::Missing,
            Self::Mixed if destination.unmatched.is_some() => Self::Missing,
            built => built,
        }
    }
}

/// Why a binary does not give a context a cold hint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BuiltLoss {
    /// No call in the binary has a hint.
    NoHints,
    /// Its `new` is an `invoke`, which LLVM never hints.
    Invoke,
    /// Its `new` is a plain call for another reason.
    PlainNew,
    /// It reaches a copy of its `new` that is hinted not cold.
    Misrouted,
    /// It reaches a `new` that cloning left ambiguous.
    Ambiguous,
    /// It reaches calls that disagree.
    Undecided,
    /// The source passes a hint of its own.
    HintedInSource,
    /// A function on its stack differs from the profiled one.
    Changed,
    /// It allocates in a module that was not given.
    OtherModule,
    /// Its innermost call is not of `operator new`.
    NoNew,
}

impl BuiltLoss {
    /// A short, stable name for CSV and JSON.
    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    /// A phrase for tables.
    pub fn describe(self) -> &'static str {
        self.words()[1]
    }

    /// What would get the context its cold hint.
    pub fn cure(self) -> &'static str {
        self.words()[2]
    }

    fn words(self) -> [&'static str; 3] {
        match self {
            Self::NoHints => [
                "no-hints",
                "the binary has no hints at all",
                "compile with -fmemory-profile-use, and link with -Wl,-mllvm,-supports-hot-cold-new \
                 and -Wl,-mllvm,-optimize-hot-cold-new",
            ],
            Self::Invoke => [
                "new-is-invoke",
                "the new is an invoke, which gets no hint",
                "run `memfleet rehint`, or compile with -fnew-infallible",
            ],
            Self::PlainNew => [
                "plain-new",
                "the compiler left the new without a hint",
                "run `memfleet rehint`; or give this module the profile, use a new-expression and \
                 drop -fno-builtin",
            ],
            Self::Misrouted => [
                "misrouted",
                "misrouted to a clone that is hinted not cold",
                "run `memfleet rehint`, which hints the clones that really run",
            ],
            Self::Ambiguous => [
                "ambiguous",
                "cloning left its new shared with not-cold contexts",
                "run `memfleet rehint`, or build with the flags of `memfleet advise`",
            ],
            Self::Undecided => [
                "undecided",
                "reaches calls that disagree, so the data decides",
                "run `memfleet rehint`, which can make them agree",
            ],
            Self::HintedInSource => [
                "hinted-in-source",
                "the source passes its own hint",
                "change that hint, or use a plain new",
            ],
            Self::Changed => [
                "changed",
                "code changed since it was profiled, or was optimized away",
                "profile a build of the current source",
            ],
            Self::OtherModule => [
                "other-module",
                "allocates in a module that was not given",
                "give each shared library with --hinted-binary too",
            ],
            Self::NoNew => [
                "no-new",
                "its innermost call is not of operator new",
                "allocate with a new-expression in code that is compiled with the profile",
            ],
        }
    }
}

/// What a binary does with one context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltHint {
    /// The hint.
    pub built: Built,
    /// Why it is not cold. `None` if it is.
    pub loss: Option<BuiltLoss>,
    /// The outermost frame that the binary lacks, if the loss is [`BuiltLoss::Changed`].
    pub changed: Option<LocationId>,
    /// Whether it is cold with LLVM's default value of 1, which tcmalloc takes for not cold.
    pub is_cold_by_1: bool,
}
