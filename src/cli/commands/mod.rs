//! One file per command.

pub mod advise;
pub mod diff;
pub mod explain;
pub mod export;
pub mod job;
pub mod manual;
pub mod merge;
pub mod rehint;
pub mod report;
pub mod scan;
pub mod show;
