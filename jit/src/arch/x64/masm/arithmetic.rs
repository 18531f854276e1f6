//! Java's integer arithmetic. Of an `int` operand only the low half counts.

use std::arch::is_x86_feature_detected as has;

use crate::arch::x64::asm::listing::{Alu, Assembler, Sink, put};
use crate::arch::x64::asm::operands::{Cond, RAX, RCX, RDX, Register, Size};

/// Where [`Assembler::shift`] takes its count.
pub const SHIFT_COUNT: Register = RCX;
/// Where [`Assembler::divide`] takes its operands.
pub const DIVIDEND: Register = RAX;
pub const DIVISOR: Register = RCX;

#[derive(Clone, Copy)]
pub enum Shift {
    Left,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Division {
    Quotient,
    Remainder,
}

/// Which bits are counted.
#[derive(Clone, Copy)]
pub enum Bits {
    Ones,
    LeadingZeros,
    TrailingZeros,
}

impl Bits {
    pub fn is_supported(self) -> bool {
        match self {
            Bits::Ones => has!("popcnt"),
            Bits::LeadingZeros => has!("lzcnt"),
            Bits::TrailingZeros => has!("bmi1"),
        }
    }
}

impl<S: Sink> Assembler<S> {
    pub fn negate(&mut self, size: Size, value: Register) {
        put!(self, size, Neg_rm32 | Neg_rm64, value);
    }

    pub fn multiply(&mut self, size: Size, value: Register, by: Register) {
        put!(self, size, Imul_r32_rm32 | Imul_r64_rm64, value, by);
    }

    pub fn multiply_int_by_constant(&mut self, value: Register, by: i32) {
        match by {
            -128..=127 => put!(self, Size::Word, Imul_r32_rm32_imm8, value, value, by),
            _ => put!(self, Size::Word, Imul_r32_rm32_imm32, value, value, by),
        }
    }

    /// By [`SHIFT_COUNT`]. The processor masks the count as Java does.
    pub fn shift(&mut self, kind: Shift, size: Size, value: Register) {
        let count = SHIFT_COUNT.part(Size::Byte);
        match kind {
            Shift::Left => put!(self, size, Shl_rm32_CL | Shl_rm64_CL, value, count),
            Shift::Signed => put!(self, size, Sar_rm32_CL | Sar_rm64_CL, value, count),
            Shift::Unsigned => put!(self, size, Shr_rm32_CL | Shr_rm64_CL, value, count),
        }
    }

    pub fn shift_by_constant(&mut self, kind: Shift, size: Size, value: Register, count: i32) {
        let count = count & 63;
        match kind {
            Shift::Left => put!(self, size, Shl_rm32_imm8 | Shl_rm64_imm8, value, count),
            Shift::Signed => put!(self, size, Sar_rm32_imm8 | Sar_rm64_imm8, value, count),
            Shift::Unsigned => put!(self, size, Shr_rm32_imm8 | Shr_rm64_imm8, value, count),
        }
    }

    pub fn extend_to_long(&mut self, to: Register, from: Register) {
        put!(self, Size::Wide, Movsxd_r64_rm32, to, from.part(Size::Word));
    }

    /// The processor must support the kind.
    pub fn count_bits(&mut self, kind: Bits, size: Size, to: Register, from: Register) {
        match kind {
            Bits::Ones => put!(self, size, Popcnt_r32_rm32 | Popcnt_r64_rm64, to, from),
            Bits::LeadingZeros => put!(self, size, Lzcnt_r32_rm32 | Lzcnt_r64_rm64, to, from),
            Bits::TrailingZeros => put!(self, size, Tzcnt_r32_rm32 | Tzcnt_r64_rm64, to, from),
        }
    }

    /// Divides [`DIVIDEND`] by [`DIVISOR`], which is not zero, and is `known` if that is given.
    /// It changes `rdx`, and says which register has the result.
    pub fn divide(&mut self, division: Division, size: Size, known: Option<i32>) -> Register {
        match known {
            Some(divisor @ 2..) if size == Size::Word => self.divide_by_reciprocal(division, divisor),
            Some(divisor) if divisor != -1 => self.divide_plainly(size),
            _ => {
                // The least value divided by -1 would fault.
                let (usual, done) = (self.label(), self.label());
                self.alu(Alu::Cmp, size, DIVISOR, -1);
                self.jump_if(Cond::NotEqual, usual);
                self.negate(size, RAX);
                self.alu(Alu::Xor, Size::Word, RDX, RDX);
                self.jump(done);
                self.bind(usual);
                self.divide_plainly(size);
                self.bind(done);
            }
        }
        if division == Division::Quotient { RAX } else { RDX }
    }

    fn divide_plainly(&mut self, size: Size) {
        put!(self, size, Cdq | Cqo);
        put!(self, size, Idiv_rm32 | Idiv_rm64, DIVISOR);
    }

    /// Multiplies an `int` by a reciprocal that is rounded up, and has 31 bits more than the divisor. The product
    /// fits in 64 bits, and its high part is the quotient, or one less if the dividend is negative.
    fn divide_by_reciprocal(&mut self, division: Division, divisor: i32) {
        let bits = 31 + (divisor as u32).next_power_of_two().trailing_zeros();
        self.extend_to_long(RDX, DIVIDEND);
        self.load_constant(RAX, (1 << bits) / divisor as u64 + 1);
        self.multiply(Size::Wide, RAX, RDX);
        self.shift_by_constant(Shift::Signed, Size::Wide, RAX, bits as i32);
        put!(self, Size::Word, Bt_rm32_imm8, RDX, 31);
        put!(self, Size::Word, Adc_rm32_imm8, RAX, 0);
        if division == Division::Remainder {
            self.multiply(Size::Word, RAX, DIVISOR);
            self.alu(Alu::Sub, Size::Word, RDX, RAX);
        }
    }

    /// Makes `to` one if the last comparison gave `cond`, and otherwise zero.
    pub fn set_if(&mut self, cond: Cond, to: Register) {
        put!(self, Size::Byte, (cond.set()), RAX);
        put!(self, Size::Word, Movzx_r32_rm8, to, RAX.part(Size::Byte));
    }

    pub fn move_if(&mut self, cond: Cond, size: Size, to: Register, from: Register) {
        put!(self, size, (cond.choose(size)), to, from);
    }

    /// Makes `to` -1, 0 or 1 by the last comparison, of signed integers.
    pub fn set_three_way(&mut self, to: Register) {
        put!(self, Size::Byte, Setg_rm8, to);
        put!(self, Size::Byte, Setl_rm8, RAX);
        put!(self, Size::Byte, Sub_r8_rm8, to, RAX);
        put!(self, Size::Word, Movsx_r32_rm8, to, to.part(Size::Byte));
    }
}
