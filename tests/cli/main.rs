//! The command line and the library, on the example fleet. These tests need only Rust.

#[path = "../support/runs.rs"]
mod runs;
#[path = "../support/mod.rs"]
mod support;

mod binaries;
mod laws;
mod main_job;
mod profiles;
