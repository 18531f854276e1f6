//! Floating-point arithmetic.

use bromo_runtime::Rounding;

use super::Generator;
use crate::arch::x64::asm::listing::{Alu, put};
use crate::arch::x64::asm::operands::{Cond, GENERAL, Operand, SCRATCH_XMM, Size, XMM0, XMM1};
use crate::opt::ir::Value;
use crate::opt::op::Float;
use crate::slow_path::optimized;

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

impl Generator<'_> {
    pub(super) fn float(&mut self, op: Float, args: &[Value]) {
        let size = self.size(self.node);
        match (op, args) {
            (Float::Rem, &[a, b]) => {
                let function = if size == Size::Wide {
                    optimized::double_remainder as *const ()
                } else {
                    optimized::float_remainder as *const ()
                };
                self.call_function(function, [(XMM0, a), (XMM1, b)]);
                self.take_result(XMM0);
            }
            (Float::MultiplyAdd, &[a, b, c]) => {
                let (a, b, to) = (self.xmm(a), self.xmm(b), self.result_from(c));
                put!(
                    self.out,
                    size,
                    VEX_Vfmadd231ss_xmm_xmm_xmmm32 | VEX_Vfmadd231sd_xmm_xmm_xmmm64,
                    to,
                    a,
                    b
                );
            }
            (_, &[a, b]) => {
                let is_loaded =
                    self.last_load.is_some_and(|load| load.0 == a) || self.graph[a].block.is_none();
                let (left, right) = if is_loaded && matches!(op, Float::Add | Float::Mul) {
                    self.floating_pair(b, a)
                } else {
                    self.floating_pair(a, b)
                };
                let to = self.result();
                match op {
                    Float::Add => put!(
                        self.out,
                        size,
                        VEX_Vaddss_xmm_xmm_xmmm32 | VEX_Vaddsd_xmm_xmm_xmmm64,
                        to,
                        left,
                        right
                    ),
                    Float::Sub => put!(
                        self.out,
                        size,
                        VEX_Vsubss_xmm_xmm_xmmm32 | VEX_Vsubsd_xmm_xmm_xmmm64,
                        to,
                        left,
                        right
                    ),
                    Float::Mul => put!(
                        self.out,
                        size,
                        VEX_Vmulss_xmm_xmm_xmmm32 | VEX_Vmulsd_xmm_xmm_xmmm64,
                        to,
                        left,
                        right
                    ),
                    _ => put!(
                        self.out,
                        size,
                        VEX_Vdivss_xmm_xmm_xmmm32 | VEX_Vdivsd_xmm_xmm_xmmm64,
                        to,
                        left,
                        right
                    ),
                }
            }
            (Float::FromInt, _) => {
                let (from, to) = (self.source(GENERAL, args[0]), self.result());
                // This keeps it from waiting for what the register held.
                self.out.mov(size, to, 0);
                match (size, self.size(args[0])) {
                    (Size::Wide, of) => put!(
                        self.out,
                        of,
                        VEX_Vcvtsi2sd_xmm_xmm_rm32 | VEX_Vcvtsi2sd_xmm_xmm_rm64,
                        to,
                        to,
                        from
                    ),
                    (_, of) => put!(
                        self.out,
                        of,
                        VEX_Vcvtsi2ss_xmm_xmm_rm32 | VEX_Vcvtsi2ss_xmm_xmm_rm64,
                        to,
                        to,
                        from
                    ),
                }
            }
            (Float::ToInt, _) => self.truncate(args[0]),
            _ => {
                let (from, to) = (self.xmm(args[0]), self.result());
                match op {
                    Float::Sqrt => put!(
                        self.out,
                        size,
                        VEX_Vsqrtss_xmm_xmm_xmmm32 | VEX_Vsqrtsd_xmm_xmm_xmmm64,
                        to,
                        from,
                        from
                    ),
                    Float::Resize => put!(
                        self.out,
                        size,
                        VEX_Vcvtsd2ss_xmm_xmm_xmmm64 | VEX_Vcvtss2sd_xmm_xmm_xmmm32,
                        to,
                        from,
                        from
                    ),
                    Float::Round(rounding) => {
                        let mode = rounding_mode(rounding);
                        put!(
                            self.out,
                            size,
                            VEX_Vroundss_xmm_xmm_xmmm32_imm8 | VEX_Vroundsd_xmm_xmm_xmmm64_imm8,
                            to,
                            from,
                            from,
                            mode
                        )
                    }
                    _ => {
                        self.out.mov(size, SCRATCH_XMM, Operand::Immediate(sign_mask(op, size)));
                        match op {
                            Float::Neg => {
                                put!(self.out, size, VEX_Vxorps_xmm_xmm_xmmm128, to, from, SCRATCH_XMM)
                            }
                            _ => put!(self.out, size, VEX_Vandps_xmm_xmm_xmmm128, to, from, SCRATCH_XMM),
                        }
                    }
                }
            }
        }
    }

    /// The processor gives the least integer for whatever does not fit.
    fn truncate(&mut self, a: Value) {
        let (size, of, done) = (self.size(self.node), self.size(a), self.out.label());
        let (from, to) = (self.xmm(a), self.result());
        match of {
            Size::Wide => {
                put!(self.out, size, VEX_Vcvttsd2si_r32_xmmm64 | VEX_Vcvttsd2si_r64_xmmm64, to, from)
            }
            _ => put!(self.out, size, VEX_Vcvttss2si_r32_xmmm32 | VEX_Vcvttss2si_r64_xmmm32, to, from),
        }
        let correct = self.out.aside(|out| {
            let nan = out.label();
            out.mov(of, SCRATCH_XMM, 0);
            put!(out, of, VEX_Vucomiss_xmm_xmmm32 | VEX_Vucomisd_xmm_xmmm64, from, SCRATCH_XMM);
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
}
