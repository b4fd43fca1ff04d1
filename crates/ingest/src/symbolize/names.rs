//! Finds the names behind GUIDs, for a profile that has only the GUIDs.

use foldhash::HashSet;
use gimli::SectionId;
use memfleet_memprof::{FunctionNames, Guid, canonical_name};
use rayon::prelude::*;

use super::Build;

impl Build {
    /// The names of those `wanted` functions that its debug strings or its symbol table hold.
    pub fn function_names(&self, wanted: &HashSet<Guid>) -> FunctionNames {
        let debug = self.debug_info.iter().map(|info| info.linked().section(SectionId::DebugStr));
        let symbols = self.parts.symbols.iter().map(|file| file.content_of(".strtab"));
        let tables: Vec<_> = debug.map(|section| section.slice()).chain(symbols).collect();
        let strings = tables.into_par_iter().flat_map(|table| table.par_split(|&byte| byte == 0));
        (strings.filter_map(|name| str::from_utf8(name).ok()))
            .map(|name| (Guid::of(name), canonical_name(name)))
            .filter(|(guid, _)| wanted.contains(guid))
            .map(|(guid, name)| (guid, name.into()))
            .collect()
    }
}
