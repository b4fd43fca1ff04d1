//! Build logs, which must read the same whole and in pieces.

#![no_main]

use memfleet_memprof::build_log::{BuildLog, Tally, chunks};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let whole = BuildLog::parse(text);
    let pieces = chunks(text, 100).map(Tally::of).fold(Tally::default(), Tally::merge).finish();
    assert_eq!(whole.contexts(), pieces.contexts());
    assert_eq!(whole.cold_bytes(), pieces.cold_bytes());
    assert_eq!(whole.lines(), pieces.lines());
});
