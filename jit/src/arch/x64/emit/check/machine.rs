//! What machine instructions and stubs do to the state. A move copies contents. For all else, `iced_x86` tells what is
//! read and written.

use bromo_runtime::memory::Address;
use bromo_runtime::stack::Slot;
use iced_x86::{Code, OpAccess};
use smallvec::SmallVec;

use super::state::{Content, Location};
use super::{Checker, Flow};
use crate::arch::x64::asm::listing::Pooled;
use crate::arch::x64::asm::operands::{
    Base, Mem, Operand, RAX, RBX, RCX, RDX, RSI, RSP, Register, SCRATCH_XMM, Size, THREAD, XMM0, XMM1, ZERO,
    instruction,
};
use crate::backend::allocation::Step;
use crate::backend::check::Verdict;
use crate::backend::lir::{Leaf, Op, Unary};

/// How many bytes a plain move copies.
fn moved_bytes(code: Code) -> Option<i32> {
    use Code::*;
    match code {
        Mov_r32_rm32 | Mov_rm32_r32 | Mov_r32_imm32 | Mov_rm32_imm32 => Some(4),
        VEX_Vmovd_xmm_rm32 | VEX_Vmovd_rm32_xmm => Some(4),
        Mov_r64_rm64 | Mov_rm64_r64 | Mov_r64_imm64 | Mov_rm64_imm32 => Some(8),
        VEX_Vmovq_xmm_rm64 | VEX_Vmovq_rm64_xmm => Some(8),
        VEX_Vmovaps_xmm_xmmm128 => Some(16),
        VEX_Vmovaps_ymm_ymmm256 | VEX_Vmovups_ymm_ymmm256 | VEX_Vmovups_ymmm256_ymm => Some(32),
        _ => None,
    }
}

fn register_of(named: iced_x86::Register) -> Option<Register> {
    let number = named.full_register().number() as u8;
    if named.is_gpr() {
        Some(Register(number))
    } else {
        named.is_vector_register().then_some(Register(XMM0.0 + number))
    }
}

/// A write that may not happen passes on what was there.
fn is_read(access: OpAccess) -> bool {
    !matches!(access, OpAccess::None | OpAccess::NoMemAccess | OpAccess::Write)
}

fn is_written(access: OpAccess) -> bool {
    !matches!(access, OpAccess::None | OpAccess::NoMemAccess | OpAccess::Read | OpAccess::CondRead)
}

