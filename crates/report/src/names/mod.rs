//! Names for people: demangled, shortened, and safe to print.

mod demangle;
mod label;
mod program;
mod shorten;
mod system;
mod text;

pub use demangle::demangle;
pub use label::Label;
pub use program::{Names, SourceLocation};
pub use shorten::{bare_name, shorten};
pub use system::is_system;
pub(crate) use text::{escape, is_control};
pub use text::{keep_end, printable};
