//! What lies at each address of a binary that a call can go to.

use std::ops::Range;

use foldhash::HashMap;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind};
use memfleet_ingest::{LinkedBinary, Symbol};
use memfleet_memprof::Guid;
use rayon::prelude::*;

use super::linkage_names::{is_clone, possible_aliasees, source_function, split_from};
use super::operators::Operator;
use super::stub::{Route, Stub};

const INT3: u8 = 0xcc;

/// A function's place in [`Image::functions`].
pub(crate) type FunctionId = usize;

/// The code under one or more symbols: an original function or one of its clones.
pub(crate) struct LinkedFunction<'a> {
    /// Its entry first, and then any blocks that were split off.
    pub parts: Vec<Range<u64>>,
    /// Constructors have two names, and identical code folding gives any function more.
    pub names: Vec<&'a [u8]>,
    /// The source function of each name.
    pub sources: Vec<Guid>,
    /// Other functions that its debug info may call it.
    pub possible_aliasees: Vec<Guid>,
}

impl LinkedFunction<'_> {
    pub fn is_clone(&self) -> bool {
        self.names.iter().all(|name| is_clone(name))
    }

    pub fn contains(&self, address: u64) -> bool {
        self.parts.iter().any(|part| part.contains(&address))
    }
}

/// Where a call goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Function(FunctionId),
    New(Operator),
    Stub(Stub),
    /// A function of another module, or code that has no symbol.
    External,
    /// A function that is chosen at run time.
    Indirect,
}

pub(crate) struct Image<'a> {
    pub binary: &'a LinkedBinary,
    /// In order of address.
    pub functions: Vec<LinkedFunction<'a>>,
    /// The code of every symbol, in order of address.
    extents: Vec<Range<u64>>,
    /// By name: the function that it defines, for operators and for names that it also imports.
    defined: HashMap<&'a [u8], FunctionId>,
    /// By slot of the global offset table: the symbol's name, and whether it is bound lazily.
    imports: HashMap<u64, (&'a [u8], bool)>,
    /// By PLT entry: the slot that it jumps through.
    plt: HashMap<u64, u64>,
}

impl<'a> Image<'a> {
    pub fn new(binary: &'a LinkedBinary) -> Self {
        let mut symbols: Vec<_> = binary.symbols().collect();
        symbols.par_sort_by_key(|symbol| symbol.addresses.start);
        let imports: HashMap<_, _> =
            binary.imports().map(|it| (it.slot, (it.name, it.is_lazy))).collect();
        let mut image = Self {
            binary,
            functions: group_symbols(&symbols),
            extents: symbols.into_iter().map(|symbol| symbol.addresses).collect(),
            defined: HashMap::default(),
            imports,
            plt: HashMap::default(),
        };
        let imported: foldhash::HashSet<_> = image.imports.values().map(|it| it.0).collect();
        for (id, function) in image.functions.iter().enumerate() {
            let is_wanted = |name| imported.contains(name) || Operator::named(name).is_some();
            let names = function.names.iter().filter(|name| is_wanted(name));
            image.defined.extend(names.map(|&name| (name, id)));
        }
        image.plt = binary.plt_sections().flat_map(|section| image.plt_entries(section)).collect();
        image
    }

