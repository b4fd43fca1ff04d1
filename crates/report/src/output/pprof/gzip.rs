//! One gzip member from pieces that are compressed in parallel.
//!
//! A member per piece would be simpler, but many readers stop after the first. Instead each piece
//! ends at a byte boundary without being final, so that pieces join into one deflate stream.

use std::io::{self, Write};
use std::mem;

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

/// Deflate, with no name and no time, from an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const EMPTY_FINAL_BLOCK: [u8; 2] = [3, 0];

pub(super) struct Piece {
    deflated: Vec<u8>,
    crc: Crc,
}

impl Piece {
    pub fn compress(bytes: &[u8]) -> io::Result<Self> {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes)?;
        encoder.flush()?;
        let mut crc = Crc::new();
        crc.update(bytes);
        Ok(Self { deflated: mem::take(encoder.get_mut()), crc })
    }
}

pub(super) struct GzipWriter<W> {
    output: W,
    crc: Crc,
}

impl<W: Write> GzipWriter<W> {
    pub fn new(mut output: W) -> io::Result<Self> {
        output.write_all(&HEADER)?;
        Ok(Self { output, crc: Crc::new() })
    }

    pub fn append(&mut self, piece: &Piece) -> io::Result<()> {
        self.crc.combine(&piece.crc);
        self.output.write_all(&piece.deflated)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.output.write_all(&EMPTY_FINAL_BLOCK)?;
        self.output.write_all(&self.crc.sum().to_le_bytes())?;
        self.output.write_all(&self.crc.amount().to_le_bytes())
    }
}
