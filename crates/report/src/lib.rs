//! Hint prediction, exports and reports over a memfleet index.

pub mod advise;
pub mod analysis;
pub mod diff;
pub mod explain;
pub mod export;
pub mod folded;
pub mod hints;
pub mod html;
pub mod logged;
pub mod losses;
pub mod names;
pub mod pprof;
pub mod render;
mod stacks;
pub mod views;
