//! Small YAML profiles whose every figure is known.

use std::collections::BTreeMap;

pub use crate::stacks::profile;
use crate::support::Sandbox;

/// A row of CSV, by column.
pub type Row = BTreeMap<String, String>;

/// The hashes that clang prints for `make(int)`'s allocation, and for its first call from `main`.
pub const MAKE_SITE: &str = "9404550183421030822";
pub const FIRST_CONTEXT: &str = "13349617178222722782";

/// `make` is cold for one caller and not for two, so it is cloned. `grow` is in `std`, and cold.
pub const SHOP: [(&str, u64); 4] = [
    ("_Z4makei:0:32 main:1:3", 1001),
    ("_Z4makei:0:32 main:2:3", 200),
    ("_Z4makei:0:32 main:3:3", 3000),
    ("_ZNSt6vectorIiE4growEv:1:1 _ZN4shop4loadEv:2:5 main:4:3", 51),
];

/// Some columns of each row, joined by spaces.
pub fn pick(rows: &[Row], columns: &str) -> Vec<String> {
    let values = |row: &Row| Vec::from_iter(columns.split(' ').map(|name| &*row[name])).join(" ");
    rows.iter().map(values).collect()
}

pub fn sum<'a>(rows: impl IntoIterator<Item = &'a Row>, column: &str) -> u64 {
    rows.into_iter().map(|row| row[column].parse::<u64>().unwrap()).sum()
}

/// Asserts that `text` has each of `parts`, however it is aligned and wrapped.
#[track_caller]
pub fn assert_reads(text: &str, parts: &[&str]) {
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    for part in parts {
        assert!(words.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// A sandbox with [`SHOP`] as `shop.yaml`.
pub fn shop() -> Sandbox {
    Sandbox::with_file("shop.yaml", profile(&SHOP))
}
