//! Turns a stack of symbolized addresses into steps, and notes what was lost on the way.

use foldhash::HashSet;
use memfleet_model::{Allocator, CallTraits, NoFrameReason, Step};

use super::addresses::{AddressKind, Addresses, SkippedFrames, Symbolized};
use super::rebase::ModuleId;
use crate::symbolize::CallTarget;

/// A module whose code gave no frames, and the reason.
pub(super) type FramelessCode = (ModuleId, NoFrameReason);

/// What a stack loses in symbolization, and why. A program has few distinct values of this.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct StackLoss {
    pub allocator: Allocator,
    /// Where the block was allocated, if the stack has no frame at all.
    pub unattributed: Option<FramelessCode>,
    /// The code whose frames are missing from it, sorted.
    pub missing: Vec<FramelessCode>,
    /// A module on the stack whose files cannot be read.
    pub failed: Option<ModuleId>,
    /// Whether its outermost PC has frames. A whole stack ends in the C library or the runtime.
    pub open_ended: bool,
}

impl StackLoss {
    /// Overwrites `self` and `steps` with the loss and the steps of `stack`, and adds the calls
    /// under which tail calls have removed frames to `skipped`.
    #[inline]
    pub fn trace(
        &mut self,
        stack: &[u32],
        addresses: &Addresses,
        steps: &mut Vec<Step>,
        skipped: &mut HashSet<SkippedFrames>,
    ) {
        steps.clear();
        self.missing.clear();
        self.failed = None;
        let mut inner_module = None;
        let (mut missing_inside, mut inner_function) = (0, None);
        for (position, &id) in stack.iter().enumerate() {
            let address = addresses.get(id);
            match address.kind {
                AddressKind::Call(call) => {
                    let innermost = steps.is_empty();
                    address.note_role(match innermost {
                        true => CallTraits::OUTER_CALL_SITE,
                        false => CallTraits::CALL_SITE,
                    });
                    let follows_inner = inner_module == Some(address.module);
                    steps.push(Step::new(call, !innermost && !follows_inner));
                    if let (CallTarget::Function(target), Some(callee)) =
                        (address.ends.target, inner_function)
                        && target != callee
                        && follows_inner
                    {
                        skipped.insert(SkippedFrames { call: id, target, callee });
                    }
                    inner_function = address.ends.function;
                    (inner_module, missing_inside) = (Some(address.module), self.missing.len());
                    continue;
                }
                // The first PC is the allocator's, even where the runtime is a library of its own.
                AddressKind::NoFrames(cause) if position > 0 => {
                    self.missing.push((address.module, cause))
                }
                AddressKind::NoFrames(_) | AddressKind::Runtime { .. } => {}
                AddressKind::Failed => self.failed = Some(address.module),
            }
            inner_module = None;
        }
        self.open_ended = inner_module.is_some();
        self.allocator = allocator(stack, addresses);
        if let [allocator, call, ..] = *stack {
            note_tail_call_of_new(addresses.get(allocator), addresses.get(call));
        }
        self.unattributed = steps.is_empty().then(|| {
            self.missing.first().copied().unwrap_or((ModuleId::NONE, NoFrameReason::NoModule))
        });
        self.forget_expected_outer_frames(missing_inside);
    }

    /// Every stack ends in start-up code without frames. That is a loss only if a fault in
    /// the debug info hid them.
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
    pub fn fault(&self) -> Option<FramelessCode> {
        let in_executable = |&spot: &_| spot == (ModuleId::EXECUTABLE, NoFrameReason::NoDebugInfo);
        let named = self.missing.iter().copied().find(|&(_, cause)| cause.is_fault());
        named.or(self.unattributed.filter(in_executable))
    }
}

/// A wrapper that tail-calls `operator new` leaves its caller as the innermost frame.
#[inline]
fn note_tail_call_of_new(allocator: &Symbolized, call: &Symbolized) {
    let is_same_module = allocator.module == call.module;
    let calls_other = match call.ends.target {
        CallTarget::Function(target) => {
            !is_same_module || allocator.ends.function.is_some_and(|it| it != target)
        }
        CallTarget::Import => is_same_module,
        CallTarget::Pointer => true,
        CallTarget::Unknown => false,
    };
    if calls_other && matches!(allocator.kind, AddressKind::Runtime { operator_new: true }) {
        call.note_role(CallTraits::TAIL_CALLS_NEW);
    }
}

#[inline]
fn allocator(stack: &[u32], addresses: &Addresses) -> Allocator {
    let kind = |position: usize| stack.get(position).map(|&id| addresses.get(id).kind);
    match (kind(0), kind(1)) {
        (Some(AddressKind::Runtime { operator_new: false }), Some(AddressKind::Call(_))) => {
            Allocator::Malloc
        }
        (Some(AddressKind::Call(_)), _) | (_, Some(AddressKind::Call(_))) => Allocator::Hintable,
        _ => Allocator::Foreign,
    }
}
