//! An LLVM profile as one run of a merge.

mod digest;
mod feed;
