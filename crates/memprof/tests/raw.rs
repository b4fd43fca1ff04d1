//! The raw reader gives back what was written, and survives what was not.

use memfleet_memprof::raw::synthetic::{OwnedDump, OwnedRecord, OwnedSegment};
use memfleet_memprof::raw::{MAX_STACK_DEPTH, RawError};
use memfleet_memprof::{BuildId, Field};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

fn dumps() -> impl Strategy<Value = OwnedDump> {
    let segment = (1..1u64 << 40, 0..1u64 << 30, any::<u64>(), vec(any::<u8>(), 0..=32)).prop_map(
        |(start, len, bias, id)| OwnedSegment {
            range: start..start + len,
            bias,
            build: BuildId(id),
        },
    );
    let record = (any::<[u64; 27]>(), 0..9u64, vec(any::<u64>(), 0..9));
    (3..=5u64, vec(segment, 1..4), vec(record, 0..6)).prop_map(|(version, segments, records)| {
        let records = records.into_iter().zip(1..).map(|((values, histogram, pcs), stack_id)| {
            let mut fields = Field::ALL.map(|field| values[field as usize] & field.limit());
            fields[Field::AccessHistogramSize as usize] = histogram;
            OwnedRecord { stack_id, fields, pcs }
        });
        OwnedDump { version, segments, records: records.collect() }
    })
}

fn without_histograms(mut dump: OwnedDump) -> OwnedDump {
    for record in &mut dump.records {
        record.fields[Field::AccessHistogramSize as usize..].fill(0);
    }
    dump
}

fn with_stacks(stacks: Vec<Vec<u64>>) -> OwnedDump {
    let record = |(pcs, stack_id)| OwnedRecord { stack_id, pcs, ..OwnedRecord::default() };
    OwnedDump {
        version: 5,
        segments: vec![OwnedSegment { range: 1..2, bias: 0, build: BuildId::default() }],
        records: stacks.into_iter().zip(1..).map(record).collect(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_version_round_trips(dump in dumps()) {
        prop_assert_eq!(OwnedDump::parse(&dump.to_bytes()), Ok(without_histograms(dump)));
    }

    #[test]
    fn every_truncation_is_refused(dump in dumps(), cut: Index) {
        let bytes = dump.to_bytes();
        let error = OwnedDump::parse(&bytes[..cut.index(bytes.len())]).unwrap_err();
        prop_assert!(matches!(error, RawError::Truncated { .. }), "{error}");
    }

    #[test]
    fn a_changed_byte_never_changes_the_number_of_entries(dump in dumps(), at: Index, byte: u8) {
        let mut bytes = dump.to_bytes();
        *at.get_mut(&mut bytes) = byte;
        if let Ok(read) = OwnedDump::parse(&bytes) {
            prop_assert_eq!(read.records.len(), dump.records.len());
        }
    }
}

#[test]
fn stacks_may_come_in_another_order_than_mibs() {
    let dump = with_stacks(vec![vec![10], vec![20], vec![30]]);
    let mut bytes = dump.to_bytes();
    let stacks = bytes.len() - 3 * 24;
    bytes[stacks..].rotate_left(24);
    assert_eq!(OwnedDump::parse(&bytes), Ok(dump));
}

#[test]
fn a_stack_over_the_depth_limit_is_refused() {
    let parse = |depth| OwnedDump::parse(&with_stacks(vec![vec![1; depth]]).to_bytes());
    assert!(parse(MAX_STACK_DEPTH).is_ok());
    assert!(matches!(parse(MAX_STACK_DEPTH + 1), Err(RawError::Limit { .. })));
}
