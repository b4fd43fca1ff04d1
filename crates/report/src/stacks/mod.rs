//! What pprof profiles, folded stacks and flame graphs share: frame names and the call tree.

mod functions;
mod tree;

pub(crate) use functions::outline_functions;
pub(crate) use tree::{CallTree, OTHER, ROOT};
