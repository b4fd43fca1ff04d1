//! Whatever is written reads back the same.

use memfleet_memprof::indexed::{self, Version};
use memfleet_memprof::{
    Counters, DataAccess, DataId, Field, Frame, Guid, Profile, ProfileBuilder, SampledData, Schema,
    yaml,
};
use memfleet_model::profile_id;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{seeded, shown, written};

const NAMES: [&str; 8] = ["main", "_Z1fv.llvm.3", "a,b", "true", "x: y", "0xfeed", "12", "größe"];

/// Stacks from few frames, so that they share outer frames and repeat.
fn stack() -> impl Strategy<Value = Vec<(usize, u32, bool)>> {
    vec((0..NAMES.len(), prop_oneof![0..2u32, Just(u32::MAX)], any::<bool>()), 0..6)
}

fn data_access() -> impl Strategy<Value = DataAccess> {
    let id = || {
        let symbol = "[a-c0-9$.' -]{1,4}".prop_map(DataId::Symbol);
        prop_oneof![symbol, any::<u64>().prop_map(DataId::StringHash)]
    };
    let locations = vec(("[^\u{1}\u{fffd}]{0,6}", any::<u32>()), 0..3);
    let sampled = (id(), any::<u32>(), locations).prop_map(|(id, accesses, locations)| {
        SampledData { id, accesses: accesses.into(), locations }
    });
    (vec(sampled, 0..4), vec(id(), 0..12))
        .prop_map(|(sampled, known_cold)| DataAccess { sampled, known_cold })
}

prop_compose! {
    fn profile()(
        contexts in vec((stack(), any::<u64>()), 1..12),
        call_sites in vec((stack(), vec(any::<u64>().prop_map(Guid), 0..6)), 0..4),
        data in data_access(),
        full_schema: bool,
    ) -> Profile {
        let schema = if full_schema { Schema::full() } else { Schema::default() };
        let mut builder = ProfileBuilder::with_schema(schema);
        let frames = |builder: &mut ProfileBuilder, stack: Vec<(usize, u32, bool)>| -> Vec<Frame> {
            let frame = |(name, line, inline)| {
                Frame { inline, ..builder.frame(NAMES[name], line, line) }
            };
            stack.into_iter().map(frame).collect()
        };
        for (stack, seed) in contexts {
            let value = |field: Field| seed.rotate_left(field as u32) & field.limit();
            let stack = frames(&mut builder, stack);
            builder.add_context(&stack, &Counters::from_fields(|f| Some(value(f)))).unwrap();
        }
        for (stack, callees) in call_sites {
            let stack = frames(&mut builder, stack);
            builder.add_call_site(&stack, &callees).unwrap();
        }
        builder.add_data_access(&data);
        builder.finish()
    }
}

/// The printed records in any order, since LLVM's table reorders those it is given.
fn unordered(profile: &Profile) -> Vec<String> {
    let text = shown(profile).replace("\nDataAccessProfiles:", "\n  - GUID:");
    let mut parts: Vec<_> =
        text.trim_end_matches("\n...\n").split("\n  - GUID:").map(String::from).collect();
    parts.sort();
    parts
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn version_4_holds_everything(profile in profile()) {
        let bytes = written(&profile, Version::V4);
        let read = indexed::read(&bytes).unwrap();
        prop_assert_eq!(shown(&read), shown(&profile));
        prop_assert_eq!(written(&read, Version::V4), bytes);
    }

    #[test]
    fn version_3_holds_all_but_callees_and_data_access(profile in profile()) {
        let read = indexed::read(&written(&profile, Version::V3)).unwrap();
        prop_assert!(read.data_access().is_empty());
        let sites = |profile: &Profile, with_callees| -> Vec<_> {
            let frames = |stack| profile.stacks().frames(stack).collect::<Vec<_>>();
            let rows = profile.allocations();
            (profile.records().iter())
                .map(|record| {
                    let allocations = record.allocations.iter().map(|&row| rows.get(row));
                    let calls = record.call_sites.iter();
                    (
                        record.function,
                        Vec::from_iter(allocations.map(|(s, mib)| (frames(s), mib.counters()))),
                        Vec::from_iter(calls.map(|site| {
                            (frames(site.stack), with_callees && !site.callees.is_empty())
                        })),
                    )
                })
                .collect()
        };
        prop_assert_eq!(sites(&read, true), sites(&profile, false));
    }

    #[test]
    fn yaml_holds_everything_with_names_or_guids(profile in profile(), with_names: bool) {
        let mut text = Vec::new();
        yaml::write(&profile, with_names.then(|| profile.names()), &mut text).unwrap();
        prop_assert!(yaml::sniff(&text));
        prop_assert_eq!(unordered(&yaml::read(&text).unwrap()), unordered(&profile));
    }

    #[test]
    fn different_profiles_have_different_ids(one in profile(), other in profile()) {
        prop_assert_eq!(profile_id(&one) == profile_id(&other), shown(&one) == shown(&other));
    }
}

#[test]
fn a_table_of_many_records_reads_back() {
    let mut builder = ProfileBuilder::default();
    for function in 0..1000 {
        let frame = builder.frame(&format!("f{function}"), 1, 1);
        builder.add_context(&[frame], &Counters::default()).unwrap();
    }
    let profile = builder.finish();
    let read = indexed::read(&written(&profile, Version::V4)).unwrap();
    assert_eq!(read.records().len(), 1000);
    assert_eq!(shown(&read), shown(&profile));
}
