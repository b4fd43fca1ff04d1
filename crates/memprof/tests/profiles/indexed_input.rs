//! Indexed files as LLVM writes them, and damaged ones.

use memfleet_memprof::indexed::{self, IndexedError, Version};
use memfleet_memprof::{
    Allocations, DepthError, Frame, Guid, MAX_CONTEXT_FRAMES, MAX_INLINE_DEPTH, Profile, Record,
    StackArray, Stacks, Tail, Thresholds,
};
use memfleet_model::profile_id;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{SHOP_INDEXED, SHOP_V3_SHOWN, SHOP_V4_SHOWN, seeded, shown, written};

/// Where LLVM puts the MemProf section of a file without PGO counters.
const SECTION: usize = 544;

fn word(file: &[u8], offset: usize) -> usize {
    u64::from_le_bytes(*file[offset..].first_chunk().unwrap()) as usize
}

fn with_word(file: &[u8], offset: usize, value: u64) -> Result<Profile, IndexedError> {
    let mut file = file.to_vec();
    file[offset..][..8].copy_from_slice(&value.to_le_bytes());
    indexed::read(&file)
}

/// Version 4 with `contexts` stacks that all continue into one of `depth` frames.
fn sharing_one_stack(contexts: u32, depth: usize, inline: bool) -> Vec<u8> {
    let mut array = StackArray::default();
    let mut allocations = Allocations::default();
    let shared = array.extend(Tail::default(), &vec![0; depth]);
    (0..contexts).for_each(|_| allocations.push(array.finish(shared), |_| 1));
    let record = Record { allocations: (0..contexts).collect(), ..Record::default() };
    let stacks = Stacks::new(vec![Frame { inline, ..Frame::new(Guid(1), 1, 1) }], array);
    let profile = Profile::new(stacks, allocations, vec![record]).with_summary(Default::default());
    written(&profile, Version::V4)
}

#[test]
fn every_version_shows_as_llvm_shows_it() {
    for (file, expected) in SHOP_INDEXED.iter().zip([SHOP_V3_SHOWN, SHOP_V3_SHOWN, SHOP_V4_SHOWN]) {
        assert_eq!(shown(&indexed::read(file).unwrap()), expected);
    }
}

#[test]
fn thresholds_change_a_counted_summary_but_not_a_stored_one() {
    let thresholds = Thresholds { ave_lifetime_cold_threshold: 1000, ..Thresholds::default() };
    let cold =
        |file| indexed::read(file).unwrap().with_thresholds(thresholds).summary().cold_contexts;
    assert_eq!(SHOP_INDEXED.map(cold), [0, 0, 1]);
}

#[test]
fn a_file_is_known_by_its_bytes() {
    let [v2, v3, _] = SHOP_INDEXED.map(|file| profile_id(&indexed::read(file).unwrap()));
    assert_ne!(v2, v3);
    assert_eq!(v3, profile_id(&indexed::read(SHOP_INDEXED[1]).unwrap()));
}

#[test]
fn a_file_cut_at_any_byte_is_refused() {
    for file in SHOP_INDEXED {
        for length in 0..file.len() {
            let error = indexed::read(&file[..length]).unwrap_err();
            assert!(matches!(error, IndexedError::Truncated(_)), "{length}: {error}");
        }
    }
}

#[test]
fn a_file_filled_with_zeros_from_within_its_records_is_refused() {
    let file = SHOP_INDEXED[1];
    for start in 8..=word(file, SECTION + 24) + 16 {
        let mut zeroed = file.to_vec();
        zeroed[start..].fill(0);
        assert!(indexed::read(&zeroed).is_err(), "{start}");
    }
}

#[test]
fn other_versions_and_kinds_are_named() {
    let file = SHOP_INDEXED[2];
    for (offset, value, expected) in [
        (0, 1, IndexedError::Magic),
        (8, 1 << 62 | 14, IndexedError::HeaderVersion(14)),
        (8, 1 << 56 | 13, IndexedError::NoMemProf),
        (SECTION, 5, IndexedError::NewVersion(5)),
        (SECTION, 1, IndexedError::OldVersion),
        (SECTION, 900, IndexedError::OldVersion),
    ] {
        assert_eq!(with_word(file, offset, value).unwrap_err(), expected);
    }
}

#[test]
fn pgo_counters_are_noticed() {
    let file = SHOP_INDEXED[2];
    assert!(!indexed::read(file).unwrap().has_pgo_counters());
    assert!(with_word(file, word(file, 32) + 8, 1).unwrap().has_pgo_counters());
}

#[test]
fn no_claimed_count_is_trusted() {
    for file in SHOP_INDEXED {
        for offset in 8..file.len() - 8 {
            for value in [1 << 31, 1 << 40, u64::MAX] {
                if let Ok(profile) = with_word(file, offset, value) {
                    assert!(shown(&profile).len() < 2 * SHOP_V4_SHOWN.len());
                }
            }
        }
    }
}

#[test]
fn stacks_are_limited_in_depth_and_in_expansion() {
    let read = |contexts, depth, inline| indexed::read(&sharing_one_stack(contexts, depth, inline));
    assert!(read(10, MAX_CONTEXT_FRAMES, false).is_ok());
    assert!(read(10, MAX_INLINE_DEPTH, true).is_ok());
    assert!(read(20_000, 2_000, false).is_ok());
    assert_eq!(read(1, MAX_CONTEXT_FRAMES + 1, false).unwrap_err(), DepthError::Context.into());
    assert_eq!(read(1, MAX_INLINE_DEPTH + 1, true).unwrap_err(), DepthError::Call.into());
    assert!(matches!(read(20_000, 60_000, false), Err(IndexedError::Expansion(_))));
}

#[test]
fn data_access_text_is_limited_before_it_is_decompressed() {
    let file = SHOP_INDEXED[2];
    let section = word(file, SECTION + 32);
    let one_gibibyte_in_uleb128 = 0x04_80_80_80_80;
    assert_eq!(
        with_word(file, section + 24, one_gibibyte_in_uleb128).unwrap_err(),
        IndexedError::DataText
    );
    assert_eq!(with_word(file, section, 1 << 30).unwrap_err(), IndexedError::DataText);
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn mutated_bytes_give_an_error_or_a_usable_profile(
        version in 0..SHOP_INDEXED.len(),
        changes in vec((any::<Index>(), any::<u8>()), 1..4),
    ) {
        let mut file = SHOP_INDEXED[version].to_vec();
        for (place, byte) in changes {
            *place.get_mut(&mut file[SECTION..]) = byte;
        }
        if let Ok(profile) = indexed::read(&file) {
            let again = indexed::read(&written(&profile, Version::V4)).unwrap();
            prop_assert_eq!(shown(&again).len(), shown(&profile).len());
        }
    }
}
