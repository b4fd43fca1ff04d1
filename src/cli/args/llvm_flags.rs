//! Lets options be pasted from LLVM's command lines, where one dash is as good as two.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction};

/// `args` in clap's spelling: `-output` becomes `--output`, `--o` becomes `-o`, and the `-mllvm` that
/// clang needs before a threshold is dropped.
pub fn respell(args: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut args = args.into_iter();
    let mut respelled = Vec::new();
    for arg in args.by_ref().filter(|arg| arg != "-mllvm") {
        respelled.push(respell_one(arg));
        if respelled.last().is_some_and(|arg| arg == "--") {
            break;
        }
    }
    respelled.extend(args);
    respelled
}

/// Any word after one dash is a long option, known or not: a mistyped `-outptu` must not be taken for
/// `-o utptu`.
fn respell_one(arg: OsString) -> OsString {
    let bytes = arg.as_bytes();
    let is_word = |name: &[u8]| name.iter().all(|&it| it.is_ascii_lowercase() || it == b'-');
    match bytes.split(|&it| it == b'=').next().unwrap_or_default() {
        [b'-', b'-', _] => OsStr::from_bytes(&bytes[1..]).into(),
        [b'-', name @ ..] if name.len() > 1 && name[0] != b'-' && is_word(name) => {
            [OsStr::new("-"), &arg].into_iter().collect()
        }
        _ => arg,
    }
}

/// Makes a `BOOL` option take LLVM's forms: `--flag`, `--flag=true` and `--flag=0`.
pub fn llvm_bool(option: Arg) -> Arg {
    if option.get_value_names().is_none_or(|names| names != ["BOOL"]) {
        return option;
    }
    let option = option.action(ArgAction::Set).value_parser(BoolishValueParser::new());
    option
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .hide_possible_values(true)
}
