//! Arithmetic, conversions and comparisons.

use bromo_runtime::code::{Op, Operands};
use bromo_runtime::stack::Slot;

use super::Generator;
use super::slow::Way;
use crate::arch::x64::dynasm::{Alu, Asm, Cond, Gpr, RAX, RCX, RDX, Size, sized, x64};
use Size::{S32, S64};

#[derive(Clone, Copy)]
enum Shift {
    Left,
    Signed,
    Unsigned,
}

/// By `cl` if there is no count.
fn shift(asm: &mut Asm, kind: Shift, size: Size, to: Gpr, count: Option<i8>) {
    macro_rules! emit {
        ($op:ident) => {
            match (size, count) {
                (S32, Some(count)) => x64!(asm; $op Rd(to), count),
                (S64, Some(count)) => x64!(asm; $op Rq(to), count),
                (S32, None) => x64!(asm; $op Rd(to), cl),
                (S64, None) => x64!(asm; $op Rq(to), cl),
            }
        };
    }
    match kind {
        Shift::Left => emit!(shl),
        Shift::Signed => emit!(sar),
        Shift::Unsigned => emit!(shr),
    }
}

impl Generator<'_> {
    pub(super) fn arithmetic(&mut self, op: Op, a: Slot, bc: Operands) {
        use Op::*;
        let (b, c) = (bc.b_slot(), bc.c_slot());
        macro_rules! in_place {
            (|$asm:ident, $to:ident| $body:expr) => {{
                let from = self.gpr(b);
                self.update(a, from, |$asm, $to| $body)
            }};
        }
        macro_rules! extend {
            ($op:ident, $to:ident, $from:ident) => {{
                let from = self.gpr(b);
                self.define(a, |asm, to| x64!(asm; $op $to(to.0), $from(from.0)));
            }};
        }
        macro_rules! floating {
            ($op:ident) => {{
                let (left, right) = (self.xmm(b), self.xmm(c));
                self.update_xmm(a, left, |asm, to| x64!(asm; $op Rx(to), Rx(right)))
            }};
        }
        // Clearing the target first keeps the result from waiting for its old value.
        macro_rules! to_floating {
            ($op:ident, $operand:ident, $from:ident) => {{
                let from = self.$operand(b);
                self.define_xmm(a, |asm, to| x64!(asm; xorps Rx(to), Rx(to); $op Rx(to), $from(from.0)))
            }};
        }
        // The processor gives the least value for NaN and for whatever does not fit.
        macro_rules! truncate {
            ($op:ident, $to:ident) => {{
                let from = self.xmm(b);
                x64!(self.asm; $op $to(RAX), Rx(from); cmp $to(RAX), 1);
                self.defer_if(Cond::Overflow, Way::Perform);
                self.define_from(a, RAX)
            }};
        }
        let count = Some(bc.c() as i8);
        match op {
            IAdd => self.binary(Alu::Add, S32, a, bc),
            ISub => self.binary(Alu::Sub, S32, a, bc),
            IAnd => self.binary(Alu::And, S32, a, bc),
            IOr => self.binary(Alu::Or, S32, a, bc),
            IXor => self.binary(Alu::Xor, S32, a, bc),
            LAdd => self.binary(Alu::Add, S64, a, bc),
            LSub => self.binary(Alu::Sub, S64, a, bc),
            LAnd => self.binary(Alu::And, S64, a, bc),
            LOr => self.binary(Alu::Or, S64, a, bc),
            LXor => self.binary(Alu::Xor, S64, a, bc),
            IMul | LMul => {
                let right = self.gpr(c);
                in_place!(|asm, to| sized!(asm, if op == IMul { S32 } else { S64 }, imul, to, right))
            }
            IDiv => self.divide(S32, a, bc, RAX),
            IRem => self.divide(S32, a, bc, RDX),
            LDiv => self.divide(S64, a, bc, RAX),
            LRem => self.divide(S64, a, bc, RDX),
            IShl => self.shift(Shift::Left, S32, a, bc),
            IShr => self.shift(Shift::Signed, S32, a, bc),
            IUshr => self.shift(Shift::Unsigned, S32, a, bc),
            LShl => self.shift(Shift::Left, S64, a, bc),
            LShr => self.shift(Shift::Signed, S64, a, bc),
            LUshr => self.shift(Shift::Unsigned, S64, a, bc),

            IAddImm => in_place!(|asm, to| asm.alu_imm(Alu::Add, S32, to, bc.c())),
            IAndImm => in_place!(|asm, to| asm.alu_imm(Alu::And, S32, to, bc.c())),
            LAddImm => in_place!(|asm, to| asm.alu_imm(Alu::Add, S64, to, bc.c())),
            IMulImm => in_place!(|asm, to| x64!(asm; imul Rd(to), Rd(to), bc.c())),
            IShlImm => in_place!(|asm, to| shift(asm, Shift::Left, S32, to, count)),
            IShrImm => in_place!(|asm, to| shift(asm, Shift::Signed, S32, to, count)),
            IUshrImm => in_place!(|asm, to| shift(asm, Shift::Unsigned, S32, to, count)),
            LShlImm => in_place!(|asm, to| shift(asm, Shift::Left, S64, to, count)),
            LShrImm => in_place!(|asm, to| shift(asm, Shift::Signed, S64, to, count)),
            LUshrImm => in_place!(|asm, to| shift(asm, Shift::Unsigned, S64, to, count)),
            INeg => in_place!(|asm, to| x64!(asm; neg Rd(to))),
            LNeg => in_place!(|asm, to| x64!(asm; neg Rq(to))),
            FNeg => in_place!(|asm, to| x64!(asm; btc Rd(to), 31)),
            DNeg => in_place!(|asm, to| x64!(asm; btc Rq(to), 63)),

            FAdd => floating!(addss),
            FSub => floating!(subss),
            FMul => floating!(mulss),
            FDiv => floating!(divss),
            DAdd => floating!(addsd),
            DSub => floating!(subsd),
            DMul => floating!(mulsd),
            DDiv => floating!(divsd),

            I2L => extend!(movsxd, Rq, Rd),
            I2B => extend!(movsx, Rd, Rb),
            I2C => extend!(movzx, Rd, Rw),
            I2S => extend!(movsx, Rd, Rw),
            I2F => to_floating!(cvtsi2ss, gpr, Rd),
            I2D => to_floating!(cvtsi2sd, gpr, Rd),
            L2F => to_floating!(cvtsi2ss, gpr, Rq),
            L2D => to_floating!(cvtsi2sd, gpr, Rq),
            F2D => to_floating!(cvtss2sd, xmm, Rx),
            D2F => to_floating!(cvtsd2ss, xmm, Rx),
            F2I => truncate!(cvttss2si, Rd),
            F2L => truncate!(cvttss2si, Rq),
            D2I => truncate!(cvttsd2si, Rd),
            D2L => truncate!(cvttsd2si, Rq),

            LCmp => {
                self.compare(S64, b, c);
                match self.fuse_branch(a) {
                    Some((cond, target)) => self.jump(Some(cond), target),
                    None => {
                        self.define(a, |asm, to| x64!(asm; setg al; setl cl; sub al, cl; movsx Rd(to), al))
                    }
                }
            }
            FCmpL | FCmpG | DCmpL | DCmpG => self.compare_floating(op, a, bc),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    fn binary(&mut self, op: Alu, size: Size, a: Slot, bc: Operands) {
        let left = self.gpr(bc.b_slot());
        match self.immediate(size, bc.c_slot()) {
            Some(value) => self.update(a, left, |asm, to| asm.alu_imm(op, size, to, value)),
            None => {
                let right = self.gpr(bc.c_slot());
                self.update(a, left, |asm, to| asm.alu(op, size, to, right));
            }
        }
    }

    fn shift(&mut self, kind: Shift, size: Size, a: Slot, bc: Operands) {
        let from = self.gpr(bc.b_slot());
        self.fetch(RCX, bc.c_slot());
        self.update(a, from, |asm, to| shift(asm, kind, size, to, None));
    }

    /// `result` is `rax` for the quotient and `rdx` for the remainder.
    fn divide(&mut self, size: Size, a: Slot, bc: Operands, result: Gpr) {
        let known = self.immediate(size, bc.c_slot());
        self.fetch(RAX, bc.b_slot());
        self.fetch(RCX, bc.c_slot());
        let done = self.asm.label();
        match known {
            Some(divisor @ 2..) if size == S32 => {
                self.divide_by_constant(divisor, result);
                return self.define_from(a, result);
            }
            Some(..-1 | 1..) => {}
            _ => {
                self.asm.test(size, RCX);
                self.defer_if(Cond::Equal, Way::Throw);
                // The least value divided by -1 would trap.
                let usual = self.asm.label();
                self.asm.alu_imm(Alu::Cmp, size, RCX, -1);
                x64!(self.asm; jne =>usual; neg rax; xor edx, edx; jmp =>done; =>usual);
            }
        }
        match size {
            S32 => x64!(self.asm; cdq; idiv ecx; =>done),
            S64 => x64!(self.asm; cqo; idiv rcx; =>done),
        }
        self.define_from(a, result);
    }

    /// Multiplies `eax` by a reciprocal that is rounded up, and corrects a negative dividend's result.
    fn divide_by_constant(&mut self, divisor: i32, result: Gpr) {
        let bits = 31 + (divisor as u32).next_power_of_two().trailing_zeros();
        x64!(self.asm; movsxd rdx, eax);
        self.asm.constant(RAX, (1 << bits) / divisor as u64 + 1);
        x64!(self.asm; imul rax, rdx; sar rax, bits as i8; bt edx, 31; adc eax, 0);
        if result == RDX {
            x64!(self.asm; imul eax, ecx; sub edx, eax);
        }
    }

    fn compare_floating(&mut self, op: Op, a: Slot, bc: Operands) {
        // An unordered comparison sets the flags of "below". With the operands swapped, that means greater.
        let swapped = matches!(op, Op::FCmpG | Op::DCmpG);
        let (left, right) = (self.xmm(bc.b_slot()), self.xmm(bc.c_slot()));
        let (left, right) = if swapped { (right, left) } else { (left, right) };
        match op {
            Op::FCmpL | Op::FCmpG => x64!(self.asm; ucomiss Rx(left), Rx(right)),
            _ => x64!(self.asm; ucomisd Rx(left), Rx(right)),
        }
        let Some((relation, target)) = self.fuse_branch(a) else {
            x64!(self.asm; seta al; movzx eax, al; sbb eax, 0);
            if swapped {
                x64!(self.asm; neg eax);
            }
            return self.define_from(a, RAX);
        };
        let cond = match (relation, swapped) {
            (Cond::Less, false) | (Cond::Greater, true) => Cond::Below,
            (Cond::Less, true) | (Cond::Greater, false) => Cond::Above,
            (Cond::LessOrEqual, false) | (Cond::GreaterOrEqual, true) => Cond::BelowOrEqual,
            (Cond::LessOrEqual, true) | (Cond::GreaterOrEqual, false) => Cond::AboveOrEqual,
            _ => {
                x64!(self.asm; setne al; setp cl; or al, cl);
                relation
            }
        };
        self.jump(Some(cond), target);
    }
}
