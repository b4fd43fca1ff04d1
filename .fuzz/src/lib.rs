//! What must hold for any profile that a reader accepts.

use memfleet_memprof::indexed::{self, Version};
use memfleet_memprof::{Field, Profile, yaml};
use memfleet_merge::{Index, IndexWriter, ProgramBuilder};
use memfleet_model::{Run, profile_id};

/// The profile prints, survives being written, and merges without gaining bytes.
pub fn check_profile(profile: &Profile) {
    yaml::write(profile, Some(profile.names()), std::io::sink()).unwrap();

    let mut bytes = Vec::new();
    indexed::write(profile, Version::V4, &mut bytes).unwrap();
    let again = indexed::read(&bytes).unwrap();
    assert_eq!(again.summary(), profile.summary());
    assert_eq!(listed_bytes(&again), listed_bytes(profile));

    let mut builder = ProgramBuilder::default();
    builder.add_profile(profile, &Run { id: profile_id(profile), weight: 1, process: None });
    let index = index_of(builder);
    let index = Index::open(&index).unwrap();
    let program = index.load(0).unwrap();
    let merged = program.summary().bytes + program.summary().losses.unattributed_bytes();
    assert!(merged <= listed_bytes(profile));
    assert_eq!(merged == 0, listed_bytes(profile) == 0);
}

/// An index with one program.
pub fn index_of(program: ProgramBuilder) -> Vec<u8> {
    let mut writer = IndexWriter::new(Vec::new()).unwrap();
    writer.add("program", program).unwrap();
    writer.finish().unwrap()
}

fn listed_bytes(profile: &Profile) -> u128 {
    let sizes = profile.allocations().iter().filter_map(|(_, mib)| mib.get(Field::TotalSize));
    sizes.map(u128::from).sum()
}
