//! Build logs, which must read the same whole and in pieces.

#![no_main]

use memfleet_memprof::build_log::{BuildLog, LogTally, chunks};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let whole = BuildLog::parse(text);
    let pieces =
        chunks(text, 100).map(LogTally::of).fold(LogTally::default(), LogTally::merge).finish();
    assert_eq!(whole.contexts(), pieces.contexts());
    assert_eq!(whole.cold_bytes(), pieces.cold_bytes());
    assert_eq!(whole.lines(), pieces.lines());
});
