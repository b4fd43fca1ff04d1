//! Turns a process's PCs into addresses that are the same in every run of a build.

use std::ops::Range;
use std::sync::Mutex;

use foldhash::HashMap;
use memfleet_memprof::BuildId;
use memfleet_memprof::raw::{Dump, RawError};

const ADDRESS_BITS: u32 = 48;

/// A module, numbered within one fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ModuleId(pub u16);

impl ModuleId {
    pub const EXECUTABLE: Self = Self(0);
    /// Stands for every PC that lies in no listed segment.
    pub const NONE: Self = Self(1);
}

/// A module and an address in its ELF file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Address(pub u64);

impl Address {
    #[inline]
    fn new(module: ModuleId, in_file: u64) -> Self {
        Self(u64::from(module.0) << ADDRESS_BITS | in_file)
    }

    #[inline]
    pub fn module(self) -> ModuleId {
        ModuleId((self.0 >> ADDRESS_BITS) as u16)
    }

    #[inline]
    pub fn in_file(self) -> u64 {
        self.0 & ((1 << ADDRESS_BITS) - 1)
    }
}

/// The modules that the runs of one build have loaded.
pub(super) struct Modules(Mutex<ModuleTable>);

struct ModuleTable {
    builds: Vec<BuildId>,
    ids: HashMap<Vec<u8>, ModuleId>,
}

impl Modules {
    pub fn new(executable: &BuildId) -> Self {
        let ids = [(executable.0.clone(), ModuleId::EXECUTABLE)].into_iter().collect();
        Self(Mutex::new(ModuleTable { builds: vec![executable.clone(), BuildId::default()], ids }))
    }

    pub fn build(&self, module: ModuleId) -> BuildId {
        self.0.lock().expect("no panic holds this lock").builds[usize::from(module.0)].clone()
    }

    /// Where a dump's modules were.
    pub fn address_space(&self, dump: &Dump) -> Result<AddressSpace, RawError> {
        let ModuleTable { builds, ids } = &mut *self.0.lock().expect("no panic holds this lock");
        let mut segments = Vec::with_capacity(dump.segments.len());
        for segment in &dump.segments {
            let (start, end) = (segment.start, segment.end);
            let in_file = start.wrapping_sub(segment.bias);
            if in_file.saturating_add(end - start) >> ADDRESS_BITS != 0 {
                return Err(RawError::Damaged("a segment's load bias does not fit its addresses"));
            }
            if !ids.contains_key(segment.build_id) {
                let (found, limit) = (builds.len() as u64, u16::MAX.into());
                let what = "the number of libraries among this build's runs";
                let id = found.try_into().map_err(|_| RawError::Limit { what, found, limit })?;
                ids.insert(segment.build_id.to_vec(), ModuleId(id));
                builds.push(BuildId(segment.build_id.to_vec()));
            }
            segments.push((start..end, Address::new(ids[segment.build_id], in_file)));
        }
        Ok(AddressSpace::new(segments))
    }
}

/// The segments of one dump.
pub(super) struct AddressSpace {
    /// The executable's first segment, where nearly all PCs lie: start, length and file address.
    pub main: (u64, u64, u64),
    /// Each segment and its first address, by start.
    segments: Vec<(Range<u64>, Address)>,
}

impl AddressSpace {
    fn new(mut segments: Vec<(Range<u64>, Address)>) -> Self {
        let (range, first) = &segments[0];
        let len = range.end - range.start;
        let narrow = first.in_file() + len < u32::MAX.into();
        let main = (range.start, if narrow { len } else { 0 }, first.in_file());
        segments.sort_by_key(|(range, _)| range.start);
        Self { main, segments }
    }

    #[inline]
    pub fn rebase(&self, pc: u64) -> Address {
        let (start, len, in_file) = self.main;
        let offset = pc.wrapping_sub(start);
        if offset < len { Address(in_file + offset) } else { self.rebase_elsewhere(pc) }
    }

    pub fn rebase_elsewhere(&self, pc: u64) -> Address {
        let before = self.segments.partition_point(|(range, _)| range.start <= pc);
        match self.segments[..before].last() {
            Some((range, first)) if pc < range.end => Address(first.0 + (pc - range.start)),
            _ => Address::new(ModuleId::NONE, 0),
        }
    }
}
