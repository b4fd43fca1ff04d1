//! A bad input is named with its cause, follows `--failure-mode`, and adds nothing.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::process::CommandExt;

use memfleet::memprof::{indexed, raw};

use super::{WITHOUT_BAD, count_word, inbox, with_word, zstd};
use crate::support::{Ran, Sandbox};

/// Merges `dumps` and `bad` in each mode. `causes` has every file in `bad`.
#[track_caller]
fn assert_all_bad(sandbox: &Sandbox, causes: &[(String, &str)]) {
    let expected = sandbox.index_of("dumps");
    for (mode, status) in [("any", 1), ("all", 0), ("warn", 0)] {
        sandbox.write("fleet.mfi", "old");
        let merge =
            format!("memfleet merge dumps bad -b binaries -o fleet.mfi --failure-mode={mode}");
        let ran = sandbox.run(&format!("{merge} --summary summary.json")).exits(status);
        for (name, cause) in causes {
            let line = ran.stderr.lines().find(|line| line.contains(&format!(" bad/{name}: ")));
            assert!(line.is_some_and(|line| line.contains(cause)), "{name}, {cause}: {line:?}");
        }
        assert_eq!(sandbox.summary()["totals"]["skipped"], causes.len());
        assert!(sandbox.read("fleet.mfi") == if status == 0 { &expected[..] } else { b"old" });
    }
    let nothing_good = format!("memfleet merge bad {WITHOUT_BAD} -o none.mfi");
    sandbox.run(&nothing_good).exits(1).says("no input can be used");
    assert!(!sandbox.path("none.mfi").exists());
}

