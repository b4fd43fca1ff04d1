//! The types that are archived. Their fields lie in the file in this order, with no padding.

use rkyv::{Archive, Deserialize, Serialize};

use super::columns::COLUMNS;
use super::packed::Packed;

/// Every shard of a program but the last has this many contexts.
pub const SHARD_CONTEXTS: usize = 4096;

/// The parent of a shard's root nodes.
pub const NO_PARENT: u32 = u32::MAX;

/// Where a section lies, from the start of its program.
#[derive(Clone, Copy, Archive, Serialize, Deserialize)]
pub struct Extent {
    pub offset: u64,
    pub len: u64,
    pub checksum: u128,
}

/// Where a program lies, from the start of the file. The head is its last section.
#[derive(Clone, Copy, Archive, Serialize, Deserialize)]
pub struct Placement {
    pub offset: u64,
    pub runs: Extent,
    pub head: Extent,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct Directory {
    pub summaries: Vec<StoredSummary>,
    pub placements: Vec<Placement>,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct StoredSummary {
    pub name: String,
    pub runs: u64,
    pub process_weight: u128,
    pub builds: Vec<Vec<u8>>,
    pub contexts: u64,
    pub bytes: u128,
    pub modules: Vec<StoredLoss>,
    pub depth_cut_bytes: u128,
    pub possibly_recounted_bytes: u128,
    pub forked_runs: u64,
    pub fork_shared_bytes: u128,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct StoredLoss {
    pub build: Vec<u8>,
    pub cause: StoredCause,
    pub name: Option<String>,
    pub unattributed_bytes: u128,
    pub incomplete_bytes: u128,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
pub enum StoredCause {
    NoModule,
    NotFound,
    NotInstrumented,
    NoDebugInfo,
    MissingDwo,
    NoProfilingInfo,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct StoredRun {
    pub id: u128,
    pub weight: u64,
    pub process: Option<StoredProcess>,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct StoredProcess {
    pub build: Vec<u8>,
    pub dumps: u32,
    pub content: u128,
    pub family: u128,
    pub duration: u32,
    pub bytes: u128,
}

/// Everything that the shards refer to. Each list but the last is sorted.
#[derive(Archive, Serialize, Deserialize)]
pub struct Head {
    /// Function names and files. The first is empty, and stands for unknown.
    pub strings: Vec<String>,
    pub locations: Vec<StoredLocation>,
    pub calls: Vec<StoredCall>,
    pub data_access: StoredDataAccess,
    pub shards: Vec<Extent>,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct StoredLocation {
    pub function: u64,
    pub line_offset: u32,
    pub column: u32,
    pub name: u32,
    pub file: u32,
    pub line: u32,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct StoredCall {
    pub frames: Vec<u32>,
    pub traits: u64,
    /// The callees that input profiles listed, each as its best rank in a list and its GUID.
    pub callees: Vec<(u32, u64)>,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct StoredDataAccess {
    pub sampled: Vec<StoredSample>,
    pub known_cold: Vec<StoredDataId>,
}

/// A piece of data, its accesses, and the files and lines that define it.
pub type StoredSample = (StoredDataId, u128, Vec<(String, u32)>);

#[derive(PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
pub enum StoredDataId {
    Symbol(String),
    StringHash(u64),
}

#[derive(Archive, Serialize)]
pub struct StoredShard {
    /// Each node's parent and step.
    pub nodes: Vec<[u32; 2]>,
    pub leaves: Vec<u32>,
    pub tallies: Packed<COLUMNS>,
}