impl Checker<'_> {
    /// `None` for an immediate, and for memory outside the frame.
    fn location_of(&self, operand: Operand) -> Option<Location> {
        match operand {
            Operand::Register(register) | Operand::Part(register, _) => Some(Location::Register(register)),
            Operand::Memory(Mem { base: Base::Frame, offset, .. }) => Some(Location::Slot(Slot(offset))),
            // A fence adds zero to a word below the frame.
            Operand::Memory(Mem { base: Base::Register(RSP), offset: offset @ 0.., .. }) => {
                Some(Location::Slot(Slot(self.emitted.floor.0 + offset)))
            }
            _ => None,
        }
    }

    /// Notes the input that is at `location` as read, and says whether there is one.
    fn note_input_at(&mut self, location: Location) -> bool {
        let Content::Copy { of, bytes } = self.state.get(location) else { return false };
        let is_input = self.inputs.iter().any(|&(input, size)| input == of && bytes >= size);
        if is_input {
            self.state.unread.retain(|input| *input != of);
        }
        is_input
    }

    pub(super) fn read(&mut self, location: Location) -> Verdict {
        if self.note_input_at(location) || self.state.get(location).is_made_here() {
            return Ok(());
        }
        Err(format!("{location:?} is read, but holds {:?}", self.state.get(location)))
    }

    pub(super) fn read_flags(&self) -> Verdict {
        if self.state.has_flags { Ok(()) } else { Err("the flags are lost".into()) }
    }

    /// Registers are checked at the end, since some are put back.
    fn write(&mut self, location: Location, content: Content) -> Verdict {
        let is_writable = match (location, self.step) {
            (Location::Register(RSP), _) => self.op() == Some(Op::Return),
            (Location::Register(register), _) => register != ZERO && register != THREAD,
            (_, Step::Move(step)) => {
                let parts = (step.kind.bytes() / Slot::SIZE).max(1);
                self.location(step.to)
                    .is_some_and(|to| (0..parts).any(|part| to.part(part) == Some(location)))
            }
            (_, Step::Instruction(_)) => false,
        };
        if !is_writable {
            return Err(format!("{location:?} is not the step's to write"));
        }
        self.state.set(location, content);
        Ok(())
    }

    pub(super) fn machine_instruction(
        &mut self,
        code: Code,
        size: Size,
        operands: &[Operand],
    ) -> Verdict<Flow> {
        let op = self.op();
        match (code, operands) {
            (_, &[to, from])
                if let Some(bytes) = moved_bytes(code)
                    && op != Some(Op::Unary(Unary::Truncate))
                    && let Some((to, content)) = self.location_of(to).zip(self.content_of(from)) =>
            {
                // A slot is written whole, so that any load of it is quick.
                let is_partial = bytes < Slot::SIZE && matches!(to, Location::Slot(_));
                self.write(to, if is_partial { Content::Unknown } else { content.cut(bytes) })?;
            }
            (Code::VEX_Vxorps_xmm_xmm_xmmm128, &[Operand::Register(to), a, b]) if a == b => {
                self.write(Location::Register(to), Content::Bits(0))?;
            }
            (Code::VEX_Vzeroupper, _) if op == Some(Op::EndVectors) => {}
            (Code::Push_r64, &[Operand::Register(from)]) => {
                let content = self.state.get(Location::Register(from));
                self.state.pushed.push(content);
            }
            (Code::Pop_r64, &[Operand::Register(to)]) => {
                let content = self.state.pushed.pop().ok_or("nothing has been pushed")?;
                self.write(Location::Register(to), content)?;
            }
            (Code::Call_rm64, _) if op == Some(Op::Call) => {
                self.expect_inputs(&[RBX])?;
                self.clobber_all();
                self.state.has_called = true;
            }
            (Code::Ud2, _) => return Ok(Flow::Ends),
            (Code::Retnq, _) if op == Some(Op::Return) => {
                self.expect_inputs(&[RAX][..self.inputs.len()])?;
                return Ok(Flow::Ends);
            }
            (Code::Jmp_rm64, _) if matches!(op, Some(Op::TableSwitch(_))) => {
                self.compute(code, size, operands)?;
                self.end_instruction()?;
                return Ok(Flow::Ends);
            }
            _ => self.compute(code, size, operands)?,
        }
        Ok(Flow::Continues)
    }

    /// `None` for memory that is no slot and no constant.
    fn content_of(&self, operand: Operand) -> Option<Content> {
        match operand {
            Operand::Immediate(bits) => Some(Content::Bits(bits)),
            Operand::Memory(Mem { base: Base::Register(ZERO), index: None, offset }) => {
                Some(Content::original(Location::Cell(offset as u32)))
            }
            Operand::Memory(Mem { base: Base::Pool, offset, .. }) => {
                match self.emitted.listing.pool[offset as usize / size_of::<u32>()..] {
                    [Pooled::Word(low), Pooled::Word(high), ..] => {
                        Some(Content::Bits(i64::from(high) << 32 | i64::from(low)))
                    }
                    _ => None,
                }
            }
            _ => Some(self.state.get(self.location_of(operand)?)),
        }
    }

    fn compute(&mut self, code: Code, size: Size, operands: &[Operand]) -> Verdict {
        let made = instruction(code, size, operands, self.emitted.floor);
        let info = self.decoder.info(&made);
        let registers = info.used_registers().iter();
        let mut accesses: SmallVec<[(Location, OpAccess); 8]> = registers
            .filter_map(|used| Some((Location::Register(register_of(used.register())?), used.access())))
            .collect();
        let memory = (0..).zip(operands).find(|(_, operand)| matches!(operand, Operand::Memory(_)));
        let memory = memory.map(|(number, &operand)| (operand, info.op_access(number)));
        accesses.extend(memory.and_then(|(operand, access)| Some((self.location_of(operand)?, access))));

        // As in `xor r, r`, whose result does not depend on the register.
        let is_zeroing = memory.is_none()
            && made.rflags_read() == 0
            && !accesses.iter().any(|&(_, access)| is_read(access));
        if is_zeroing && let Some(location) = operands.last().and_then(|&operand| self.location_of(operand)) {
            self.note_input_at(location);
        }
        if made.rflags_read() != 0 {
            self.read_flags()?;
        }
        for &(location, access) in &accesses {
            if is_read(access) && !matches!(location, Location::Register(RSP | ZERO | THREAD)) {
                self.read(location)?;
            }
        }
        for &(location, access) in &accesses {
            if is_written(access) {
                self.write(location, Content::Computed)?;
            }
        }
        if made.rflags_modified() != 0 {
            self.state.has_flags = !is_zeroing;
        }
        Ok(())
    }

    /// The registers must hold the step's inputs, in order.
    fn expect_inputs(&mut self, registers: &[Register]) -> Verdict {
        for (index, &register) in registers.iter().enumerate() {
            let location = Location::Register(register);
            let wanted = self.inputs.get(index).map(|&(input, _)| input);
            if !matches!(self.state.get(location), Content::Copy { of, .. } if Some(of) == wanted) {
                return Err(format!("{register:?} should hold the input at {wanted:?}"));
            }
            self.read(location)?;
        }
        Ok(())
    }

    fn clobber(&mut self, registers: impl IntoIterator<Item = Register>) {
        for register in registers {
            self.state.set(Location::Register(register), Content::Unknown);
        }
        self.state.has_flags = false;
    }

    fn clobber_all(&mut self) {
        self.clobber(Register::allocatable().chain([RAX, SCRATCH_XMM]));
    }

    /// The effects are those that [`crate::arch::x64::Stubs`] states.
    pub(super) fn call_stub(&mut self, stub: Address) -> Verdict {
        let stubs = self.source.stubs;
        if stub == stubs.act {
            self.clobber([RAX, SCRATCH_XMM]);
            self.state.has_called = true;
        } else if stub == stubs.remember {
            self.clobber([RAX]);
        } else if stub == stubs.load_filtered {
            self.clobber([]);
            self.state.set(Location::Register(RAX), Content::Computed);
        } else if stub == stubs.is_subtype {
            self.read(Location::Register(RAX))?;
            self.read(Location::Register(RCX))?;
            self.clobber([RAX, RCX, RDX]);
            self.state.has_flags = true;
        } else if stub == stubs.function
            && let Some(Op::CallLeaf(leaf)) = self.op()
        {
            let (parameters, result) =
                if leaf == Leaf::Selection { ([RSI, RDX], RAX) } else { ([XMM0, XMM1], XMM0) };
            self.read(Location::Register(RAX))?;
            self.expect_inputs(&parameters)?;
            self.clobber_all();
            self.state.set(Location::Register(result), Content::Computed);
        } else {
            return Err("the checker does not expect this stub".into());
        }
        Ok(())
    }
}
