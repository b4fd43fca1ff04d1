//! What a prediction says of one context, in words a person can act on.

use memfleet_memprof::{AllocType, Guid};
use memfleet_merge::LocationId;
use memfleet_model::{CallId, ContextId};

/// What the next build does with one context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The context's own type.
    pub alloc_type: AllocType,
    /// What its allocator gets: `None` from a plain `operator new`, and `NotCold` also where the
    /// link leaves the hint ambiguous.
    pub hint: Option<AllocType>,
    /// What the build's log reports: `Cold` if any line hints it cold, `NotCold` or `Hot` if it
    /// has only other lines, and `None` if it has none.
    pub reported: Option<AllocType>,
    /// Why it gets its hint.
    pub reason: Reason,
    /// Whether another guess at the build's inlining would change if the hint is cold.
    pub guessed: bool,
}

impl Verdict {
    /// Whether the allocator gets a cold hint for the context.
    pub fn is_hinted_cold(self) -> bool {
        self.hint == Some(AllocType::Cold)
    }

    /// Whether a deduplicated build log counts the context's bytes as hinted cold.
    pub fn is_reported_cold(self) -> bool {
        self.reported == Some(AllocType::Cold)
    }

    /// Whether the context is cold and is not hinted so.
    pub fn is_missed(self) -> bool {
        self.alloc_type == AllocType::Cold && !self.is_hinted_cold()
    }

    /// Whether the context is not cold and runs with a cold hint all the same.
    pub fn is_wrongly_cold(self) -> bool {
        self.alloc_type != AllocType::Cold && self.is_hinted_cold()
    }
}

/// A step of the funnel that follows "cold".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// The bytes come from an `operator new` that the compiler sees.
    Hintable,
    /// The build hints them cold.
    Hinted,
}

/// Why a context gets its hint, or gets none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    /// All contexts of the allocation have one type.
    SingleType,
    /// Cloning gives it an allocation that only contexts of its type reach.
    Cloned,
    /// `-memprof-matching-cold-threshold` hints the whole allocation cold.
    Dominant,
    /// `-memprof-cloning-cold-threshold` hints a mixed clone cold.
    Threshold,
    /// It is not cold, and `-memprof-callsite-cold-threshold` drops it.
    Discarded,
    /// It is not cold, and cloning does not need it.
    Pruned,
    /// It is not cold, and shares its allocation with cold contexts after cloning.
    Ambiguous,
    /// It runs through a cold clone that was made for other contexts.
    Incidental,
    /// It does not allocate with the global `operator new`.
    NotHintable,
    /// It allocates inside code that gave no frames.
    ForeignLibrary,
    /// It allocates inside an `operator new` that the profiled program defines.
    OwnOperatorNew,
    /// The source calls a hot/cold `operator new` with a hint of its own.
    HintedInSource,
    /// Its innermost frame calls a wrapper that tail-calls `operator new`.
    TailCallOfNew,
    /// Its `new` is an invoke, which LLVM logs and does not hint.
    NewIsInvoke,
    /// `-fnew-infallible` gets its `new` inlined where the profile does not list it.
    InlinedEarly,
    /// Its stack ends while contexts of both types still share it.
    EndsAtMixedNode,
    /// A cycle of calls leaves its allocation mixed.
    Recursion,
    /// An indirect call on its path is not promoted: its callee is internal, or three come first.
    IndirectCall,
    /// An indirect call on its path is not promoted, because its module does not have the callee.
    NotImported,
    /// A call on its path is inlined into an `invoke`, and loses its annotation.
    InlinedThroughInvoke,
    /// Its path leaves the module, or passes code that gave no frames.
    ForeignFrame,
    /// A call on its path reaches its callee through tail calls that the link cannot follow.
    TailCalls,
    /// A function on its path loses an argument or its result, and calls of it their annotation.
    RewrittenCall,
    /// A call on its path has no source line in the profiled binary.
    NoSourceLine,
    /// The profile does not list a call on its path as a call site.
    NoCallSite,
    /// Other contexts that pass the same calls keep those from being cloned.
    SharedPath,
    /// It is logged cold, and its calls lead to another copy of the allocation than its own.
    Misrouted,
}

