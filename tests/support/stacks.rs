//! Small YAML profiles, made of stacks and their sizes.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::json;

/// Names that mean something in HTML, in folded stacks or to a terminal.
pub const HOSTILE_NAMES: [&str; 4] = [
    "</script><script>window.hit=1</script>",
    "<!--<img src=x onerror=\"window.hit=1\">&amp;",
    "semi;colon 12",
    "new\nline\u{1b}[2J",
];

/// A function, a line offset and a column.
type FrameWords<'a> = [&'a str; 3];

/// A profile of stacks, written `function:line:column` from the innermost frame, and their sizes.
/// Odd sizes are cold.
pub fn profile(contexts: &[(&str, u64)]) -> String {
    let frame = |text| FrameWords::try_from(Vec::from_iter(str::split(text, ':'))).unwrap();
    yaml(contexts.iter().map(|&(stack, size)| (stack.split(' ').map(frame).collect(), size)), true)
}

/// A profile of stacks of any names, outermost first. It lists no call sites, so a function that
/// allocates both odd and even sizes is never hinted cold.
fn profile_of_names(stacks: &[(Vec<impl AsRef<str>>, u64)]) -> String {
    let contexts = stacks.iter().map(|(names, size)| {
        (names.iter().rev().map(|name| [name.as_ref(), "1", "2"]).collect(), *size)
    });
    yaml(contexts, false)
}

fn yaml<'a>(
    contexts: impl Iterator<Item = (Vec<FrameWords<'a>>, u64)>,
    call_sites: bool,
) -> String {
    let spell = |[function, line, column]: &FrameWords| {
        let place = format!("LineOffset: {line}, Column: {column}, IsInlineFrame: false");
        format!("{{ Function: {}, {place} }}", json!(function))
    };
    let mut records = BTreeMap::<&str, [String; 2]>::new();
    for (frames, size) in contexts {
        let stack = Vec::from_iter(frames.iter().map(spell)).join(", ");
        let lifetime = if size % 2 == 1 { 300_000 } else { 4000 };
        let usage = format!("TotalSize: {size}, TotalLifetime: {lifetime}");
        let mib = format!("{{ AllocCount: 1, {usage}, TotalLifetimeAccessDensity: 1 }}");
        let sites = &mut records.entry(frames[0][0]).or_default()[0];
        write!(sites, "{{ Callstack: [{stack}], MemInfoBlock: {mib} }}, ").unwrap();
        for frame in frames[1..].iter().filter(|_| call_sites) {
            let calls = &mut records.entry(frame[0]).or_default()[1];
            write!(calls, "{{ Frames: [{}] }}, ", spell(frame)).unwrap();
        }
    }
    let mut yaml = String::from("HeapProfileRecords:\n");
    for (function, [allocations, calls]) in records {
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
