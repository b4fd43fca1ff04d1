//! Writes an index, or some of its programs, in any of the output formats.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use memfleet_memprof::{Thresholds, indexed, yaml};
use memfleet_merge::{Index, IndexError, IndexWriter, ProgramBuilder};
use memfleet_report::analysis::Selection;
use memfleet_report::{export, folded, pprof};

use crate::output::{is_stream, named};
use crate::{OutputFile, Outputs};

/// In a target's name, it stands for each program's in turn.
const PLACEHOLDER: &str = "{program}";

/// Partial indexes are written once and read once, so speed counts for more than size.
const ZSTD_LEVEL: i32 = 1;

/// What can be written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// LLVM's indexed profile, which clang reads
    #[default]
    #[value(alias = "indexed", alias = "llvm")]
    Memprofdata,
    /// LLVM's YAML profile (.yaml)
    Yaml,
    /// The index (.mfi)
    #[value(alias = "index")]
    Mfi,
    /// The index, compressed (.mfi.zst)
    #[value(name = "mfi.zst")]
    MfiZst,
    /// A profile for pprof (.pb.gz)
    #[value(alias = "pb.gz")]
    Pprof,
    /// Folded stacks, for flame graphs (.folded)
    Folded,
}

impl Format {
    /// The format that a file's extension asks for.
    pub fn of_name(path: &Path) -> Self {
        let extensions = [
            (".mfi", Self::Mfi),
            (".mfi.zst", Self::MfiZst),
            (".pb.gz", Self::Pprof),
            (".folded", Self::Folded),
            (".yaml", Self::Yaml),
            (".yml", Self::Yaml),
        ];
        let name = path.to_string_lossy().to_ascii_lowercase();
        let found = extensions.into_iter().find(|(extension, _)| name.ends_with(extension));
        found.map_or(Self::Memprofdata, |(_, format)| format)
    }

    /// Whether it is one of LLVM's, which hold one program.
    pub fn is_llvm_profile(self) -> bool {
        matches!(self, Self::Memprofdata | Self::Yaml)
    }

    fn is_index(self) -> bool {
        matches!(self, Self::Mfi | Self::MfiZst)
    }
}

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
        "an LLVM profile is for one program, and there are several ({}); choose one with --program, \
         write one each with {PLACEHOLDER} in the output's name, or sum them with --all-programs",
        .0.join(", ")
    )]
    SeveralPrograms(Vec<String>),
    /// A program's name would lead out of the target's directory, or hide the file.
    #[error("the program name {0:?} cannot be part of a file name; export it with --program")]
    FileName(String),
}

/// What to write of an index, and where.
#[derive(Clone, Debug)]
pub struct Export {
    /// The file. With `{program}` in it, each program gets its own.
    pub target: PathBuf,
    /// What to write.
    pub format: Format,
    /// The programs to write. Empty means all.
    pub programs: Vec<String>,
    /// Whether several programs may be summed into one LLVM profile.
    pub sum_programs: bool,
    /// The version of an LLVM profile.
    pub version: indexed::Version,
    /// Whether an LLVM profile gets every counter.
    pub full_schema: bool,
    /// What folded stacks count, and how large they may get.
    pub folded: folded::Options,
    /// They decide a profile's summary and the order of its callees, and every hint.
    pub thresholds: Thresholds,
}

impl Export {
    /// Every program, in the format that `target`'s name asks for, with LLVM's defaults.
    pub fn to(target: impl Into<PathBuf>) -> Self {
        let target = target.into();
        Self {
            format: Format::of_name(&target),
            target,
            programs: Vec::new(),
            sum_programs: false,
            version: indexed::Version::V4,
            full_schema: false,
            folded: folded::Options::default(),
            thresholds: Thresholds::default(),
        }
    }

