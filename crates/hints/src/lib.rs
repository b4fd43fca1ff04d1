//! The profile for clang, the hints that it leads to, and the hints in a linked binary.

pub mod advise;
mod binary;
pub mod export;
mod labels;
mod llvm;
mod prediction;
pub mod rehint;
pub mod walk;

pub use prediction::*;
