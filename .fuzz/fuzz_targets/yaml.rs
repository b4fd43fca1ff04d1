//! YAML profiles.

#![no_main]

use memfleet_memprof::yaml;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    yaml::sniff(bytes);
    if let Ok(profile) = yaml::read(bytes) {
        memfleet_fuzz::check_profile(&profile);
    }
});
