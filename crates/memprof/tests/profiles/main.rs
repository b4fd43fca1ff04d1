//! The indexed and YAML codecs: against LLVM's own files, against each other, and on bad input.

mod indexed_input;
mod round_trip;
mod yaml_input;

use memfleet_memprof::indexed::{self, Version};
use memfleet_memprof::{Profile, yaml};
use proptest::test_runner::{Config, RngSeed};

const SHOP: &str = include_str!("data/shop.yaml");
const SHOP_V3_SHOWN: &str = include_str!("data/shop.v3.yaml");
const SHOP_V4_SHOWN: &str = include_str!("data/shop.v4.yaml");
const SHOP_INDEXED: [&[u8]; 3] = [
    include_bytes!("data/shop.v2.memprofdata"),
    include_bytes!("data/shop.v3.memprofdata"),
    include_bytes!("data/shop.v4.memprofdata"),
];

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn shown(profile: &Profile) -> String {
    let mut text = Vec::new();
    yaml::write(profile, None, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn written(profile: &Profile, version: Version) -> Vec<u8> {
    let mut bytes = Vec::new();
    indexed::write(profile, version, &mut bytes).unwrap();
    bytes
}
