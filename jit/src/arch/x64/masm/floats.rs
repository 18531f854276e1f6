//! Java's floating-point arithmetic, in SSE2. A `float` has the size `Word`, and a `double` the size `Wide`.

use iced_x86::Code;

use crate::arch::x64::asm::listing::{Alu, Assembler, Sink, put};
use crate::arch::x64::asm::operands::{Cond, RAX, RCX, Register, Size};

#[derive(Clone, Copy)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

impl<S: Sink> Assembler<S> {
    pub fn float_op(&mut self, op: FloatOp, size: Size, to: Register, from: Register) {
        match op {
            FloatOp::Add => put!(self, size, Addss_xmm_xmmm32 | Addsd_xmm_xmmm64, to, from),
            FloatOp::Sub => put!(self, size, Subss_xmm_xmmm32 | Subsd_xmm_xmmm64, to, from),
            FloatOp::Mul => put!(self, size, Mulss_xmm_xmmm32 | Mulsd_xmm_xmmm64, to, from),
            FloatOp::Div => put!(self, size, Divss_xmm_xmmm32 | Divsd_xmm_xmmm64, to, from),
        }
    }

    /// Of a `double`.
    pub fn square_root(&mut self, value: Register) {
        put!(self, Size::Wide, Sqrtsd_xmm_xmmm64, value, value);
    }

    /// Negates a floating-point number whose bits are in a general register.
    pub fn flip_sign(&mut self, size: Size, bits: Register) {
        put!(self, size, Btc_rm32_imm8 | Btc_rm64_imm8, bits, if size == Size::Wide { 63 } else { 31 });
    }

    /// `from` is an integer if it is a general register, and otherwise floating-point of the other size.
    /// The two registers differ.
    pub fn convert_to_float(&mut self, to_size: Size, to: Register, from_size: Size, from: Register) {
        let code = match (from.is_xmm(), from_size, to_size) {
            (true, _, Size::Wide) => Code::Cvtss2sd_xmm_xmmm32,
            (true, _, _) => Code::Cvtsd2ss_xmm_xmmm64,
            (false, Size::Wide, Size::Wide) => Code::Cvtsi2sd_xmm_rm64,
            (false, Size::Wide, _) => Code::Cvtsi2ss_xmm_rm64,
            (false, _, Size::Wide) => Code::Cvtsi2sd_xmm_rm32,
            (false, _, _) => Code::Cvtsi2ss_xmm_rm32,
        };
        // Clearing the target first keeps the result from waiting for its old value.
        put!(self, Size::Word, Xorps_xmm_xmmm128, to, to);
        put!(self, from_size, (code), to, from);
    }

    /// Leaves the integer in `rax`, and gives the condition under which the runtime must convert instead.
    pub fn truncate_float(&mut self, to_size: Size, from_size: Size, from: Register) -> Cond {
        match from_size {
            Size::Wide => put!(self, to_size, Cvttsd2si_r32_xmmm64 | Cvttsd2si_r64_xmmm64, RAX, from),
            _ => put!(self, to_size, Cvttss2si_r32_xmmm32 | Cvttss2si_r64_xmmm32, RAX, from),
        }
        // The processor gives the least value for NaN and for whatever does not fit. Only that overflows here.
        self.alu(Alu::Cmp, to_size, RAX, 1);
        Cond::Overflow
    }

    /// Compares as `fcmpl` does, or with a `nan` of 1 as `fcmpg`. It gives the condition under which that result
    /// has `relation` to zero, and changes `rcx`.
    pub fn test_floats(&mut self, size: Size, [left, right]: [Register; 2], nan: i8, relation: Cond) -> Cond {
        self.compare_floats(size, left, right, nan);
        match (relation, nan > 0) {
            (Cond::Less, false) | (Cond::Greater, true) => Cond::Below,
            (Cond::Less, true) | (Cond::Greater, false) => Cond::Above,
            (Cond::LessOrEqual, false) | (Cond::GreaterOrEqual, true) => Cond::BelowOrEqual,
            (Cond::LessOrEqual, true) | (Cond::GreaterOrEqual, false) => Cond::AboveOrEqual,
            _ => {
                // A NaN sets the zero flag too, and the parity flag tells it apart.
                put!(self, Size::Byte, Setne_rm8, RAX);
                put!(self, Size::Byte, Setp_rm8, RCX);
                put!(self, Size::Byte, Or_r8_rm8, RAX, RCX);
                relation
            }
        }
    }

    /// Leaves -1, 0 or 1 in `rax`, and `nan` if either operand is a NaN.
    pub fn float_three_way(&mut self, size: Size, [left, right]: [Register; 2], nan: i8) {
        self.compare_floats(size, left, right, nan);
        self.set_if(Cond::Above, RAX);
        put!(self, Size::Word, Sbb_rm32_imm8, RAX, 0);
        if nan > 0 {
            self.negate(Size::Word, RAX);
        }
    }

    /// A NaN sets the flags of "below". If it is to count as greater, the operands are swapped.
    fn compare_floats(&mut self, size: Size, left: Register, right: Register, nan: i8) {
        let (first, second) = if nan > 0 { (right, left) } else { (left, right) };
        put!(self, size, Ucomiss_xmm_xmmm32 | Ucomisd_xmm_xmmm64, first, second);
    }
}
