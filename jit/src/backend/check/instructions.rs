//! What instructions do to the facts. A move copies names. For all else, `iced_x86` tells what is read and written.

use bromo_runtime::memory::Address;
use bromo_runtime::stack::Slot;
use iced_x86::{Code, OpAccess};
use smallvec::{SmallVec, smallvec};

use super::facts::{Name, Place, QUARTERS};
use super::{Checker, Flow, Verdict};
use crate::arch::x64::asm::listing::{Label, Pooled};
use crate::arch::x64::asm::operands::{
    Base, Mem, Operand, RAX, RBX, RCX, RDX, RSI, RSP, Register, SCRATCH_XMM, Size, THREAD, XMM0, XMM1, ZERO,
    instruction,
};
use crate::opt::op::{Int, Kind, Op, Unary};

type Names = SmallVec<[Name; 4]>;

/// How many bytes a plain move copies.
fn moved_bytes(code: Code) -> Option<u8> {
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
    fn place_of(&self, operand: Operand) -> Option<Place> {
        match operand {
            Operand::Register(register) | Operand::Part(register, _) => Some(Place::of(register)),
            Operand::Memory(Mem { base: Base::Frame, offset, .. }) => Some(Place::Slot(Slot(offset))),
            // A fence adds zero to a word below the frame.
            Operand::Memory(Mem { base: Base::Register(RSP), offset, .. }) if self.op() != Op::Fence => {
                Some(Place::Slot(Slot(self.sites.floor.0 + offset)))
            }
            _ => None,
        }
    }

    /// Notes the inputs that are at `place` as read, and says whether there are any.
    fn note_inputs_at(&mut self, place: Place) -> bool {
        let found: SmallVec<[_; 4]> =
            self.inputs.iter().copied().filter(|&input| self.holds(place, input)).collect();
        found.iter().for_each(|&input| self.facts.add(Place::Read, Name::Value(input)));
        !found.is_empty()
    }

    pub(super) fn read(&mut self, place: Place) -> Verdict {
        if self.note_inputs_at(place) || self.facts.has(place, Name::Scratch) {
            return Ok(());
        }
        Err(self.complaint(place, format_args!("one of {:?}", self.inputs)))
    }

    pub(super) fn read_flags(&self) -> Verdict {
        if self.facts.has(Place::Flags, Name::Scratch) { Ok(()) } else { Err("the flags are lost".into()) }
    }

    fn check_writable(&self, place: Place) -> Verdict {
        let is_writable = match place {
            Place::Register(RSP, _) => self.op() == Op::Return,
            Place::Register(ZERO | THREAD, _) => false,
            Place::Slot(slot) => {
                slot >= self.sites.floor && slot != Slot::RETURN_ADDRESS && slot != Slot::LINK
            }
            _ => true,
        };
        if is_writable { Ok(()) } else { Err(format!("{place:?} is not the allocator's to write")) }
    }

    pub(super) fn instruction(&mut self, code: Code, size: Size, operands: &[Operand]) -> Verdict<Flow> {
        let (graph, node) = (self.graph, &self.graph[self.step.node]);
        match (code, operands) {
            (_, &[to, from])
                if let Some(bytes) = moved_bytes(code)
                    && self.try_move(bytes, to, from)? => {}
            (Code::VEX_Vxorps_xmm_xmm_xmmm128, &[Operand::Register(to), a, b]) if a == b => {
                self.facts.write(Place::of(to));
                self.facts.add(Place::of(to), Name::Bits(0));
            }
            (Code::VEX_Vzeroupper, _) => {
                self.facts.retain(|place, _| !matches!(place, Place::Register(_, 2..)))
            }
            (Code::Push_r64, &[Operand::Register(from)]) => {
                self.pushed.push(self.facts.names(Place::of(from)).collect())
            }
            (Code::Pop_r64, &[Operand::Register(to)]) => {
                let names = self.pushed.pop().ok_or("nothing has been pushed")?;
                self.facts.clear(Place::of(to));
                names.into_iter().for_each(|name| self.facts.add(Place::of(to), name));
            }
            (Code::Call_rm64, _) => self.call_java()?,
            (Code::Ud2, _) => return Ok(Flow::Ends),
            (Code::Retnq, _) => {
                node.args.iter().try_for_each(|&result| self.expect(Place::of(RAX), result))?;
                return Ok(Flow::Ends);
            }
            (Code::Jmp_rm64, _) => {
                self.compute(code, size, operands)?;
                let successors = &graph[node.block.expect("a step is of a block")].successors;
                successors.iter().try_for_each(|to| self.jump(Label(to.0)))?;
                return Ok(Flow::Ends);
            }
            _ => self.compute(code, size, operands)?,
        }
        Ok(Flow::Continues)
    }

    /// `None` if it is not a constant.
    fn constant_at(&self, operand: Operand) -> Option<Name> {
        match operand {
            Operand::Immediate(bits) => Some(Name::Bits(bits as u64)),
            Operand::Memory(Mem { base: Base::Register(ZERO), index: None, offset }) => {
                Some(Name::Cell(offset as u32))
            }
            Operand::Memory(Mem { base: Base::Pool, offset, .. }) => {
                match self.program.pool[offset as usize / size_of::<u32>()..] {
                    [Pooled::Word(low), Pooled::Word(high), ..] => {
                        Some(Name::Bits(u64::from(high) << 32 | u64::from(low)))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// What is left of a name once so many bytes of it are moved to `to`.
    fn moved(&self, name: Name, bytes: u8, to: Place) -> Option<Name> {
        let is_word = match name {
            Name::Scratch => return Some(name),
            // A slot is written whole.
            _ if bytes == 4 && matches!(to, Place::Slot(_)) => return None,
            Name::Bits(bits) => {
                return Some(Name::Bits(if bytes == 4 { u64::from(bits as u32) } else { bits }));
            }
            Name::Value(value) => Size::of(self.graph[value].kind) == Size::Word,
            Name::Cell(_) => true,
            Name::Quarter(..) => false,
        };
        // Only a move of four bytes clears the upper half of a general register.
        let is_general = matches!(to, Place::Register(register, _) if !register.is_xmm());
        let survives = if is_word { bytes == 4 || !is_general } else { bytes >= 8 };
        survives.then_some(name)
    }

    /// Says whether it is a move within registers, slots and constants, and not the node's own work.
    fn try_move(&mut self, bytes: u8, to: Operand, from: Operand) -> Verdict<bool> {
        let Some(to) = self.place_of(to) else { return Ok(false) };
        let parts: SmallVec<[Names; QUARTERS as usize]> = match (self.place_of(from), self.constant_at(from))
        {
            (Some(from), _) => {
                let cuts = matches!(self.op(), Op::Unary(Unary::Truncate) | Op::Int(Int::And))
                    && self
                        .inputs
                        .iter()
                        .any(|&input| self.graph[input].kind == Kind::Wide && self.holds(from, input));
                if bytes == 4 && cuts {
                    return Ok(false);
                }
                (0..bytes.div_ceil(8)).map(|part| self.facts.names(from.quarter(part)).collect()).collect()
            }
            (_, Some(constant)) => smallvec![smallvec![constant, Name::Scratch]],
            _ => return Ok(false),
        };
        for part in 0..bytes.div_ceil(8) {
            self.check_writable(to.quarter(part))?;
            self.facts.clear(to.quarter(part));
        }
        for (part, names) in (0..).zip(parts) {
            for name in names {
                if let Some(name) = self.moved(name, bytes, to) {
                    self.facts.add(to.quarter(part), name);
                }
            }
        }
        Ok(true)
    }

    fn compute(&mut self, code: Code, size: Size, operands: &[Operand]) -> Verdict {
        let made = instruction(code, size, operands, self.sites.floor);
        let info = self.decoder.info(&made);
        let registers = info.used_registers().iter();
        let mut accesses: SmallVec<[(Place, OpAccess); 8]> = registers
            .filter_map(|used| Some((Place::of(register_of(used.register())?), used.access())))
            .collect();
        let memory = (0..).zip(operands).find(|(_, operand)| matches!(operand, Operand::Memory(_)));
        let memory = memory.map(|(number, &operand)| (operand, info.op_access(number)));
        accesses.extend(memory.and_then(|(operand, access)| Some((self.place_of(operand)?, access))));

        // As in `xor r, r`, whose result does not depend on the register.
        let is_zeroing = memory.is_none()
            && made.rflags_read() == 0
            && !accesses.iter().any(|&(_, access)| is_read(access));
        if is_zeroing && let Some(place) = operands.last().and_then(|&operand| self.place_of(operand)) {
            self.note_inputs_at(place);
        }
        if made.rflags_read() != 0 {
            self.read_flags()?;
        }
        for &(place, access) in &accesses {
            if is_read(access) && !matches!(place, Place::Register(RSP | ZERO | THREAD, _)) {
                self.read(place)?;
            }
        }
        for &(place, access) in &accesses {
            if is_written(access) {
                self.check_writable(place)?;
                self.facts.write(place);
            }
        }
        match made.rflags_modified() {
            0 => {}
            _ if is_zeroing => self.facts.clear(Place::Flags),
            _ => self.facts.write(Place::Flags),
        }
        // A node that stores a reference stores no other byte.
        if code == Code::Mov_rm8_imm8 {
            self.facts.write(Place::Card);
        }
        Ok(())
    }

    fn clobber_registers(&mut self) {
        self.facts.retain(|place, _| !matches!(place, Place::Register(..) | Place::Flags));
    }

    fn call_java(&mut self) -> Verdict {
        let (graph, floor) = (self.graph, self.sites.floor);
        let mut args = &graph[self.step.node].args[..];
        match (self.op(), args) {
            (Op::Call(None), [passed @ .., method]) => {
                self.expect(Place::of(RBX), *method)?;
                args = passed;
            }
            (Op::Call(Some(callee)), _) if self.facts.has(Place::of(RBX), Name::Bits(callee.0.to_bits())) => {
            }
            _ => return Err(self.complaint(Place::of(RBX), "the callee")),
        }
        // The last argument ends at the floor, and a value of two slots lies in the upper one.
        let mut end = floor;
        for &arg in args.iter().rev() {
            end = end.next(-(graph[arg].kind.slots() as i32));
            self.expect(Place::Slot(end.next(1)), arg)?;
        }
        // They are the callee's locals.
        self.facts.retain(|place, _| !matches!(place, Place::Slot(slot) if slot < end));
        self.clobber_registers();
        Ok(())
    }

    /// The effects are those that [`crate::arch::x64::Stubs`] states.
    pub(super) fn call_stub(&mut self, stub: Address) -> Verdict {
        if stub == self.stubs.act {
            self.facts.retain(|place, _| {
                !matches!(
                    place,
                    Place::Register(RAX | SCRATCH_XMM, _) | Place::Register(_, 1..) | Place::Flags
                )
            });
        } else if stub == self.stubs.is_subtype {
            [RAX, RCX].into_iter().try_for_each(|register| self.read(Place::of(register)))?;
            [RAX, RCX, RDX].into_iter().for_each(|register| self.facts.clear(Place::of(register)));
            self.facts.write(Place::Flags);
        } else if stub == self.stubs.function {
            let (parameters, result) =
                if self.op() == Op::Selection { ([RSI, RDX], RAX) } else { ([XMM0, XMM1], XMM0) };
            for (register, &arg) in parameters.into_iter().zip(&self.graph[self.step.node].args) {
                self.expect(Place::of(register), arg)?;
            }
            self.clobber_registers();
            self.facts.write(Place::of(result));
        } else {
            return Err("the checker does not know this stub".into());
        }
        Ok(())
    }
}
