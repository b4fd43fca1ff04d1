//! Finding binaries, and what is said when one is missing or unusable.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpListener;
use std::ops::Range;
use std::os::unix::fs::symlink;

use memfleet_ingest::{Binaries, Symbolizer};
use memfleet_memprof::BuildId;
use object::{Object, ObjectSection};
use proptest::prelude::*;

use crate::runs::seeded;
use crate::support::{Ran, Sandbox, repository};

const MERGE: &str = "memfleet merge dumps/inbox-host1.memprofraw -o out.mfi";

fn inbox() -> Vec<u8> {
    std::fs::read(repository("examples/fleet/binaries/inbox")).unwrap()
}

fn inbox_id() -> BuildId {
    BuildId(object::File::parse(&*inbox()).unwrap().build_id().unwrap().unwrap().to_vec())
}

/// Where a section is in the file.
fn section(elf: &[u8], name: &str) -> Range<usize> {
    let file = object::File::parse(elf).unwrap();
    let (start, size) = file.section_by_name(name).unwrap().file_range().unwrap();
    start as usize..(start + size) as usize
}

/// The binary as if stripped: its DWARF is there, under names that mean nothing.
fn stripped_inbox() -> Vec<u8> {
    let mut elf = inbox();
    let names = section(&elf, ".shstrtab");
    let names = elf[names].split_mut(|&byte| byte == 0);
    names.filter(|name| name.starts_with(b".debug_")).for_each(|name| name.fill(b'x'));
    elf
}

#[track_caller]
fn refusal(elf: &[u8]) -> Ran {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("bin/inbox", elf);
    let refusal = sandbox.run(&format!("{MERGE} -b bin")).exits(1);
    assert!(!sandbox.path("out.mfi").exists());
    refusal.says("inbox-host1.memprofraw").says(&inbox_id().to_string()).says("bin/inbox")
}

#[test]
fn a_path_that_cannot_hold_binaries_is_named() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("notes.txt", "not a binary");
    sandbox.run(&format!("{MERGE} -b binaries -b typo")).exits(1).says("typo").says("No such file");
    sandbox.run(&format!("{MERGE} -b notes.txt")).exits(1).says("notes.txt: it is not an ELF file");
}

#[test]
fn a_missing_executable_is_reported_with_its_id_and_the_places_searched() {
    let refusal = Sandbox::with_fleet().run(&format!("{MERGE} -b binaries/atlas")).exits(1);
    refusal.says(&inbox_id().to_string()).says("looked in binaries/atlas").says("--debuginfod");
}

#[test]
fn unusable_executables_are_refused_with_the_cause() {
    refusal(&stripped_inbox()).says("is stripped").says("bin/inbox.debug");
    refusal(&inbox()[..100_000]).says("cut short");

    let mut other_machine = inbox();
    other_machine[18] = object::elf::EM_AARCH64 as u8;
    refusal(&other_machine).says("AArch64");

    let mut damaged = inbox();
    let abbreviations = section(&damaged, ".debug_abbrev");
    damaged[abbreviations].fill(0xff);
    refusal(&damaged).says("cannot use");
}

#[test]
fn links_loops_and_poorer_copies_change_nothing() {
    let sandbox = Sandbox::with_fleet();
    sandbox.run(&format!("{MERGE} -b binaries/inbox")).succeeds();
    let expected = sandbox.read("out.mfi");

    let id = inbox_id().to_string();
    sandbox.write("store/a/inbox", &inbox()[..100_000]);
    sandbox.write("store/b/inbox.debug", stripped_inbox());
    sandbox.write(format!("elsewhere/.build-id/{}/{}.debug", &id[..2], &id[2..]), inbox());
    sandbox.write("store/empty", "");
    for (target, link) in
        [("..", "a/up"), ("self", "self"), ("gone", "dangling"), ("../elsewhere", "more")]
    {
        symlink(target, sandbox.path("store").join(link)).unwrap();
    }
    sandbox.run("mkfifo store/pipe").succeeds();
    sandbox.run(&format!("{MERGE} -b store")).succeeds();
    assert!(sandbox.read("out.mfi") == expected);
}

