//! Where the programs of the corpus and of the example fleet keep their files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::files;

/// The programs of the corpus, from the smallest.
pub const PROGRAMS: [&str; 4] = ["routes", "catalog", "rules", "warehouse"];

/// The programs of the example fleet.
pub const EXAMPLES: [&str; 2] = ["inbox", "atlas"];

/// One program with its dumps.
#[derive(Clone, Debug)]
pub struct Workload {
    /// The program's name.
    pub name: String,
    /// Its executable, with debug info.
    pub binary: PathBuf,
    /// One file for each host; at least one.
    pub dumps: Vec<PathBuf>,
}

impl Workload {
    /// One of [`PROGRAMS`], with all its hosts.
    pub fn of(corpus: &Path, name: &str) -> Result<Self> {
        let (binary, dumps) = match name {
            "warehouse" => ("warehouse/bin/warehouse".into(), "warehouse/raw".into()),
            _ => (format!("services/bin/{name}"), format!("services/raw/{name}")),
        };
        Self::new(name, corpus.join(binary), built(&corpus.join(dumps))?)
    }

    /// The one long run of `warehouse`.
    pub fn long_warehouse(corpus: &Path) -> Result<Self> {
        Ok(Self { dumps: built(&corpus.join("warehouse/long"))?, ..Self::of(corpus, "warehouse")? })
    }

    /// One of [`EXAMPLES`].
    pub fn example(name: &str) -> Result<Self> {
        let fleet = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/fleet");
        let mut dumps = files(&fleet.join("dumps"))?;
        dumps.retain(|dump| {
            dump.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(name.as_bytes()))
        });
        Self::new(name, fleet.join("binaries").join(name), dumps)
    }

    /// The program with at most this many of its hosts.
    pub fn first(&self, hosts: usize) -> Self {
        Self { dumps: self.dumps.iter().take(hosts).cloned().collect(), ..self.clone() }
    }

    fn new(name: &str, binary: PathBuf, dumps: Vec<PathBuf>) -> Result<Self> {
        ensure!(!dumps.is_empty(), "{name} has no dumps");
        Ok(Self { name: name.into(), binary, dumps })
    }
}

fn built(directory: &Path) -> Result<Vec<PathBuf>> {
    files(directory).context("a part of the corpus is missing: see benches/corpus/README.md")
}
