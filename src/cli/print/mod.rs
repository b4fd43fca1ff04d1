//! What commands print, and where it goes.

pub mod destination;
pub mod summary;
pub mod totals;
