//! memfleet against the real tools: LLVM 22 and 19, pprof, Chromium and debuginfod. `.ci/run`
//! installs them. A test whose tool is missing fails.

#[path = "../support/llvm.rs"]
mod llvm;
#[path = "../support/mod.rs"]
mod support;

mod agreement;
mod build_log;
mod debuginfod;
mod hinted;
mod hints;
mod html;
mod layouts;
mod live_heap;
mod nightly;
mod pprof;
mod profiles;
mod repeated_dumps;
mod symbolizer;
mod tools;

use support::{hinting, hinting_cases, runs, stacks};