    /// Writes the files into `outputs`, and says what they could not hold.
    pub fn write(&self, index: &Index, outputs: &mut Outputs) -> Result<Vec<String>, ExportError> {
        let programs = self.selection().programs_in(index)?;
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

    /// Whether a merge can write straight to [`Export::open_index`], with no index in memory.
    pub fn is_whole_index(&self) -> bool {
        let whole = self.programs.is_empty() && !self.is_per_program();
        self.format.is_index() && whole && !is_stream(&self.target)
    }

    /// Outputs for a merge to this target: see [`Outputs::exclusive`].
    pub fn reserve(&self, on_wait: impl FnOnce()) -> io::Result<Outputs> {
        match Outputs::exclusive(&self.target, on_wait) {
            // Its directories are made as programs come up, and hold nothing to lose until then.
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.is_per_program() => {
                Ok(Outputs::default())
            }
            reserved => reserved,
        }
    }

    /// Opens the target for an index.
    pub fn open_index(&self, outputs: &mut Outputs) -> io::Result<Encoder> {
        self.encoder(outputs.create(&self.target)?)
    }

    /// Whether `path` is a profile that this export writes. Merging it would count its runs again.
    pub fn would_replace(&self, path: &Path) -> bool {
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let directory = |path: &Path| Path::new(".").join(path).parent()?.canonicalize().ok();
        let (ours, theirs) = (name(&self.target), name(path));
        let matches = match ours.split_once(PLACEHOLDER) {
            Some((start, end)) => {
                theirs.starts_with(start)
                    && theirs.ends_with(end)
                    && crate::kind_of(path).is_some_and(|kind| {
                        matches!(kind, crate::Kind::Indexed | crate::Kind::Yaml)
                    })
            }
            None => ours == theirs,
        };
        matches && !self.format.is_index() && directory(&self.target) == directory(path)
    }

    /// The position of the selected program, if there is just one.
    pub fn only_program(&self, index: &Index) -> Result<usize, ExportError> {
        only(index, &self.selection().programs_in(index)?)
    }

    fn selection(&self) -> Selection {
        Selection { programs: self.programs.clone(), ..Selection::default() }
    }

    fn is_per_program(&self) -> bool {
        self.target.to_string_lossy().contains(PLACEHOLDER)
    }

    fn target_of(&self, program: &str) -> PathBuf {
        let mut target = Vec::new();
        for chunk in self.target.as_os_str().as_bytes().utf8_chunks() {
            target.extend(chunk.valid().replace(PLACEHOLDER, program).bytes());
            target.extend(chunk.invalid());
        }
        OsString::from_vec(target).into()
    }

    fn encoder(&self, file: OutputFile) -> io::Result<Encoder> {
        Ok(match self.format {
            Format::MfiZst => {
                let mut encoder = zstd::Encoder::new(file, ZSTD_LEVEL)?;
                // One flipped bit could otherwise spoil both magic numbers, and hide the file.
                encoder.include_checksum(true)?;
                Encoder::Zstd(encoder)
            }
            _ => Encoder::Plain(BufWriter::with_capacity(1 << 16, file)),
        })
    }

    fn write_file(
        &self,
        index: &Index,
        programs: &[usize],
        file: OutputFile,
        notes: &mut Vec<String>,
    ) -> Result<(), ExportError> {
        let mut out = self.encoder(file)?;
        let names = programs.iter().map(|&position| index.programs()[position].name.clone());
        let selection = Selection { programs: names.collect(), ..Selection::default() };
        match self.format {
            Format::Pprof => pprof::write(index, &self.thresholds, &selection, &mut out)?,
            Format::Folded => {
                folded::write(index, &self.thresholds, &selection, self.folded, &mut out)?
            }
            Format::Mfi | Format::MfiZst => copy_programs(index, programs, &mut out)?,
            Format::Memprofdata | Format::Yaml => {
                self.write_profile(index, programs, &mut out, notes)?
            }
        }
        Ok(out.finish()?)
    }

    fn write_profile(
        &self,
        index: &Index,
        programs: &[usize],
        out: &mut Encoder,
        notes: &mut Vec<String>,
    ) -> Result<(), ExportError> {
        let summed;
        let program = if self.sum_programs && programs.len() > 1 {
            summed = sum(index, programs)?;
            Index::open(&summed)?.load(0)?
        } else {
            index.load(only(index, programs)?)?
        };
        let options = export::Options { version: self.version, full_schema: self.full_schema };
        let name = &program.summary().name;
        notes.extend(export::omitted(&program, options).map(|it| format!("{name}: {it}")));
        let profile = export::export(&program, &self.thresholds, options);
        match self.format {
            Format::Yaml => yaml::write(&profile, None, out)?,
            _ => indexed::write(&profile, self.version, out)?,
        }
        Ok(())
    }
}

fn only(index: &Index, programs: &[usize]) -> Result<usize, ExportError> {
    let names = programs.iter().map(|&position| index.programs()[position].name.clone());
    match programs {
        &[position] => Ok(position),
        _ => Err(ExportError::SeveralPrograms(names.collect())),
    }
}

fn copy_programs(index: &Index, programs: &[usize], out: &mut Encoder) -> Result<(), ExportError> {
    let mut writer = IndexWriter::new(out)?;
    for &position in programs {
        let _checked = (index.load(position)?, index.runs(position)?);
        writer.copy(index, position)?;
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

/// An output file that may compress what it is given.
pub enum Encoder {
    /// It does not.
    Plain(BufWriter<OutputFile>),
    /// It does.
    Zstd(zstd::Encoder<'static, OutputFile>),
}

impl Encoder {
    /// Writes what is still held back.
    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Plain(mut file) => file.flush(),
            Self::Zstd(encoder) => encoder.finish().map(drop),
        }
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(file) => file,
            Self::Zstd(encoder) => encoder,
        }
    }
}

impl Write for Encoder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}
