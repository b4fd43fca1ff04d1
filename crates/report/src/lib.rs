//! Reports over a memfleet index: the analysis of a program, its views, and their output formats.

pub mod analysis;
pub mod diff;
pub mod explain;
pub mod logged;
pub mod losses;
pub mod names;
pub mod output;
mod stacks;
pub mod views;

pub use memfleet_hints as hints;
