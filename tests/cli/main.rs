//! The command line and the library, on the example fleet. These tests need only Rust.

#[path = "../support/runs.rs"]
mod runs;
#[path = "../support/shell.rs"]
mod shell;
#[path = "../support/mod.rs"]
mod support;

mod binaries;
mod faults;
mod laws;
mod llvm_flags;
mod main_job;
mod profiles;
