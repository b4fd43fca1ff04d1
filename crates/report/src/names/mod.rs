//! Names for people: demangled, shortened, and safe to print.

mod demangle;
mod linkage;
mod program;
mod shorten;
mod system;
mod text;

pub use demangle::demangle;
pub(crate) use linkage::has_internal_linkage;
pub use program::{Names, Spot};
pub use shorten::{bare_name, shorten};
pub use system::is_system;
pub(crate) use text::{escape, is_control};
pub use text::{keep_end, printable};
