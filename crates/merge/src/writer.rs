//! Writes an index as a stream, one program at a time.

use std::io::{self, Write};

use crate::layout::{Directory, FORMAT_VERSION, HEADER_LEN, MAGIC, Placement, Sealed, Section};
use crate::{Index, ProgramBuilder, ProgramSummary};

/// An index that is being written. Programs must be added in the order of their names.
pub struct IndexWriter<W> {
    output: W,
    position: u64,
    directory: Directory,
}

impl<W: Write + Send> IndexWriter<W> {
    /// Writes the header.
    pub fn new(mut output: W) -> io::Result<Self> {
        output.write_all(&[MAGIC, FORMAT_VERSION.to_le_bytes()].concat())?;
        Ok(Self { output, position: HEADER_LEN as u64, directory: Directory::default() })
    }

    /// Writes a merged program.
    pub fn add(&mut self, name: &str, program: ProgramBuilder) -> io::Result<()> {
        let mut offset = 0;
        let (summary, runs, head) = program.finish(name, |Sealed { bytes, checksum }| {
            self.output.write_all(bytes)?;
            let len = bytes.len() as u64;
            offset += len;
            Ok(Section { offset: offset - len, len, checksum: *checksum })
        })?;
        self.list(summary, runs, head);
        Ok(())
    }

    /// Copies a program that gains nothing in a merge. The caller has loaded, and so checked, it.
    pub fn copy(&mut self, index: &Index, program: usize) -> io::Result<()> {
        let (placement, bytes) = index.placement(program);
        self.output.write_all(bytes)?;
        self.list(index.programs()[program].clone(), placement.runs, placement.head);
        Ok(())
    }

    /// The programs written so far.
    pub fn programs(&self) -> &[ProgramSummary] {
        &self.directory.summaries
    }

    /// Writes the directory and the trailer, and hands the output back.
    pub fn finish(mut self) -> io::Result<W> {
        let Sealed { mut bytes, checksum } = Sealed::new(&self.directory, 0);
        bytes.extend((bytes.len() as u64).to_le_bytes());
        bytes.extend(checksum.0.to_le_bytes());
        bytes.extend(MAGIC);
        self.output.write_all(&bytes)?;
        Ok(self.output)
    }

    fn list(&mut self, summary: ProgramSummary, runs: Section, head: Section) {
        let in_order = self.programs().last().is_none_or(|last| last.name < summary.name);
        assert!(in_order, "programs are added in the order of their names");
        self.directory.summaries.push(summary);
        self.directory.placements.push(Placement { offset: self.position, runs, head });
        self.position += head.offset + head.len;
    }
}
