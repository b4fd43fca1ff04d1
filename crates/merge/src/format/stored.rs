//! The types that are archived. Fields lie in the file in this order, and variants count from 0.

use memfleet_memprof::{DataAccess, DataId, SampledData};
use memfleet_model::{Losses, ModuleLoss, NoFrameReason, Process, Run};
use rkyv::{Archive, Deserialize, Serialize};

use super::columns::COLUMNS;
use super::convert::{Stores, stored};
use super::packed::Packed;
use crate::summary::ProgramSummary;

/// Every shard of a program but the last has this many contexts.
pub const SHARD_CONTEXTS: usize = 4096;

/// The parent of a shard's root nodes.
pub const NO_PARENT: u32 = u32::MAX;

// A section's offset counts from the start of its program, and a program's from that of the file.
stored! { #[derive(Copy)] struct Section { offset: u64, len: u64, checksum: u128 } }
stored! { #[derive(Copy)] struct Placement { offset: u64, runs: Section, head: Section } }

stored! { struct Directory { summaries: Vec<StoredSummary>, placements: Vec<Placement> } }
stored! { struct StoredSummary for ProgramSummary {
    name: String, runs: u64, process_weight: u128, builds: Vec<Vec<u8>>, contexts: u64, bytes: u128,
    losses: StoredLosses, forked_runs: u64, fork_shared_bytes: u128,
} }
stored! { struct StoredLosses for Losses {
    modules: Vec<StoredModuleLoss>, depth_cut_bytes: u128, possibly_recounted_bytes: u128,
} }
stored! { struct StoredModuleLoss for ModuleLoss {
    build: Vec<u8>, cause: StoredCause, name: Option<String>,
    unattributed_bytes: u128, incomplete_bytes: u128,
} }
stored! { enum StoredCause for NoFrameReason {
    NoModule, NotFound, NotInstrumented, NoDebugInfo, MissingDwo, NoProfilingInfo,
} }

// A program's runs section is a `Vec<StoredRun>`.
stored! { struct StoredRun for Run { id: u128, weight: u64, process: Option<StoredProcess> } }
stored! { struct StoredProcess for Process {
    build: Vec<u8>, dumps: u32, content: u128, family: u128, duration: u32, bytes: u128,
} }

// The head is a program's last section. Its first string is empty, and stands for unknown.
stored! { struct Head {
    strings: Vec<String>, locations: Vec<StoredLocation>, calls: Vec<StoredCall>,
    data_access: StoredDataAccess, shards: Vec<Section>,
} }
stored! { struct StoredLocation {
    function: u64, line_offset: u32, column: u32, name: u32, file: u32, line: u32,
} }
// A callee is its best rank in any input profile's list, and its GUID.
stored! { struct StoredCall { frames: Vec<u32>, traits: u64, callees: Vec<(u32, u64)> } }
stored! { struct StoredDataAccess for DataAccess {
    sampled: Vec<StoredData>, known_cold: Vec<StoredDataId>,
} }
stored! { struct StoredData for SampledData {
    id: StoredDataId, accesses: u128, locations: Vec<(String, u32)>,
} }
stored! { enum StoredDataId for DataId { Symbol(name: String), StringHash(hash: u64) } }

#[derive(Archive, Serialize)]
pub struct StoredShard {
    /// Each node's parent and step.
    pub nodes: Vec<[u32; 2]>,
    pub leaves: Vec<u32>,
    pub tallies: Packed<COLUMNS>,
}
