//! The bytes of an input, whether or not it is compressed.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use memfleet_memprof::BuildId;
use memfleet_memprof::raw::{self, Header};
use rustix::fs::{Advice, fadvise};
use zstd::zstd_safe;

use crate::{InputError, Mapped, open_regular};

/// A `.zst` file, and each prefix of it, may expand to this many times its size or to the floor.
const MAX_COMPRESSION_RATIO: u64 = 1000;
const DECOMPRESSED_FLOOR: u64 = 256 << 20;

/// Enough to tell what a file is.
const HEAD_LEN: u64 = 4096;

/// Beyond this, anything but a dump is decompressed into an unnamed file and not into memory.
const MOST_IN_MEMORY: u64 = 8 << 20;

/// A first look at a file.
pub struct Probe {
    file: File,
    compressed: bool,
    /// The first bytes, after decompression.
    pub head: Vec<u8>,
    /// The size of the file.
    pub file_size: u64,
    /// Its size after decompression, if the file says it, and else a guess.
    pub size: u64,
}

impl Probe {
    /// Reads the start of a regular file.
    pub fn open(path: &Path) -> io::Result<Self> {
        let (file, metadata) = open_regular(path)?;
        // Kernel read-ahead would waste I/O, and would cache the dump in small pages, not huge ones.
        let _ = fadvise(&file, 0, None, Advice::Random);
        let (file_size, head) = (metadata.len(), read_head(&file)?);
        if !is_compressed(&head) {
            return Ok(Self { file, compressed: false, head, file_size, size: file_size });
        }
        let size = zstd_safe::get_frame_content_size(&head).ok().flatten();
        // This is the size of the first frame, which may be one of many.
        let size = size.filter(|&size| size >= file_size).unwrap_or(file_size.saturating_mul(10));
        let head = read_head(Unzstd::new(head.chain(&file), file_size)?)?;
        let size = size.max(Header::parse(&head).map_or(0, |first| first.size));
        Ok(Self { file, compressed: true, head, file_size, size })
    }

    /// The executables of a file of dumps. Of a compressed file, only the first dump is looked at.
    pub fn builds(&self) -> Result<Vec<BuildId>, InputError> {
        let mut header = Header::parse(&self.head).map_err(InputError::in_dump(0))?;
        let (mut builds, mut offset) = (vec![header.build.clone()], 0);
        if self.compressed {
            return Ok(builds);
        }
        loop {
            header.check_fits(self.size - offset).map_err(InputError::in_dump(offset as usize))?;
            offset += header.size;
            if offset == self.size {
                break;
            }
            let mut bytes = vec![0; Header::LEN.min((self.size - offset) as usize)];
            self.file.read_exact_at(&mut bytes, offset)?;
            header = Header::parse(&bytes).map_err(InputError::in_dump(offset as usize))?;
            builds.push(header.build.clone());
        }
        builds.sort_unstable();
        builds.dedup();
        Ok(builds)
    }
}

impl Mapped {
    /// Maps a regular file, or decompresses it if it is in zstd frames.
    pub fn decompressed(path: &Path) -> Result<Self, InputError> {
        let mapped = Self::open(path)?;
        if !is_compressed(&mapped) {
            return Ok(mapped);
        }
        let contents = decompress(Unzstd::new(&mapped[..], mapped.len() as u64)?);
        mapped.verify()?;
        contents
    }
}

fn read_head(input: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_LEN as usize);
    input.take(HEAD_LEN).read_to_end(&mut head)?;
    Ok(head)
}

/// Whether a zstd frame starts here, or one of the skippable frames that `pzstd` puts first.
fn is_compressed(bytes: &[u8]) -> bool {
    matches!(bytes, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

fn decompress(mut input: Unzstd<impl Read>) -> Result<Mapped, InputError> {
    let mut bytes = Vec::new();
    input.append(&mut bytes, Header::LEN as u64)?;
    if bytes.starts_with(&raw::MAGIC) {
        // Each header says how much to expect, so damage ends the work at once.
        let mut start = 0;
        while start < bytes.len() {
            let header = Header::parse(&bytes[start..]).map_err(InputError::in_dump(start))?;
            input.append(&mut bytes, header.size)?;
            let found = (bytes.len() - start) as u64;
            header.check_fits(found).map_err(InputError::in_dump(start))?;
            start += header.size as usize;
        }
    } else if input.by_ref().take(MOST_IN_MEMORY).read_to_end(&mut bytes)? as u64 == MOST_IN_MEMORY
    {
        let mut file = io::BufWriter::with_capacity(1 << 20, tempfile::tempfile()?);
        io::copy(&mut bytes.as_slice().chain(input), &mut file)?;
        let file = file.into_inner().map_err(io::Error::from)?;
        return Ok(Mapped::unnamed(file)?);
    }
    Ok(bytes.into())
}

/// A zstd decoder that stops at the limit and says that its errors are zstd's.
struct Unzstd<R> {
    decoder: zstd::Decoder<'static, io::BufReader<io::Take<R>>>,
    compressed_size: u64,
    read: u64,
}

impl<R: Read> Unzstd<R> {
    fn new(compressed: R, compressed_size: u64) -> io::Result<Self> {
        let decoder = zstd::Decoder::new(compressed.take(compressed_size))?;
        Ok(Self { decoder, compressed_size, read: 0 })
    }

    /// Appends `count` bytes, or all that are left.
    fn append(&mut self, bytes: &mut Vec<u8>, count: u64) -> io::Result<()> {
        check_expansion(self.compressed_size, self.read.saturating_add(count))?;
        bytes.try_reserve(count as usize)?;
        self.take(count).read_to_end(bytes).map(drop)
    }
}

impl<R: Read> Read for Unzstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let broken = |error| {
            io::Error::new(io::ErrorKind::InvalidData, format!("broken zstd stream: {error}"))
        };
        let count = self.decoder.read(buffer).map_err(broken)?;
        self.read += count as u64;
        // The limit applies to the input consumed so far, so even a long bomb fails early.
        let consumed = self.compressed_size - self.decoder.get_ref().get_ref().limit();
        check_expansion(consumed, self.read).map(|()| count)
    }
}

fn check_expansion(compressed: u64, decompressed: u64) -> io::Result<()> {
    if decompressed <= compressed.saturating_mul(MAX_COMPRESSION_RATIO).max(DECOMPRESSED_FLOOR) {
        return Ok(());
    }
    Err(io::Error::new(
        io::ErrorKind::InvalidData,
        format!(
            "it decompresses to more than the limit of {} MiB and {MAX_COMPRESSION_RATIO} times its size",
            DECOMPRESSED_FLOOR >> 20
        ),
    ))
}
