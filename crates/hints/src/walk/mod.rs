//! The walk: reads from a linked binary which hint each context really gets, with no run and no log.
//!
//! Cloning gives a function several copies, and each call goes to one of them. So a context is
//! followed from its outermost frame through the copies that its calls really reach, down to a call
//! of `operator new`, whose hint is then read from the code.

mod built;
mod cursor;
mod follow;
mod frames;
mod graph;
mod load;
mod slots;

use std::path::PathBuf;

use foldhash::HashSet;
use memfleet_ingest::{LinkedBinary, LinkedError};
use memfleet_memprof::Guid;
use memfleet_merge::Program;
use memfleet_model::ContextId;

pub use self::built::{Built, BuiltHint, BuiltLoss};
pub(crate) use self::cursor::Destination;
use self::cursor::WalkCursor;
use self::follow::Follower;
use self::frames::ProfiledLocation;
use self::graph::{CallGraph, sorted};
pub(crate) use self::slots::HintSlot;
pub use self::slots::Passed;
use crate::binary::Image;
use crate::llvm::hint_values::{AMBIGUOUS, DEFAULT_COLD};

/// How the names of the standard library's functions start. Any two programs share many of them.
const STANDARD_PREFIXES: [&str; 7] =
    ["_ZSt", "_ZNSt", "_ZNKSt", "_ZNSa", "_ZZNSt", "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx"];

/// Why a program cannot be walked through some binaries.
#[derive(Debug, thiserror::Error)]
pub enum WalkError {
    /// A binary cannot be read.
    #[error(transparent)]
    Binary(#[from] LinkedError),
    /// The binaries are of some other program.
    #[error(
        "{} is not a build of {program}: it has {present} of the {all} functions that the \
         program's contexts pass", path.display()
    )]
    OtherProgram {
        /// The first binary.
        path: PathBuf,
        /// The program's name.
        program: String,
        /// How many of the functions it has, not counting the standard library's.
        present: usize,
        /// How many it should have.
        all: usize,
    },
}

/// Where each context of a program ends up in its hinted binaries.
pub struct Walk {
    graph: CallGraph,
    locations: Vec<ProfiledLocation>,
    pub(crate) destinations: Vec<Destination>,
    /// By destination.
    hints: Vec<BuiltHint>,
    /// By context: a place in `destinations`.
    pub(crate) by_context: Vec<u32>,
}

/// One call of `operator new` that a context reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReachedNew {
    /// The address of the call.
    pub address: u64,
    /// Its hint.
    pub passed: Passed,
    /// Whether it has a landing pad.
    pub is_invoke: bool,
}

impl Walk {
    /// Walks `program` through its executable, its shared libraries, or any of them.
    pub fn new(program: &Program, binaries: &[LinkedBinary]) -> Result<Self, WalkError> {
        Self::through(program, &binaries.iter().map(Image::new).collect::<Vec<_>>())
    }

    pub(crate) fn through(program: &Program, images: &[Image]) -> Result<Self, WalkError> {
        let locations = ProfiledLocation::all(program);
        let graph = load::load(images, &locations.iter().map(|it| it.function).collect())?;
        let followed = Follower { program, graph: &graph, locations: &locations }.follow_all();
        let (destinations, by_context) =
            (Vec::from_iter(followed.destinations), followed.by_context);
        let mut walk = Self { graph, locations, destinations, hints: Vec::new(), by_context };
        let has_hints = walk.has_hints();
        walk.hints = walk.destinations.iter().map(|it| walk.judge(it, has_hints)).collect();
        if let Some(image) = images.first() {
            walk.check_program(program, image.binary, &followed.absent)?;
        }
        Ok(walk)
    }

    /// What the binaries do with a context.
    #[inline]
    pub fn hint(&self, context: ContextId) -> BuiltHint {
        self.hints[self.by_context[context.0 as usize] as usize]
    }

    /// Whether any call in the functions that contexts pass has a hint.
    pub fn has_hints(&self) -> bool {
        self.slots().iter().any(|slot| slot.passed() != Passed::Nothing)
    }

    /// The calls of `operator new` that a context reaches.
    pub fn reached(&self, context: ContextId) -> Vec<ReachedNew> {
        let destination = self.destination(context);
        let reached = |slot: &HintSlot| ReachedNew {
            address: slot.call.instruction.ip(),
            passed: slot.passed(),
            is_invoke: slot.is_invoke,
        };
        self.slots_of(destination).filter(|_| destination.is_found).map(reached).collect()
    }

