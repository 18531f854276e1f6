//! Integer arithmetic.

use super::Generator;
use crate::arch::x64::asm::listing::{Alu, put};
use crate::arch::x64::asm::operands::{Cond, GENERAL, Mem, Operand, RAX, RCX, RDX, Size};
use crate::opt::ir::Value;
use crate::opt::op::{Int, Unary};

impl Generator<'_> {
    pub(super) fn int(&mut self, op: Int, a: Value, b: Value) {
        let size = self.size(a);
        let (a, b) = if op.commutes() { self.overwritable_first(a, b) } else { (a, b) };
        if a == b {
            self.gpr(a);
        }
        let alu = match (op, self.immediate(b)) {
            (Int::Div | Int::Rem, _) => return self.divide(op, a, b),
            (Int::MultiplyHigh, _) => {
                self.claim(RDX);
                let (right, left) = (self.gpr(b), self.place(a));
                self.out.mov(size, RAX, left);
                put!(self.out, size, Imul_rm64, right);
                self.define_in(RDX);
                return;
            }
            (_, count) if op.is_shift() => return self.shift(op, a, b, count),
            (Int::Mul, Some(factor)) => return self.multiply_by(a, factor),
            (Int::Mul, None) => {
                let (right, to) = (self.source(GENERAL, b), self.result_from(a));
                return put!(self.out, size, Imul_r32_rm32 | Imul_r64_rm64, to, right);
            }
            (Int::Min | Int::Max, _) => {
                let (right, to) = (self.gpr(b), self.result_from(a));
                self.out.alu(Alu::Cmp, size, to, right);
                return put!(
                    self.out,
                    size,
                    (if op == Int::Min { Cond::Greater } else { Cond::Less }.choose(size)),
                    to,
                    right
                );
            }
            (Int::And, Some(0xff)) => {
                let (from, to) = (self.source(GENERAL, a), self.result());
                return put!(self.out, Size::Word, Movzx_r32_rm8, to, from.part(Size::Byte));
            }
            (Int::And, None) if self.graph.constant(b) == Some(0xffff_ffff) => {
                return self.unary(Unary::Truncate, a);
            }
            (Int::Add, _) => Alu::Add,
            (Int::Sub, _) => Alu::Sub,
            (Int::And, _) => Alu::And,
            (Int::Or, _) => Alu::Or,
            _ => Alu::Xor,
        };
        let right = self.operand(b);
        if alu == Alu::Add
            && !self.can_overwrite(a)
            && self.held.find(a).is_some()
            && !matches!(right, Operand::Memory(_))
        {
            let sum = match (self.gpr(a), right) {
                (left, Operand::Immediate(offset)) => Mem::at(left, offset as i32),
                (left, _) => Mem::indexed(left, self.gpr(b), 0, 0),
            };
            let to = self.result();
            return self.out.lea(size, to, sum);
        }
        let to = self.result_from(a);
        self.out.alu(alu, size, to, right);
    }

    fn multiply_by(&mut self, a: Value, factor: i32) {
        let size = self.size(a);
        match factor {
            3 | 5 | 9 => {
                let (from, to) = (self.gpr(a), self.result());
                self.out.lea(size, to, Mem::indexed(from, from, factor.ilog2() as u8, 0));
            }
            // This is a cycle quicker, which counts in the loop of a hash.
            7.. if (factor as u32 + 1).count_ones() == 1 => {
                let (from, to) = (self.gpr(a), self.result());
                self.out.mov(size, RAX, from);
                self.out.mov(size, to, from);
                put!(self.out, size, Shl_rm32_imm8 | Shl_rm64_imm8, to, factor.count_ones() as i32);
                self.out.alu(Alu::Sub, size, to, RAX);
            }
            _ => {
                let (from, to) = (self.source(GENERAL, a), self.result());
                put!(self.out, size, Imul_r32_rm32_imm32 | Imul_r64_rm64_imm32, to, from, factor);
            }
        }
    }

    fn shift(&mut self, op: Int, a: Value, b: Value, count: Option<i32>) {
        let (size, last_bit) = (self.size(a), self.graph[a].kind.bits() as i32 - 1);
        match (op, count.map(|count| count & last_bit)) {
            (Int::Rotate, Some(count)) => {
                let (from, to) = (self.gpr(a), self.result());
                put!(
                    self.out,
                    size,
                    VEX_Rorx_r32_rm32_imm8 | VEX_Rorx_r64_rm64_imm8,
                    to,
                    from,
                    -count & last_bit
                );
            }
            (Int::Rotate, None) => {
                self.claim(RCX);
                let count = self.place(b);
                self.out.mov(Size::Word, RCX, count);
                let to = self.result_from(a);
                put!(self.out, size, Rol_rm32_CL | Rol_rm64_CL, to, RCX.part(Size::Byte));
            }
            (_, Some(count)) => match (op, self.result_from(a)) {
                (Int::Shl, to) => put!(self.out, size, Shl_rm32_imm8 | Shl_rm64_imm8, to, count),
                (Int::Shr, to) => put!(self.out, size, Sar_rm32_imm8 | Sar_rm64_imm8, to, count),
                (_, to) => put!(self.out, size, Shr_rm32_imm8 | Shr_rm64_imm8, to, count),
            },
            (_, None) => match (op, self.gpr(b), self.gpr(a), self.result()) {
                (Int::Shl, count, from, to) => {
                    put!(self.out, size, VEX_Shlx_r32_rm32_r32 | VEX_Shlx_r64_rm64_r64, to, from, count)
                }
                (Int::Shr, count, from, to) => {
                    put!(self.out, size, VEX_Sarx_r32_rm32_r32 | VEX_Sarx_r64_rm64_r64, to, from, count)
                }
                (_, count, from, to) => {
                    put!(self.out, size, VEX_Shrx_r32_rm32_r32 | VEX_Shrx_r64_rm64_r64, to, from, count)
                }
            },
        }
    }

    fn divide(&mut self, op: Int, a: Value, b: Value) {
        self.claim(RDX);
        let (size, divisor, dividend, done) = (self.size(a), self.gpr(b), self.place(a), self.out.label());
        self.out.mov(size, RAX, dividend);
        // The least value divided by -1 would trap.
        if self.graph[b].stamp.contains(-1) {
            let negate = self.out.aside(|out| {
                put!(out, size, Neg_rm32 | Neg_rm64, RAX);
                out.mov(size, RDX, 0);
                out.jump(done);
            });
            self.out.alu(Alu::Cmp, size, divisor, -1);
            self.out.jump_if(Cond::Equal, negate);
        }
        put!(self.out, size, Cdq | Cqo);
        put!(self.out, size, Idiv_rm32 | Idiv_rm64, divisor);
        self.out.bind(done);
        self.out.mov(size, RDX, if op == Int::Div { RAX } else { RDX });
        self.define_in(RDX);
    }

    pub(super) fn unary(&mut self, op: Unary, a: Value) {
        let size = self.size(a);
        if matches!(op, Unary::Neg | Unary::ReverseBytes | Unary::WidenUnsigned)
            || op == Unary::Widen && self.graph[a].stamp.low >= 0
        {
            return match (op, self.result_from(a)) {
                (Unary::Neg, to) => put!(self.out, size, Neg_rm32 | Neg_rm64, to),
                (Unary::ReverseBytes, to) => put!(self.out, size, Bswap_r32 | Bswap_r64, to),
                _ => {}
            };
        }
        let (from, to) = (self.source(GENERAL, a), self.result());
        match op {
            Unary::Narrow(width) => self.out.load(width, to, from),
            Unary::Widen => put!(self.out, Size::Wide, Movsxd_r64_rm32, to, from.part(Size::Word)),
            Unary::BitCount => put!(self.out, size, Popcnt_r32_rm32 | Popcnt_r64_rm64, to, from),
            Unary::LeadingZeros => put!(self.out, size, Lzcnt_r32_rm32 | Lzcnt_r64_rm64, to, from),
            Unary::TrailingZeros => put!(self.out, size, Tzcnt_r32_rm32 | Tzcnt_r64_rm64, to, from),
            _ => put!(self.out, Size::Word, Mov_r32_rm32, to, from),
        }
    }
}
