//! Vectors, with AVX2.

use bromo_runtime::Width;
use iced_x86::Code::{self, *};

use super::floats::{rounding_mode, sign_mask};
use super::{Emitter, Operands};
use crate::arch::x64::asm::listing::put;
use crate::arch::x64::asm::operands::{SCRATCH_XMM, Size};
use crate::backend::lir::{Float, Int, Lanes};

const ALL: Size = Size::Vector;

fn integer(op: Int, lane: Width) -> Code {
    let by_lane = |codes: [Code; 4]| codes[usize::from(lane.shift())];
    match op {
        Int::Add => by_lane([
            VEX_Vpaddb_ymm_ymm_ymmm256,
            VEX_Vpaddw_ymm_ymm_ymmm256,
            VEX_Vpaddd_ymm_ymm_ymmm256,
            VEX_Vpaddq_ymm_ymm_ymmm256,
        ]),
        Int::Sub => by_lane([
            VEX_Vpsubb_ymm_ymm_ymmm256,
            VEX_Vpsubw_ymm_ymm_ymmm256,
            VEX_Vpsubd_ymm_ymm_ymmm256,
            VEX_Vpsubq_ymm_ymm_ymmm256,
        ]),
        Int::Mul => by_lane([INVALID, VEX_Vpmullw_ymm_ymm_ymmm256, VEX_Vpmulld_ymm_ymm_ymmm256, INVALID]),
        Int::Shl => {
            by_lane([INVALID, VEX_Vpsllw_ymm_ymm_imm8, VEX_Vpslld_ymm_ymm_imm8, VEX_Vpsllq_ymm_ymm_imm8])
        }
        Int::Ushr => by_lane([INVALID, INVALID, VEX_Vpsrld_ymm_ymm_imm8, VEX_Vpsrlq_ymm_ymm_imm8]),
        Int::Shr => VEX_Vpsrad_ymm_ymm_imm8,
        Int::And => VEX_Vpand_ymm_ymm_ymmm256,
        Int::Or => VEX_Vpor_ymm_ymm_ymmm256,
        Int::Xor => VEX_Vpxor_ymm_ymm_ymmm256,
        Int::Min => VEX_Vpminsd_ymm_ymm_ymmm256,
        Int::Max => VEX_Vpmaxsd_ymm_ymm_ymmm256,
        _ => unreachable!("{op:?} is not vectorised"),
    }
}

fn floating(op: Float, lane: Width) -> Code {
    let codes = match op {
        Float::Add => [VEX_Vaddps_ymm_ymm_ymmm256, VEX_Vaddpd_ymm_ymm_ymmm256],
        Float::Sub => [VEX_Vsubps_ymm_ymm_ymmm256, VEX_Vsubpd_ymm_ymm_ymmm256],
        Float::Mul => [VEX_Vmulps_ymm_ymm_ymmm256, VEX_Vmulpd_ymm_ymm_ymmm256],
        Float::Div => [VEX_Vdivps_ymm_ymm_ymmm256, VEX_Vdivpd_ymm_ymm_ymmm256],
        Float::Neg => [VEX_Vxorps_ymm_ymm_ymmm256; 2],
        Float::Abs => [VEX_Vandps_ymm_ymm_ymmm256; 2],
        Float::Sqrt => [VEX_Vsqrtps_ymm_ymmm256, VEX_Vsqrtpd_ymm_ymmm256],
        Float::Round(_) => [VEX_Vroundps_ymm_ymmm256_imm8, VEX_Vroundpd_ymm_ymmm256_imm8],
        Float::MultiplyAdd => [VEX_Vfmadd231ps_ymm_ymm_ymmm256, VEX_Vfmadd231pd_ymm_ymm_ymmm256],
        _ => unreachable!("{op:?} is not vectorised"),
    };
    codes[usize::from(lane == Width::Wide)]
}

