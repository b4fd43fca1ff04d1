//! Builds a profile from already symbolized records.

use std::collections::BTreeMap;

use super::{
    Allocations, CallSite, DepthError, FunctionNames, Profile, Record, Schema, StackId,
    StackInterner, Stacks,
};
use crate::{Counters, DataAccess, Frame, Guid, canonical_name};

/// Builds a [`Profile`] from stacks and counters, and derives its records as llvm-profdata does.
///
/// ```
/// use memfleet_memprof::{Counters, ProfileBuilder, Usage, yaml};
///
/// let mut builder = ProfileBuilder::default();
/// let stack = [builder.frame("_Z4loadv", 2, 14).inlined(), builder.frame("main", 5, 3)];
/// let usage = Usage { allocations: 1, bytes: 4096, lifetime: 900_000, density: 0 };
/// builder.add_context(&stack, &Counters { usage, ..Counters::default() })?;
///
/// let profile = builder.finish();
/// assert_eq!(profile.summary().max_cold_size, 4096);
/// yaml::write(&profile, Some(profile.names()), std::io::stdout())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct ProfileBuilder {
    schema: Schema,
    interner: StackInterner,
    contexts: BTreeMap<StackId, Counters>,
    /// The callees of each call site, under each function that lists it.
    call_sites: BTreeMap<(Guid, StackId), Vec<Guid>>,
    data_access: DataAccess,
    names: FunctionNames,
}

impl ProfileBuilder {
    /// A builder that keeps the fields of `schema`, in place of the four that the compiler reads.
    pub fn with_schema(schema: Schema) -> Self {
        Self { schema, ..Self::default() }
    }

    /// A frame of the function with this linkage name, which the profile remembers.
    pub fn frame(&mut self, function: &str, line_offset: u32, column: u32) -> Frame {
        let guid = Guid::of(function);
        self.names.entry(guid).or_insert_with(|| canonical_name(function).into());
        Frame::new(guid, line_offset, column)
    }

    /// Adds allocations made on `stack`, innermost frame first. Equal stacks are summed, and the
    /// calls on the stack become call sites.
    pub fn add_context(&mut self, stack: &[Frame], counters: &Counters) -> Result<(), DepthError> {
        let id = self.intern(stack);
        self.interner.stacks.check_context(id)?;
        self.contexts.entry(id).or_default().merge(counters);
        for (position, call) in stack.split_inclusive(|frame| !frame.inline).enumerate() {
            let id = self.intern(call);
            self.list_call_site(id, &call[usize::from(position == 0)..], &[]);
        }
        Ok(())
    }

    /// Adds a call site, given by its inline chain, and functions that it calls.
    pub fn add_call_site(&mut self, frames: &[Frame], callees: &[Guid]) -> Result<(), DepthError> {
        let id = self.intern(frames);
        self.interner.stacks.check_call_site(id)?;
        self.list_call_site(id, frames, callees);
        Ok(())
    }

    /// Adds data-access records.
    pub fn add_data_access(&mut self, data: &DataAccess) {
        self.data_access.merge(&data.clone().canonicalized(), 1);
    }

    /// The profile, with each sum narrowed to the width that LLVM gives it.
    pub fn finish(self) -> Profile {
        let stacks = self.interner.stacks;
        let mut records = BTreeMap::<Guid, Record>::new();
        let mut allocations = Allocations::with_capacity(self.schema, self.contexts.len());
        for (row, (stack, counters)) in (0..).zip(self.contexts) {
            allocations.push(stack, counters.to_fields());
            for function in functions_of_first_call(&stacks, stack) {
                records.entry(function).or_default().allocations.push(row);
            }
        }
        for ((function, stack), callees) in self.call_sites {
            let site = CallSite { stack, callees: callees.into() };
            records.entry(function).or_default().call_sites.push(site);
        }
        let records = records.into_iter().map(|(function, record)| Record { function, ..record });
        Profile::new(stacks, allocations, records.collect())
            .with_data_access(self.data_access)
            .with_names(self.names)
    }

    fn intern(&mut self, frames: &[Frame]) -> StackId {
        let numbers: Vec<u32> = frames.iter().map(|&frame| self.interner.number(frame)).collect();
        self.interner.stack(&numbers)
    }

    fn list_call_site(&mut self, stack: StackId, under: &[Frame], callees: &[Guid]) {
        for frame in under {
            let known = self.call_sites.entry((frame.location.function, stack)).or_default();
            for callee in callees {
                if !known.contains(callee) {
                    known.push(*callee);
                }
            }
        }
    }
}

/// Lists the functions whose records get a context. One with no frames goes under GUID 0.
fn functions_of_first_call(stacks: &Stacks, stack: StackId) -> Vec<Guid> {
    let mut functions: Vec<_> = stacks.first_call(stack).map(|f| f.location.function).collect();
    functions.sort_unstable();
    functions.dedup();
    if functions.is_empty() { vec![Guid(0)] } else { functions }
}
