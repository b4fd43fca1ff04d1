//! Names for people: demangled, shortened, and safe to print.

mod demangle;
mod shorten;
mod system;
mod text;

pub use demangle::demangle;
pub use shorten::{bare_name, shorten};
pub use system::is_system;
pub use text::{keep_end, printable};
