//! The formats in which reports are written.

pub mod folded;
pub mod html;
pub mod pprof;
pub mod text;
