//! Data-access profiles: how often global variables and string literals were touched.

use std::collections::{BTreeMap, BTreeSet};

/// A piece of static data.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub enum DataId {
    /// A variable, by its canonical symbol name.
    Symbol(String),
    /// A string literal, by the hash of its text.
    StringHash(u64),
}

/// The accesses that were sampled for one piece of data.
#[derive(Clone, Debug, PartialEq, Eq)]
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct SampledData {
    /// What was accessed.
    pub id: DataId,
    /// How often.
    pub accesses: u128,
    /// Files and lines where it is defined.
    pub locations: Vec<(String, u32)>,
}

/// The data-access part of a profile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct DataAccess {
    /// Data that was seen in use.
    pub sampled: Vec<SampledData>,
    /// Data that was there to be seen, and never was.
    pub known_cold: Vec<DataId>,
}

impl DataAccess {
    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.sampled.is_empty() && self.known_cold.is_empty()
    }

    /// Adds `other`, `weight` times. The result is sorted, so the order of merges leaves no trace.
    pub fn merge(&mut self, other: &Self, weight: u64) {
        let mut sampled = BTreeMap::<&DataId, (u128, BTreeSet<&(String, u32)>)>::new();
        for (part, weight) in [(&*self, 1), (other, weight)] {
            for record in &part.sampled {
                let (accesses, locations) = sampled.entry(&record.id).or_default();
                *accesses = accesses.saturating_add(record.accesses.saturating_mul(weight.into()));
                locations.extend(&record.locations);
            }
        }
        let cold: BTreeSet<_> = self.known_cold.iter().chain(&other.known_cold).collect();
        *self = Self {
            known_cold: cold.into_iter().filter(|id| !sampled.contains_key(id)).cloned().collect(),
            sampled: (sampled.into_iter())
                .map(|(id, (accesses, locations))| SampledData {
                    id: id.clone(),
                    accesses,
                    locations: locations.into_iter().cloned().collect(),
                })
                .collect(),
        };
    }
}
