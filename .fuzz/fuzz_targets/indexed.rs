//! LLVM's indexed profiles.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(profile) = memfleet_memprof::indexed::read(bytes) {
        memfleet_fuzz::check_profile(&profile);
    }
});
