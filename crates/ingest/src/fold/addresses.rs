//! Symbolizes each distinct address of a build's runs once.

use std::collections::hash_map::Entry;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use memfleet_merge::ProgramBuilder;
use memfleet_model::{CallId, CallTraits, Jagged, NoFrameReason, prefetch_all};
use rayon::prelude::*;

use super::rebase::{Address, AddressSpace, ModuleId, Modules};
use crate::symbolize::CallEnds;
use crate::{Binaries, BinaryError, Resolved, Symbolizer};

const LOOKAHEAD: usize = 4;

/// A stack as it lies in a dump.
pub(super) type RawStack<'a> = (&'a AddressSpace, &'a [[u8; 8]]);

/// What an address turned out to be.
#[derive(Clone, Copy, Debug)]
pub(super) enum AddressKind {
    Call(CallId),
    Runtime {
        operator_new: bool,
    },
    NoFrames(NoFrameReason),
    /// The module's files are unusable, which makes every run that needs it bad.
    Failed,
}

pub(super) struct Symbolized {
    pub module: ModuleId,
    pub kind: AddressKind,
    pub ends: CallEnds,
    /// The [`CallTraits`] that follow from the stacks that it is in.
    roles: AtomicU64,
}

impl Symbolized {
    #[inline]
    pub fn note_role(&self, role: CallTraits) {
        if self.roles.load(Relaxed) & role.bits() == 0 {
            self.roles.fetch_or(role.bits(), Relaxed);
        }
    }
}

/// A call whose target is not the function of the next inner frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SkippedFrames {
    /// The number of its address.
    pub call: u32,
    pub target: u32,
    pub callee: u32,
}

pub(super) struct Addresses<'b> {
    binaries: &'b Binaries,
    builds: HashMap<ModuleId, Result<Result<Symbolizer, NoFrameReason>, BinaryError>>,
    ids: HashMap<Address, u32>,
    symbolized: Vec<Symbolized>,
}

/// A batch of stacks with each address replaced by its number. New addresses have numbers from
/// `first_unknown` up, which hold only in this batch, until [`Addresses::learn`] renumbers them.
pub(super) struct Numbered {
    pub stacks: Jagged<u32>,
    first_unknown: u32,
    unknown: Vec<Address>,
}

impl<'b> Addresses<'b> {
    pub fn new(binaries: &'b Binaries, executable: Symbolizer) -> Self {
        let builds = [
            (ModuleId::EXECUTABLE, Ok(Ok(executable))),
            (ModuleId::NONE, Ok(Err(NoFrameReason::NoModule))),
        ];
        let builds = builds.into_iter().collect();
        Self { binaries, builds, ids: HashMap::default(), symbolized: Vec::new() }
    }

    #[inline]
    pub fn get(&self, id: u32) -> &Symbolized {
        &self.symbolized[id as usize]
    }

    /// The error for a run whose module is [`AddressKind::Failed`], or has no frames for `cause`.
    pub fn error(&self, module: ModuleId, cause: Option<NoFrameReason>) -> Option<BinaryError> {
        match &self.builds[&module] {
            Ok(build) => Some(build.as_ref().ok()?.explain(cause?)),
            Err(error) => Some(error.clone()),
        }
    }

    pub fn number(&self, stacks: &[RawStack]) -> Numbered {
        let first_unknown = self.ids.len() as u32;
        let mut unknown = Vec::new();
        let mut unknown_ids = HashMap::default();
        let pcs = stacks.iter().map(|(_, pcs)| pcs.len()).sum();
        let mut numbered = Jagged::with_capacity(stacks.len(), pcs);
        for (position, (space, pcs)) in stacks.iter().enumerate() {
            stacks.get(position + LOOKAHEAD).inspect(|(_, ahead)| prefetch_all(ahead));
            numbered.push(pcs.iter().map(|pc| {
                let address = space.rebase(u64::from_le_bytes(*pc));
                self.ids.get(&address).copied().unwrap_or_else(|| {
                    *unknown_ids.entry(address).or_insert_with(|| {
                        unknown.push(address);
                        first_unknown + unknown.len() as u32 - 1
                    })
                })
            }));
        }
        Numbered { stacks: numbered, first_unknown, unknown }
    }

    /// Symbolizes the batches' unknown addresses, and gives them their final numbers.
    pub fn learn(
        &mut self,
        batches: &mut [Numbered],
        modules: &Modules,
        builder: &mut ProgramBuilder,
    ) {
        let mut new: Vec<_> = batches.iter().flat_map(|batch| &batch.unknown).copied().collect();
        new.par_sort_unstable();
        new.dedup();
        self.ids.extend(new.iter().copied().zip(self.ids.len() as u32..));
        for addresses in new.chunk_by(|a, b| a.module() == b.module()) {
            let module = addresses[0].module();
            let kinds = self.resolve(module, addresses, modules, builder);
            let entry = |(kind, ends)| Symbolized { module, kind, ends, roles: AtomicU64::new(0) };
            self.symbolized.extend(kinds.into_iter().map(entry));
        }
        batches.par_iter_mut().with_max_len(1).filter(|batch| !batch.unknown.is_empty()).for_each(
            |batch| {
                let lasting: Vec<u32> = (0..batch.first_unknown)
                    .chain(batch.unknown.iter().map(|address| self.ids[address]))
                    .collect();
                batch.stacks.items_mut().iter_mut().for_each(|id| *id = lasting[*id as usize]);
            },
        );
    }

    fn resolve(
        &mut self,
        module: ModuleId,
        addresses: &[Address],
        modules: &Modules,
        builder: &mut ProgramBuilder,
    ) -> Vec<(AddressKind, CallEnds)> {
        let opened = match self.builds.entry(module) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Symbolizer::of_library(self.binaries, &modules.build(module)))
            }
        };
        let in_file: Vec<_> = addresses.iter().map(|address| address.in_file()).collect();
        let all = |kind| vec![(kind, CallEnds::default()); addresses.len()];
        let resolved = match opened {
            Ok(Ok(build)) => build.resolve_with_ends(&in_file),
            Ok(Err(cause)) => return all(AddressKind::NoFrames(*cause)),
            Err(error) => Err(error.clone()),
        };
        let kind = |resolved| match resolved {
            Resolved::Call { frames, traits } => {
                let call = builder.add_call(&frames);
                builder.add_traits(call, traits);
                AddressKind::Call(call)
            }
            Resolved::Runtime { operator_new } => AddressKind::Runtime { operator_new },
            Resolved::NoFrames(cause) => AddressKind::NoFrames(cause),
        };
        let kinds = resolved.map(|(found, ends)| found.into_iter().map(kind).zip(ends).collect());
        kinds.unwrap_or_else(|error| {
            *opened = Err(error);
            all(AddressKind::Failed)
        })
    }

    /// Notes of a call whether lld could follow the tail calls from its target to `callee`.
    pub fn note_tail_calls(&self, SkippedFrames { call, target, callee }: SkippedFrames) {
        let call = self.get(call);
        if let Some(Ok(Ok(build))) = self.builds.get(&call.module)
            && build.is_hidden_behind_tail_calls(target, callee)
        {
            call.note_role(CallTraits::HIDDEN_CALLEE);
        }
    }

    /// Tells `builder` what the stacks have shown of each call.
    pub fn add_roles(&self, builder: &mut ProgramBuilder) {
        for Symbolized { kind, roles, .. } in &self.symbolized {
            if let AddressKind::Call(call) = kind {
                builder.add_traits(*call, CallTraits::from_bits_truncate(roles.load(Relaxed)));
            }
        }
    }
}
