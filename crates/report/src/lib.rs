//! Hint prediction, exports and reports over a memfleet index.

pub mod hints;
pub mod names;