/// A server that answers every request with `response`, and then keeps silent or hangs up.
fn serve(response: Vec<u8>, hang_up: bool) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let mut open = Vec::new();
        for mut client in listener.incoming().map(Result::unwrap) {
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            // The client may have seen enough.
            let _ = client.write_all(&response);
            open.extend((!hang_up).then_some(client));
        }
    });
    format!("http://{address}")
}

fn response(claimed_size: usize, body: &[u8]) -> Vec<u8> {
    let head =
        format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {claimed_size}\r\n\r\n");
    [head.as_bytes(), body].concat()
}

fn fetch(sandbox: &Sandbox, urls: &str, flags: &[&str]) -> Ran {
    let mut merge = sandbox.command("memfleet");
    merge.env("DEBUGINFOD_URLS", urls).env("DEBUGINFOD_CACHE_PATH", sandbox.path("cache"));
    merge.env("DEBUGINFOD_TIMEOUT", "2").env("NO_PROXY", "127.0.0.1");
    Ran::of(merge.args(MERGE.split(' ').skip(1)).args(flags))
}

#[test]
fn no_connection_is_made_without_the_flag() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    fetch(&Sandbox::with_fleet(), &url, &[]).exits(1).says("no binary has build id");
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn nothing_from_a_faulty_server_enters_the_cache() {
    let (sandbox, inbox) = (Sandbox::with_fleet(), inbox());
    let atlas = sandbox.read("binaries/atlas");
    let faulty = [
        serve(response(atlas.len(), &atlas), true),
        serve(response(inbox.len(), &inbox[..500_000]), true),
        serve(response(500_000, &inbox[..500_000]), true),
        serve(response(inbox.len(), &inbox[..500_000]), false),
    ];
    let refusal = fetch(&sandbox, &faulty.join(" "), &["--debuginfod"]).exits(1);
    refusal.says("another build").says("cut short").says("timed out");
    let cache = sandbox.path("cache").join(inbox_id().to_string());
    assert_eq!(cache.read_dir().unwrap().count(), 0);

    let urls = format!("{} {}", faulty[0], serve(response(inbox.len(), &inbox), true));
    fetch(&sandbox, &urls, &["--debuginfod"]).succeeds();
    assert!(sandbox.read(cache.join("executable")) == inbox);
}

/// The parts of the binary that are parsed: its headers, and every section but the code.
fn parsed_parts(elf: &[u8]) -> Vec<Range<usize>> {
    let file = object::File::parse(elf).unwrap();
    let names = file.sections().map(|section| section.name().unwrap());
    let parsed = [".debug", ".eh_frame", ".gcc_except", ".symtab", ".shstrtab", ".note"];
    let names = names.filter(|name| parsed.iter().any(|prefix| name.starts_with(prefix)));
    let section_headers = elf.len() - 64 * file.sections().count()..elf.len();
    names.map(|name| section(elf, name)).chain([0..64, section_headers]).collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_binary_gives_an_answer_for_each_address_or_an_error(
        part: prop::sample::Index,
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..12),
    ) {
        let (sandbox, mut elf) = (Sandbox::empty(), inbox());
        let text = object::File::parse(&*elf).unwrap().section_by_name(".text").map(|text| {
            text.address()..text.address() + text.size()
        });
        // The program's own code follows the runtime's.
        let addresses: Vec<u64> = text.map(|text| text.end - 30_000..text.end).unwrap().step_by(23).collect();
        let part = part.get(&parsed_parts(&elf)).clone();
        changes.iter().for_each(|(at, byte)| elf[part.start + at.index(part.len())] = *byte);
        sandbox.write("damaged", elf);
        let resolved = Binaries::search(&[sandbox.path("damaged")], false)
            .and_then(|binaries| Symbolizer::of_executable(&binaries, &inbox_id())?.resolve(&addresses));
        match resolved {
            Ok(resolved) => prop_assert_eq!(resolved.len(), addresses.len()),
            Err(error) => prop_assert!(error.to_string().contains("/damaged"), "{error}"),
        }
    }
}
