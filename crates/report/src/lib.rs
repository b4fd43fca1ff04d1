//! Hint prediction, exports and reports over a memfleet index.

pub mod analysis;
pub mod diff;
pub mod explain;
pub mod export;
pub mod hints;
pub mod logged;
pub mod names;
pub mod render;
pub mod views;
