//! Each context's type, derived once for both the export and the prediction.

use std::ops::{AddAssign, Index};
use std::sync::OnceLock;

use memfleet_memprof::{AllocType, Thresholds};
use memfleet_merge::Program;
use memfleet_model::{CallId, ContextId};
use rayon::prelude::*;

use crate::llvm::allocators::MisplacedNew;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ContextLabel {
    pub alloc_type: AllocType,
    /// Whether the context ever allocated with an `operator new` that the compiler sees.
    pub hintable: bool,
    pub bytes: u128,
}

impl ContextLabel {
    pub fn is_cold(self) -> bool {
        self.alloc_type == AllocType::Cold
    }

    pub fn bytes_by_type(self) -> BytesByType {
        let cold = if self.is_cold() { self.bytes } else { 0 };
        BytesByType { cold, not_cold: self.bytes - cold }
    }
}

/// The labels of a program's contexts, in their order.
pub(crate) struct LabelTable(pub Vec<ContextLabel>);

impl LabelTable {
    pub fn new(program: &Program, thresholds: &Thresholds) -> Self {
        // Few calls allocate, and each does so for many contexts.
        let known = vec![OnceLock::new(); program.calls()];
        let is_new = |call: CallId| {
            *known[call.0 as usize].get_or_init(|| MisplacedNew::of(program, call).is_none())
        };
        let label = |context| {
            let innermost = program.stack(ContextId(context)).next().expect("stacks are not empty");
            let measured = program.measurement(ContextId(context));
            ContextLabel {
                alloc_type: thresholds.classify(measured.usage),
                hintable: (measured.hintable_bytes > 0 || measured.usage.bytes == 0)
                    && is_new(innermost.call()),
                bytes: measured.usage.bytes,
            }
        };
        Self((0..program.contexts() as u32).into_par_iter().map(label).collect())
    }

    /// The bytes of all contexts.
    pub fn bytes(&self) -> BytesByType {
        self.0.iter().map(|label| label.bytes_by_type()).sum()
    }
}

impl Index<ContextId> for LabelTable {
    type Output = ContextLabel;

    fn index(&self, context: ContextId) -> &ContextLabel {
        &self.0[context.0 as usize]
    }
}

/// The bytes of a group of contexts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BytesByType {
    pub cold: u128,
    pub not_cold: u128,
}

impl BytesByType {
    pub fn total(self) -> u128 {
        self.cold.saturating_add(self.not_cold)
    }
}

impl AddAssign for BytesByType {
    fn add_assign(&mut self, other: Self) {
        self.cold = self.cold.saturating_add(other.cold);
        self.not_cold = self.not_cold.saturating_add(other.not_cold);
    }
}

impl std::iter::Sum for BytesByType {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}
