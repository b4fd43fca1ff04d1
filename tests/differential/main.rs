//! memfleet against the real tools: LLVM 22 and 19, pprof, Chromium and debuginfod. `.ci/run`
//! installs them. A test whose tool is missing fails.

#[path = "../support/llvm.rs"]
mod llvm;
#[path = "../support/runs.rs"]
mod runs;
#[path = "../support/shell.rs"]
mod shell;
#[path = "../support/mod.rs"]
mod support;

mod agreement;
mod debuginfod;
mod layouts;
mod nightly;
mod profiles;
mod repeated_dumps;
mod symbolizer;
mod tools;
