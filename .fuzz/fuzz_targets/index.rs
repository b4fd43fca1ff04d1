//! Indexes. Fuzzing builds ignore checksums, so that the checks behind them are reached.

#![no_main]

use std::hint::black_box;

use memfleet_merge::{Index, ProgramBuilder};
use memfleet_model::CallId;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(index) = Index::open(bytes) else { return };
    for position in 0..index.programs().len() {
        let (Ok(program), Ok(runs)) = (index.load(position), index.runs(position)) else {
            continue;
        };
        for context in program.context_ids() {
            black_box((program.context_hash(context), program.measurement(context)));
        }
        for call in (0..program.calls() as u32).map(CallId) {
            for frame in program.call(call).frames {
                black_box(program.place(frame.location()));
            }
        }
        let mut builder = ProgramBuilder::default();
        builder.add_program(&program, runs, 1);
        memfleet_fuzz::index_of(builder);
    }
});
