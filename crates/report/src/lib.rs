//! Hint prediction, exports and reports over a memfleet index.

pub mod export;
pub mod hints;
pub mod logged;
pub mod names;