    pub fn decode(&self, addresses: &Range<u64>) -> impl Iterator<Item = Instruction> + use<'a> {
        let code = self.binary.loaded(addresses).unwrap_or_default();
        Decoder::with_ip(64, code, addresses.start, DecoderOptions::NONE).into_iter()
    }

    /// Each entry starts after a jump or padding, and ends with a jump through its slot.
    fn plt_entries(&self, section: &Range<u64>) -> Vec<(u64, u64)> {
        let (mut entries, mut start) = (Vec::new(), None);
        for instruction in self.decode(section).filter(|it| !is_padding(it)) {
            let entry = *start.get_or_insert(instruction.ip());
            if instruction.flow_control() != FlowControl::Next {
                start = None;
                if let Some(Route::Through(slot)) = route_of(&instruction) {
                    entries.push((entry, slot));
                }
            }
        }
        entries
    }

    pub fn function_at(&self, address: u64) -> Option<FunctionId> {
        self.functions.binary_search_by_key(&address, |function| function.parts[0].start).ok()
    }

    pub fn callee(&self, route: Route) -> Callee {
        self.symbol_behind(route).unwrap_or_else(|| match route {
            Route::Direct(address) => self.stub_at(address).map_or(Callee::External, Callee::Stub),
            Route::Through(_) => Callee::Indirect,
        })
    }

    pub(super) fn symbol_behind(&self, route: Route) -> Option<Callee> {
        let id = match route {
            Route::Direct(address) => match self.plt.get(&address) {
                Some(&slot) => return self.symbol_behind(Route::Through(slot)),
                None => self.function_at(address)?,
            },
            Route::Through(slot) => {
                let name = self.imports.get(&slot)?.0;
                match (Operator::named(name), self.defined.get(name)) {
                    (Some(operator), _) => return Some(Callee::New(operator)),
                    (None, Some(&id)) => id,
                    (None, None) => return Some(Callee::External),
                }
            }
        };
        // If a plain and a hinted operator share their code, the hint means nothing.
        let operators = self.functions[id].names.iter().filter_map(|name| Operator::named(name));
        Some(operators.min().map_or(Callee::Function(id), Callee::New))
    }

    fn stub_at(&self, address: u64) -> Option<Stub> {
        self.stub_in(
            self.binary.loaded(&(address..address.saturating_add(Stub::MAX_LEN)))?,
            address,
        )
    }

    /// The stub that `code` is, if it lies at `address`.
    pub fn stub_in(&self, code: &[u8], address: u64) -> Option<Stub> {
        let mut code = Decoder::with_ip(64, code, address, DecoderOptions::NONE).into_iter();
        let (first, jump) =
            (code.next()?, code.next().filter(|it| it.mnemonic() == Mnemonic::Jmp)?);
        match self.symbol_behind(route_of(&jump)?)? {
            Callee::New(operator) if operator.takes_hint => {
                Stub::starting_with(&first, operator.form)
            }
            _ => None,
        }
    }

    pub fn defines(&self, operator: Operator) -> bool {
        self.defined.contains_key(operator.name().as_bytes())
    }

    /// The ways to call an operator. Those that respect symbol interposition come first.
    pub fn routes_to(&self, operator: Operator) -> Vec<Route> {
        let name = operator.name().as_bytes();
        let entries = self.plt.iter().map(|(&entry, slot)| (entry, self.imports.get(slot)));
        let entry =
            entries.filter(|(_, it)| it.is_some_and(|it| it.0 == name)).map(|it| it.0).min();
        let slots = self.imports.iter().filter(|&(_, &import)| import == (name, false));
        let own = self.defined.get(name).map(|&id| self.functions[id].parts[0].start);
        let routes = [
            entry.map(Route::Direct),
            slots.map(|(&slot, _)| slot).min().map(Route::Through),
            own.map(Route::Direct),
        ];
        let register = operator.form.hint_register();
        let is_sound = |&route: &Route| {
            matches!(self.symbol_behind(route), Some(Callee::New(it))
                if it.takes_hint == operator.takes_hint && it.form.hint_register() == register)
        };
        routes.into_iter().flatten().filter(is_sound).collect()
    }

    /// The gaps between functions that can hold a stub, each with the stub that it holds already.
    /// A free gap is all `int3`, which no code runs into.
    pub fn stub_places(&self) -> impl Iterator<Item = (u64, Option<Stub>)> {
        let mut covered = 0;
        self.extents.windows(2).filter_map(move |pair| {
            covered = pair[0].end.max(covered);
            let gap = self.binary.loaded(&(covered..pair[1].start))?;
            if (gap.len() as u64) < Stub::MAX_LEN || pair[0].is_empty() {
                None
            } else if gap.iter().all(|&byte| byte == INT3) {
                Some((covered, None))
            } else {
                self.stub_at(covered).map(|stub| (covered, Some(stub)))
            }
        })
    }
}

pub(super) fn is_padding(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3)
}

/// Where a call or a jump goes, if the instruction alone says so.
pub(crate) fn route_of(instruction: &Instruction) -> Option<Route> {
    match instruction.op0_kind() {
        OpKind::NearBranch64 => Some(Route::Direct(instruction.near_branch_target())),
        OpKind::Memory if instruction.is_ip_rel_memory_operand() => {
            Some(Route::Through(instruction.ip_rel_memory_address()))
        }
        _ => None,
    }
}

/// Joins symbols that share an address, and gives split-off blocks to their function.
fn group_symbols<'a>(symbols: &[Symbol<'a>]) -> Vec<LinkedFunction<'a>> {
    let (split, whole): (Vec<_>, Vec<_>) =
        symbols.iter().partition(|symbol| split_from(symbol.name).is_some());
    let mut blocks = HashMap::<&[u8], Vec<Range<u64>>>::default();
    for symbol in split {
        let function = split_from(symbol.name).unwrap_or_default();
        blocks.entry(function).or_default().push(symbol.addresses.clone());
    }
    let function = |aliases: &[&Symbol<'a>]| {
        let names: Vec<_> = aliases.iter().map(|symbol| symbol.name).collect();
        let end = aliases.iter().map(|symbol| symbol.addresses.end).max().unwrap_or_default();
        let blocks = names.iter().filter_map(|name| blocks.get(name)).flatten().cloned();
        LinkedFunction {
            parts: std::iter::once(aliases[0].addresses.start..end).chain(blocks).collect(),
            sources: names.iter().map(|name| source_function(name)).collect(),
            possible_aliasees: names.iter().flat_map(|name| possible_aliasees(name)).collect(),
            names,
        }
    };
    whole.par_chunk_by(|a, b| a.addresses.start == b.addresses.start).map(function).collect()
}
