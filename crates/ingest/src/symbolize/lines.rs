//! Finds the line and column of addresses in a unit's line program.
//!
//! A program is a series of sequences, about one per function, with no index and no lengths.
//! Decoding them all would be most of the cost of symbolizing, so their ends are found with a
//! substring search, and only those that hold an address are run. With gimli's line machine,
//! merging one dump of the corpus's `routes` takes 8% more CPU time, and one of ninja 29% more.

use std::sync::LazyLock;

use gimli::{LineProgramHeader, LittleEndian, Reader};
use memchr::memmem::Finder;

use super::{DwarfResult, Slice};

const END_SEQUENCE: [u8; 3] = [0, 1, gimli::DW_LNE_end_sequence.0];
const SET_ADDRESS: [u8; 3] = [0, 9, gimli::DW_LNE_set_address.0];

/// A place in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct LineRow {
    /// An index into the program's file table.
    pub file: Option<u32>,
    pub line: u32,
    pub column: u32,
}

pub(super) struct LineProgram<'a> {
    program: &'a [u8],
    /// The operand counts of the standard opcodes.
    operands: &'a [u8],
    /// How far each special opcode moves the address and the line.
    special: Box<[(u16, i16); 256]>,
    instruction_length: u64,
    /// Each sequence's first address and its offset in the program, sorted.
    sequences: Vec<(u64, usize)>,
}

/// The registers of the line machine that matter here.
struct LineMachine<'r, 'a> {
    lines: &'r LineProgram<'a>,
    rest: Slice<'a>,
    address: u64,
    row: LineRow,
}

impl<'a> LineProgram<'a> {
    /// Lists the sequences, except those that the linker has moved below `code_start`.
    pub fn new(header: &LineProgramHeader<Slice<'a>>, code_start: u64) -> DwarfResult<Self> {
        let instruction_length = header.minimum_instruction_length();
        let special = std::array::from_fn(|opcode| {
            // gimli has refused a range of 0.
            let (step, range) =
                ((opcode as u8).wrapping_sub(header.opcode_base()), header.line_range());
            let bytes = u16::from(step / range) * u16::from(instruction_length);
            (bytes, i16::from(header.line_base()) + i16::from(step % range))
        });
        let mut lines = Self {
            program: header.raw_program_buf().slice(),
            operands: header.standard_opcode_lengths().slice(),
            special: Box::new(special),
            instruction_length: instruction_length.into(),
            sequences: Vec::new(),
        };
        lines.sequences = lines.list_sequences()?;
        lines.sequences.retain(|&(address, _)| address >= code_start);
        lines.sequences.sort_unstable();
        // Identical code folding leaves several sequences at one address. LLVM takes the first.
        lines.sequences.dedup_by_key(|&mut (address, _)| address);
        Ok(lines)
    }

    pub fn program(&self) -> &'a [u8] {
        self.program
    }

    /// The last row at or before each of the sorted `addresses`, or an empty one if there is none.
    pub fn rows(&self, addresses: &[u64]) -> DwarfResult<Vec<LineRow>> {
        let mut rows = Vec::with_capacity(addresses.len());
        while let rest @ [first, ..] = &addresses[rows.len()..] {
            let after = self.sequences.partition_point(|(start, _)| start <= first);
            let limit = self.sequences.get(after).map(|&(start, _)| start);
            let count = rest.partition_point(|&address| limit.is_none_or(|limit| address < limit));
            let wanted = rows.len() + count.max(1);
            if let Some(&(_, offset)) = self.sequences[..after].last() {
                self.run(offset, &rest[..count], &mut rows)?;
            }
            rows.resize(wanted, LineRow::default());
        }
        Ok(rows)
    }

    /// Adds rows for `addresses` until the sequence at `offset` ends.
    fn run(&self, offset: usize, addresses: &[u64], rows: &mut Vec<LineRow>) -> DwarfResult<()> {
        let mut machine = self.machine(offset);
        let (mut previous, mut going) = (LineRow::default(), true);
        for &address in addresses {
            while machine.address <= address {
                if !going {
                    return Ok(());
                }
                previous = machine.row;
                going = machine.next_row()?;
            }
            rows.push(previous);
        }
        Ok(())
    }

    fn list_sequences(&self) -> DwarfResult<Vec<(u64, usize)>> {
        let mut sequences = Vec::new();
        let mut offset = 0;
        while offset < self.program.len() {
            let mut machine = self.machine(offset);
            let mut going = machine.next_row()?;
            if going {
                sequences.push((machine.address, offset));
                if let Some(size) = evident_end(machine.rest.slice()) {
                    machine.rest.skip(size)?;
                    going = false;
                }
            }
            while going {
                going = machine.next_row()?;
            }
            offset = self.program.len() - machine.rest.len();
        }
        Ok(sequences)
    }

    fn machine(&self, offset: usize) -> LineMachine<'_, 'a> {
        let rest = Slice::new(&self.program[offset..], LittleEndian);
        LineMachine {
            lines: self,
            rest,
            address: 0,
            row: LineRow { file: Some(1), line: 1, column: 0 },
        }
    }
}

