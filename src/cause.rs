//! Why an input was left out: a code for programs, and words for people.

use std::fmt::Display;
use std::io;

use memfleet_ingest::{BinaryError, InputError};
use serde::{Deserialize, Serialize};

use crate::IndexFileError;

/// Why an input was skipped or passed over. Whoever reports it adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{text}")]
pub struct Cause {
    /// What a program should branch on.
    pub code: CauseCode,
    /// The wording may change from one release to the next.
    #[serde(rename = "cause")]
    pub text: String,
}

/// The kinds of cause. Their names in JSON are stable, and `docs/promises.md` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum CauseCode {
    NotAProfile,
    PgoCounters,
    OwnOutput,
    SearchedAlready,
    Unreadable,
    Invalid,
    Changed,
    NoBuildId,
    MissingBinary,
    UnusableBinary,
    NoDebugInfo,
    MissingDwo,
    NoProfilingInfo,
    NotInstrumented,
}

impl CauseCode {
    /// A cause of this kind, in the given words.
    pub fn with(self, text: impl Display) -> Cause {
        Cause { code: self, text: text.to_string() }
    }
}

impl From<&BinaryError> for Cause {
    fn from(error: &BinaryError) -> Self {
        let code = match error {
            BinaryError::NoBuildId { .. } => CauseCode::NoBuildId,
            BinaryError::Path { .. } | BinaryError::Missing { .. } => CauseCode::MissingBinary,
            BinaryError::Unusable { .. } => CauseCode::UnusableBinary,
            BinaryError::Stripped { .. } | BinaryError::NoDebugInfo { .. } => {
                CauseCode::NoDebugInfo
            }
            BinaryError::MissingDwo { .. } => CauseCode::MissingDwo,
            BinaryError::NoProfilingInfo { .. } => CauseCode::NoProfilingInfo,
            BinaryError::NotInstrumented { .. } => CauseCode::NotInstrumented,
        };
        code.with(error)
    }
}

impl From<InputError> for Cause {
    fn from(error: InputError) -> Self {
        match &error {
            InputError::Io(cause) => match cause.kind() {
                io::ErrorKind::InvalidData => CauseCode::Invalid.with(error),
                io::ErrorKind::ResourceBusy => CauseCode::Changed.with(error),
                _ => CauseCode::Unreadable.with(error),
            },
            InputError::Dump { .. } => CauseCode::Invalid.with(error),
        }
    }
}

impl From<IndexFileError> for Cause {
    fn from(error: IndexFileError) -> Self {
        match error {
            IndexFileError::Input(error) => error.into(),
            IndexFileError::Index(error) => CauseCode::Invalid.with(error),
        }
    }
}
