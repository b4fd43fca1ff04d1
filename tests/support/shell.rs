//! Shell scripts, for limits, pipes and the commands in the docs.

use std::path::Path;

use crate::support::{Ran, Sandbox};

impl Sandbox {
    /// Runs a bash script, in which `memfleet` is the one under test, until its first failure.
    #[track_caller]
    pub fn shell(&self, script: &str) -> Ran {
        let ours = Path::new(env!("CARGO_BIN_EXE_memfleet")).parent().unwrap();
        let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
        Ran::of(self.command("bash").args(["-euo", "pipefail", "-c", script]).env("PATH", path))
    }
}
