//! Finds, maps, symbolizes and folds MemProf heap dumps.

mod binaries;
mod error;
mod fold;
mod input;
mod linked;
mod mapped;
mod runs;
mod symbolize;
mod timings;
mod walk;

pub use binaries::{Binaries, BinaryError, BinaryFile, SearchedPaths, system_library_name};
pub use error::InputError;
pub use fold::{DumpFile, FoldListener, fold};
pub use input::Probe;
pub use linked::{Import, LinkedBinary, LinkedError, Symbol};
pub use mapped::{Mapped, handle_sigbus, open_regular};
pub use runs::RawRun;
pub use symbolize::{Resolved, Symbolizer};
pub use timings::{Phase, Stopwatch, Timings};
pub use walk::{DirectoryWalker, WalkedFile};
