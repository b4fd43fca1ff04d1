//! Turns the addresses of an ELF file into the frames that `llvm-profdata` would give them.
//!
//! Opening a file reads only the root DIE of each compilation unit, for its address ranges. A batch
//! of addresses is then split by unit, and the units are worked on in parallel. The first address in
//! a unit causes its subprograms ([`function_map`]) and its line sequences ([`lines`]) to be listed.
//! Only the subprograms and sequences that hold an address are ever decoded in full.

mod calls;
mod debug_info;
mod dies;
mod folding;
mod frames;
mod function_map;
mod line_table;
mod lines;
mod runtime;
mod scopes;
mod sections;
mod split;
mod subprogram;
mod symbolizer;
mod tail_calls;
mod unit;
mod unit_map;
mod units;

use memfleet_model::{CallTraits, NamedFrame, NoFrameReason};

pub(crate) use self::calls::{CallEnds, CallTarget, Code};
pub use self::symbolizer::Symbolizer;

type Slice<'a> = gimli::EndianSlice<'a, gimli::LittleEndian>;
type Dwarf<'a> = gimli::Dwarf<Slice<'a>>;
type DwarfResult<T> = Result<T, DwarfError>;

/// Why debug info cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
enum DwarfError {
    #[error("its DWARF is damaged ({0})")]
    Dwarf(#[from] gimli::Error),
    #[error("its section {0} cannot be decompressed")]
    Compression(String),
    #[error("a call is inlined more than {} deep", memfleet_memprof::MAX_INLINE_DEPTH)]
    InlineDepth,
    #[error("its DWARF is damaged (a function's DIE refers to itself or to nothing)")]
    Reference,
    #[error("dwz has moved part of its DWARF to a supplementary file, which is not supported")]
    Supplement,
}

/// What is at an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolved {
    /// A call in the program.
    Call {
        /// Its inline chain, innermost first. Never empty.
        frames: Vec<NamedFrame>,
        /// What the machine code says of the call. Empty if no file with code was found.
        traits: CallTraits,
    },
    /// An entry point of the MemProf runtime.
    Runtime {
        /// Whether it is an `operator new` that LLVM can hint.
        operator_new: bool,
    },
    /// Code that gives no frames.
    NoFrames(NoFrameReason),
}

fn no_frames(addresses: &[u64], reason: NoFrameReason) -> Vec<Resolved> {
    vec![Resolved::NoFrames(reason); addresses.len()]
}

/// The indexes of the sorted `addresses` that lie in `range`.
fn within(addresses: &[u64], range: gimli::Range) -> std::ops::Range<usize> {
    let start = addresses.partition_point(|&address| address < range.begin);
    start..start + addresses[start..].iter().take_while(|&&address| address < range.end).count()
}
