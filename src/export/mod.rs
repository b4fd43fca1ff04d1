//! Writes an index, or some of its programs, in any of the output formats.

mod encoder;
mod format;
mod request;

use std::io;

use memfleet_hints::export;
use memfleet_memprof::{indexed, yaml};
use memfleet_merge::{Index, IndexError, IndexWriter, ProgramBuilder};
use memfleet_report::analysis::Selection;
use memfleet_report::output::{folded, pprof};

pub use self::encoder::Encoder;
pub use self::format::ExportFormat;
pub use self::request::Export;
use self::request::PLACEHOLDER;
use crate::output::named;
use crate::{OutputFile, Outputs};

/// Why an export failed.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The index is damaged.
    #[error(transparent)]
    Index(#[from] IndexError),
    /// An output cannot be written.
    #[error(transparent)]
    Write(#[from] io::Error),
    /// A program that was asked for is not in the index.
    #[error(transparent)]
    Selection(#[from] memfleet_report::analysis::ReportError),
    /// These programs cannot all go into one LLVM profile without being summed.
    #[error(
        "an LLVM profile is for one program, and there are several ({0}); choose one with --program, \
         write one each with {PLACEHOLDER} in the output's name, or sum them with --all-programs"
    )]
    SeveralPrograms(String),
    /// A program's name would lead out of the target's directory, or hide the file.
    #[error("the program name {0:?} cannot be part of a file name; export it with --program")]
    FileName(String),
}

impl Export {
    /// Writes the files into `outputs`, and says what they could not hold.
    pub fn write(&self, index: &Index, outputs: &mut Outputs) -> Result<Vec<String>, ExportError> {
        let programs = Selection::of_programs(self.programs.clone()).programs_in(index)?;
        let mut notes = Vec::new();
        if !self.is_per_program() {
            self.write_file(index, &programs, outputs.create(&self.target)?, &mut notes)?;
            return Ok(notes);
        }
        for position in programs {
            let name = &index.programs()[position].name;
            if name.contains(['/', '\0']) || name.trim_matches('.').is_empty() {
                return Err(ExportError::FileName(name.clone()));
            }
            let target = self.target_of(name);
            let directory = target.parent().unwrap_or(&target);
            std::fs::create_dir_all(directory).map_err(|error| named(directory, error))?;
            self.write_file(index, &[position], outputs.create(&target)?, &mut notes)?;
        }
        Ok(notes)
    }

    fn write_file(
        &self,
        index: &Index,
        programs: &[usize],
        file: OutputFile,
        notes: &mut Vec<String>,
    ) -> Result<(), ExportError> {
        let mut out = Encoder::new(self.format, file)?;
        let names = programs.iter().map(|&position| index.programs()[position].name.clone());
        let selection = Selection::of_programs(names);
        match self.format {
            ExportFormat::Pprof => pprof::write(index, &self.thresholds, &selection, &mut out)?,
            ExportFormat::Folded => {
                folded::write(index, &self.thresholds, &selection, self.folded, &mut out)?
            }
            ExportFormat::Mfi | ExportFormat::MfiZst => copy_programs(index, programs, &mut out)?,
            ExportFormat::Memprofdata | ExportFormat::Yaml => {
                self.write_profile(index, &selection, &mut out, notes)?
            }
        }
        Ok(out.finish()?)
    }

    fn write_profile(
        &self,
        index: &Index,
        selection: &Selection,
        out: &mut Encoder,
        notes: &mut Vec<String>,
    ) -> Result<(), ExportError> {
        let summed;
        let program = if self.sum_programs && selection.programs.len() > 1 {
            summed = sum(index, &selection.programs_in(index)?)?;
            Index::open(&summed)?.load(0)?
        } else {
            index.load(selection.only_program_in(index, ExportError::SeveralPrograms)?)?
        };
        let options =
            export::ExportOptions { version: self.version, full_schema: self.full_schema };
        let name = &program.summary().name;
        notes.extend(export::omitted(&program, options).map(|it| format!("{name}: {it}")));
        let profile = export::export(&program, &self.thresholds, options);
        match self.format {
            ExportFormat::Yaml => yaml::write(&profile, None, out)?,
            _ => indexed::write(&profile, self.version, out)?,
        }
        Ok(())
    }
}

fn copy_programs(index: &Index, programs: &[usize], out: &mut Encoder) -> Result<(), ExportError> {
    let mut writer = IndexWriter::new(out)?;
    for &position in programs {
        writer.copy(&index.load(position)?, index.runs(position)?)?;
    }
    Ok(writer.finish().map(drop)?)
}

/// An index with one program: the sum of `programs`.
fn sum(index: &Index, programs: &[usize]) -> Result<Vec<u8>, ExportError> {
    let mut builder = ProgramBuilder::default();
    for &position in programs {
        builder.add_program(&index.load(position)?, index.runs(position)?, 1);
    }
    let mut writer = IndexWriter::new(Vec::new())?;
    writer.add("all programs", builder)?;
    Ok(writer.finish()?)
}
