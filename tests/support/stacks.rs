//! Small YAML profiles, made of stacks and their sizes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::json;

/// Names that mean something in HTML, in folded stacks or to a terminal.
pub const HOSTILE_NAMES: [&str; 4] = [
    "</script><script>window.hit=1</script>",
    "<!--<img src=x onerror=\"window.hit=1\">&amp;",
    "semi;colon 12",
    "new\nline\u{1b}[2J",
];

pub struct YamlFrame {
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub inline: bool,
}

/// A profile of stacks, written `function:line:column` from the innermost frame, and their sizes.
/// Odd sizes are cold.
pub fn profile(contexts: &[(&str, u64)]) -> String {
    let frame = |text: &str| {
        let words = Vec::from_iter(text.split(':'));
        let (line, column) = (words[1].parse().unwrap(), words[2].parse().unwrap());
        YamlFrame { function: words[0].into(), line, column, inline: false }
    };
    yaml(contexts.iter().map(|&(stack, size)| (stack.split(' ').map(frame).collect(), size)), true)
}

/// A profile of stacks of any names, outermost first. It lists no call sites, so a function that
/// allocates both odd and even sizes is never hinted cold.
fn profile_of_names(stacks: &[(Vec<impl AsRef<str>>, u64)]) -> String {
    let frame = |name: &str| YamlFrame { function: name.into(), line: 1, column: 2, inline: false };
    let contexts = (stacks.iter())
        .map(|(names, size)| (names.iter().rev().map(|it| frame(it.as_ref())).collect(), *size));
    yaml(contexts, false)
}

/// A call is listed in the record of each function that is inlined into it, as LLVM lists it.
pub fn yaml(contexts: impl Iterator<Item = (Vec<YamlFrame>, u64)>, call_sites: bool) -> String {
    let spell = |frames: &[YamlFrame]| {
        let frames = frames.iter().map(|YamlFrame { function, line, column, inline }| {
            let place = format!("LineOffset: {line}, Column: {column}, IsInlineFrame: {inline}");
            format!("{{ Function: {}, {place} }}", json!(function))
        });
        Vec::from_iter(frames).join(", ")
    };
    let mut records = BTreeMap::<String, (Vec<String>, BTreeSet<String>)>::new();
    for (frames, size) in contexts {
        let lifetime = if size % 2 == 1 { 300_000 } else { 4000 };
        let usage = format!("TotalSize: {size}, TotalLifetime: {lifetime}");
        let mib = format!("{{ AllocCount: 1, {usage}, TotalLifetimeAccessDensity: 1 }}");
        let site = format!("{{ Callstack: [{}], MemInfoBlock: {mib} }}", spell(&frames));
        let mut calls = frames.split_inclusive(|frame| !frame.inline);
        for function in BTreeSet::from_iter(calls.next().unwrap().iter().map(|it| &it.function)) {
            records.entry(function.clone()).or_default().0.push(site.clone());
        }
        for call in calls.filter(|_| call_sites) {
            for frame in call {
                let listed = &mut records.entry(frame.function.clone()).or_default().1;
                listed.insert(format!("{{ Frames: [{}] }}", spell(call)));
            }
        }
    }
    let mut yaml = String::from("---\nHeapProfileRecords:\n");
    for (function, (allocations, calls)) in records {
        let (allocations, calls) = (allocations.join(", "), Vec::from_iter(calls).join(", "));
        writeln!(yaml, "  - GUID: {}", json!(function)).unwrap();
        writeln!(yaml, "    AllocSites: [{allocations}]\n    CallSites: [{calls}]").unwrap();
    }
    yaml
}

/// 1001 bytes are hinted cold, 301 are cold and missed, and 6000 are not cold.
pub fn small_profile() -> String {
    let stacks = [
        ("main _Z4loadv _Z4keepIiEvT_", 1001),
        ("main _Z4loadv _Z4makei", 301),
        ("main _Z5servev _Z4makei", 2000),
        ("main _Z5servev", 4000),
    ];
    profile_of_names(&stacks.map(|(stack, bytes)| (stack.split(' ').collect(), bytes)))
}

/// Each hostile name allocates 101 bytes below `main`.
pub fn hostile_profile() -> String {
    profile_of_names(&HOSTILE_NAMES.map(|name| (vec!["main", name], 101)))
}

/// Contexts of 1 to `count` bytes, each with a site of its own under one of ten handlers.
pub fn wide_profile(count: u64) -> String {
    let site = |bytes| format!("site{bytes}_{}", "x".repeat(100));
    let stack = |bytes| vec!["main".into(), format!("handler{}", bytes % 10), site(bytes)];
    profile_of_names(&Vec::from_iter((1..=count).map(|bytes| (stack(bytes), bytes))))
}
