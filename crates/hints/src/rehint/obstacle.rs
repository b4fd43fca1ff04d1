//! Why `rehint` leaves a call as it is.

use std::fmt;

/// What keeps an allocation call from being given another hint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// The hint is computed at run time.
    ComputedHint,
    /// The source passes a hint of its own.
    HintedInSource,
    /// The call has several hints, and this one is no immediate that it alone uses.
    FixedConstant,
    /// The call has no 32-bit displacement.
    ShortCall,
    /// The binary neither defines nor imports the hot/cold operator with this name.
    NoOperator(&'static str),
    /// The binary defines a plain `operator new`, and another module defines the hinted one.
    OwnOperator,
    /// No gap between functions can hold a stub.
    NoPadding,
    /// Only contexts whose source has changed may reach it.
    Changed,
    /// Nothing lives as long as the default lifetime threshold, so the profile decides nothing.
    ShortLives,
}

impl Obstacle {
    /// A short, stable name for JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::ComputedHint => "computed-hint",
            Self::HintedInSource => "hinted-in-source",
            Self::FixedConstant => "fixed-constant",
            Self::ShortCall => "short-call",
            Self::NoOperator(_) => "no-operator",
            Self::OwnOperator => "own-operator",
            Self::NoPadding => "no-padding",
            Self::Changed => "changed",
            Self::ShortLives => "short-lives",
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::ComputedHint => "the hint is computed at run time",
            Self::HintedInSource => "the source passes its own hint",
            Self::FixedConstant => "calls were merged, and the constant cannot be changed in place",
            Self::ShortCall => {
                "the call goes through a register, as -fno-plt makes some, or is a short jump"
            }
            Self::NoOperator(name) => {
                return write!(
                    f,
                    "the binary neither defines nor calls {name}; link the allocator statically, \
                     with -Wl,-u,{name}"
                );
            }
            Self::OwnOperator => {
                "the binary has its own operator new, and the hot/cold one is another module's"
            }
            Self::NoPadding => "no gap between functions can hold a stub; add -falign-functions=16",
            Self::Changed => "code changed since it was profiled",
            Self::ShortLives => {
                "no context lives as long as the default threshold; give the build's \
                 -memprof-ave-lifetime-cold-threshold"
            }
        })
    }
}
