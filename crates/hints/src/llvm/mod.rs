//! The rules and options of clang and lld 22 that decide hints, in the order in which they apply.
//!
//! | Module | Models | LLVM's counterpart |
//! |---|---|---|
//! | `call_sites` | Physical calls and their callees | a profile's `CallSites` and `CalleeGuids` |
//! | `inlining` | Which frames are inlined before matching | the early and the main inliner |
//! | `trie` | The contexts of one allocation site | `CallStackTrie` |
//! | `matching` | Whole-allocation hints, trimming and pruning | `MemProfUsePass` |
//! | `graph` | The link's graph, and the copies of functions | `MemProfContextDisambiguation` |
//! | `importing` | Indirect calls that never reach their clones | `performICP` |
//! | `reports` | What the log says of each trie node | `-memprof-report-hinted-sizes` |
//!
//! An MIB is LLVM's name for a trimmed stack of one type, which stands for the contexts below it.

pub mod allocators;
pub mod assumptions;
pub mod call_sites;
pub mod flags;
pub mod graph;
pub mod guess;
pub mod hint_values;
pub mod importing;
pub mod inlining;
pub mod linkage;
pub mod matching;
pub mod reports;
pub mod trie;
pub mod types;
