//! What docs/promises.md promises of a job that is left alone.

mod bad_inputs;
mod changing_files;
mod damaged_index;
mod gates;
mod limits;
mod outputs;
mod reruns;

use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};

use memfleet::memprof::raw::synthetic::{OwnedDump, OwnedRecord};
use memfleet::memprof::{Field, raw};
use serde_json::Value;

use crate::support::{Sandbox, repository};

const WITHOUT_BAD: &str = "-b binaries --failure-mode all";

/// A small real dump of `inbox`, as a host that is not in `dumps/` would have written it.
fn inbox(host: u64) -> OwnedDump {
    let bytes = fs::read(repository("examples/fleet/dumps/inbox-host1.memprofraw")).unwrap();
    let mut dump = OwnedDump::parse(&bytes).unwrap();
    dump.relocate((1 + host) << 12);
    dump
}

/// A dump of `inbox` with `count` contexts, made by stacking real calls in new orders.
pub fn many_contexts(count: u64) -> OwnedDump {
    let mut dump = inbox(0);
    let in_program = |pc: &u64| dump.segments[0].range.contains(pc);
    let callers = dump.records.iter().flat_map(|record| &record.pcs[1..]).copied();
    let mut calls: Vec<_> = callers.filter(in_program).collect();
    calls.sort_unstable();
    calls.dedup();
    let (model, base) = (dump.records[0].clone(), calls.len() as u64);
    let record = |stack_id: u64| {
        let outer = (0..6).map(|digit| calls[(stack_id / base.pow(digit) % base) as usize]);
        let mut record = OwnedRecord { stack_id, ..model.clone() };
        record.pcs.splice(1.., outer);
        record.fields[Field::TotalSize as usize] += stack_id;
        record
    };
    dump.records = (1..=count).map(record).collect();
    dump
}

/// `bytes` with one of their 64-bit words replaced.
fn with_word(bytes: &[u8], word: usize, value: u64) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[8 * word..][..8].copy_from_slice(&value.to_le_bytes());
    bytes
}

/// The word that holds a dump's count of MIBs, or of stacks.
fn count_word(dump: &[u8], of_stacks: bool) -> usize {
    assert!(dump.starts_with(&raw::MAGIC));
    u64::from_le_bytes(dump.as_chunks().0[4 + usize::from(of_stacks)]) as usize / 8
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

impl Sandbox {
    /// Starts memfleet, with its stderr piped.
    fn start(&self, arguments: &str) -> Child {
        self.command("memfleet").args(arguments.split(' ')).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The index of `inputs`, which is left in `expected.mfi`.
    #[track_caller]
    fn index_of(&self, inputs: &str) -> Vec<u8> {
        self.run(&format!("memfleet merge {inputs} -b binaries -o expected.mfi")).succeeds();
        self.read("expected.mfi")
    }

    #[track_caller]
    fn summary(&self) -> Value {
        serde_json::from_slice(&self.read("summary.json")).unwrap()
    }

    /// The names in a directory, hidden ones too, sorted.
    fn names_in(&self, directory: impl AsRef<Path>) -> Vec<String> {
        let entries = fs::read_dir(self.path(directory)).unwrap().map(Result::unwrap);
        let mut names: Vec<_> = entries.map(|it| it.file_name().display().to_string()).collect();
        names.sort();
        names
    }
}
