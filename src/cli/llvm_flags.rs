//! Lets options be pasted from LLVM's command lines, where one dash is as good as two.

use std::ffi::OsString;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Command};

/// `args` in clap's spelling: `-output` becomes `--output`, `--o` becomes `-o`, and the `-mllvm` that
/// clang needs before a threshold is dropped.
pub fn respell(args: impl IntoIterator<Item = OsString>, cli: &Command) -> Vec<OsString> {
    let options = || cli.get_subcommands().chain([cli]).flat_map(Command::get_arguments);
    let longs = |option: &'_ Arg| -> Vec<String> {
        let aliases = option.get_all_aliases().into_iter().flatten();
        option.get_long().into_iter().chain(aliases).map(String::from).collect()
    };
    let is_long = |name: &str| name == "help" || options().flat_map(longs).any(|long| long == name);
    let respell_one = |arg: OsString| {
        let text = arg.to_string_lossy();
        let name = text.split('=').next().unwrap_or_default();
        match (name.strip_prefix("--"), name.strip_prefix('-')) {
            (Some(short), _) if short.len() == 1 => text[1..].into(),
            (None, Some(long)) if long.len() > 1 && is_long(long) => {
                [OsString::from("-"), arg].into_iter().collect()
            }
            _ => arg,
        }
    };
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
