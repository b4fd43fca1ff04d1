//! The formats in which reports are written.

mod chunks;
pub mod folded;
pub mod html;
pub mod pprof;
pub mod text;