/// How many bytes are left of a sequence, unless they have to be decoded to be sure.
///
/// The three bytes that end a sequence can also be an operand's last byte and two `copy` opcodes.
/// They are believed only where compilers put them: after a last advance of the address, and before
/// the `set_address` that opens the next sequence.
fn evident_end(rest: &[u8]) -> Option<usize> {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(&END_SEQUENCE));
    const ADVANCE_PC: u8 = gimli::DW_LNS_advance_pc.0;
    const CONST_ADD_PC: u8 = gimli::DW_LNS_const_add_pc.0;

    let (before, after) = rest.split_at(FINDER.find(rest)?);
    let after = &after[END_SEQUENCE.len()..];
    let advanced = matches!(
        before,
        [.., CONST_ADD_PC] | [.., ADVANCE_PC, 1..0x80] | [.., ADVANCE_PC, 0x80..=0xff, 1..0x80]
    );
    (advanced && opens_sequence(after)).then_some(rest.len() - after.len())
}

/// Whether nothing but the first row's file, column and flags comes before a `set_address`.
fn opens_sequence(mut bytes: &[u8]) -> bool {
    const SET_FILE: u8 = gimli::DW_LNS_set_file.0;
    const SET_COLUMN: u8 = gimli::DW_LNS_set_column.0;
    const NEGATE_STMT: u8 = gimli::DW_LNS_negate_stmt.0;
    const PROLOGUE_END: u8 = gimli::DW_LNS_set_prologue_end.0;
    loop {
        bytes = match bytes {
            [SET_FILE | SET_COLUMN, ..0x80, rest @ ..]
            | [SET_FILE | SET_COLUMN, _, ..0x80, rest @ ..]
            | [NEGATE_STMT | PROLOGUE_END, rest @ ..] => rest,
            _ => return bytes.is_empty() || bytes.starts_with(&SET_ADDRESS),
        }
    }
}

impl LineMachine<'_, '_> {
    /// Runs up to the next row. Returns false if that one only marks the end of the sequence.
    #[inline(always)]
    fn next_row(&mut self) -> gimli::Result<bool> {
        let lines = self.lines;
        while !self.rest.is_empty() {
            let opcode = self.rest.read_u8()?;
            if usize::from(opcode) > lines.operands.len() {
                let (bytes, step) = lines.special[usize::from(opcode)];
                self.address = self.address.wrapping_add(bytes.into());
                self.row.line = self.row.line.wrapping_add_signed(step.into());
                return Ok(true);
            }
            match gimli::DwLns(opcode) {
                gimli::DwLns(0) => {
                    if !self.extended()? {
                        return Ok(false);
                    }
                }
                gimli::DW_LNS_copy => return Ok(true),
                opcode => self.standard(opcode)?,
            }
        }
        Ok(false)
    }

    #[inline(always)]
    fn standard(&mut self, opcode: gimli::DwLns) -> gimli::Result<()> {
        let (rest, row, lines) = (&mut self.rest, &mut self.row, self.lines);
        let mut bytes = 0;
        match opcode {
            gimli::DW_LNS_advance_pc => {
                bytes = rest.read_uleb128()?.wrapping_mul(lines.instruction_length);
            }
            gimli::DW_LNS_const_add_pc => bytes = lines.special[255].0.into(),
            gimli::DW_LNS_fixed_advance_pc => bytes = rest.read_u16()?.into(),
            gimli::DW_LNS_advance_line => {
                row.line = row.line.wrapping_add(rest.read_sleb128()? as u32)
            }
            gimli::DW_LNS_set_file => row.file = Some(rest.read_uleb128()? as u32),
            // LLVM keeps 16 bits of a row's column.
            gimli::DW_LNS_set_column => row.column = (rest.read_uleb128()? as u16).into(),
            gimli::DwLns(other) => {
                (0..lines.operands[usize::from(other) - 1]).try_for_each(|_| rest.skip_leb128())?;
            }
        }
        self.address = self.address.wrapping_add(bytes);
        Ok(())
    }

