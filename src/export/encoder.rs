//! Buffers an output, or compresses it.

use std::io::{self, BufWriter, Write};

use crate::{ExportFormat, OutputFile};

/// Partial indexes are written once and read once, so speed counts for more than size.
const ZSTD_LEVEL: i32 = 1;

/// An output file that may compress what it is given.
pub enum Encoder {
    /// The file, behind a buffer.
    Plain(BufWriter<OutputFile>),
    /// The file, behind a zstd compressor.
    Zstd(zstd::Encoder<'static, OutputFile>),
}

impl Encoder {
    pub(super) fn new(format: ExportFormat, file: OutputFile) -> io::Result<Self> {
        if format != ExportFormat::MfiZst {
            return Ok(Self::Plain(BufWriter::with_capacity(1 << 16, file)));
        }
        let mut encoder = zstd::Encoder::new(file, ZSTD_LEVEL)?;
        // Otherwise a flipped bit could spoil both magic numbers, and merges would ignore the file.
        encoder.include_checksum(true)?;
        Ok(Self::Zstd(encoder))
    }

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