impl Reason {
    /// Every reason, hints first and then misses in the order of the funnel.
    pub const ALL: [Self; 27] = [
        Self::SingleType,
        Self::Cloned,
        Self::Dominant,
        Self::Threshold,
        Self::Discarded,
        Self::Pruned,
        Self::Ambiguous,
        Self::Incidental,
        Self::NotHintable,
        Self::ForeignLibrary,
        Self::OwnOperatorNew,
        Self::HintedInSource,
        Self::TailCallOfNew,
        Self::NewIsInvoke,
        Self::InlinedEarly,
        Self::EndsAtMixedNode,
        Self::Recursion,
        Self::IndirectCall,
        Self::NotImported,
        Self::InlinedThroughInvoke,
        Self::ForeignFrame,
        Self::TailCalls,
        Self::RewrittenCall,
        Self::NoSourceLine,
        Self::NoCallSite,
        Self::SharedPath,
        Self::Misrouted,
    ];

    /// A short, stable name for CSV and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::SingleType => "single-type",
            Self::Cloned => "cloned",
            Self::Dominant => "dominant",
            Self::Threshold => "threshold",
            Self::Discarded => "discarded",
            Self::Pruned => "pruned",
            Self::Ambiguous => "ambiguous",
            Self::Incidental => "incidental",
            Self::NotHintable => "not-hintable",
            Self::ForeignLibrary => "foreign-library",
            Self::OwnOperatorNew => "own-operator-new",
            Self::HintedInSource => "hinted-in-source",
            Self::TailCallOfNew => "tail-call-of-new",
            Self::TailCalls => "tail-calls",
            Self::RewrittenCall => "rewritten-call",
            Self::NewIsInvoke => "new-is-invoke",
            Self::InlinedEarly => "inlined-early",
            Self::EndsAtMixedNode => "ends-at-mixed-node",
            Self::Recursion => "recursion",
            Self::IndirectCall => "indirect-call",
            Self::NotImported => "not-imported",
            Self::InlinedThroughInvoke => "inlined-through-invoke",
            Self::ForeignFrame => "foreign-frame",
            Self::NoSourceLine => "no-source-line",
            Self::NoCallSite => "no-call-site",
            Self::SharedPath => "shared-path",
            Self::Misrouted => "misrouted",
        }
    }

    /// A phrase for tables.
    pub fn describe(self) -> &'static str {
        match self {
            Self::SingleType => "the allocation has a single type",
            Self::Cloned => "told apart by cloning",
            Self::Dominant => "the allocation is mostly cold (matching threshold)",
            Self::Threshold => "the clone is mostly cold (cloning threshold)",
            Self::Discarded => "the call site is mostly cold (callsite threshold)",
            Self::Pruned => "not needed for cloning",
            Self::Ambiguous => "shares its allocation with cold contexts",
            Self::Incidental => "runs through a cold clone made for others",
            Self::NotHintable => "not hintable: malloc and its kin",
            Self::ForeignLibrary => "allocated in a foreign library",
            Self::OwnOperatorNew => "allocated inside the program's own operator new",
            Self::HintedInSource => "the source passes its own hint",
            Self::TailCallOfNew => "allocated by a wrapper that tail-calls operator new",
            Self::TailCalls => "tail calls that lld cannot follow",
            Self::RewrittenCall => "call rewritten to drop an unused argument or result",
            Self::NewIsInvoke => "its new is an invoke",
            Self::InlinedEarly => "inlined further than in the profiled build",
            Self::EndsAtMixedNode => "stack ends at a mixed node",
            Self::Recursion => "recursion keeps it mixed",
            Self::IndirectCall => "indirect call that is not promoted",
            Self::NotImported => "indirect call into another module",
            Self::InlinedThroughInvoke => "annotation lost by inlining through an invoke",
            Self::ForeignFrame => "path crosses a module or foreign code",
            Self::NoSourceLine => "call merged with another, without a source line",
            Self::NoCallSite => "call site missing from the profile",
            Self::SharedPath => "other contexts keep its path from being cloned",
            Self::Misrouted => "its calls miss the cold clone",
        }
    }

    /// What would get a cold context hinted. `None` where the reason loses no cold bytes.
    pub fn cure(self) -> Option<&'static str> {
        Some(match self {
            Self::SingleType
            | Self::Cloned
            | Self::Dominant
            | Self::Threshold
            | Self::Discarded
            | Self::Pruned
            | Self::Ambiguous
            | Self::Incidental => return None,
            Self::NotHintable => "allocate with the global operator new",
            Self::ForeignLibrary => {
                "compile the allocating code into the program; C++20 does that for std::string"
            }
            Self::OwnOperatorNew => {
                "leave that operator out of the profiled build, and give it hot/cold forms in the \
                 hinted one"
            }
            Self::HintedInSource => "change that hint, or use a plain new",
            Self::TailCallOfNew => {
                "compile the wrapper into the program and profile with -fno-optimize-sibling-calls; \
                 for std::pmr, use a memory resource of your own"
            }
            Self::TailCalls => "profile with -fno-optimize-sibling-calls",
            Self::RewrittenCall => {
                "remove the unused or constant argument or result, or mark the function [[gnu::used]]"
            }
            Self::NewIsInvoke => {
                "run `memfleet rehint` on the linked binary, or build with -fnew-infallible"
            }
            Self::InlinedEarly => "profile a build that has -fnew-infallible too",
            Self::EndsAtMixedNode => {
                "profile with a larger malloc_context_size, and with frame pointers in every caller"
            }
            Self::Recursion => {
                "allocate outside the cycle, or lower -memprof-cloning-cold-threshold (see `advise`)"
            }
            Self::IndirectCall => {
                "call directly, or give the callee external linkage and a place among the first three"
            }
            Self::NotImported => "link with -Wl,-mllvm,-import-instr-limit=1000, or call directly",
            Self::InlinedThroughInvoke => {
                "mark the inlined function noinline or always_inline, or build with -fno-exceptions"
            }
            Self::ForeignFrame => "link the code on the path into one ThinLTO module",
            Self::NoSourceLine => {
                "mark the calls [[clang::nomerge]], or use one `new` for all branches"
            }
            Self::NoCallSite => "merge from raw dumps, or add the call to the profile's CallSites",
            Self::SharedPath => "lower -memprof-cloning-cold-threshold (see `advise`)",
            Self::Misrouted => "run `memfleet rehint` on the linked binary, or see `advise`",
        })
    }

    /// The stage that a cold context with this reason fails to reach. `None` if it is hinted.
    pub fn stage(self) -> Option<Stage> {
        match self {
            Self::NotHintable
            | Self::ForeignLibrary
            | Self::OwnOperatorNew
            | Self::HintedInSource
            | Self::TailCallOfNew => Some(Stage::Hintable),
            _ => self.cure().map(|_| Stage::Hinted),
        }
    }
}

