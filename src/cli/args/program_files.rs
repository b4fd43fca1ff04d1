//! Arguments of the form `[PROGRAM=]FILE`.

use std::path::Path;

use anyhow::Result;
use memfleet::Index;
use memfleet::report::analysis::{Selection, find_program};

use crate::cli::exit::usage;

/// A file that exists is meant as it is, whatever its name.
pub fn split(argument: &Path) -> (Option<&str>, &Path) {
    match argument.to_str().and_then(|text| text.split_once('=')) {
        Some((program, file)) if !argument.exists() => (Some(program), Path::new(file)),
        _ => (None, argument),
    }
}

/// The program and the file that an argument of `option` names. It need not name an only program.
pub fn resolve<'a>(
    option: &str,
    argument: &'a Path,
    index: &'a Index,
    selection: &Selection,
) -> Result<(&'a str, &'a Path)> {
    let (name, file) = split(argument);
    let position = match name {
        Some(name) => find_program(index, name)?,
        None => selection.only_program_in(index, |programs| {
            let advice = format!("say whose it is, as in {option} PROGRAM={}", file.display());
            usage(format!("the programs are {programs}: {advice}"))
        })?,
    };
    Ok((&index.programs()[position].name, file))
}
