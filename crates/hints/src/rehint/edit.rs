//! Works out the bytes that give one slot another hint, and checks them by decoding.
//!
//! A hinted call gets another constant. Where it has none that can be changed, the call is pointed
//! at a [`Stub`] instead. No instruction moves or changes its length, so return addresses,
//! exception tables and debug info stay true.

use std::collections::BTreeMap;

use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind};

use super::Obstacle;
use crate::binary::{Image, NewForm, Operator, Route, Stub, route_of, with_displacement};
use crate::walk::{HintSlot, Passed};

/// The prefix with which linkers pad a 5-byte call or jump to the length of one through the GOT.
const ADDR32: u8 = 0x67;

/// Bytes that replace as many at an address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Patch {
    pub address: u64,
    pub bytes: Vec<u8>,
}

/// What makes a slot pass a hint.
pub(super) struct Edit {
    /// The constant or the call, unless it is right already.
    pub instruction: Option<Patch>,
    /// The stub that the call then goes to.
    pub stub: Option<Patch>,
    pub passed: Passed,
}

pub(super) struct Editor<'a> {
    image: &'a Image<'a>,
    routes: BTreeMap<Operator, Vec<Route>>,
    stubs: BTreeMap<Stub, u64>,
    /// Unused gaps between functions, the next one last.
    free_places: Vec<u64>,
}

impl<'a> Editor<'a> {
    pub fn new(image: &'a Image<'a>) -> Self {
        let operators = NewForm::all().flat_map(|form| [form.plain(), form.hinted()]);
        let routes = operators.map(|operator| (operator, image.routes_to(operator))).collect();
        let mut editor = Self { image, routes, stubs: BTreeMap::new(), free_places: Vec::new() };
        for (address, stub) in image.stub_places() {
            match stub {
                Some(stub) => editor.stubs.extend([(stub, address)]),
                None => editor.free_places.push(address),
            }
        }
        editor.free_places.reverse();
        editor
    }

    /// Whether the binary defines or imports any hot/cold `operator new`.
    pub fn has_hinted_operator(&self) -> bool {
        self.routes.iter().any(|(operator, routes)| operator.takes_hint && !routes.is_empty())
    }

    /// The edit after which `slot` passes `hint`. A call without a constant of its own is left as
    /// it was compiled if that agrees with `hint` on cold or not.
    pub fn edit(&mut self, slot: &HintSlot, hint: u8) -> Result<Edit, Obstacle> {
        let (compiled, wanted) = (slot.compiled(), Passed::Hint(hint));
        let (call, operator) = (&slot.call.instruction, slot.call.operator);
        let mut edit = Edit { instruction: None, stub: None, passed: wanted };
        match slot.constant {
            _ if compiled == Passed::Computed => return Err(Obstacle::ComputedHint),
            Some(_) if compiled == wanted => {}
            Some(constant) if constant.is_editable => {
                edit.instruction = Some(self.with_immediate(&constant.instruction, hint)?);
            }
            Some(_) => return Err(Obstacle::FixedConstant),
            None if compiled == wanted || !(compiled.is_cold() || wanted.is_cold()) => {
                let put_back = |_| self.retargeted(call, &self.routes[&operator]);
                edit.instruction = slot.call.stub.map(put_back).transpose()?;
                edit.passed = compiled;
            }
            None => {
                let overrides_with = operator.takes_hint.then_some(hint);
                let stub = self.stub(Stub { form: operator.form, overrides_with })?;
                let patch = self.retargeted(call, &[Route::Direct(stub.address)])?;
                edit.instruction = Some(patch).filter(|it| Some(&*it.bytes) != self.bytes_of(call));
                edit.stub = Some(stub);
            }
        }
        Ok(edit)
    }

    fn bytes_of(&self, instruction: &Instruction) -> Option<&'a [u8]> {
        self.image.binary.loaded(&(instruction.ip()..instruction.next_ip()))
    }

    /// The whole immediate is written, since an allocator may count on its upper bits being zero.
    fn with_immediate(&self, old: &Instruction, hint: u8) -> Result<Patch, Obstacle> {
        let width = if old.op1_kind() == OpKind::Immediate8 { 1 } else { 4 };
        let mut bytes = self.bytes_of(old).ok_or(Obstacle::FixedConstant)?.to_vec();
        bytes.truncate(old.len() - width);
        bytes.extend(&u32::from(hint).to_le_bytes()[..width]);
        let is_meant = |new: &Instruction| {
            (new.code(), new.op0_register()) == (old.code(), old.op0_register())
                && new.try_immediate(1).is_ok_and(|value| value == u64::from(hint))
        };
        checked(old, bytes, is_meant).ok_or(Obstacle::FixedConstant)
    }

    /// A call or jump that takes one of `routes`. One through the GOT is preferred where it fits.
    fn retargeted(&self, old: &Instruction, routes: &[Route]) -> Result<Patch, Obstacle> {
        let old_bytes = self.bytes_of(old).unwrap_or_default();
        let through = routes.iter().filter(|route| matches!(route, Route::Through(_)));
        let patch = through.chain(routes).find_map(|&route| {
            let (opcode, target) = match (old_bytes, route) {
                ([0xff, 0x15, ..], Route::Direct(target)) => (vec![ADDR32, 0xe8], target),
                ([0xff, 0x25, ..], Route::Direct(target)) => (vec![ADDR32, 0xe9], target),
                ([ADDR32, 0xe8, ..], Route::Through(slot)) => (vec![0xff, 0x15], slot),
                ([ADDR32, 0xe9, ..], Route::Through(slot)) => (vec![0xff, 0x25], slot),
                ([opcode @ .., _, _, _, _], Route::Direct(target)) => (opcode.to_vec(), target),
                _ => return None,
            };
            let is_meant = |new: &Instruction| {
                new.mnemonic() == old.mnemonic() && route_of(new) == Some(route)
            };
            checked(old, with_displacement(opcode, old.ip(), target)?, is_meant)
        });
        patch.ok_or(Obstacle::ShortCall)
    }

    /// A stub keeps the place that it is first given, whether or not any call comes to use it.
    fn stub(&mut self, stub: Stub) -> Result<Patch, Obstacle> {
        let hinted = stub.form.hinted();
        let &route = self.routes[&hinted].first().ok_or(Obstacle::NoOperator(hinted.name()))?;
        let defines_plain = NewForm::all().any(|form| self.image.defines(form.plain()));
        if stub.overrides_with.is_none() && defines_plain && !self.image.defines(hinted) {
            return Err(Obstacle::OwnOperator);
        }
        let known = self.stubs.get(&stub).copied();
        let address = known.or_else(|| self.free_places.pop()).ok_or(Obstacle::NoPadding)?;
        self.stubs.insert(stub, address);
        let bytes = stub.encode(address, route).ok_or(Obstacle::NoPadding)?;
        let is_meant =
            self.image.stub_in(&bytes, address).is_some_and(|it| it.hint() == stub.hint());
        is_meant.then_some(Patch { address, bytes }).ok_or(Obstacle::NoPadding)
    }
}

/// The patch that puts `bytes` in place of `old`, if they are one instruction of the same length.
fn checked(
    old: &Instruction,
    bytes: Vec<u8>,
    is_meant: impl Fn(&Instruction) -> bool,
) -> Option<Patch> {
    let new = Decoder::with_ip(64, &bytes, old.ip(), DecoderOptions::NONE).decode();
    let fits = new.len() == old.len() && bytes.len() == old.len();
    (fits && is_meant(&new)).then_some(Patch { address: old.ip(), bytes })
}
