//! Follows a register through one function: back to what sets it, and on to what reads it.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use iced_x86::{
    FlowControl, Instruction, InstructionInfoFactory, InstructionInfoOptions, Mnemonic, OpAccess,
    OpKind, Register,
};

use super::image::is_padding;

const CALLEE_SAVED: [Register; 6] =
    [Register::RBX, Register::RBP, Register::R12, Register::R13, Register::R14, Register::R15];

/// What an instruction puts into a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RegisterValue {
    Constant(u64),
    /// The content of this address.
    Loaded(u64),
    Unknown,
}

/// The instructions of one function, entry first. Instructions are known by their place here.
pub(super) struct ControlFlow<'a> {
    code: &'a [Instruction],
    edges: OnceCell<Edges>,
}

struct Edges {
    by_address: HashMap<u64, usize>,
    /// By instruction: the direct jumps to it.
    jumps_to: HashMap<usize, Vec<usize>>,
    indirect_jumps: Vec<usize>,
}

/// How an instruction uses a register.
#[derive(Default)]
struct RegisterUse {
    reads: bool,
    writes: bool,
}

impl<'a> ControlFlow<'a> {
    pub fn new(code: &'a [Instruction]) -> Self {
        Self { code, edges: OnceCell::new() }
    }

    fn edges(&self) -> &Edges {
        self.edges.get_or_init(|| {
            let by_address = self.code.iter().map(Instruction::ip).zip(0..).collect();
            let mut edges =
                Edges { by_address, jumps_to: HashMap::default(), indirect_jumps: Vec::new() };
            for (at, instruction) in self.code.iter().enumerate() {
                if instruction.flow_control() == FlowControl::IndirectBranch {
                    edges.indirect_jumps.push(at);
                } else if let Some(&to) = edges.by_address.get(&jump_target(instruction)) {
                    edges.jumps_to.entry(to).or_default().push(at);
                }
            }
            edges
        })
    }

    fn falls_through(&self, at: usize) -> bool {
        use FlowControl::*;
        matches!(self.code[at].flow_control(), Next | ConditionalBranch | Call | IndirectCall)
            && self.code.get(at + 1).is_some_and(|next| next.ip() == self.code[at].next_ip())
    }

    /// Code that nothing else leads to is taken for a case of a jump table.
    fn predecessors(&self, at: usize) -> Vec<usize> {
        let edges = self.edges();
        let jumps_to = |at| edges.jumps_to.get(&at).into_iter().flatten().copied();
        let mut before = (1..=at).rev();
        let is_entered = before.find_map(|next| match self.falls_through(next - 1) {
            true if is_padding(&self.code[next - 1]) => jumps_to(next - 1).next().map(|_| true),
            falls => Some(falls),
        });
        let previous = at.checked_sub(1).filter(|_| is_entered.unwrap_or(true));
        let found: Vec<_> = jumps_to(at).chain(previous).collect();
        if found.is_empty() && at > 0 { edges.indirect_jumps.clone() } else { found }
    }

    /// The values that `register` can have on reaching an instruction, each with the instruction
    /// that makes it. Copies between registers and conditional moves are seen through.
    pub fn values(&self, at: usize, register: Register) -> Vec<(RegisterValue, usize)> {
        let mut info = InstructionInfoFactory::new();
        let (mut values, mut seen) = (Vec::new(), HashSet::default());
        let mut pending = vec![(at, register)];
        while let Some((at, register)) = pending.pop() {
            if !seen.insert((at, register)) {
                continue;
            }
            values.extend((at == 0).then_some((RegisterValue::Unknown, at)));
            for before in self.predecessors(at) {
                let instruction = &self.code[before];
                if is_call(instruction) && !CALLEE_SAVED.contains(&register) {
                    // Compiled code never reads what a call clobbers, so this call cannot return.
                } else if !register_use(&mut info, instruction, register).writes {
                    pending.push((before, register));
                } else if let Some(source) = copied_register(instruction) {
                    pending.push((before, source));
                    let is_conditional = instruction.rflags_read() != 0;
                    pending.extend(is_conditional.then_some((before, register)));
                } else {
                    values.push((self.value_of(before), before));
                }
            }
        }
        values.sort_unstable();
        values.dedup();
        values
    }

    fn value_of(&self, at: usize) -> RegisterValue {
        let instruction = &self.code[at];
        let relative = instruction.is_ip_rel_memory_operand();
        let is_high_byte = (Register::AH..=Register::BH).contains(&instruction.op0_register());
        let value = match instruction.mnemonic() {
            _ if is_high_byte => None,
            Mnemonic::Mov if relative => {
                Some(RegisterValue::Loaded(instruction.ip_rel_memory_address()))
            }
            Mnemonic::Lea if relative => {
                Some(RegisterValue::Constant(instruction.ip_rel_memory_address()))
            }
            Mnemonic::Mov => instruction.try_immediate(1).ok().map(RegisterValue::Constant),
            Mnemonic::Xor if instruction.op0_register() == instruction.op1_register() => {
                Some(RegisterValue::Constant(0))
            }
            // -Oz pushes a small constant and pops it.
            Mnemonic::Pop => (at.checked_sub(1).map(|before| &self.code[before]))
                .filter(|before| before.mnemonic() == Mnemonic::Push)
                .and_then(|push| push.try_immediate(0).ok().map(RegisterValue::Constant)),
            _ => None,
        };
        value.unwrap_or(RegisterValue::Unknown)
    }

