//! A damaged index gives a clear error or the right answer, never another.

use memfleet::Index;

use super::{WITHOUT_BAD, inbox, with_word};
use crate::support::Sandbox;

/// With `small.mfi`, which holds two programs.
fn small_index() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::with_fleet();
    for (host, name) in [(0, "a"), (1, "b")] {
        let mut dump = inbox(host);
        dump.records.truncate(2);
        sandbox.write(name, dump.to_bytes());
        sandbox.write(format!("{name}.mfi"), sandbox.index_of(&format!("{name} --name {name}")));
    }
    let index = sandbox.index_of("a.mfi b.mfi");
    sandbox.write("small.mfi", &index);
    (sandbox, index)
}

fn flipped(index: &[u8], bit: usize) -> Vec<u8> {
    let mut index = index.to_vec();
    index[bit / 8] ^= 1 << (bit % 8);
    index
}

#[test]
fn every_flipped_bit_and_every_truncation_is_noticed() {
    let (_sandbox, index) = small_index();
    let is_sound = |bytes: &[u8]| {
        let whole = |index: &Index, program| index.load(program).and(index.runs(program)).is_ok();
        Index::open(bytes).is_ok_and(|index| (0..2).all(|program| whole(&index, program)))
    };
    assert!(is_sound(&index));
    assert_eq!((0..8 * index.len()).find(|&bit| is_sound(&flipped(&index, bit))), None);
    assert_eq!((0..index.len()).find(|&len| is_sound(&index[..len])), None);
}

#[test]
fn a_merge_skips_an_index_that_is_damaged_at_any_byte_or_cut_there() {
    let (sandbox, index) = small_index();
    for at in 0..index.len() {
        sandbox.write(format!("bad/flipped-{at}"), flipped(&index, 8 * at + at % 8));
        sandbox.write(format!("bad/cut-{at}"), &index[..at]);
    }
    let merge = format!("memfleet merge bad small.mfi {WITHOUT_BAD} -o out.mfi");
    sandbox.run(&format!("{merge} --summary summary.json")).succeeds();
    assert_eq!(sandbox.summary()["totals"]["skipped"], 2 * index.len());
    assert!(sandbox.read("out.mfi") == index);
}

#[test]
fn a_damaged_compressed_index_is_never_passed_over() {
    let (sandbox, index) = small_index();
    sandbox.run("memfleet export small.mfi -o small.mfi.zst").succeeds();
    let packed = sandbox.read("small.mfi.zst");
    for at in 0..packed.len() {
        sandbox.write(format!("bad/{at}"), flipped(&packed, 8 * at + at % 8));
    }
    let merge = format!("memfleet merge bad small.mfi.zst {WITHOUT_BAD} -o out.mfi");
    sandbox.run(&format!("{merge} --summary summary.json")).succeeds();
    assert_eq!(sandbox.summary()["totals"]["passed_over"], 0);
    assert!(sandbox.read("out.mfi") == index);
}

#[test]
fn each_command_names_the_index_or_gives_the_right_answer() {
    let (sandbox, index) = small_index();
    let commands = [
        "show small.mfi",
        "report small.mfi --by context --format csv",
        "export small.mfi --all-programs --format yaml",
        "export small.mfi --format mfi",
        "merge small.mfi dumps/inbox-host1.memprofraw -b binaries --format mfi",
    ];
    let places = (0..16).step_by(5).chain((16..index.len()).rev().step_by(index.len() / 24));
    let damaged = places.flat_map(|at| [flipped(&index, 8 * at), index[..at].to_vec()]);
    for line in commands.map(|command| format!("memfleet {command} -o out")) {
        sandbox.write("small.mfi", &index);
        sandbox.run(&line).succeeds();
        let expected = sandbox.read("out");
        for bytes in damaged.clone() {
            sandbox.write("small.mfi", bytes);
            let ran = sandbox.run(&line);
            if ran.status != Some(0) {
                ran.exits(1).says("small.mfi: ");
            }
            assert!(sandbox.read("out") == expected, "{line}");
        }
    }
}

#[test]
fn a_newer_format_is_refused_by_version() {
    let (sandbox, index) = small_index();
    sandbox.write("new.mfi", with_word(&index, 1, 2));
    for command in ["show", "report", "scan", "export -o out", "merge -o out"] {
        sandbox.run(&format!("memfleet {command} new.mfi")).exits(1).says("format version 2");
    }
}

#[test]
fn dumps_take_the_place_of_a_damaged_index_that_held_them() {
    let sandbox = Sandbox::with_fleet();
    let index = sandbox.index_of("dumps");
    sandbox.write("old.mfi", flipped(&index, 8 * 100));
    let merge = format!("memfleet merge old.mfi dumps {WITHOUT_BAD} -o new.mfi");
    sandbox.run(&merge).succeeds().says("skipped old.mfi: the index is damaged");
    assert!(sandbox.read("new.mfi") == index);
}
