//! Data-access profiles: how often global variables and string literals were touched.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

/// A piece of static data.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DataId {
    /// A variable, by its canonical symbol name.
    Symbol(String),
    /// A string literal, by the hash of its text.
    StringHash(u64),
}

impl DataId {
    /// Cuts a symbol at its first `.`, or at the first after `.__uniq.`. This is not the rule for
    /// functions. A name that starts with `.` stays whole.
    fn canonical(mut self) -> Self {
        const UNIQUE: &str = ".__uniq.";
        if let Self::Symbol(name) = &mut self {
            let start = name.find(UNIQUE).map_or(0, |marker| marker + UNIQUE.len());
            if let Some(end @ 1..) = name[start..].find('.').map(|dot| start + dot) {
                name.truncate(end);
            }
        }
        self
    }
}

/// The accesses that were sampled for one piece of data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SampledData {
    /// What was accessed.
    pub id: DataId,
    /// How often.
    pub accesses: u128,
    /// Files and lines where it is defined.
    pub locations: Vec<(String, u32)>,
}

impl SampledData {
    /// The access count within the 64 bits that LLVM's formats have for it.
    pub(crate) fn narrow_accesses(&self) -> u64 {
        self.accesses.try_into().unwrap_or(u64::MAX)
    }
}

/// The data-access part of a profile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

    /// The same records in the same order, under canonical symbols, with repeats joined.
    pub(crate) fn canonicalized(self) -> Self {
        let mut sampled = IndexMap::new();
        for SampledData { id, accesses, locations } in self.sampled {
            let empty =
                |id: &DataId| SampledData { id: id.clone(), accesses: 0, locations: vec![] };
            let known = sampled.entry(id.canonical()).or_insert_with_key(empty);
            known.accesses = known.accesses.saturating_add(accesses);
            known.locations.extend(locations);
        }
        let cold: IndexSet<_> = self.known_cold.into_iter().map(DataId::canonical).collect();
        Self { sampled: sampled.into_values().collect(), known_cold: cold.into_iter().collect() }
    }

    /// The symbols that are known to be cold.
    pub(crate) fn cold_symbols(&self) -> impl Iterator<Item = &str> {
        self.known_cold.iter().filter_map(|id| match id {
            DataId::Symbol(symbol) => Some(symbol.as_str()),
            DataId::StringHash(_) => None,
        })
    }

    /// The string literals that are known to be cold.
    pub(crate) fn cold_hashes(&self) -> impl Iterator<Item = u64> {
        self.known_cold.iter().filter_map(|id| match id {
            DataId::Symbol(_) => None,
            DataId::StringHash(hash) => Some(*hash),
        })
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
