//! The places in a binary that each decide one hint.

use crate::binary::{HintConstant, NewCall};
use crate::llvm::hint_values::{COLD, DEFAULT_COLD};

/// A slot's place among those of a walk.
pub(crate) type SlotId = u32;

/// What the allocator is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Passed {
    /// No hint: the call is of a plain `operator new`.
    Nothing,
    /// This `__hot_cold_t`.
    Hint(u8),
    /// A hint that is computed at run time.
    Computed,
}

impl Passed {
    /// Whether it is one of LLVM's values for cold.
    pub fn is_cold(self) -> bool {
        matches!(self, Self::Hint(COLD | DEFAULT_COLD))
    }

    pub(crate) fn may_be_cold(self) -> bool {
        self.is_cold() || self == Self::Computed
    }
}

/// A call of `operator new` or, where LLVM has merged several calls, one way into that call.
#[derive(Clone, Debug)]
pub(crate) struct HintSlot {
    pub call: NewCall,
    /// The constant that it stands for, unless it stands for the whole call.
    pub constant: Option<HintConstant>,
    pub is_invoke: bool,
}

impl HintSlot {
    /// The slots of a call. How a call is divided does not depend on any value that `rehint` can
    /// change, so every run of it finds the same slots.
    pub fn of(call: &NewCall, is_invoke: bool) -> Vec<Self> {
        let slot = |constant| Self { call: call.clone(), constant, is_invoke };
        let is_whole = |it: &HintConstant| !it.is_editable && it.value == call.constants[0].value;
        match call.stub.is_some() || call.constants.iter().all(is_whole) {
            true => vec![slot(None)],
            false => call.constants.iter().map(|&constant| slot(Some(constant))).collect(),
        }
    }

    /// What the call would pass without a stub.
    pub fn compiled(&self) -> Passed {
        match self.constant.as_ref().or(self.call.constants.first()) {
            Some(constant) => Passed::Hint(constant.value),
            None if self.call.operator.takes_hint => Passed::Computed,
            None => Passed::Nothing,
        }
    }

    pub fn passed(&self) -> Passed {
        self.call.stub.map_or_else(|| self.compiled(), |stub| Passed::Hint(stub.hint()))
    }
}
