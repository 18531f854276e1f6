//! Integer arithmetic.

use super::target::Multiplication;
use super::{Emitter, Operands};
use crate::arch::x64::asm::listing::{Alu, put};
use crate::arch::x64::asm::operands::{Cond, Mem, Operand, RAX, RCX, RDX, Size};
use crate::arch::x64::masm::Shift;
use crate::backend::allocation::Place;
use crate::backend::lir::{Int, Unary};

fn alu(op: Int) -> Alu {
    match op {
        Int::Add => Alu::Add,
        Int::Sub => Alu::Sub,
        Int::And => Alu::And,
        Int::Or => Alu::Or,
        Int::Xor => Alu::Xor,
        _ => unreachable!("{op:?} has instructions of its own"),
    }
}

impl Emitter<'_> {
    /// Sees to it that the result's register holds one input, and gives the other. `None` if that would take a copy.
    fn second_operand(&mut self, it: Operands) -> Option<Operand> {
        let to = it.result();
        if let Some(first) = (0..2).find(|&index| it.input(index) == to.into()) {
            return Some(it.input(1 - first));
        }
        let load = it.placed.inputs.iter().position(|place| matches!(place, Place::Memory(_)))?;
        self.out.mov(it.result_size(), to, it.input(load));
        Some(it.input(1 - load))
    }

    pub(super) fn int(&mut self, op: Int, it: Operands) {
        let (size, to) = (it.input_size(0), it.result());
        match op {
            Int::Shl => put!(
                self.out,
                size,
                VEX_Shlx_r32_rm32_r32 | VEX_Shlx_r64_rm64_r64,
                to,
                it.input(0),
                it.input(1)
            ),
            Int::Shr => put!(
                self.out,
                size,
                VEX_Sarx_r32_rm32_r32 | VEX_Sarx_r64_rm64_r64,
                to,
                it.input(0),
                it.input(1)
            ),
            Int::Ushr => put!(
                self.out,
                size,
                VEX_Shrx_r32_rm32_r32 | VEX_Shrx_r64_rm64_r64,
                to,
                it.input(0),
                it.input(1)
            ),
            Int::Rotate => put!(self.out, size, Rol_rm32_CL | Rol_rm64_CL, to, RCX.part(Size::Byte)),
            Int::MultiplyHigh => {
                self.out.mov(size, RAX, it.input(0));
                put!(self.out, size, Imul_rm64, it.input(1));
            }
            _ => match (op, self.second_operand(it)) {
                (Int::Add, None) => {
                    self.out.lea(size, to, Mem::indexed(it.register(0), it.register(1), 0, 0))
                }
                (_, None) => unreachable!("{op:?} has two addresses"),
                (Int::Mul, Some(other)) => put!(self.out, size, Imul_r32_rm32 | Imul_r64_rm64, to, other),
                (Int::Min | Int::Max, Some(other)) => {
                    let takes_other = if op == Int::Min { Cond::Greater } else { Cond::Less };
                    self.out.alu(Alu::Cmp, size, to, other);
                    put!(self.out, size, (takes_other.choose(size)), to, other);
                }
                (_, Some(other)) => self.out.alu(alu(op), size, to, other),
            },
        }
    }

    pub(super) fn int_immediate(&mut self, op: Int, number: i32, it: Operands) {
        let (size, to, from) = (it.input_size(0), it.result(), it.input(0));
        match op {
            Int::Add if from != to.into() => self.out.lea(size, to, Mem::at(it.register(0), number)),
            Int::And if number == 0xff => {
                put!(self.out, Size::Word, Movzx_r32_rm8, to, from.part(Size::Byte))
            }
            Int::Mul => self.multiply_by(number, it),
            Int::Shl => self.out.shift_by_constant(Shift::Left, size, to, number),
            Int::Shr => self.out.shift_by_constant(Shift::Signed, size, to, number),
            Int::Ushr => self.out.shift_by_constant(Shift::Unsigned, size, to, number),
            Int::Rotate => {
                let to_the_right = -number & if size == Size::Wide { 63 } else { 31 };
                put!(self.out, size, VEX_Rorx_r32_rm32_imm8 | VEX_Rorx_r64_rm64_imm8, to, from, to_the_right);
            }
            _ => self.out.alu(alu(op), size, to, number),
        }
    }

    fn multiply_by(&mut self, factor: i32, it: Operands) {
        let (size, to, from) = (it.input_size(0), it.result(), it.input(0));
        match Multiplication::by(factor.into()) {
            Multiplication::Lea => {
                self.out.lea(size, to, Mem::indexed(it.register(0), it.register(0), factor.ilog2() as u8, 0));
            }
            Multiplication::ShiftAndSubtract => {
                self.out.mov(size, RAX, from);
                self.out.mov(size, to, from);
                self.out.shift_by_constant(Shift::Left, size, to, factor.count_ones() as i32);
                self.out.alu(Alu::Sub, size, to, RAX);
            }
            Multiplication::Imul => {
                put!(self.out, size, Imul_r32_rm32_imm32 | Imul_r64_rm64_imm32, to, from, factor)
            }
        }
    }

    pub(super) fn divide(&mut self, op: Int, may_be_minus_one: bool, it: Operands) {
        let (size, divisor) = (it.input_size(0), it.register(1));
        let done = self.out.label();
        self.out.mov(size, RAX, it.input(0));
        // The least value divided by -1 would raise a signal.
        if may_be_minus_one {
            let negate = self.out.aside(|out| {
                out.negate(size, RAX);
                out.mov(size, RDX, 0);
                out.jump(done);
            });
            self.out.alu(Alu::Cmp, size, divisor, -1);
            self.out.jump_if(Cond::Equal, negate);
        }
        put!(self.out, size, Cdq | Cqo);
        put!(self.out, size, Idiv_rm32 | Idiv_rm64, divisor);
        self.out.bind(done);
        if op == Int::Div {
            self.out.mov(size, RDX, RAX);
        }
    }

    pub(super) fn unary(&mut self, op: Unary, it: Operands) {
        let (size, to, from) = (it.input_size(0), it.result(), it.input(0));
        match op {
            Unary::Neg => self.out.negate(size, to),
            Unary::ReverseBytes => put!(self.out, size, Bswap_r32 | Bswap_r64, to),
            // The upper half is zero already.
            Unary::WidenUnsigned => {}
            Unary::Widen => put!(self.out, Size::Wide, Movsxd_r64_rm32, to, from.part(Size::Word)),
            Unary::Narrow(width) => self.out.load(width, to, from),
            Unary::Truncate => put!(self.out, Size::Word, Mov_r32_rm32, to, from),
            Unary::BitCount => put!(self.out, size, Popcnt_r32_rm32 | Popcnt_r64_rm64, to, from),
            Unary::LeadingZeros => put!(self.out, size, Lzcnt_r32_rm32 | Lzcnt_r64_rm64, to, from),
            Unary::TrailingZeros => put!(self.out, size, Tzcnt_r32_rm32 | Tzcnt_r64_rm64, to, from),
        }
    }

    pub(super) fn compare_longs(&mut self, it: Operands) {
        self.out.alu(Alu::Cmp, Size::Wide, it.input(0), it.input(1));
        self.out.set_three_way(it.result());
    }
}