fn broadcast(lane: Width) -> Code {
    [
        VEX_Vpbroadcastb_ymm_xmmm8,
        VEX_Vpbroadcastw_ymm_xmmm16,
        VEX_Vpbroadcastd_ymm_xmmm32,
        VEX_Vpbroadcastq_ymm_xmmm64,
    ][usize::from(lane.shift())]
}

fn extension(element: Width, lane: Width) -> Code {
    match (element, lane) {
        _ if element.shift() == lane.shift() => VEX_Vmovups_ymm_ymmm256,
        (Width::Byte, Width::Short) => VEX_Vpmovsxbw_ymm_xmmm128,
        (Width::Byte, Width::Word) => VEX_Vpmovsxbd_ymm_xmmm64,
        (Width::Byte, _) => VEX_Vpmovsxbq_ymm_xmmm32,
        (Width::Char, Width::Word) => VEX_Vpmovzxwd_ymm_xmmm128,
        (Width::Char, _) => VEX_Vpmovzxwq_ymm_xmmm64,
        (Width::Short, Width::Word) => VEX_Vpmovsxwd_ymm_xmmm128,
        (Width::Short, _) => VEX_Vpmovsxwq_ymm_xmmm64,
        _ => VEX_Vpmovsxdq_ymm_xmmm128,
    }
}

impl Emitter<'_> {
    pub(super) fn lanes(&mut self, op: Lanes, lane: Width, it: Operands) {
        let from = it.input(0);
        match op {
            Lanes::Broadcast => put!(self.out, ALL, (broadcast(lane)), it.result(), from.part(Size::Wide)),
            Lanes::Load(element) => {
                put!(self.out, ALL, (extension(element, lane)), it.result(), it.address())
            }
            Lanes::Store => self.out.mov(ALL, it.address(), it.input(1)),
            Lanes::Shift(op, count) => put!(self.out, ALL, (integer(op, lane)), it.result(), from, count),
            Lanes::Int(op) => put!(self.out, ALL, (integer(op, lane)), it.result(), from, it.input(1)),
            Lanes::Float(op) => self.floating_lanes(op, lane, it),
            Lanes::Reduce(op) => self.fold(op, lane, it),
        }
    }

    fn floating_lanes(&mut self, op: Float, lane: Width, it: Operands) {
        let (code, to, from) = (floating(op, lane), it.result(), it.input(0));
        match op {
            Float::Sqrt => put!(self.out, ALL, (code), to, from),
            Float::Round(rounding) => put!(self.out, ALL, (code), to, from, rounding_mode(rounding)),
            Float::Neg | Float::Abs => {
                let mask =
                    self.out.pooled(sign_mask(op, if lane == Width::Wide { Size::Wide } else { Size::Word }));
                put!(self.out, ALL, (broadcast(lane)), SCRATCH_XMM, mask);
                put!(self.out, ALL, (code), to, from, SCRATCH_XMM);
            }
            _ => put!(self.out, ALL, (code), to, from, it.input(1)),
        }
    }

    /// Combines the upper half of the lanes with the lower, until one is left.
    fn fold(&mut self, op: Int, lane: Width, it: Operands) {
        let (code, from, sum) = (integer(op, lane), it.input(0), it.temporary(0));
        put!(self.out, ALL, VEX_Vextracti128_xmmm128_ymm_imm8, SCRATCH_XMM.part(Size::Wide), from, 1);
        put!(self.out, ALL, (code), sum, from, SCRATCH_XMM);
        let shuffles: &[i32] = if lane == Width::Wide { &[0b1110] } else { &[0b1110, 0b0001] };
        for &upper_half in shuffles {
            put!(self.out, ALL, VEX_Vpshufd_ymm_ymmm256_imm8, SCRATCH_XMM, sum, upper_half);
            put!(self.out, ALL, (code), sum, sum, SCRATCH_XMM);
        }
        self.out.mov(it.result_size(), it.result(), sum);
    }
}
