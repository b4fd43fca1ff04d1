//! Text from an input that many rows of a report share.

use std::cmp::Ordering;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde::{Serialize, Serializer};

/// Text that may hold any character. It is cheap to clone, and is escaped once per format.
#[derive(Clone, Debug, Default)]
pub struct Label(Arc<Spellings>);

#[derive(Debug, Default)]
struct Spellings {
    text: String,
    csv: OnceLock<Vec<u8>>,
    json: OnceLock<Vec<u8>>,
}

impl Label {
    /// Wraps the text.
    pub fn new(text: impl Into<String>) -> Self {
        Self(Arc::new(Spellings { text: text.into(), ..Spellings::default() }))
    }

    /// The text as a CSV field. `escape` is called only the first time.
    pub(crate) fn csv(&self, escape: fn(&str) -> Vec<u8>) -> &[u8] {
        self.0.csv.get_or_init(|| escape(self))
    }

    /// The text as a JSON string. `escape` is called only the first time.
    pub(crate) fn json(&self, escape: fn(&str) -> Vec<u8>) -> &[u8] {
        self.0.json.get_or_init(|| escape(self))
    }
}

impl Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.text
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Label {}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Label {
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(other)
    }
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}
