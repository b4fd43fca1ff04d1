//! Runs `memfleet` and other programs in a directory of their own.

pub mod hinting;
pub mod hinting_cases;
pub mod runs;
pub mod stacks;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The example fleet, and its index as `fleet.mfi`.
pub fn merged_fleet() -> Sandbox {
    let sandbox = Sandbox::with_fleet();
    let merge = sandbox.run("memfleet merge dumps -b binaries -o fleet.mfi");
    merge.succeeds().says("6 runs of 2 programs");
    sandbox
}

/// A temporary working directory.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with_file(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::empty();
        sandbox.write(name, bytes);
        sandbox
    }

    /// With the example fleet: `dumps/{atlas,inbox}-host{1,2,3}.memprofraw`, which are copies, and
    /// `binaries/{atlas,inbox}`. Its runs are long enough to be cold at the default thresholds.
    pub fn with_fleet() -> Self {
        let sandbox = Self::empty();
        sandbox.copy_in("examples/fleet/dumps", "dumps");
        let binaries = repository("examples/fleet/binaries");
        std::os::unix::fs::symlink(binaries, sandbox.path("binaries")).unwrap();
        sandbox
    }

    /// Copies the files of a directory of the repository.
    pub fn copy_in(&self, directory: &str, to: &str) {
        for entry in fs::read_dir(repository(directory)).unwrap().map(Result::unwrap) {
            self.write(Path::new(to).join(entry.file_name()), fs::read(entry.path()).unwrap());
        }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and the directories above it.
    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// A command that runs here. `memfleet` is the one under test.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let program = program.as_ref();
        let ours = OsStr::new(env!("CARGO_BIN_EXE_memfleet"));
        let mut command = Command::new(if program == "memfleet" { ours } else { program });
        command.current_dir(self.0.path()).env_remove("DEBUGINFOD_URLS").env_remove("COLUMNS");
        command
    }

    /// Runs a command line whose words are separated by spaces.
    #[track_caller]
    pub fn run(&self, line: &str) -> Ran {
        let mut words = line.split_whitespace();
        Ran::of(self.command(words.next().unwrap()).args(words))
    }

    /// Runs a bash script, in which `memfleet` is the one under test, until its first failure.
    #[track_caller]
    pub fn shell(&self, script: &str) -> Ran {
        let ours = Path::new(env!("CARGO_BIN_EXE_memfleet")).parent().unwrap();
        let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
        Ran::of(self.command("bash").args(["-euo", "pipefail", "-c", script]).env("PATH", path))
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Self::from(command.output().unwrap_or_else(|error| panic!("{command:?}: {error}")))
    }

    pub fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self
    }

    /// Asserts that stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in: {}", self.stderr);
        self
    }

    /// The rows of a successful command's CSV, by column name.
    #[track_caller]
    pub fn csv(self) -> Vec<BTreeMap<String, String>> {
        let stdout = self.succeeds().stdout;
        csv::Reader::from_reader(stdout.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    /// A successful command's JSON.
    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.succeeds().stdout).unwrap()
    }
}
