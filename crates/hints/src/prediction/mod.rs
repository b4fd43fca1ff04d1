//! Predicts the hints of the next ThinLTO build, by applying the rules in `llvm` to the profile.

mod blame;
mod cures;
mod judge;
mod lines;
mod model;
mod routes;
mod trials;
mod verdict;

pub use crate::llvm::graph::ClonedFunction;
pub use cures::{Cure, CureGain, DEFAULT_BUDGET_PERCENT};
pub use judge::{Prediction, predict};
pub use lines::write_llvm_lines;
pub use trials::BuildTotals;
pub(crate) use trials::{Sweep, Trials};
pub use verdict::{Blocker, Decision, Reason, Stage, TrieNode, Verdict};
