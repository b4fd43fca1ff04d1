//! The two instructions through which `rehint` gives a hint to a call that has no constant for it.
//!
//! ```text
//! for a plain `new`     xor %esi,%esi      jmp operator new(size_t, __hot_cold_t)
//! for a hinted one      mov $HINT,%sil     jmp operator new(size_t, __hot_cold_t)
//! ```
//!
//! A stub jumps, so the operator returns and throws straight into the caller. Its first
//! instruction tells a later run what the call was, so that the call can be put back.

use iced_x86::{Code, Instruction, Register};

use super::operators::NewForm;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Stub {
    pub form: NewForm,
    /// The hint that replaces a hinted call's own. `None` makes a plain call cold.
    pub overrides_with: Option<u8>,
}

/// How code reaches a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// By its address, or that of its PLT entry.
    Direct(u64),
    /// Through this slot of the global offset table.
    Through(u64),
}

impl Stub {
    /// No stub is longer.
    pub const MAX_LEN: u64 = 9;

    pub fn hint(self) -> u8 {
        self.overrides_with.unwrap_or(0)
    }

    /// The stub that starts with `first` and then jumps to the hinted operator of `form`.
    pub(super) fn starting_with(first: &Instruction, form: NewForm) -> Option<Self> {
        let register = first.op0_register();
        let overrides_with = match first.code() {
            Code::Xor_rm32_r32 if register == first.op1_register() => None,
            Code::Mov_r8_imm8 => Some(first.immediate8()),
            _ => return None,
        };
        (register.full_register() == form.hint_register()).then_some(Self { form, overrides_with })
    }

    /// Its code at `address`, unless the operator is beyond the reach of a jump.
    pub fn encode(self, address: u64, operator: Route) -> Option<Vec<u8>> {
        let register = self.form.hint_register();
        let number = register.number() as u8;
        let mut code = match self.overrides_with {
            None => vec![0x31, 0xc0 | number << 3 | number],
            Some(hint) if register == Register::RSI => vec![0x40, 0xb0 | number, hint],
            Some(hint) => vec![0xb0 | number, hint],
        };
        let (opcode, target): (&[u8], _) = match operator {
            Route::Direct(target) => (&[0xe9], target),
            Route::Through(slot) => (&[0xff, 0x25], slot),
        };
        code.extend(opcode);
        with_displacement(code, address, target)
    }
}

/// Ends code that starts at `address` with the 32-bit distance from its end to `target`.
pub(crate) fn with_displacement(mut code: Vec<u8>, address: u64, target: u64) -> Option<Vec<u8>> {
    let end = address + code.len() as u64 + 4;
    code.extend(i32::try_from(target.wrapping_sub(end) as i64).ok()?.to_le_bytes());
    Some(code)
}
