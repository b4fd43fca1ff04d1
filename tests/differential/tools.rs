//! Builds real programs and real dumps.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use crate::support::{Ran, Sandbox, repository};

/// What a program needs to be built with, to be profiled.
pub const PROFILING_FLAGS: &str = "-O2 -fmemory-profile -gmlt -fdebug-info-for-profiling \
    -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls -fuse-ld=lld \
    -Wl,--build-id";

/// The directory that holds a `part` of `benches/corpus`, with three runs per service. It is built
/// if it is not up to date, in `MEMFLEET_CORPUS` or else under cargo's target directory.
pub fn corpus(part: &str) -> PathBuf {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let default = || Path::new(env!("CARGO_TARGET_TMPDIR")).join("corpus");
    let directory = std::env::var_os("MEMFLEET_CORPUS").map_or_else(default, PathBuf::from);
    if std::env::var_os("MEMFLEET_CORPUS").is_none() {
        let mut build = Command::new(repository("benches/corpus/build"));
        Ran::of(build.arg(&directory).arg(part).env("RUNS", "3")).succeeds();
    }
    directory
}

impl Sandbox {
    /// Builds C++ `source` as `name`, instrumented.
    #[track_caller]
    pub fn instrument(&self, name: &str, source: &str, flags: &str) {
        self.write(format!("{name}.cc"), source);
        self.run(&format!("clang++-22 {PROFILING_FLAGS} {flags} {name}.cc -o {name}")).succeeds();
    }

    /// Builds C++ `source` as `name`, runs it, and leaves its dumps in `name.memprofraw`.
    #[track_caller]
    pub fn profile(&self, name: &str, source: &str) {
        self.instrument(name, source, "");
        self.shell(&format!("MEMPROF_OPTIONS=log_path=stdout ./{name} >{name}.memprofraw"))
            .succeeds();
    }
}
