//! Predicts the hints of the next ThinLTO build, by doing to the profile what the build would.
//!
//! | Step | Module | LLVM's counterpart |
//! |---|---|---|
//! | Physical calls and their callees | `calls` | the export's `CallSites` and `CalleeGuids` |
//! | Which frames are inlined before matching | `inlining` | the early and the main inliner |
//! | One trie per site | `trie` | `CallStackTrie` |
//! | Whole-allocation hints, trimming, pruning | `matching` | `MemProfUse` |
//! | The graph and its clones | `graph` | `MemProfContextDisambiguation` |
//! | A verdict and a reason per context | `judge`, `blame` | `-memprof-report-hinted-sizes` |

mod blame;
mod calls;
mod graph;
mod inlining;
mod judge;
mod lines;
mod matching;
mod model;
mod outcome;
mod trials;
mod trie;
mod types;
mod verdict;

pub use judge::{Prediction, predict};
pub use lines::write_llvm_lines;
pub use trials::Totals;
pub(crate) use trials::{Guess, Sweep, Trials};
pub use verdict::{Blocker, ClonedFunction, Decision, Reason, Stage, TrieNode, Verdict};