/// Where on a context's stack its verdict was settled. Frames count from the innermost, at 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decision {
    /// The first frame that only contexts of this one's type share. `None` if there is none, or
    /// if the allocation is not hintable.
    pub deciding_frame: Option<usize>,
    /// The call that keeps a cold context from its hint, where a single call does.
    pub blocker: Option<Blocker>,
    /// The functions that are cloned on the way to the deciding frame, innermost first.
    pub cloned_functions: Vec<Guid>,
}

/// A physical call that cannot be pointed at a clone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocker {
    /// The call.
    pub call: CallId,
    /// Its innermost frame's place in the context.
    pub frame: usize,
}

/// A node of a site's trie: a run of frames that the same contexts share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrieNode<'a> {
    /// How many nodes lie between it and the site, which is at level 0.
    pub level: usize,
    /// The place of its first frame in each of its contexts.
    pub first_frame: usize,
    /// Its frames, innermost first. A node whose contexts agree on cold or not has one: the
    /// deciding frame.
    pub locations: &'a [LocationId],
    /// The contexts that pass it.
    pub contexts: &'a [ContextId],
    /// Whether some of them are cold and some are not.
    pub is_mixed: bool,
    /// The bytes of its contexts.
    pub bytes: u128,
    /// The bytes of the cold ones.
    pub cold_bytes: u128,
}