    /// Whether the instruction at `definition` moves an immediate into `register`, and nothing but
    /// the call at `call` can read it there. Only then can the immediate be changed safely.
    pub fn is_immediate_only_for(
        &self,
        definition: usize,
        register: Register,
        call: usize,
    ) -> bool {
        let instruction = &self.code[definition];
        let is_move = instruction.mnemonic() == Mnemonic::Mov
            && instruction.op0_register().full_register() == register
            && matches!(instruction.op1_kind(), OpKind::Immediate8 | OpKind::Immediate32);
        let mut info = InstructionInfoFactory::new();
        let (mut pending, mut seen) = (vec![definition + 1], HashSet::default());
        while let Some(at) = pending.pop() {
            if at == call || !seen.insert(at) {
                continue;
            }
            let Some(instruction) = self.code.get(at) else { return false };
            let RegisterUse { reads, writes } = register_use(&mut info, instruction, register);
            let jump = self.edges().by_address.get(&jump_target(instruction));
            match instruction.flow_control() {
                _ if reads => return false,
                // A narrower write leaves part of the constant for later readers.
                FlowControl::Next if writes && instruction.op0_register().size() >= 4 => {}
                FlowControl::Next if self.falls_through(at) => pending.push(at + 1),
                FlowControl::UnconditionalBranch if jump.is_some() => pending.extend(jump),
                FlowControl::ConditionalBranch if jump.is_some() && self.falls_through(at) => {
                    pending.extend(jump.into_iter().copied().chain([at + 1]));
                }
                // Any other call, a return or a jump table may take the register as an argument.
                _ => return false,
            }
        }
        is_move
    }
}

pub(super) fn is_call(instruction: &Instruction) -> bool {
    matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall)
}

/// 0 for anything but a direct jump.
fn jump_target(instruction: &Instruction) -> u64 {
    if is_call(instruction) { 0 } else { instruction.near_branch_target() }
}

/// The source of a move, conditional or not, that keeps the low byte of a register.
fn copied_register(instruction: &Instruction) -> Option<Register> {
    let (mnemonic, source) = (instruction.mnemonic(), instruction.op1_register());
    let is_move = matches!(mnemonic, Mnemonic::Mov | Mnemonic::Movzx | Mnemonic::Movsx)
        || (Mnemonic::Cmova..=Mnemonic::Cmovs).contains(&mnemonic);
    let is_low = |register: Register| !(Register::AH..=Register::BH).contains(&register);
    (is_move && source.is_gpr() && is_low(source) && is_low(instruction.op0_register()))
        .then(|| source.full_register())
}

fn register_use(
    info: &mut InstructionInfoFactory,
    instruction: &Instruction,
    register: Register,
) -> RegisterUse {
    let info = info.info_options(instruction, InstructionInfoOptions::NO_MEMORY_USAGE);
    let mut found = RegisterUse::default();
    for used in info.used_registers().iter().filter(|it| it.register().full_register() == register)
    {
        found.reads |= used.access() != OpAccess::Write;
        found.writes |= !matches!(used.access(), OpAccess::Read | OpAccess::CondRead);
    }
    found
}

#[cfg(test)]
mod tests {
    use iced_x86::Decoder;

    use super::*;

    const MOV_128_ESI: &[u8] = &[0xbe, 0x80, 0, 0, 0];
    const MOV_1_ESI: &[u8] = &[0xbe, 1, 0, 0, 0];
    const CALL: &[u8] = &[0xe8, 0, 1, 0, 0];

    /// The hints that reach the last instruction, and whether each can be changed.
    fn hints(code: &[&[u8]]) -> Vec<(RegisterValue, bool)> {
        let code: Vec<_> = Decoder::with_ip(64, &code.concat(), 0x1000, 0).into_iter().collect();
        let (flow, call) = (ControlFlow::new(&code), code.len() - 1);
        let values = flow.values(call, Register::RSI).into_iter();
        values.map(|(it, at)| (it, flow.is_immediate_only_for(at, Register::RSI, call))).collect()
    }

    #[test]
    fn each_predecessor_of_a_merged_call_has_its_constant() {
        let (je, jmp): (&[u8], &[u8]) = (&[0x74, 8], &[0xeb, 6]);
        let found = hints(&[je, MOV_1_ESI, jmp, &[0x90], MOV_128_ESI, CALL]);
        assert_eq!(
            found,
            [(RegisterValue::Constant(1), true), (RegisterValue::Constant(128), true)]
        );
    }

    #[test]
    fn a_constant_that_is_also_the_size_cannot_be_changed() {
        let (esi_to_edi, edi_to_esi): (&[u8], &[u8]) = (&[0x89, 0xf7], &[0x89, 0xfe]);
        let fixed = [(RegisterValue::Constant(128), false)];
        assert_eq!(hints(&[MOV_128_ESI, esi_to_edi, CALL]), fixed);
        assert_eq!(hints(&[&[0xbf, 0x80, 0, 0, 0], edi_to_esi, CALL]), fixed);
    }

    #[test]
    fn a_constant_that_another_call_may_take_cannot_be_changed() {
        let (je, ret): (&[u8], &[u8]) = (&[0x74, 6], &[0xc3]);
        assert_eq!(hints(&[MOV_1_ESI, je, CALL, ret, CALL]), [(RegisterValue::Constant(1), false)]);
    }

    #[test]
    fn zeroing_and_conditional_moves_are_seen_through() {
        let (xor_eax, cmove_eax_esi): (&[u8], &[u8]) = (&[0x31, 0xc0], &[0x0f, 0x44, 0xf0]);
        let found = hints(&[xor_eax, MOV_128_ESI, cmove_eax_esi, CALL]);
        assert_eq!(
            found,
            [(RegisterValue::Constant(0), false), (RegisterValue::Constant(128), false)]
        );
    }

    #[test]
    fn an_argument_is_unknown() {
        assert_eq!(hints(&[&[0x50], CALL]), [(RegisterValue::Unknown, false)]);
    }
}
