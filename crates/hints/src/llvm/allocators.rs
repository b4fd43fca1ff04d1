//! The calls that allocate with `operator new`, and that clang still never hints.
//!
//! `MemProfUsePass` looks for a context at its innermost frame, and only in a call of a plain
//! global `operator new`.

use memfleet_merge::Program;
use memfleet_model::{CallId, CallTraits};

use crate::binary::Operator;

/// Why a context's innermost call is not the `new` that clang would hint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MisplacedNew {
    /// It is inside an `operator new` that the program defines.
    InOwnOperator,
    /// It is inside a stand-in for a hot/cold operator, which the source calls with its own hint.
    InHintedOperator,
    /// It calls a wrapper that ends in a tail call of `operator new`.
    BehindTailCall,
}

impl MisplacedNew {
    pub fn of(program: &Program, call: CallId) -> Option<Self> {
        let call = program.call(call);
        let names = call.frames.iter().map(|frame| program.place(frame.location()).name);
        match names.filter_map(|name| Operator::named(name.as_bytes())).next_back() {
            Some(operator) if operator.takes_hint => Some(Self::InHintedOperator),
            Some(_) => Some(Self::InOwnOperator),
            None => {
                call.traits.contains(CallTraits::TAIL_CALLS_NEW).then_some(Self::BehindTailCall)
            }
        }
    }
}
