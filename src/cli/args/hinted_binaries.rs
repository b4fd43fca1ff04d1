//! `--hinted-binary [PROGRAM=]FILE`.

use std::path::PathBuf;

use anyhow::Result;
use memfleet::report::analysis::Selection;
use memfleet::report::views::HintedBinaries;
use memfleet::{Index, LinkedBinary};

use super::inputs::ReadArgs;
use super::program_files::resolve;

#[derive(clap::Args)]
pub struct HintedBinaryArgs {
    /// Read the hints of this linked executable or shared library; may be repeated
    #[arg(long, value_name = "[PROGRAM=]FILE")]
    hinted_binary: Vec<PathBuf>,
}

impl HintedBinaryArgs {
    pub fn is_empty(&self) -> bool {
        self.hinted_binary.is_empty()
    }

    /// Opens the binaries of the selected programs. Their debug files are found as `reading` says.
    pub fn open(
        &self,
        index: &Index,
        selection: &Selection,
        reading: &ReadArgs,
    ) -> Result<HintedBinaries> {
        let mut opened = HintedBinaries::new();
        if self.is_empty() {
            return Ok(opened);
        }
        let debug_files = reading.search_binaries()?;
        for argument in &self.hinted_binary {
            let (program, path) = resolve("--hinted-binary", argument, index, selection)?;
            if selection.has_program(program) {
                opened
                    .entry(program.into())
                    .or_default()
                    .push(LinkedBinary::open(path, &debug_files)?);
            }
        }
        Ok(opened)
    }
}
