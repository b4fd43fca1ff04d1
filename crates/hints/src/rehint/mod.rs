//! Sets the hints of a linked binary, where the walk has left nothing to guess.
//!
//! Each allocation call that contexts reach is decided afresh, whatever it passed before. So a
//! second run changes nothing, and no run depends on those before it. Other calls are not touched.

mod edit;
mod effect;
pub(crate) mod knapsack;
mod obstacle;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;

use memfleet_ingest::LinkedBinary;
use memfleet_memprof::{Means, Thresholds};
use memfleet_merge::Program;

use self::edit::{Edit, Editor, Patch};
pub use self::effect::{ByType, Footprint};
use self::knapsack::Demand;
pub use self::obstacle::Obstacle;
use crate::binary::Image;
use crate::llvm::hint_values::{COLD, HOT, NOT_COLD, is_llvms};
use crate::walk::{Destination, HintSlot, Passed, Walk, WalkError};

/// How much that is not cold may run with a cold hint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    /// A percentage of the not-cold bytes.
    pub bytes: f64,
    /// A percentage of all accesses.
    pub accesses: Option<f64>,
}

/// What a budget of `percent` allows of `whole`.
pub(crate) fn share_of(whole: u128, percent: f64) -> u128 {
    (whole as f64 * percent / 100.0) as u128
}

/// Why a binary cannot be rehinted.
#[derive(Debug, thiserror::Error)]
pub enum RehintError {
    /// The walk failed.
    #[error(transparent)]
    Walk(#[from] WalkError),
    /// No hint could reach the allocator.
    #[error(
        "{} neither defines nor calls a hot/cold operator new, such as operator new(size_t, \
         __hot_cold_t); link it with an allocator that has them, and with \
         -Wl,-mllvm,-supports-hot-cold-new and -Wl,-mllvm,-optimize-hot-cold-new", .0.display()
    )]
    NoOperators(PathBuf),
    /// There is nothing to decide.
    #[error(
        "no context of {1} reaches a call of operator new in {path}: it is another program, or its \
         allocating code has changed since it was profiled", path = .0.display()
    )]
    NothingReached(PathBuf, String),
    /// An access budget was given for a program without access counts.
    #[error("{0} has no access counts to keep within a budget; merge it from dumps")]
    NoAccesses(String),
}

/// Calls that would be better with another hint, and were left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LeftCalls {
    /// How many.
    pub calls: u64,
    /// The contexts that may reach them.
    pub contexts: ByType,
}

/// A binary with its new hints, and what they change.
pub struct Rehinted<'a> {
    binary: &'a LinkedBinary,
    patches: BTreeSet<Patch>,
    /// The contexts that allocate in this binary, or may.
    pub all: ByType,
    /// The cold contexts that surely ran cold, and the others that may have.
    pub before: ByType,
    /// The same with the new hints.
    pub after: ByType,
    /// Whether the budget holds. Only calls that cannot be changed can break it.
    pub is_within_budget: bool,
    /// The contexts whose allocating call is not in the binary.
    pub missing: ByType,
    /// How many hint constants are changed.
    pub changed_constants: u64,
    /// How many calls are given another target.
    pub changed_calls: u64,
    /// What is left, by cause.
    pub left: BTreeMap<Obstacle, LeftCalls>,
}

/// The contexts that may reach one slot, and the edits that are open to it.
struct Candidate {
    contexts: ByType,
    /// The edit that makes it not cold, and the one that makes it cold.
    edits: [Result<Edit, Obstacle>; 2],
}

/// Chooses the hints that make the most cold bytes of `program` run cold within `budget`.
pub fn rehint<'a>(
    program: &Program,
    thresholds: &Thresholds,
    binary: &'a LinkedBinary,
    budget: Budget,
) -> Result<Rehinted<'a>, RehintError> {
    let (image, name) = (Image::new(binary), || program.summary().name.clone());
    let walk = Walk::through(program, std::slice::from_ref(&image))?;
    let mut editor = Editor::new(&image);
    if !editor.has_hinted_operator() {
        return Err(RehintError::NoOperators(binary.path().into()));
    } else if !walk.destinations.iter().any(|it| it.is_found && !it.slots.is_empty()) {
        return Err(RehintError::NothingReached(binary.path().into(), name()));
    }
    let sums = effect::sum_by_destination(program, thresholds, &walk);
    let inside = || walk.destinations.iter().zip(&sums).filter(|it| !it.0.is_in_other_module);
    let all: ByType = inside().map(|(_, &sum)| sum).sum();
    let accesses = (all.cold + all.not_cold).accesses;
    if budget.accesses.is_some() && accesses == 0 {
        return Err(RehintError::NoAccesses(name()));
    }
    let limit = [
        share_of(all.not_cold.bytes, budget.bytes),
        budget.accesses.map_or(u128::MAX, |percent| share_of(accesses, percent)),
    ];

    let candidates = candidates(&walk, &sums, &mut editor, is_too_short(program, thresholds));
    let demand = |(destination, sum): (&Destination, &ByType)| Demand {
        calls: destination.slots.clone(),
        cold_bytes: if destination.is_found { sum.cold.bytes } else { 0 },
        harm: [sum.not_cold.bytes, sum.not_cold.accesses],
    };
    let fixed: Vec<_> = walk.slots().iter().zip(&candidates).map(fixed_choice).collect();
    let demands: Vec<_> = inside().map(demand).collect();
    let mut cold = knapsack::choose(&demands, &fixed, limit);
    knapsack::drop_bad_bargains(&demands, &fixed, &mut cold);

    let mut passed: Vec<_> = walk.slots().iter().map(HintSlot::passed).collect();
    let mut rehinted = Rehinted {
        binary,
        patches: BTreeSet::new(),
        all,
        before: effect::running_cold(&walk, &sums, &passed),
        after: ByType::default(),
        is_within_budget: true,
        missing: inside().filter(|it| !it.0.is_found).map(|(_, &sum)| sum).sum(),
        changed_constants: 0,
        changed_calls: 0,
        left: BTreeMap::new(),
    };
    let obstacles: Vec<_> =
        candidates.iter().zip(&cold).map(|(it, &cold)| it.obstacle(cold)).collect();
    for &obstacle in obstacles.iter().flatten() {
        rehinted.left.entry(obstacle).or_default().calls += 1;
    }
    for (obstacle, left) in &mut rehinted.left {
        let is_left = |&slot: &u32| obstacles[slot as usize] == Some(*obstacle);
        left.contexts = inside().filter(|it| it.0.slots.iter().any(is_left)).map(|it| *it.1).sum();
    }
    for (id, Candidate { edits: [to_not_cold, to_cold], .. }) in candidates.into_iter().enumerate()
    {
        if let Ok(edit) = if cold[id] { to_cold } else { to_not_cold } {
            passed[id] = edit.passed;
            rehinted.apply(&walk.slots()[id], edit);
        }
    }
    rehinted.after = effect::running_cold(&walk, &sums, &passed);
    let harm = rehinted.after.not_cold;
    rehinted.is_within_budget = harm.bytes <= limit[0] && harm.accesses <= limit[1];
    Ok(rehinted)
}

