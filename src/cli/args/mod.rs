//! The groups of arguments that commands share.

pub mod build_logs;
pub mod hinted_binaries;
pub mod inputs;
pub mod llvm_flags;
pub mod program_files;
pub mod selection;
