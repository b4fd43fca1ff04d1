//! Writes an index as a stream, one program at a time.

use std::io::{self, Write};

use memfleet_model::Run;

use super::ProgramBuilder;
use crate::format::container::{FORMAT_VERSION, HEADER, HEADER_LEN, Sealed, encode_end};
use crate::format::convert::Stores;
use crate::format::stored::{Directory, Placement, Section};
use crate::index::program::{EncodedProgram, Program};
use crate::summary::ProgramSummary;

/// An index that is being written. Programs must be added in the order of their names.
pub struct IndexWriter<W> {
    output: W,
    position: u64,
    programs: Vec<ProgramSummary>,
    placements: Vec<Placement>,
}

impl<W: Write + Send> IndexWriter<W> {
    /// Writes the header.
    pub fn new(mut output: W) -> io::Result<Self> {
        output.write_all(HEADER.as_flattened())?;
        Ok(Self { output, position: HEADER_LEN, programs: Vec::new(), placements: Vec::new() })
    }

    /// Writes a merged program.
    pub fn add(&mut self, name: &str, program: ProgramBuilder) -> io::Result<()> {
        let mut offset = 0;
        let (summary, runs, head) = program.finish(name, |Sealed { bytes, checksum }| {
            self.output.write_all(&bytes)?;
            let len = bytes.len() as u64;
            offset += len;
            Ok(Section { offset: offset - len, len, checksum })
        })?;
        self.list(summary, runs, head);
        Ok(())
    }

    /// Writes a program of another index unchanged, given its runs. Its bytes are copied if they
    /// are in the format being written, and otherwise it is encoded again.
    pub fn copy(&mut self, program: &Program, runs: Vec<Run>) -> io::Result<()> {
        let EncodedProgram { version, placement, bytes } = program.encoded;
        if version != FORMAT_VERSION {
            let mut builder = ProgramBuilder::default();
            builder.add_program(program, runs, 1);
            return self.add(&program.summary().name, builder);
        }
        self.output.write_all(bytes)?;
        self.list(program.summary().clone(), placement.runs, placement.head);
        Ok(())
    }

    /// The programs written so far.
    pub fn programs(&self) -> &[ProgramSummary] {
        &self.programs
    }

    /// Writes the directory and the trailer, and hands the output back.
    pub fn finish(mut self) -> io::Result<W> {
        let summaries = Stores::store(self.programs);
        self.output
            .write_all(&encode_end(&Directory { summaries, placements: self.placements }))?;
        Ok(self.output)
    }

    fn list(&mut self, summary: ProgramSummary, runs: Section, head: Section) {
        let in_order = self.programs.last().is_none_or(|last| last.name < summary.name);
        assert!(in_order, "programs are added in the order of their names");
        self.programs.push(summary);
        self.placements.push(Placement { offset: self.position, runs, head });
        self.position += head.offset + head.len;
    }
}

#[test]
fn a_program_of_another_format_is_encoded_again_to_the_same_index() {
    let file = include_bytes!("../../../../tests/cli/format_1/fleet.mfi");
    let (index, mut writer) =
        (crate::Index::open(file).unwrap(), IndexWriter::new(vec![]).unwrap());
    for position in 0..index.programs().len() {
        let mut program = index.load(position).unwrap();
        (program.encoded.version, program.encoded.bytes) = (0, b"not to be copied");
        writer.copy(&program, index.runs(position).unwrap()).unwrap();
    }
    assert!(writer.finish().unwrap() == file);
}
