//! Names the shared libraries of this machine, for reports about code that gave no frames.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memfleet_memprof::BuildId;

use super::header::{Identity, identify};

const LIBRARY_DIRECTORIES: [&str; 4] =
    ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/local/lib"];

/// Nearly every program has bytes in these. Reading all the others takes as long as a small merge.
const RUNTIME_SONAMES: [&str; 4] =
    ["libstdc++.so.6", "libc++.so.1", "libc.so.6", "ld-linux-x86-64.so.2"];

static RUNTIME: LazyLock<BTreeMap<BuildId, String>> = LazyLock::new(|| {
    let paths = LIBRARY_DIRECTORIES.map(|dir| RUNTIME_SONAMES.map(|it| Path::new(dir).join(it)));
    paths.into_iter().flatten().filter_map(library).collect()
});

/// Links are passed over, since each library is also there under its full name.
static ALL: LazyLock<BTreeMap<BuildId, String>> = LazyLock::new(|| {
    let entries = LIBRARY_DIRECTORIES.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_file()));
    files.filter_map(|entry| library(entry.path())).collect()
});

fn library(path: PathBuf) -> Option<(BuildId, String)> {
    let name = path.file_name()?.to_str().filter(|it| it.contains(".so"))?;
    let Identity::Linked(id) = identify(&path).ok()? else { return None };
    Some((id, name.into()))
}

/// The file name of the library with this build id, if it is installed here.
pub fn system_library_name(id: &BuildId) -> Option<&'static str> {
    if id.0.is_empty() { None } else { RUNTIME.get(id).or_else(|| ALL.get(id)).map(String::as_str) }
}
