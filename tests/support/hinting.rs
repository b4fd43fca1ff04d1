//! Small programs with profiles, and the check of a prediction against a build's log.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use crate::support::stacks::{YamlFrame, yaml};
use crate::support::{Sandbox, repository};

/// A program of `tests/hinting`: sources, `profile.yaml`, maybe `flags`, and the `build.log` that
/// LLVM 22 prints for memfleet's export of that profile.
pub struct SampleProgram {
    pub folder: PathBuf,
    pub sandbox: Sandbox,
    pub flags: String,
}

pub fn samples() -> impl Iterator<Item = SampleProgram> {
    fs::read_dir(repository("tests/hinting")).unwrap().map(|entry| {
        let (folder, sandbox) = (entry.unwrap().path(), Sandbox::empty());
        for file in fs::read_dir(&folder).unwrap().map(Result::unwrap) {
            sandbox.write(file.file_name(), fs::read(file.path()).unwrap());
        }
        let flags = fs::read_to_string(folder.join("flags")).unwrap_or_default();
        SampleProgram { folder, sandbox, flags }
    })
}

/// The hinting lines of a log, without the numbers that only hold within one link.
pub fn hinting_lines(log: &str) -> BTreeSet<&str> {
    let lines = log.lines().filter(|line| line.starts_with("MemProf hinting:"));
    lines.map(|line| line.split(" (context id").next().unwrap()).collect()
}

/// For each context hash in a log, whether any line hints it cold.
pub fn outcomes(log: &str) -> BTreeMap<u64, bool> {
    let mut outcomes = BTreeMap::new();
    for line in hinting_lines(log) {
        let hash = line.split(' ').find_map(|word| word.trim_end_matches(':').parse().ok());
        let cold =
            ["type cold:", "is Cold after", "marked Cold"].iter().any(|it| line.contains(it));
        *outcomes.entry(hash.unwrap()).or_default() |= cold;
    }
    outcomes
}

/// Asserts that memfleet has one line for each context of `log`, word for word one of LLVM's, and
/// with the same outcome.
#[track_caller]
pub fn assert_predicts(sandbox: &Sandbox, input: &str, flags: &str, log: &str, name: &str) {
    let ours =
        sandbox.run(&format!("memfleet report {input} --format llvm {flags}")).succeeds().stdout;
    let invented: Vec<_> = hinting_lines(&ours).difference(&hinting_lines(log)).copied().collect();
    assert!(invented.is_empty(), "{name} {flags}: {invented:#?} are not in:\n{log}");
    assert_eq!(outcomes(&ours), outcomes(log), "{name} {flags}");
    assert_eq!(ours.lines().count(), outcomes(log).len(), "{name} {flags}");
}

/// Writes `main.cc` and `profile.yaml` for contexts given as a stack and a size. Odd sizes are
/// cold. Linked with the `driver.cpp` that is written too, the program runs each context once.
///
/// A stack is `function:line` words from the allocation outwards. A function called `inline_*` is
/// always inlined and one called `local_*` is static. A line with several callees calls indirectly.
pub fn write_program(sandbox: &Sandbox, contexts: &[(impl AsRef<str>, u64)]) {
    let mut functions = Functions::new();
    let contexts: Vec<(Vec<SourceLine>, u64)> = (contexts.iter())
        .map(|(stack, size)| (stack.as_ref().split(' ').map(parse_frame).collect(), *size))
        .collect();
    for (stack, _) in &contexts {
        for (place, &(function, line)) in stack.iter().enumerate() {
            let callees = functions.entry(function).or_default().entry(line).or_default();
            callees.extend(place.checked_sub(1).map(|inner| stack[inner].0));
        }
    }
    sandbox.write("main.cc", source(&functions));
    sandbox.write("driver.cpp", driver(&functions, &contexts));
    sandbox.write("profile.yaml", profile(&contexts));
}

type SourceLine<'a> = (&'a str, u32);
/// Each function's lines, with their callees. A line without any allocates.
type Functions<'a> = BTreeMap<&'a str, BTreeMap<u32, BTreeSet<&'a str>>>;

