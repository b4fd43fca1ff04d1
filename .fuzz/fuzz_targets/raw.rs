//! Raw dumps, back to back.

#![no_main]

use std::hint::black_box;

use memfleet_memprof::raw::Dump;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut rest = bytes;
    while let Ok(dump) = Dump::parse(rest) {
        for entry in dump.entries().into_iter().flatten().map_while(Result::ok) {
            assert_eq!(dump.stack_id(entry.mib_offset), entry.stack_id);
            assert_eq!(dump.mib(entry.mib_offset).counters(), entry.mib.counters());
            black_box(entry.pcs);
        }
        rest = &rest[dump.bytes.len()..];
    }
});
