//! The rules and options of clang and lld that decide hints.

pub mod flags;
pub mod linkage;
