//! Tells from its content what a file is.

use std::path::Path;

use memfleet_ingest::{InputError, Mapped, Probe};
use memfleet_memprof::{indexed, raw, yaml};
use serde::{Deserialize, Serialize};

/// What an input holds, after decompression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputKind {
    /// Raw dumps.
    Dumps,
    /// A memfleet index.
    Index,
    /// An LLVM profile in the indexed format.
    #[serde(rename = "indexed")]
    LlvmIndexed,
    /// An LLVM profile in YAML.
    #[serde(rename = "yaml")]
    LlvmYaml,
}

pub(crate) enum Sniffed {
    Known(InputKind),
    /// LLVM's PGO counters, raw or as text.
    Counters,
    /// Plainly no profile.
    Other,
    /// Probably what is left of a profile.
    Bad(&'static str),
}

const MAGICS: [([u8; 8], InputKind); 3] = [
    (raw::MAGIC, InputKind::Dumps),
    (memfleet_merge::MAGIC, InputKind::Index),
    (indexed::MAGIC, InputKind::LlvmIndexed),
];
const ZSTD_MAGIC: [u8; 4] = 0xfd2f_b528_u32.to_le_bytes();

/// Raw counters, and the headers of their text form.
const PGO_STARTS: [&[u8]; 5] =
    [b"\x81rforpl\xff", b":ir\n", b":csir\n", b":fe\n", b"# IR level Instrumentation Flag\n"];

/// Instrumented code holds the raw magic, so these are not searched for it.
const BINARY_MAGICS: [&[u8]; 3] = [b"\x7fELF", b"!<arch>\n", b"BC\xc0\xde"];

const SECTOR: usize = 512;

/// What the file at `path` holds, if it is a sound input as far as its start tells.
pub fn kind_of(path: &Path) -> Option<InputKind> {
    match sniff(path, &Probe::open(path).ok()?.head) {
        Ok(Sniffed::Known(kind)) => Some(kind),
        _ => None,
    }
}

/// `head` is the start of the file at `path`. The rest is read only if that does not settle it.
pub(crate) fn sniff(path: &Path, head: &[u8]) -> Result<Sniffed, InputError> {
    let wrong_bytes = |magic: &[u8]| magic.iter().zip(head).filter(|(a, b)| a != b).count();
    let (closest, kind) = MAGICS.iter().min_by_key(|(magic, _)| wrong_bytes(magic)).expect("three");
    Ok(match wrong_bytes(closest) {
        _ if head.is_empty() => Sniffed::Bad("the file is empty"),
        0 if head.len() < closest.len() => Sniffed::Bad("truncated within the magic number"),
        0 => Sniffed::Known(*kind),
        _ if ZSTD_MAGIC.starts_with(head) => Sniffed::Bad("truncated within zstd's magic number"),
        _ if head.len() > ZSTD_MAGIC.len() && wrong_bytes(&ZSTD_MAGIC) == 1 => {
            Sniffed::Bad("zstd's magic number is damaged")
        }
        _ if PGO_STARTS.iter().any(|start| head.starts_with(start)) => Sniffed::Counters,
        1 | 2 if head.len() >= closest.len() => Sniffed::Bad("its magic number is damaged"),
        _ if head.iter().take(SECTOR).all(|&byte| byte == 0) => {
            Sniffed::Bad("it starts with zeros")
        }
        _ if BINARY_MAGICS.iter().any(|magic| head.starts_with(magic)) => Sniffed::Other,
        _ => sniff_whole(path, &Mapped::decompressed(path)?),
    })
}

fn sniff_whole(path: &Path, bytes: &[u8]) -> Sniffed {
    let is_text = || bytes.utf8_chunks().next().is_some_and(|it| it.valid().len() == bytes.len());
    if yaml::sniff(bytes) {
        Sniffed::Known(InputKind::LlvmYaml)
    } else if bytes.ends_with(&memfleet_merge::MAGIC) {
        Sniffed::Bad("an index whose header is damaged")
    } else if memchr::memmem::find(bytes, &raw::MAGIC).is_some() {
        Sniffed::Bad(
            "other data comes before the dump's magic number; if it is program output, give \
             MEMPROF_OPTIONS a log_path other than stdout",
        )
    } else if is_named_like_a_profile(path) && !is_text() {
        Sniffed::Bad("it is named like a profile, but is in no format that memfleet reads")
    } else {
        Sniffed::Other
    }
}

/// Keeps a dump that is damaged beyond recognition, or gzipped, from being passed over in silence.
fn is_named_like_a_profile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_wrapping = |part: &&str| {
        ["zst", "gz", "xz", "bz2", "lz4"].contains(part) || part.parse::<u32>().is_ok()
    };
    let extension = name.rsplit('.').find(|part| !is_wrapping(part));
    extension.is_some_and(|it| ["memprofraw", "profraw", "memprofdata", "mfi"].contains(&it))
}
