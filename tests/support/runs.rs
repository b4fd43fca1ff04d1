//! Random runs of the example programs: real stacks, with any counters and load addresses.

use memfleet::memprof::Field;
use memfleet::memprof::raw::synthetic::OwnedDump;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::support::repository;

/// A fixed seed, and few enough cases to stay quick.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(22),
        failure_persistence: None,
        ..Default::default()
    }
}

/// One dump of `program`. Its fields are below `2^bits`, and within their widths.
pub fn run_of(program: &str, bits: u32) -> impl Strategy<Value = OwnedDump> + use<> {
    let path = repository(&format!("examples/fleet/dumps/{program}-host1.memprofraw"));
    let real = OwnedDump::parse(&std::fs::read(path).unwrap()).unwrap();
    let record = (any::<Index>(), any::<[u64; 27]>());
    (3..=5u64, 0..1u64 << 28, vec(record, 1..40)).prop_map(move |(version, pages, picks)| {
        let records = picks.into_iter().zip(1..).map(|((pick, values), stack_id)| {
            let mut record = pick.get(&real.records).clone();
            let value =
                |field: Field| (values[field as usize] >> (64 - bits) & field.limit()).max(1);
            record.fields = Field::ALL.map(value);
            record.fields[Field::AccessHistogramSize as usize] = stack_id % 3;
            record.stack_id = stack_id;
            record
        });
        let mut dump =
            OwnedDump { version, segments: real.segments.clone(), records: records.collect() };
        dump.relocate(pages << 12);
        dump
    })
}
