//! What programs are called.

use std::collections::HashMap;

use memfleet_ingest::Binaries;
use memfleet_memprof::BuildId;

/// Names that take the place of executables' file names.
#[derive(Clone, Debug, Default)]
pub struct Naming {
    /// The one name for all dumps and profiles. Indexes keep theirs.
    pub name: Option<String>,
    /// Names by the build id of the executable.
    pub by_build: HashMap<BuildId, String>,
}

impl Naming {
    /// What a build's program is called, if anything says so.
    pub(crate) fn given(&self, build: &BuildId, binaries: &Binaries) -> Option<String> {
        let chosen = self.name.as_ref().or(self.by_build.get(build));
        chosen.map(String::as_str).or(binaries.name(build)).map(String::from)
    }

    pub(crate) fn program(&self, build: &BuildId, binaries: &Binaries) -> String {
        self.given(build, binaries).unwrap_or_else(|| build.to_string())
    }
}
