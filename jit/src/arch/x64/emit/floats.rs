//! Floating-point arithmetic.

use bromo_runtime::Rounding;
use iced_x86::Code::{self, *};

use super::{Emitter, Operands};
use crate::arch::x64::asm::listing::{Alu, put};
use crate::arch::x64::asm::operands::{Cond, Operand, SCRATCH_XMM, Size};
use crate::backend::lir::Float;

/// What to combine a number with, in order to negate it or to clear its sign.
pub fn sign_mask(op: Float, size: Size) -> i64 {
    let sign = if size == Size::Wide { i64::MIN } else { i32::MIN.into() };
    if op == Float::Neg { sign } else { !sign }
}

/// The mode for the processor, which is not to signal that a result is inexact.
pub fn rounding_mode(rounding: Rounding) -> i32 {
    match rounding {
        Rounding::Nearest => 8,
        Rounding::Down => 9,
        Rounding::Up => 10,
    }
}

/// `size` is that of the result, and `from` that of the first input.
fn code(op: Float, size: Size, from: Size) -> Code {
    let [single, double] = match (op, from) {
        (Float::Add, _) => [VEX_Vaddss_xmm_xmm_xmmm32, VEX_Vaddsd_xmm_xmm_xmmm64],
        (Float::Sub, _) => [VEX_Vsubss_xmm_xmm_xmmm32, VEX_Vsubsd_xmm_xmm_xmmm64],
        (Float::Mul, _) => [VEX_Vmulss_xmm_xmm_xmmm32, VEX_Vmulsd_xmm_xmm_xmmm64],
        (Float::Div, _) => [VEX_Vdivss_xmm_xmm_xmmm32, VEX_Vdivsd_xmm_xmm_xmmm64],
        (Float::Neg, _) => [VEX_Vxorps_xmm_xmm_xmmm128; 2],
        (Float::Abs, _) => [VEX_Vandps_xmm_xmm_xmmm128; 2],
        (Float::Sqrt, _) => [VEX_Vsqrtss_xmm_xmm_xmmm32, VEX_Vsqrtsd_xmm_xmm_xmmm64],
        (Float::MultiplyAdd, _) => [VEX_Vfmadd231ss_xmm_xmm_xmmm32, VEX_Vfmadd231sd_xmm_xmm_xmmm64],
        (Float::Round(_), _) => [VEX_Vroundss_xmm_xmm_xmmm32_imm8, VEX_Vroundsd_xmm_xmm_xmmm64_imm8],
        (Float::Resize, _) => [VEX_Vcvtsd2ss_xmm_xmm_xmmm64, VEX_Vcvtss2sd_xmm_xmm_xmmm32],
        (Float::FromInt, Size::Wide) => [VEX_Vcvtsi2ss_xmm_xmm_rm64, VEX_Vcvtsi2sd_xmm_xmm_rm64],
        (Float::FromInt, _) => [VEX_Vcvtsi2ss_xmm_xmm_rm32, VEX_Vcvtsi2sd_xmm_xmm_rm32],
        (Float::ToInt, Size::Wide) => [VEX_Vcvttsd2si_r32_xmmm64, VEX_Vcvttsd2si_r64_xmmm64],
        (Float::ToInt, _) => [VEX_Vcvttss2si_r32_xmmm32, VEX_Vcvttss2si_r64_xmmm32],
        (Float::Rem, _) => unreachable!("a remainder is a call"),
    };
    if size == Size::Wide { double } else { single }
}

impl Emitter<'_> {
    /// An input in a register or in memory. A constant is put behind the code.
    fn floating_input(&mut self, it: Operands, index: usize) -> Operand {
        match it.input(index) {
            Operand::Immediate(bits) => self.out.pooled(bits).into(),
            other => other,
        }
    }

    pub(super) fn float(&mut self, op: Float, it: Operands) {
        let (size, to, from) = (it.result_size(), it.result(), it.input(0));
        let code = code(op, size, it.input_size(0));
        match op {
            Float::Add | Float::Sub | Float::Mul | Float::Div | Float::Rem | Float::MultiplyAdd => {
                let right = self.floating_input(it, 1);
                put!(self.out, size, (code), to, from, right);
            }
            Float::Sqrt | Float::Resize => put!(self.out, size, (code), to, from, from),
            Float::Round(rounding) => put!(self.out, size, (code), to, from, from, rounding_mode(rounding)),
            Float::Neg | Float::Abs => {
                self.out.mov(size, SCRATCH_XMM, Operand::Immediate(sign_mask(op, size)));
                put!(self.out, size, (code), to, from, SCRATCH_XMM);
            }
            Float::FromInt => {
                // This keeps it from waiting for what the register held.
                self.out.mov(size, to, 0);
                put!(self.out, it.input_size(0), (code), to, to, from);
            }
            Float::ToInt => {
                put!(self.out, size, (code), to, from);
                self.saturate(it);
            }
        }
    }

    /// The processor converts whatever does not fit to the least integer, which alone overflows when one is subtracted.
    fn saturate(&mut self, it: Operands) {
        let (size, to) = (it.result_size(), it.result());
        let done = self.out.label();
        let correct = self.out.aside(|out| {
            let nan = out.label();
            out.mov(it.input_size(0), SCRATCH_XMM, 0);
            put!(
                out,
                it.input_size(0),
                VEX_Vucomiss_xmm_xmmm32 | VEX_Vucomisd_xmm_xmmm64,
                it.input(0),
                SCRATCH_XMM
            );
            out.jump_if(Cond::Parity, nan);
            out.jump_if(Cond::Below, done);
            out.alu(Alu::Sub, size, to, 1);
            out.jump(done);
            out.bind(nan);
            out.mov(size, to, 0);
            out.jump(done);
        });
        self.out.alu(Alu::Cmp, size, to, 1);
        self.out.jump_if(Cond::Overflow, correct);
        self.out.bind(done);
    }

    /// Compares the inputs with these indices. With a NaN, the flags say both below and equal.
    pub(super) fn compare_unordered(&mut self, it: Operands, left: usize, right: usize) {
        let right = self.floating_input(it, right);
        put!(
            self.out,
            it.input_size(0),
            VEX_Vucomiss_xmm_xmmm32 | VEX_Vucomisd_xmm_xmmm64,
            it.input(left),
            right
        );
    }

    pub(super) fn compare_floats(&mut self, nan: i8, it: Operands) {
        let to = it.result();
        if nan < 0 {
            self.compare_unordered(it, 0, 1);
        } else {
            self.compare_unordered(it, 1, 0);
        }
        put!(self.out, Size::Byte, Seta_rm8, to);
        put!(self.out, Size::Word, Movzx_r32_rm8, to, to.part(Size::Byte));
        put!(self.out, Size::Word, Sbb_rm32_imm8, to, 0);
        if nan > 0 {
            self.out.negate(Size::Word, to);
        }
    }
}
