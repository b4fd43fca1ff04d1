//! Finds, maps, symbolizes and folds MemProf heap dumps.

mod binaries;
mod contents;
mod error;
mod fold;
mod linked;
mod mapped;
mod read_ahead;
mod runs;
mod symbolize;
mod timings;
mod walk;

pub use binaries::{Binaries, BinaryError, BinaryFile, Places};
pub use contents::{Contents, DECOMPRESSED_FLOOR, MAX_COMPRESSION_RATIO, Probe};
pub use error::InputError;
pub use fold::{DumpFile, Fold, Ledger};
pub use linked::{Import, LinkedBinary, LinkedError, Symbol};
pub use mapped::{Mapped, open_regular};
pub use runs::RawRun;
pub use symbolize::{Build, Resolved};
pub use timings::{Phase, Stopwatch, Timings};
pub use walk::{DirectoryWalker, WalkedFile};
