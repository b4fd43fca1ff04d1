//! Why an input is bad.

use std::io;

use memfleet_memprof::raw::RawError;

/// What is wrong with one file. Whoever reports it adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    /// It cannot be opened, read or decompressed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// One of its dumps is damaged.
    #[error("{}{error}", position(*.offset))]
    Dump {
        /// Where the dump starts, after decompression.
        offset: u64,
        /// What is wrong with it.
        error: RawError,
    },
}

fn position(offset: u64) -> String {
    if offset == 0 { String::new() } else { format!("at byte {offset}: ") }
}

impl InputError {
    pub(crate) fn in_dump(offset: usize) -> impl Fn(RawError) -> Self {
        move |error| Self::Dump { offset: offset as u64, error }
    }
}