#[track_caller]
fn assert_files_bad<'a>(files: impl IntoIterator<Item = (Vec<u8>, &'a str)>) {
    let sandbox = Sandbox::with_fleet();
    let save = |(number, (bytes, cause)): (usize, (Vec<u8>, &'a str))| {
        sandbox.write(format!("bad/{number}"), bytes);
        (number.to_string(), cause)
    };
    assert_all_bad(&sandbox, &files.into_iter().enumerate().map(save).collect::<Vec<_>>());
}

/// Two runs in one file, with few records each.
fn two_runs() -> [Vec<u8>; 2] {
    [0, 1].map(|host| {
        let mut dump = inbox(host);
        dump.records.truncate(2);
        dump.to_bytes()
    })
}

#[test]
fn a_file_cut_at_any_byte_adds_nothing_even_if_its_first_run_is_whole() {
    let (first_len, both) = (two_runs()[0].len(), two_runs().concat());
    let cuts = (1..both.len()).filter(|&len| len != first_len);
    assert_files_bad(cuts.map(|len| (both[..len].to_vec(), "truncated")));
}

#[test]
fn a_zst_cut_at_any_byte_adds_nothing() {
    let packed = zstd(&two_runs().concat());
    assert_files_bad((1..packed.len()).map(|len| (packed[..len].to_vec(), "zstd")));
}

#[test]
fn a_dump_that_is_zeros_from_any_word_on_adds_nothing() {
    let dump = inbox(0).to_bytes();
    let zeroed = |len| [&dump[..len], &vec![0; dump.len() - len]].concat();
    assert_files_bad((0..dump.len()).step_by(8).map(|len| (zeroed(len), "")));
}

#[test]
fn a_dump_with_any_sector_of_zeros_adds_nothing() {
    let dump = inbox(0).to_bytes();
    let holed = |sector| {
        let mut dump = dump.clone();
        dump.chunks_mut(512).nth(sector).unwrap().fill(0);
        (dump, "")
    };
    assert_files_bad((0..dump.len().div_ceil(512)).map(holed));
}

#[test]
fn each_kind_of_damage_has_its_cause() {
    let dump = inbox(0).to_bytes();
    let mut checksummed = zstd::bulk::Compressor::new(1).unwrap();
    checksummed.include_checksum(true).unwrap();
    let mut flipped = checksummed.compress(&dump).unwrap();
    *flipped.last_mut().unwrap() ^= 1;
    let after_text = [b"listening on :80\n", &dump[..]].concat();
    let index = Sandbox::with_fleet().index_of("dumps");
    assert_files_bad([
        (vec![], "empty"),
        (zstd(b""), "empty"),
        (vec![0; 3], "zeros"),
        (vec![0; 1 << 20], "zeros"),
        (raw::MAGIC[..5].to_vec(), "truncated within the magic"),
        (indexed::MAGIC[..5].to_vec(), "truncated within the magic"),
        (index[..5].to_vec(), "truncated within the magic"),
        (with_word(&dump, 1, 6), "raw version 6 is not supported"),
        (with_word(&dump, 1, 2), "raw version 2 is not supported"),
        (with_word(&dump, 2, 0), "do not fit its size"),
        (with_word(&dump, count_word(&dump, false), 1), "do not pair up"),
        ([&dump[..], b"bye\n"].concat(), "magic number is missing"),
        ([&dump[..], &[0; 4096]].concat(), "magic number is missing"),
        ([&vec![b'.'; 1 << 20], &dump[..]].concat(), "comes before the dump's magic"),
        (zstd(&after_text), "comes before the dump's magic"),
        (after_text, "comes before the dump's magic"),
        (flipped, "broken zstd stream"),
        ([&zstd(&dump), &b"tail"[..]].concat(), "broken zstd stream"),
        (with_word(&index, 0, 0x1234), "header is damaged"),
        (with_word(&index, 1, 2), "index format version 2"),
        (index[..index.len() / 2].to_vec(), "truncated"),
        (b"---\nHeapProfileRecords:\n  - GUID: [\n".to_vec(), "line"),
    ]);
}

#[test]
fn links_pipes_and_devices_are_bad_and_never_waited_on() {
    let sandbox = Sandbox::with_fleet();
    sandbox.shell("mkdir bad && mkfifo bad/pipe").succeeds();
    let links = [("dangling", "gone"), ("looping", "looping"), ("device", "/dev/zero")];
    links.iter().for_each(|(name, to)| symlink(to, sandbox.path("bad").join(name)).unwrap());
    let causes =
        [("pipe", "a pipe"), ("dangling", "link"), ("looping", "link"), ("device", "a device")];
    assert_all_bad(&sandbox, &causes.map(|(name, cause)| (name.to_owned(), cause)));
    sandbox
        .run("memfleet merge bad/pipe absent -o x")
        .exits(1)
        .says("a pipe")
        .says("absent: No such");
    for command in ["show bad/pipe", "report bad/pipe", "export bad/pipe -o x"] {
        sandbox.run(&format!("memfleet {command}")).exits(1).says("not a regular file");
    }
}

#[test]
fn unreadable_files_and_directories_are_bad() {
    const NOBODY: u32 = 65_534;
    let sandbox = Sandbox::with_fleet();
    let setup = "cp $(command -v memfleet) ours; cp -rL binaries bin; mkdir dumps/closed
        chmod -R a+rwX .; chmod 0 dumps/closed dumps/inbox-host1.memprofraw";
    sandbox.shell(setup).succeeds();
    let mut merge = sandbox.command(sandbox.path("ours"));
    // Root can read anything.
    if sandbox.path("ours").metadata().unwrap().uid() == 0 {
        merge.uid(NOBODY).gid(NOBODY);
    }
    Ran::of(merge.args("merge dumps -b bin --failure-mode all -o fleet.mfi".split(' ')))
        .succeeds()
        .says("dumps/closed: Permission denied")
        .says("inbox-host1.memprofraw: Permission denied")
        .says("5 runs");
    sandbox.run("chmod 700 dumps/closed").succeeds();
}

#[test]
fn what_is_plainly_no_profile_is_passed_over_and_counted_unless_it_is_named() {
    let sandbox = Sandbox::with_fleet();
    let expected = sandbox.index_of("dumps");
    sandbox.write("dumps/README", "Dumps of the night.\n");
    sandbox.write("dumps/config.yaml", "---\nhosts: 3\n");
    sandbox.write("dumps/logs/server.log.zst", zstd(b"started\n"));
    sandbox.write("dumps/server", sandbox.read("binaries/inbox"));
    symlink("..", sandbox.path("dumps/logs/up")).unwrap();
    symlink("logs", sandbox.path("dumps/more")).unwrap();
    let merge = "memfleet merge dumps -b binaries -o fleet.mfi --fail-on-skipped 0";
    sandbox.run(merge).succeeds().says("6 files passed over");
    assert!(sandbox.read("fleet.mfi") == expected);
    sandbox.run(&format!("{merge} dumps/README")).exits(1).says("README: not a MemProf dump");
    sandbox.run("memfleet merge dumps/logs/up/logs/server.log.zst -o x").exits(1);
    sandbox.shell("mkdir none; memfleet merge none -o x").exits(1).says("found no dump");
}

#[test]
fn names_need_not_be_utf_8_and_cannot_drive_the_terminal() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write(OsStr::from_bytes(b"in\xff/caf\xe9"), inbox(0).to_bytes());
    sandbox.write(OsStr::from_bytes(b"in\xff/\x1b[2J\xfe\n"), "");
    sandbox.write("list", b"in\xff/caf\xe9\n1,in\xff\n");
    let script = format!(
        r"memfleet merge -f list -weighted-input=$'1,in\xff' {WITHOUT_BAD} --summary summary.json \
            --o=$'out\xff/{{program}}.mfi'
        memfleet scan $'in\xff' --failure-mode all --format json >/dev/null
        memfleet show $'out\xff/inbox.mfi'"
    );
    let ran = sandbox.shell(&script).succeeds().says("empty");
    assert!(ran.stdout.contains("1 run of 1 program") && !ran.stderr.contains('\x1b'), "{ran:?}");
    assert_eq!(sandbox.summary()["totals"]["merged"], 1);
}
