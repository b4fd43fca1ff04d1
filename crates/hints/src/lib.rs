//! The profile for clang, the hints that it leads to, and the hints in a linked binary.

pub mod advise;
pub mod export;
mod labels;
mod llvm;
mod prediction;

pub use prediction::*;
