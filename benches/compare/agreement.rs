//! Checks that LLVM reads from memfleet's export the sum of its own one-dump profiles.
//!
//! The export is read by `llvm-profdata show`. LLVM's own profiles would be gigabytes of YAML each,
//! so memfleet's codec reads those, and plain maps sum them: none of its merging is involved.
//!
//! One fault of LLVM's is kept out of the sum. Unwinding through code without frame pointers can
//! yield a small number that is in no module. LLVM looks it up in the executable all the same, and
//! finds functions that the linker discarded, whose DWARF starts at address 0. So LLVM's copy of a
//! dump goes without these stray addresses, and the table counts them. memfleet gets the original.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use memfleet::memprof::raw::synthetic::OwnedDump;
use memfleet::memprof::{Field, StackId, indexed};
use rayon::prelude::*;

use crate::llvm::{Items, Meaning, ShownFrame};
use crate::support::corpus::Workload;
use crate::support::map;
use crate::support::measure::{Method, Trial};
use crate::support::table::{count, print_heading, print_row};
use crate::{llvm_merge, memfleet_merge};

/// Prints a row for each comparison that holds, and panics at the first difference.
pub fn run(method: &Method, workloads: &[Workload], scratch: &Path) -> Result<()> {
    print_heading(
        "Equal to the sum of llvm-profdata's one-dump profiles",
        &["Program", "Dumps", "Contexts", "Call sites", "Bytes", "Stray addresses kept from LLVM"],
    );
    for all in workloads {
        for workload in [&all.first(1), all] {
            let (ours, llvm) = rayon::join(
                || exported(method, workload, scratch),
                || summed(method, workload, scratch),
            );
            let (ours, (llvm, strays)) = (ours?, llvm?);
            ensure!(!llvm.contexts.is_empty(), "llvm-profdata finds no context in {}", all.name);
            ours.assert_equals(&llvm);
            let bytes: u128 = llvm.contexts.values().map(|[_, bytes, ..]| bytes).sum();
            let figures = [
                workload.dumps.len(),
                llvm.contexts.len(),
                llvm.call_sites.len(),
                bytes as usize,
                strays,
            ];
            print_row(&all.name, figures.map(count));
        }
    }
    Ok(())
}

/// What LLVM reads from the export of memfleet's index.
fn exported(method: &Method, workload: &Workload, scratch: &Path) -> Result<Meaning> {
    let (index, profile) = (scratch.join("ours.mfi"), scratch.join("ours.memprofdata"));
    memfleet_merge(method, workload, &index).run()?;
    method.memfleet("export").args([&index]).option("-o", &profile).run()?;
    Ok(Meaning::of(&profile))
}

/// The sum of LLVM's one-dump profiles, and the number of stray addresses left out of it.
fn summed(method: &Method, workload: &Workload, scratch: &Path) -> Result<(Meaning, usize)> {
    let binary_len = workload.binary.metadata()?.len();
    let of_one = |dump: &PathBuf| {
        let directory = tempfile::tempdir_in(scratch)?;
        let [copy, profile] = ["dump", "profile"].map(|name| directory.path().join(name));
        let strays = copy_if_stray(dump, &copy, binary_len)?;
        let dumps = vec![if strays > 0 { copy } else { dump.clone() }];
        llvm_merge(method, &Workload { dumps, ..workload.clone() }, &profile).run()?;
        Ok((read(&profile)?, strays))
    };
    workload.dumps.par_iter().map(of_one).try_reduce(Default::default, |(mut sum, strays), one| {
        sum.add(one.0);
        Ok((sum, strays + one.1))
    })
}

/// Counts the addresses that are in no module yet could be the binary's. If there are any, writes a
/// copy of the dump without them.
fn copy_if_stray(dump: &Path, copy: &Path, binary_len: u64) -> Result<usize> {
    let mut dump = OwnedDump::parse(&map(dump)?)?;
    let is_stray =
        |pc: &mut u64| *pc < binary_len && !dump.segments.iter().any(|it| it.range.contains(pc));
    let strays = dump.records.iter_mut().map(|it| it.pcs.extract_if(.., is_stray).count()).sum();
    if strays > 0 {
        std::fs::write(copy, dump.to_bytes())?;
    }
    Ok(strays)
}

fn read(path: &Path) -> Result<Meaning> {
    let profile = indexed::read(&map(path)?)?;
    let frames = |stack: StackId| -> Vec<ShownFrame> {
        let frames = profile.stacks().frames(stack).map(|frame| (frame.location, frame.inline));
        frames.map(|(at, inline)| (at.function.0, at.line_offset, at.column, inline)).collect()
    };
    let mut items = Items::default();
    for record in profile.records() {
        for &row in &record.allocations {
            let (stack, mib) = profile.allocations().get(row);
            let counters = Field::USED_BY_COMPILER.map(|field| mib.get(field).unwrap_or(0).into());
            items.add_allocation(record.function.0, &frames(stack), counters);
        }
        for call_site in &record.call_sites {
            items.add_call_site(record.function.0, frames(call_site.stack));
        }
    }
    Ok(items.meaning)
}
