//! What is recorded about a run besides its contexts.

use memfleet_memprof::BuildId;

use crate::Digest;

/// One process, or one already symbolized profile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// A hash of the first dump, or of the profile's content.
    pub id: Digest,
    /// How many runs this one stands for.
    pub weight: u64,
    /// The process that wrote the dumps. An LLVM profile has none.
    pub process: Option<Process>,
}

impl Run {
    /// This run, standing for `weight` times as many.
    pub fn weighted(self, weight: u64) -> Self {
        Self { weight: self.weight.saturating_mul(weight), ..self }
    }

    /// How many dumps the run has. A profile has none.
    pub fn dumps(&self) -> u32 {
        self.process.as_ref().map_or(0, |process| process.dumps)
    }
}

/// What a run's dumps say about its process.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Process {
    /// The main executable.
    pub build: BuildId,
    /// How many dumps there were. Of two copies of a run, the one with more wins.
    pub dumps: u32,
    /// A hash of all the dumps.
    pub content: Digest,
    /// A hash of the load addresses, which a forked child shares with its parent.
    pub family: Digest,
    /// Milliseconds from the first allocation to the last dump.
    pub duration: u32,
    /// Bytes allocated, attributed or not, before weighting.
    pub bytes: u128,
}

/// Why an address gave no frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NoFrameReason {
    /// It lies in no module that the dump lists, as after `dlclose`.
    NoModule,
    /// Its module is not among the binaries given. System libraries seldom are.
    NotFound,
    /// Its module was built without `-fmemory-profile`.
    NotInstrumented,
    /// No DWARF function covers it.
    NoDebugInfo,
    /// Its unit's `.dwo` file is missing.
    MissingDwo,
    /// Its unit was built with `-gmlt` and without `-fdebug-info-for-profiling`.
    NoProfilingInfo,
}

impl NoFrameReason {
    /// Whether the cause is a mistake in building the program or in supplying its debug info.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::MissingDwo | Self::NoProfilingInfo)
    }

    /// A few words for reports.
    pub fn describe(self) -> &'static str {
        match self {
            Self::NoModule => "code in no loaded module",
            Self::NotFound => "binary not given",
            Self::NotInstrumented => "not instrumented",
            Self::NoDebugInfo => "no debug info",
            Self::MissingDwo => "missing .dwo file",
            Self::NoProfilingInfo => "built without -fdebug-info-for-profiling",
        }
    }
}

/// The bytes that one module's missing frames affect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleLoss {
    /// The module.
    pub build: BuildId,
    /// Why it gave no frames.
    pub cause: NoFrameReason,
    /// Its file name, if it was found.
    pub name: Option<String>,
    /// Bytes allocated in it whose stacks have no frame at all. They are in no context.
    pub unattributed_bytes: u128,
    /// Bytes that are in a context, from which this module's frames are left out.
    pub incomplete_bytes: u128,
}

/// The bytes of a program that are missing from its contexts, or are in doubt.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    /// Sorted by build id and cause.
    pub modules: Vec<ModuleLoss>,
    /// Bytes whose stacks were cut at `malloc_context_size`.
    pub depth_cut_bytes: u128,
    /// Bytes of repeated dumps for which it had to be estimated whether they were counted before.
    pub possibly_recounted_bytes: u128,
}

impl Losses {
    /// All bytes that are in no context.
    pub fn unattributed_bytes(&self) -> u128 {
        self.modules.iter().fold(0, |sum, loss| sum.saturating_add(loss.unattributed_bytes))
    }

    /// Adds `other`, `weight` times.
    pub fn merge(&mut self, other: &Self, weight: u64) {
        let scale = |bytes: u128| bytes.saturating_mul(weight.into());
        for loss in &other.modules {
            self.add_module(&ModuleLoss {
                unattributed_bytes: scale(loss.unattributed_bytes),
                incomplete_bytes: scale(loss.incomplete_bytes),
                ..loss.clone()
            });
        }
        self.depth_cut_bytes = self.depth_cut_bytes.saturating_add(scale(other.depth_cut_bytes));
        self.possibly_recounted_bytes =
            self.possibly_recounted_bytes.saturating_add(scale(other.possibly_recounted_bytes));
    }

    /// Adds one module's loss.
    pub fn add_module(&mut self, loss: &ModuleLoss) {
        let key = (&loss.build, loss.cause);
        match self.modules.binary_search_by(|known| (&known.build, known.cause).cmp(&key)) {
            Err(place) => self.modules.insert(place, loss.clone()),
            Ok(place) => {
                let known = &mut self.modules[place];
                known.name = known.name.take().into_iter().chain(loss.name.clone()).min();
                known.unattributed_bytes =
                    known.unattributed_bytes.saturating_add(loss.unattributed_bytes);
                known.incomplete_bytes =
                    known.incomplete_bytes.saturating_add(loss.incomplete_bytes);
            }
        }
    }
}