fn parse_frame(word: &str) -> SourceLine<'_> {
    let (function, line) = word.split_once(':').unwrap();
    (function, line.parse().unwrap())
}

fn is_inline(function: &str) -> bool {
    function.starts_with("inline_")
}

fn is_static(function: &str) -> bool {
    is_inline(function) || function.starts_with("local_")
}

/// Every call and allocation starts in this column.
const COLUMN: usize = 20;

/// `path` lists the lines that the current context takes, each indirect one with its callee.
const PRELUDE: &str = "void *volatile sink;
const int *volatile path;
bool next(int *size);
#define AT(line) (*path == line && ++path)
";

/// The functions that can be called through a pointer.
fn table<'a>(functions: &Functions<'a>) -> Vec<&'a str> {
    functions.keys().copied().filter(|&name| name != "main" && !is_inline(name)).collect()
}

/// Defines `next`, which sets up one context after another. It runs those that do not start at
/// `main` itself.
fn driver(functions: &Functions, contexts: &[(Vec<SourceLine>, u64)]) -> String {
    let table = table(functions);
    let place = |name| table.iter().position(|&it| it == name).map_or(-1, |place| place as i64);
    let mut rows = String::new();
    for (stack, size) in contexts {
        write!(rows, "{{{size}, {}", place(stack[stack.len() - 1].0)).unwrap();
        for (depth, &(function, line)) in stack.iter().enumerate().rev() {
            write!(rows, ", {line}").unwrap();
            if functions[function][&line].len() > 1 {
                write!(rows, ", {}", place(stack[depth - 1].0)).unwrap();
            }
        }
        rows += "},\n";
    }
    format!(
        "extern const int *volatile path;
         extern void (*volatile table[])(int);
         static const int contexts[][32] = {{{rows} {{0}}}};
         bool next(int *size) {{
           for (static const int (*context)[32] = contexts; (*size = (*context)[0]);) {{
             int root = (*context)[1];
             path = *context++ + 2;
             if (root < 0) return true;
             table[root](*size);
           }}
           return false;
         }}"
    )
}

fn source(functions: &Functions) -> String {
    let head = |name: &str| {
        let linkage = if is_static(name) { "static " } else { "" };
        let inlining = if is_inline(name) { "always_inline" } else { "noinline" };
        format!("{linkage}__attribute__(({inlining})) void {name}(int n)")
    };
    let mut text = String::from(PRELUDE);
    let others = functions.keys().filter(|&&name| name != "main");
    others.for_each(|name| writeln!(text, "{};", head(name)).unwrap());
    writeln!(text, "void (*volatile table[])(int) = {{{}}};", table(functions).join(", ")).unwrap();
    for (&name, lines) in functions {
        match name {
            "main" => text += "int main(int n, char **) { while (next(&n)) {\n",
            _ => writeln!(text, "{} {{{{", head(name)).unwrap(),
        }
        for line in 1..=*lines.keys().last().unwrap() {
            let (guard, statement) = match lines.get(&line).map(Vec::from_iter).as_deref() {
                None => (String::new(), String::new()),
                Some([]) => (format!("if (AT({line})) sink ="), "new char[n];".into()),
                Some([callee]) => (format!("if (AT({line}))"), format!("{callee}(n);")),
                Some(_) => (format!("if (AT({line}))"), "table[*path++](n);".into()),
            };
            writeln!(text, "{guard:width$}{statement}", width = COLUMN - 1).unwrap();
        }
        text += "}}\n";
    }
    text
}

fn profile(contexts: &[(Vec<SourceLine>, u64)]) -> String {
    let frame = |&(name, line): &SourceLine| {
        let linkage = if is_static(name) { "L" } else { "" };
        let mangled = format!("_Z{linkage}{}{name}i", name.len());
        let function = if name == "main" { name.into() } else { mangled };
        YamlFrame { function, line, column: COLUMN as u32, inline: is_inline(name) }
    };
    yaml(contexts.iter().map(|(stack, size)| (stack.iter().map(frame).collect(), *size)), true)
}
