//! Counters at a fleet's scale, and the limits past which an input is refused.

use memfleet::memprof::Field;
use memfleet::memprof::raw::{MAX_SEGMENTS, MAX_STACK_DEPTH};

use super::{count_word, inbox, many_contexts, with_word, zstd};
use crate::support::Sandbox;

const ONE_GIGABYTE: &str = "ulimit -v 1000000";

/// A run whose contexts have the most allocations that a dump can count. They are by turns just cold,
/// just too short-lived and just too busy.
fn busiest_run(host: u64) -> Vec<u8> {
    let (mut dump, count) = (many_contexts(3), u64::from(u32::MAX));
    dump.relocate(host << 12);
    for (record, (lifetime, density)) in
        dump.records.iter_mut().zip([(200_001, 4), (199_999, 4), (200_001, 6)])
    {
        record.fields[Field::AllocCount as usize] = count;
        record.fields[Field::TotalSize as usize] = count + record.stack_id;
        record.fields[Field::TotalLifetime as usize] = count * lifetime;
        record.fields[Field::TotalLifetimeAccessDensity as usize] = count * density;
    }
    dump.to_bytes()
}

#[test]
fn counts_beyond_32_bits_and_large_weights_keep_the_exported_type() {
    let sandbox = Sandbox::with_fleet();
    (0..3).for_each(|host| sandbox.write(format!("busy/{host}"), busiest_run(host)));
    let contexts = |input: &str| {
        let mut rows =
            sandbox.run(&format!("memfleet report {input} --by context --format csv")).csv();
        rows.sort_by_key(|row| row["context_hash"].clone());
        let column = |name: &str| rows.iter().map(|row| row[name].clone()).collect::<Vec<_>>();
        ["type", "bytes", "allocations"].map(column)
    };
    let [types, ..] = contexts("busy/0 -b binaries");
    assert_eq!(types.iter().filter(|&it| it == "cold").count(), 1);
    for weight in [1, 1000, 1 << 30, u64::MAX] {
        sandbox.index_of(&format!("--weighted-input {weight},busy"));
        let [indexed, bytes, allocations] = contexts("expected.mfi");
        assert_eq!(indexed, types);
        assert_eq!(allocations[0], (3 * u128::from(u32::MAX) * u128::from(weight)).to_string());
        let capped = |it: &String| it.parse::<u128>().unwrap().min(u64::MAX.into()).to_string();
        for profile in ["p.memprofdata", "p.yaml"] {
            sandbox.run(&format!("memfleet export expected.mfi -o {profile}")).succeeds();
            assert_eq!(contexts(profile)[..2], [types.clone(), bytes.iter().map(capped).collect()]);
        }
    }
}

/// `start`, and then `megabytes` of `filler`.
fn bomb(start: &[u8], filler: u8, megabytes: usize) -> Vec<u8> {
    [zstd(start), zstd(&vec![filler; 8 << 20]).repeat(megabytes / 8)].concat()
}

fn alias_bomb() -> Vec<u8> {
    let frame = "{Function: f, LineOffset: 1, Column: 1, IsInlineFrame: false}";
    let many = |alias: &str| format!(", *{alias}").repeat(2000);
    let site =
        format!("&site {{Callstack: [&frame {frame}{}], MemInfoBlock: {{}}}}", many("frame"));
    let record = format!("&record {{GUID: f, AllocSites: [{site}{}]}}", many("site"));
    format!("HeapProfileRecords: [{record}{}]\n", many("record")).into()
}

#[test]
fn what_is_past_a_limit_is_refused_within_a_gigabyte() {
    let sandbox = Sandbox::with_fleet();
    let dump = inbox(0).to_bytes();
    let (mibs, stacks) = (count_word(&dump, false), count_word(&dump, true));
    let mut deep = inbox(0);
    deep.records[0].pcs = vec![deep.records[0].pcs[1]; MAX_STACK_DEPTH + 1];
    let nested = format!("HeapProfileRecords: {}", "[".repeat(1 << 20));
    for (bytes, cause) in [
        (deep.to_bytes(), "depth is 4097, over the limit of 4096"),
        (with_word(&dump, stacks + 2, 1 << 60), "over the limit of 4096"),
        (with_word(&dump, 6, MAX_SEGMENTS as u64 + 1), "segments is 32769"),
        (with_word(&dump, 2, u64::MAX), "truncated"),
        (with_word(&with_word(&dump, mibs, 1 << 60), stacks, 1 << 60), "overrun"),
        (zstd(&with_word(&dump, 2, u64::MAX)), "decompresses to more than the limit"),
        (bomb(&dump, 0, 100_000), "magic number is missing"),
        (bomb(&with_word(&dump, 2, 600 << 20), 0, 100_000), "decompresses to more than the limit"),
        (bomb(b"HeapProfileRecords:\n", b' ', 100_000), "decompresses to more than the limit"),
        (nested.into(), "line 1"),
        (alias_bomb(), "alias"),
    ] {
        sandbox.write("bad", bytes);
        let merge = format!("{ONE_GIGABYTE}; memfleet merge bad -b binaries -o out.mfi");
        sandbox.shell(&merge).exits(1).says("bad: ").says(cause);
    }
}

#[test]
fn ordinary_work_fits_a_gigabyte_however_many_cores_there_are() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("dumps/big.zst", zstd(&many_contexts(50_000).to_bytes()));
    let expected = sandbox.index_of("dumps");
    // As on a host with 256 cores.
    let script = format!(
        "{ONE_GIGABYTE}; export MALLOC_ARENA_MAX=2048
        memfleet merge dumps -b binaries -j 256 -o fleet.mfi
        memfleet report fleet.mfi -j 256
        memfleet export fleet.mfi -o {{program}}.memprofdata"
    );
    sandbox.shell(&script).succeeds();
    assert!(sandbox.read("fleet.mfi") == expected);
}

#[test]
fn thousands_of_inputs_need_few_descriptors() {
    let sandbox = Sandbox::with_fleet();
    let mut dump = inbox(0);
    for host in 0..3000 {
        dump.relocate(1 << 12);
        let bytes = if host % 3 == 0 { zstd(&dump.to_bytes()) } else { dump.to_bytes() };
        sandbox.write(format!("many/{}/{host}", host % 300), bytes);
    }
    let merge = "ulimit -n 32; memfleet merge many -b binaries -j 4 -o fleet.mfi";
    sandbox.shell(merge).succeeds().says("3,000 runs");
}
