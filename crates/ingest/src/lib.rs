//! Finds, maps, symbolizes and folds MemProf heap dumps.

mod mapped;

pub use mapped::{Mapped, open_regular};
