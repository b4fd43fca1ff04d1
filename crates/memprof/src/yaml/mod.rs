//! The YAML form of a profile, which `llvm-profdata show --memory` prints and `merge` reads.
//!
//! ```yaml
//! HeapProfileRecords:
//!   - GUID:            _Z3foov
//!     AllocSites:
//!       - Callstack:
//!           - { Function: _Z3foov, LineOffset: 1, Column: 10, IsInlineFrame: false }
//!           - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 13, IsInlineFrame: false }
//!         MemInfoBlock:
//!           AllocCount:      1
//!           TotalSize:       400
//!     CallSites:
//!       - Frames:
//!           - { Function: _Z3foov, LineOffset: 2, Column: 3, IsInlineFrame: false }
//!         CalleeGuids:     [ 0x100, _Z3barv ]
//! DataAccessProfiles:
//!   SampledRecords:
//!     - Symbol:          table
//!       AccessCount:     100
//!   KnownColdStrHashes: [ 999, 1001 ]
//! ```

mod data_access;
mod events;
mod frame_runs;
mod quote;
mod read;
mod sniff;
mod write;

pub use read::read;
pub use sniff::sniff;
pub use write::write;

/// The most text that the aliases of one file may stand for, in bytes.
///
/// Nesting needs no limit of its own: a profile is seven levels deep, and an eighth is an error.
pub const MAX_ALIAS_EXPANSION: usize = 64 << 20;

/// The comment that starts what llvm-profdata prints.
const SUMMARY_HEADER: &str = "---\n# MemProfSummary:\n";

/// Why text is not a usable YAML profile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct YamlError {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// What is wrong there.
    pub message: String,
}

/// UTF-8, or the UTF-16 that a byte-order mark announces. Other bytes become U+FFFD.
fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
