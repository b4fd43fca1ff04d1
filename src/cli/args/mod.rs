//! The groups of arguments that commands share.

pub mod build_logs;
pub mod inputs;
pub mod llvm_flags;
pub mod selection;
pub mod thresholds;
