//! The calls that one function makes, tail calls included.

use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::image::{Callee, FunctionId, Image, route_of};
use super::operators::Operator;
use super::registers::{ControlFlow, RegisterValue, is_call};
use super::stub::{Route, Stub};

/// What the walk needs of a function's code.
#[derive(Default)]
pub(crate) struct FunctionCode {
    pub calls: Vec<MachineCall>,
    /// Each instruction that takes a function's address, as the guard of a promoted call does.
    pub addresses_taken: Vec<(u64, FunctionId)>,
}

pub(crate) struct MachineCall {
    pub address: u64,
    pub is_tail_call: bool,
    /// Whether it is a conditional jump, which has the location of its condition.
    pub is_conditional: bool,
    pub callee: Callee,
    /// More about a call of `operator new` or of a stub.
    pub new: Option<Box<NewCall>>,
}

/// A call of `operator new`, as the compiler made it.
#[derive(Clone, Debug)]
pub(crate) struct NewCall {
    pub instruction: Instruction,
    pub operator: Operator,
    /// The stub that an earlier `rehint` has put in between.
    pub stub: Option<Stub>,
    /// The constants that can be its hint. Empty if it takes none, or computes it.
    pub constants: Vec<HintConstant>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct HintConstant {
    pub value: u8,
    /// The instruction that makes it.
    pub instruction: Instruction,
    /// Whether that is a move of an immediate which has no other use.
    pub is_editable: bool,
}

impl FunctionCode {
    pub fn decode(image: &Image, id: FunctionId) -> Self {
        let function = &image.functions[id];
        let code: Vec<_> = function.parts.iter().flat_map(|part| image.decode(part)).collect();
        let (flow, mut found) = (ControlFlow::new(&code), Self::default());
        // Once decoding has failed, it may be out of step with the real instructions.
        let is_sound = !code.iter().any(Instruction::is_invalid);
        for (at, instruction) in code.iter().enumerate() {
            let route = route_of(instruction);
            let leaves = match (instruction.flow_control(), route) {
                (FlowControl::Next, _) => {
                    let taken = address_taken(instruction).map(|route| image.symbol_behind(route));
                    if let Some(Some(Callee::Function(id))) = taken {
                        found.addresses_taken.push((instruction.ip(), id));
                    }
                    false
                }
                (FlowControl::Call | FlowControl::IndirectCall, _) => true,
                (FlowControl::IndirectBranch, _) => true,
                (_, Some(Route::Direct(target))) => !function.contains(target),
                _ => false,
            };
            if leaves {
                let route = route.or_else(|| route_in_register(&flow, at, instruction));
                let callee = route.map_or(Callee::Indirect, |route| image.callee(route));
                let new = NewCall::of(callee, &flow, &code, at).filter(|_| is_sound).map(Box::new);
                let (address, is_tail_call) = (instruction.ip(), !is_call(instruction));
                let is_conditional = instruction.flow_control() == FlowControl::ConditionalBranch;
                found.calls.push(MachineCall {
                    address,
                    is_tail_call,
                    is_conditional,
                    callee,
                    new,
                });
            }
        }
        found
    }
}

impl NewCall {
    fn of(callee: Callee, flow: &ControlFlow, code: &[Instruction], at: usize) -> Option<Self> {
        let (operator, stub) = match callee {
            Callee::New(operator) => (operator, None),
            Callee::Stub(stub @ Stub { form, overrides_with }) => {
                (overrides_with.map_or(form.plain(), |_| form.hinted()), Some(stub))
            }
            _ => return None,
        };
        let register = operator.form.hint_register();
        let constant = |(value, definition): (RegisterValue, usize)| match value {
            RegisterValue::Constant(value) => Some(HintConstant {
                value: value as u8,
                instruction: code[definition],
                is_editable: flow.is_immediate_only_for(definition, register, at),
            }),
            _ => None,
        };
        let values = if operator.takes_hint { flow.values(at, register) } else { Vec::new() };
        let constants = values.into_iter().map(constant).collect::<Option<_>>().unwrap_or_default();
        Some(Self { instruction: code[at], operator, stub, constants })
    }
}

/// With `-fno-plt`, a function that calls one import often keeps its address in a register.
fn route_in_register(flow: &ControlFlow, at: usize, call: &Instruction) -> Option<Route> {
    let register = Some(call.op0_register()).filter(|&it| it != Register::None)?;
    let mut values: Vec<_> = flow.values(at, register).into_iter().map(|it| it.0).collect();
    values.dedup();
    match values[..] {
        [RegisterValue::Constant(address)] => Some(Route::Direct(address)),
        [RegisterValue::Loaded(slot)] => Some(Route::Through(slot)),
        _ => None,
    }
}

fn address_taken(instruction: &Instruction) -> Option<Route> {
    let relative =
        instruction.is_ip_rel_memory_operand().then(|| instruction.ip_rel_memory_address());
    match (instruction.mnemonic(), instruction.op1_kind()) {
        (Mnemonic::Lea, _) => relative.map(Route::Direct),
        (Mnemonic::Mov | Mnemonic::Cmp, OpKind::Immediate32 | OpKind::Immediate32to64) => {
            Some(Route::Direct(instruction.immediate(1)))
        }
        (Mnemonic::Mov | Mnemonic::Cmp, _) => relative.map(Route::Through),
        _ => None,
    }
}
