//! Everything that an index stores, in format 1. `docs/index-format.md` explains the fields.
//!
//! ```text
//! header     magic, version
//! program    shard, shard, ..., runs, head      once per program, by name
//! directory  each program's summary, and where its runs and head are
//! trailer    the directory's length and checksum, magic
//! ```
//!
//! Each section is an rkyv archive of a type in `stored`. Those types hold only integers, strings
//! and each other, and `convert` and `columns` fix every code, bit and sort order that goes into
//! them. Changing a type outside this module therefore cannot change a file.

pub mod columns;
pub mod container;
pub mod convert;
pub mod packed;
pub mod stored;
