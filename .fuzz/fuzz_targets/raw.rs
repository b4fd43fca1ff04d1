//! Raw dumps, back to back.

#![no_main]

use std::hint::black_box;

use memfleet_memprof::raw::Dump;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut rest = bytes;
    while let Ok(dump) = Dump::parse(rest) {
        for record in dump.records().into_iter().flatten().map_while(Result::ok) {
            assert_eq!(dump.stack_id(record.mib_offset), record.stack_id);
            assert_eq!(dump.mib(record.mib_offset).counters(), record.mib.counters());
            black_box(record.pcs);
        }
        rest = &rest[dump.bytes.len()..];
    }
});