    /// Returns false at the end of a sequence.
    #[inline(always)]
    fn extended(&mut self) -> gimli::Result<bool> {
        let size = self.rest.read_uleb128()?;
        let mut instruction = self.rest.split(size as usize)?;
        let opcode = gimli::DwLne(instruction.read_u8()?);
        if opcode == gimli::DW_LNE_set_address {
            self.address = instruction.read_u64()?;
        }
        Ok(opcode != gimli::DW_LNE_end_sequence)
    }
}

#[cfg(test)]
mod tests {
    use gimli::{ColumnType, DebugLine, DebugLineOffset};
    use proptest::prelude::*;

    use super::*;

    /// A DWARF 4 line table around `program`.
    fn table(program: &[u8]) -> Vec<u8> {
        let header = [
            1, 1, 1, // instruction length, operations per instruction, rows are statements
            0xfb, 14, 13, // line base -5, line range, opcode base
            0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, // operand counts
            0, 0, // no directories, no files
        ];
        let body = [&[4, 0], &(header.len() as u32).to_le_bytes()[..], &header, program].concat();
        [&(body.len() as u32).to_le_bytes(), &body[..]].concat()
    }

    fn header(table: &[u8]) -> LineProgramHeader<Slice<'_>> {
        let section = DebugLine::new(table, LittleEndian);
        section.program(DebugLineOffset(0), 8, None, None).unwrap().header().clone()
    }

    /// Small operands and many `copy` opcodes, so that false ends of sequences are common.
    fn instruction() -> impl Strategy<Value = Vec<u8>> {
        prop_oneof![
            (2..6u8, 0..3u8).prop_map(|(opcode, operand)| vec![opcode, operand]),
            Just(vec![1, 1]),
            Just(vec![8]),
            Just(vec![0, 2, 4, 0]),
            Just(vec![9, 3, 0]),
            (13..=255u8).prop_map(|special| vec![special]),
        ]
    }

    fn sequence(index: usize, instructions: &[Vec<u8>]) -> Vec<u8> {
        // The address holds the bytes that end a sequence, too.
        let address = 0x0101_0000 + ((100 - index as u64) << 32);
        let open = [&SET_ADDRESS[..], &address.to_le_bytes(), &[3, 0xe8, 0x07, 1]].concat();
        [&open[..], &instructions.concat(), &[2, 1], &END_SEQUENCE].concat()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn rows_are_those_of_a_full_decoding(
            sequences in prop::collection::vec(prop::collection::vec(instruction(), 0..30), 1..6),
        ) {
            let program = sequences.iter().enumerate().flat_map(|(at, body)| sequence(at, body));
            let table = table(&program.collect::<Vec<_>>());
            let section = DebugLine::new(&table, LittleEndian);
            let mut decoder = section.program(DebugLineOffset(0), 8, None, None).unwrap().rows();
            let mut expected = std::collections::BTreeMap::new();
            while let Some((_, row)) = decoder.next_row().unwrap() {
                let column = match row.column() {
                    ColumnType::Column(column) => column.get() as u32,
                    ColumnType::LeftEdge => 0,
                };
                let (file, line) = (Some(row.file_index() as u32), row.line().unwrap().get() as u32);
                let found = (!row.end_sequence()).then_some(LineRow { file, line, column });
                expected.insert(row.address(), found.unwrap_or_default());
            }
            let (addresses, expected): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
            let rows = LineProgram::new(&header(&table), 1).unwrap().rows(&addresses).unwrap();
            prop_assert_eq!(rows, expected);
        }

        #[test]
        fn any_program_gives_a_row_for_each_address_or_an_error(
            program in prop::collection::vec(prop_oneof![0..13u8, any::<u8>()], 0..200),
        ) {
            let table = table(&program);
            let rows = LineProgram::new(&header(&table), 0).and_then(|it| it.rows(&[0, 9, u64::MAX]));
            prop_assert!(rows.ok().is_none_or(|rows| rows.len() == 3));
        }
    }
}
