//! Checks that LLVM reads from memfleet's export the sum of its own one-dump profiles.
//!
//! The export is read by `llvm-profdata show`. LLVM's own profiles would be gigabytes of YAML each,
//! so memfleet's codec reads those, and plain maps sum them: none of its merging is involved.

use std::path::Path;

use anyhow::{Result, ensure};
use memfleet::memprof::{Field, StackId, indexed};
use rayon::prelude::*;

use crate::llvm::{Frame, Items, Meaning};
use crate::support::corpus::Workload;
use crate::support::map;
use crate::support::measure::{Method, Trial};
use crate::support::table::{Table, count};
use crate::{llvm_merge, memfleet_merge};

/// Prints a row for each comparison that holds, and panics at the first difference.
pub fn run(method: &Method, workloads: &[Workload], scratch: &Path) -> Result<()> {
    let table = Table::new(
        "Equal to the sum of llvm-profdata's one-dump profiles",
        &["Program", "Dumps", "Contexts", "Call sites", "Bytes"],
    );
    for all in workloads {
        for workload in [&all.first(1), all] {
            let (ours, llvm) = rayon::join(
                || exported(method, workload, scratch),
                || summed(method, workload, scratch),
            );
            let (ours, llvm) = (ours?, llvm?);
            ensure!(!llvm.contexts.is_empty(), "llvm-profdata finds no context in {}", all.name);
            ours.assert_equals(&llvm);
            let bytes: u128 = llvm.contexts.values().map(|[_, bytes, ..]| bytes).sum();
            let figures =
                [workload.dumps.len(), llvm.contexts.len(), llvm.call_sites.len(), bytes as usize];
            table.row(&all.name, figures.map(count));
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

fn summed(method: &Method, workload: &Workload, scratch: &Path) -> Result<Meaning> {
    let of_one = |dump| {
        let profile = tempfile::NamedTempFile::new_in(scratch)?;
        let one = Workload { dumps: vec![dump], ..workload.clone() };
        llvm_merge(method, &one, profile.path()).run()?;
        read(profile.path())
    };
    workload.dumps.par_iter().cloned().map(of_one).try_reduce(Meaning::default, |mut sum, one| {
        sum.add(one);
        Ok(sum)
    })
}

fn read(path: &Path) -> Result<Meaning> {
    let profile = indexed::read(&map(path)?)?;
    let frames = |stack: StackId| -> Vec<Frame> {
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
