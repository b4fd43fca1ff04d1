//! Turns a stack of symbolized addresses into steps, and notes what was lost on the way.

use memfleet_model::{Allocator, CallTraits, NoFrameReason, Step};

use super::addresses::{Addresses, Meaning};
use super::rebase::ModuleId;

/// Code that gave no frames.
pub(super) type BlindSpot = (ModuleId, NoFrameReason);

/// What matters of a stack besides its steps. A program's stacks have few distinct shapes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub allocator: Allocator,
    /// Where the block was allocated, if the stack has no frame at all.
    pub unattributed: Option<BlindSpot>,
    /// The code whose frames are missing from it, sorted.
    pub missing: Vec<BlindSpot>,
    /// A module of its that cannot be read.
    pub failed: Option<ModuleId>,
    /// Whether its outermost PC has frames. A whole stack ends in the C library or the runtime.
    pub open_ended: bool,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            allocator: Allocator::Hintable,
            unattributed: None,
            missing: Vec::new(),
            failed: None,
            open_ended: false,
        }
    }
}

impl Shape {
    /// Overwrites this shape and `steps` with those of `stack`.
    #[inline]
    pub fn trace(&mut self, stack: &[u32], addresses: &Addresses, steps: &mut Vec<Step>) {
        steps.clear();
        self.missing.clear();
        self.failed = None;
        let mut inner_module = None;
        let mut missing_inside = 0;
        for (position, &id) in stack.iter().enumerate() {
            let address = addresses.get(id);
            match address.meaning {
                Meaning::Call(call) => {
                    let innermost = steps.is_empty();
                    address.note_role(match innermost {
                        true => CallTraits::OUTER_CALL_SITE,
                        false => CallTraits::CALL_SITE,
                    });
                    steps.push(Step::new(call, !innermost && inner_module != Some(address.module)));
                    (inner_module, missing_inside) = (Some(address.module), self.missing.len());
                    continue;
                }
                // The first PC is the allocator's, even where the runtime is a library of its own.
                Meaning::Blind(cause) if position > 0 => self.missing.push((address.module, cause)),
                Meaning::Blind(_) | Meaning::Runtime { .. } => {}
                Meaning::Failed => self.failed = Some(address.module),
            }
            inner_module = None;
        }
        self.open_ended = inner_module.is_some();
        self.allocator = allocator(stack, addresses);
        self.unattributed = steps.is_empty().then(|| {
            self.missing.first().copied().unwrap_or((ModuleId::NONE, NoFrameReason::NoModule))
        });
        self.forget_expected_outer_frames(missing_inside);
    }

    /// Every stack ends in start-up code without frames. That is no loss, unless a fault hid them.
    #[inline]
    fn forget_expected_outer_frames(&mut self, inside: usize) {
        let mut position = 0;
        self.missing.retain(|&(_, cause)| {
            position += 1;
            position <= inside || cause.is_fault()
        });
        self.missing.sort_unstable();
        self.missing.dedup();
    }

    /// The fault in a program's debug info that leaves this stack without frames.
    pub fn fault(&self) -> Option<BlindSpot> {
        let in_executable = |&spot: &_| spot == (ModuleId::EXECUTABLE, NoFrameReason::NoDebugInfo);
        let named = self.missing.iter().copied().find(|&(_, cause)| cause.is_fault());
        named.or(self.unattributed.filter(in_executable))
    }
}

#[inline]
fn allocator(stack: &[u32], addresses: &Addresses) -> Allocator {
    let meaning = |position: usize| stack.get(position).map(|&id| addresses.get(id).meaning);
    match (meaning(0), meaning(1)) {
        (Some(Meaning::Runtime { operator_new: false }), Some(Meaning::Call(_))) => {
            Allocator::Malloc
        }
        (Some(Meaning::Call(_)), _) | (_, Some(Meaning::Call(_))) => Allocator::Hintable,
        _ => Allocator::Foreign,
    }
}
