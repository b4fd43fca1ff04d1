//! The identity of a profile that has no bytes of its own to hash.

use twox_hash::XxHash3_128;

use crate::Digest;
use memfleet_memprof::Profile;
use memfleet_memprof::{DataId, Field};

/// Hashes what a profile says, whatever the order of its records and the spelling of its text.
pub(super) fn content_digest(profile: &Profile) -> Digest {
    let mut hash = Hash(XxHash3_128::new());
    let schema = profile.allocations().schema();
    hash.list(schema.fields(), |hash, &field| hash.number(Field::tag(field)));

    let mut stack_digest = profile.stacks().digester(true);
    let mut records: Vec<_> = profile.records().iter().collect();
    records.sort_by_key(|record| record.function);
    hash.list(&records, |hash, record| {
        hash.number(record.function.0);
        hash.list(&record.allocations, |hash, &row| {
            let (stack, mib) = profile.allocations().get(row);
            hash.number(stack_digest(stack).0);
            hash.0.write(mib.bytes);
        });
        hash.list(&record.call_sites, |hash, site| {
            hash.number(stack_digest(site.stack).0);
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
    hash.list(&profile.data_access().known_cold, Hash::data_id);

    // Names reach the index, which must not depend on which of two equal profiles came first.
    let mut names: Vec<_> = profile.names().values().collect();
    names.sort_unstable();
    hash.list(&names, |hash, name| hash.text(name));
    Digest(hash.0.finish_128())
}

/// Unlike `std::hash`, gives the same result on every platform and release.
struct Hash(XxHash3_128);

impl Hash {
    fn number(&mut self, number: impl Into<u128>) {
        self.0.write(&number.into().to_le_bytes());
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
