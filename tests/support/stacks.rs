//! Profiles made of stacks of names, for the formats that draw stacks.

use std::fmt::Write;

/// Names that mean something in HTML, in folded stacks or to a terminal.
pub const HOSTILE_NAMES: [&str; 4] = [
    "</script><script>window.hit=1</script>",
    "<!--<img src=x onerror=\"window.hit=1\">&amp;",
    "semi;colon 12",
    "new\nline\u{1b}[2J",
];

/// A YAML profile of stacks, outermost function first, with their bytes. Odd sizes are cold.
/// It lists no call sites, so a function that allocates both kinds is never hinted cold.
pub fn profile(stacks: impl IntoIterator<Item = (Vec<String>, u64)>) -> String {
    let mut records = std::collections::BTreeMap::<String, String>::new();
    for (stack, bytes) in stacks {
        let mut names =
            stack.iter().rev().map(|name| serde_json::json!(name).to_string()).peekable();
        let record = records.entry(names.peek().unwrap().clone()).or_default();
        record.push_str("      - Callstack:\n");
        for name in names {
            let frame = format!("Function: {name}, LineOffset: 1, Column: 2, IsInlineFrame: false");
            writeln!(record, "          - {{ {frame} }}").unwrap();
        }
        let lifetime = if bytes % 2 == 1 { 300_000 } else { 4000 };
        let usage = format!("AllocCount: 1, TotalSize: {bytes}, TotalLifetime: {lifetime}");
        writeln!(record, "        MemInfoBlock: {{ {usage}, TotalLifetimeAccessDensity: 1 }}")
            .unwrap();
    }
    let record = |(name, sites)| format!("  - GUID: {name}\n    AllocSites:\n{sites}");
    format!(
        "---\nHeapProfileRecords:\n{}...\n",
        records.into_iter().map(record).collect::<String>()
    )
}

/// 1001 bytes are hinted cold, 301 are cold and missed, and 6000 are not cold.
pub fn small_profile() -> String {
    let stacks = [
        ("main _Z4loadv _Z4keepIiEvT_", 1001),
        ("main _Z4loadv _Z4makei", 301),
        ("main _Z5servev _Z4makei", 2000),
        ("main _Z5servev", 4000),
    ];
    profile(stacks.map(|(stack, bytes)| (stack.split(' ').map(String::from).collect(), bytes)))
}

/// Each hostile name allocates 101 bytes below `main`.
pub fn hostile_profile() -> String {
    profile(HOSTILE_NAMES.map(|name| (vec!["main".into(), name.into()], 101)))
}

/// Contexts of 1 to `count` bytes, each with a site of its own under one of ten handlers.
pub fn wide_profile(count: u64) -> String {
    let site = |bytes| format!("site{bytes}_{}", "x".repeat(100));
    let stack = |bytes| vec!["main".into(), format!("handler{}", bytes % 10), site(bytes)];
    profile((1..=count).map(|bytes| (stack(bytes), bytes)))
}