    /// For each frame of a context, innermost first, the symbols of the function copies that hold
    /// its call. A frame that matches no call has none.
    pub fn copies(&self, program: &Program, context: ContextId) -> Vec<Vec<&str>> {
        let graph = &self.graph;
        let follower = Follower { program, graph, locations: &self.locations };
        let (mut cursor, mut gap, mut copies) = (WalkCursor::default(), false, Vec::new());
        for step in program.stack(context).collect::<Vec<_>>().into_iter().rev() {
            for frame in follower.frames(step.call(), std::mem::replace(&mut gap, step.gap())) {
                cursor = cursor.step(graph, frame);
                let subroutines = cursor.points.iter().map(|&id| graph.point(id).subroutine);
                let ids = subroutines.map(|id| graph.subroutine(id).copy);
                copies.push(sorted(ids.map(|id| &*graph.copy(id).symbol)));
            }
        }
        copies.reverse();
        copies
    }

    pub(crate) fn slots(&self) -> &[HintSlot] {
        &self.graph.slots
    }

    fn destination(&self, context: ContextId) -> &Destination {
        &self.destinations[self.by_context[context.0 as usize] as usize]
    }

    fn slots_of(&self, destination: &Destination) -> impl Iterator<Item = &HintSlot> {
        destination.slots.iter().map(|&id| &self.slots()[id as usize])
    }

    fn judge(&self, destination: &Destination, has_hints: bool) -> BuiltHint {
        let slots = || self.slots_of(destination);
        let passes = |hint| slots().any(|slot| slot.passed() == Passed::Hint(hint));
        let built = Built::of(destination, slots().map(HintSlot::passed));
        let loss = match built {
            Built::Cold => None,
            Built::Missing if destination.is_in_other_module => Some(BuiltLoss::OtherModule),
            Built::None if slots().any(|slot| slot.is_invoke) => Some(BuiltLoss::Invoke),
            _ if built == Built::Missing || destination.unmatched.is_some() => {
                Some(BuiltLoss::Changed)
            }
            _ if destination.is_hinted_in_source => Some(BuiltLoss::HintedInSource),
            Built::None if destination.slots.is_empty() => Some(BuiltLoss::NoNew),
            Built::None if has_hints => Some(BuiltLoss::PlainNew),
            Built::None => Some(BuiltLoss::NoHints),
            Built::NotCold if passes(AMBIGUOUS) => Some(BuiltLoss::Ambiguous),
            Built::NotCold => Some(BuiltLoss::Misrouted),
            Built::Mixed | Built::Missing => Some(BuiltLoss::Undecided),
        };
        let changed = destination.unmatched.filter(|_| loss == Some(BuiltLoss::Changed));
        BuiltHint {
            built,
            loss,
            changed,
            is_cold_by_1: built == Built::Cold && passes(DEFAULT_COLD),
        }
    }

    /// Binaries are of a program if they have most of its own functions or, failing that, if most
    /// of the bytes that it allocates in them are followed without a doubt.
    fn check_program(
        &self,
        program: &Program,
        binary: &LinkedBinary,
        absent: &HashSet<Guid>,
    ) -> Result<(), WalkError> {
        let is_own = |location: &&ProfiledLocation| {
            let name = program.place(location.id).name;
            !STANDARD_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        let own = sorted(self.locations.iter().filter(is_own).map(|it| it.function));
        let present = own.iter().filter(|&&it| self.graph.has_function(it)).count();
        let all = present + own.iter().filter(|it| absent.contains(it)).count();
        if 2 * present > all || program.contexts() == 0 {
            return Ok(());
        }
        let (mut sure, mut doubtful) = (0u128, 0u128);
        for context in program.context_ids() {
            let sum = match self.destination(context) {
                Destination { is_in_other_module: true, .. } => continue,
                Destination { is_found: true, unmatched: None, .. } => &mut sure,
                _ => &mut doubtful,
            };
            *sum = sum.saturating_add(program.usage(context).bytes);
        }
        let (path, program) = (binary.path().into(), program.summary().name.clone());
        let all = if all == 0 { own.len() } else { all };
        (sure > doubtful).then_some(()).ok_or(WalkError::OtherProgram {
            path,
            program,
            present,
            all,
        })
    }
}
