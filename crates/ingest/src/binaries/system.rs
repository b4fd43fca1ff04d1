//! Names the shared libraries of this machine, for reports about code that gave no frames.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use memfleet_memprof::BuildId;

use super::header::{Identity, identify};

const LIBRARY_DIRECTORIES: [&str; 4] =
    ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/local/lib"];

/// Nearly every program has bytes in these. Reading all the others takes as long as a small merge.
const RUNTIME_PREFIXES: [&str; 4] = ["libstdc++.", "libc++.", "libc.", "ld-linux"];

type Libraries = BTreeMap<BuildId, String>;

static RUNTIME: LazyLock<Libraries> = LazyLock::new(|| libraries(&RUNTIME_PREFIXES));
static ALL: LazyLock<Libraries> = LazyLock::new(|| libraries(&[""]));

/// Links are passed over, since each library is also there under its full name.
fn libraries(prefixes: &[&str]) -> Libraries {
    let entries = LIBRARY_DIRECTORIES.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_file()));
    let is_wanted =
        |name: &String| name.contains(".so") && prefixes.iter().any(|it| name.starts_with(it));
    let library = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(is_wanted)?;
        let Identity::Linked(id) = identify(&entry.path()).ok()? else { return None };
        Some((id, name))
    };
    files.filter_map(library).collect()
}

/// Starts to read the runtime's libraries, so that the summary of a short merge need not wait.
pub fn preload_system_libraries() {
    std::thread::spawn(|| LazyLock::force(&RUNTIME));
}

/// The file name of the library with this build id, if it is installed here.
pub fn system_library_name(id: &BuildId) -> Option<&'static str> {
    if id.0.is_empty() { None } else { RUNTIME.get(id).or_else(|| ALL.get(id)).map(String::as_str) }
}
