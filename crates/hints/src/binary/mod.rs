//! Reads the x86-64 code of a hinted binary: what each function calls, and with which hint.

mod calls;
mod image;
mod linkage_names;
mod operators;
mod registers;
mod stub;

pub(crate) use calls::{FunctionCode, HintConstant, NewCall};
pub(crate) use image::{Callee, FunctionId, Image, route_of};
pub(crate) use linkage_names::source_function;
pub(crate) use operators::{NewForm, Operator};
pub(crate) use stub::{Route, Stub, with_displacement};