/// Whether no context can be cold at a threshold that nobody chose. The build then had a lower one,
/// and deciding by this one would take all its cold hints away.
fn is_too_short(program: &Program, thresholds: &Thresholds) -> bool {
    let lives_long = |context| {
        thresholds.is_cold(Means { density: f32::NEG_INFINITY, ..program.usage(context).means() })
    };
    thresholds.ave_lifetime_cold_threshold == Thresholds::default().ave_lifetime_cold_threshold
        && !program.context_ids().any(lives_long)
}

/// By slot.
fn candidates(
    walk: &Walk,
    sums: &[ByType],
    editor: &mut Editor,
    too_short: bool,
) -> Vec<Candidate> {
    let mut contexts = vec![ByType::default(); walk.slots().len()];
    let (mut is_reached, mut by_source) =
        (vec![false; contexts.len()], vec![false; contexts.len()]);
    for (destination, &sum) in walk.destinations.iter().zip(sums) {
        for slot in destination.slots.iter().map(|&slot| slot as usize) {
            contexts[slot] = contexts[slot] + sum;
            is_reached[slot] |= destination.is_found;
            by_source[slot] |= destination.is_hinted_in_source;
        }
    }
    let candidate = |(id, (slot, contexts)): (usize, (&HintSlot, ByType))| {
        let is_hot = contexts.hot_bytes > 0 && contexts.hot_bytes == contexts.not_cold.bytes;
        let edit = |hint| match slot.compiled() {
            _ if too_short => Err(Obstacle::ShortLives),
            _ if !is_reached[id] => Err(Obstacle::Changed),
            Passed::Hint(own) if by_source[id] || !is_llvms(own) => Err(Obstacle::HintedInSource),
            _ => editor.edit(slot, hint),
        };
        Candidate { contexts, edits: [if is_hot { HOT } else { NOT_COLD }, COLD].map(edit) }
    };
    walk.slots().iter().zip(contexts).enumerate().map(candidate).collect()
}

/// Whether a slot is cold, if it cannot be made the opposite of what it is.
fn fixed_choice((slot, candidate): (&HintSlot, &Candidate)) -> Option<bool> {
    let is_cold = slot.passed().may_be_cold();
    candidate.edits[usize::from(!is_cold)].is_err().then_some(is_cold)
}

impl Candidate {
    /// What keeps it from the other hint than the chosen one, if some bytes would be better off so.
    fn obstacle(&self, is_cold: bool) -> Option<Obstacle> {
        let obstacle = *self.edits[usize::from(!is_cold)].as_ref().err()?;
        let ByType { cold, not_cold, .. } = self.contexts;
        let is_unsure = obstacle == Obstacle::ComputedHint;
        let matters =
            (is_cold && not_cold.bytes > 0) || ((!is_cold || is_unsure) && cold.bytes > 0);
        matters.then_some(obstacle)
    }
}

impl Rehinted<'_> {
    fn apply(&mut self, slot: &HintSlot, Edit { instruction, stub, .. }: Edit) {
        let changed =
            slot.constant.map_or(&mut self.changed_calls, |_| &mut self.changed_constants);
        *changed += u64::from(instruction.is_some());
        self.patches.extend(instruction.into_iter().chain(stub));
    }

    /// Writes the whole binary with its new hints.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let offset =
            |patch: &Patch| self.binary.file_offset(patch.address).expect("it was decoded");
        let mut patches: Vec<_> = self.patches.iter().map(|it| (offset(it), &it.bytes)).collect();
        patches.sort_unstable();
        let (bytes, mut done) = (self.binary.bytes(), 0);
        for (offset, patch) in patches {
            let kept = bytes.get(done..offset).ok_or(io::Error::other("two functions overlap"))?;
            out.write_all(kept)?;
            out.write_all(patch)?;
            done = offset + patch.len();
        }
        out.write_all(&bytes[done..])
    }
}
