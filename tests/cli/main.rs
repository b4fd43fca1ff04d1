//! The command line and the library, on the example fleet. These tests need only Rust.

#[path = "../support/mod.rs"]
mod support;

mod advise;
mod binaries;
mod build_log;
mod diff;
mod explain;
mod faults;
mod format_1;
mod hints;
mod laws;
mod llvm_flags;
mod made_up;
mod main_job;
mod profiles;
mod report;
mod report_logs;
mod visuals;

use support::{hinting, hinting_cases, merged_fleet, runs, stacks};
