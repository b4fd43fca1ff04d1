//! The output formats, and the file names that ask for them.

use std::path::Path;

/// What can be written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ExportFormat {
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

impl ExportFormat {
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

    pub(super) fn is_index(self) -> bool {
        matches!(self, Self::Mfi | Self::MfiZst)
    }
}
