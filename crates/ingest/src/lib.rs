//! Finds, maps, symbolizes and folds MemProf heap dumps.

mod binaries;
mod mapped;
mod symbolize;

pub use binaries::{Binaries, BinaryError, Places};
pub use mapped::{Mapped, open_regular};
pub use symbolize::{Build, Resolved};
