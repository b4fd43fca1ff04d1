//! The id under which an LLVM profile is merged as one run.

use memfleet_memprof::{DataId, Field, Profile};
use xxhash_rust::xxh3::Xxh3Default;

use crate::Digest;

/// Hashes the bytes of an indexed file. Any other profile is hashed by its content, so that the
/// order of its records and the spelling of its YAML do not matter.
pub fn profile_id(profile: &Profile) -> Digest {
    if let Some(hash) = profile.file_hash() {
        return Digest(hash);
    }
    let mut hash = StableHasher(Xxh3Default::new());
    let schema = profile.allocations().schema();
    hash.list(schema.fields(), |hash, &field| hash.number(Field::tag(field)));

    let mut stack_hash = profile.stacks().hasher(true);
    let mut records: Vec<_> = profile.records().iter().collect();
    records.sort_by_key(|record| record.function);
    hash.list(&records, |hash, record| {
        hash.number(record.function.0);
        hash.list(&record.allocations, |hash, &row| {
            let (stack, mib) = profile.allocations().get(row);
            hash.number(stack_hash(stack));
            hash.0.update(mib.bytes);
        });
        hash.list(&record.call_sites, |hash, site| {
            hash.number(stack_hash(site.stack));
            hash.list(&site.callees, |hash, callee| hash.number(callee.0));
        });
    });

    hash.list(&profile.data_access().sampled, |hash, sampled| {
        hash.data_id(&sampled.id);
        hash.number(sampled.accesses);
        hash.list(&sampled.locations, |hash, (file, line)| {
            hash.text(file);
            hash.number(*line);
        });
    });
    hash.list(&profile.data_access().known_cold, StableHasher::data_id);

    // Names reach the index, which must not depend on which of two equal profiles came first.
    let mut names: Vec<_> = profile.names().values().collect();
    names.sort_unstable();
    hash.list(&names, |hash, name| hash.text(name));
    Digest(hash.0.digest128())
}

/// Unlike `std::hash`, this gives the same result on every platform and release.
struct StableHasher(Xxh3Default);

impl StableHasher {
    fn number(&mut self, number: impl Into<u128>) {
        self.0.update(&number.into().to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.number(Digest::of(text.as_bytes()).0);
    }

    fn list<T>(&mut self, items: &[T], mut add: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| add(self, item));
    }

    fn data_id(&mut self, id: &DataId) {
        match id {
            DataId::Symbol(symbol) => self.text(symbol),
            DataId::StringHash(hash) => self.number(*hash),
        }
    }
}
