//! Arithmetic, conversions and comparisons.

use bromo_runtime::Width;
use bromo_runtime::code::{Op, Operands};
use bromo_runtime::stack::Slot;

use super::Generator;
use super::slow_paths::Slow;
use crate::arch::masm::Size::{Wide, Word};
use crate::arch::masm::{
    Alu, DIVIDEND, DIVISOR, Division, FloatOp, MacroAssembler, RESULT, Register, SHIFT_COUNT, Shift, Size,
};

impl Generator<'_> {
    pub(super) fn arithmetic(&mut self, op: Op, a: Slot, bc: Operands) {
        use Op::*;
        let (b, c) = (bc.b_slot(), bc.c_slot());
        match op {
            IAdd => self.binary(Alu::Add, Word, a, bc),
            ISub => self.binary(Alu::Sub, Word, a, bc),
            IAnd => self.binary(Alu::And, Word, a, bc),
            IOr => self.binary(Alu::Or, Word, a, bc),
            IXor => self.binary(Alu::Xor, Word, a, bc),
            LAdd => self.binary(Alu::Add, Wide, a, bc),
            LSub => self.binary(Alu::Sub, Wide, a, bc),
            LAnd => self.binary(Alu::And, Wide, a, bc),
            LOr => self.binary(Alu::Or, Wide, a, bc),
            LXor => self.binary(Alu::Xor, Wide, a, bc),
            IMul => self.multiply(Word, a, bc),
            LMul => self.multiply(Wide, a, bc),
            IDiv => self.divide(Division::Quotient, Word, a, bc),
            IRem => self.divide(Division::Remainder, Word, a, bc),
            LDiv => self.divide(Division::Quotient, Wide, a, bc),
            LRem => self.divide(Division::Remainder, Wide, a, bc),
            IShl => self.shift(Shift::Left, Word, a, bc),
            IShr => self.shift(Shift::Signed, Word, a, bc),
            IUshr => self.shift(Shift::Unsigned, Word, a, bc),
            LShl => self.shift(Shift::Left, Wide, a, bc),
            LShr => self.shift(Shift::Signed, Wide, a, bc),
            LUshr => self.shift(Shift::Unsigned, Wide, a, bc),

            IAddImm => self.in_place(a, b, |asm, to| asm.alu(Alu::Add, Word, to, bc.c())),
            IAndImm => self.in_place(a, b, |asm, to| asm.alu(Alu::And, Word, to, bc.c())),
            LAddImm => self.in_place(a, b, |asm, to| asm.alu(Alu::Add, Wide, to, bc.c())),
            IMulImm => self.in_place(a, b, |asm, to| asm.multiply_int_by_constant(to, bc.c())),
            IShlImm => self.shift_by_constant(Shift::Left, Word, a, bc),
            IShrImm => self.shift_by_constant(Shift::Signed, Word, a, bc),
            IUshrImm => self.shift_by_constant(Shift::Unsigned, Word, a, bc),
            LShlImm => self.shift_by_constant(Shift::Left, Wide, a, bc),
            LShrImm => self.shift_by_constant(Shift::Signed, Wide, a, bc),
            LUshrImm => self.shift_by_constant(Shift::Unsigned, Wide, a, bc),
            INeg => self.in_place(a, b, |asm, to| asm.negate(Word, to)),
            LNeg => self.in_place(a, b, |asm, to| asm.negate(Wide, to)),
            FNeg => self.in_place(a, b, |asm, to| asm.flip_sign(Word, to)),
            DNeg => self.in_place(a, b, |asm, to| asm.flip_sign(Wide, to)),

            FAdd => self.float_op(FloatOp::Add, Word, a, bc),
            FSub => self.float_op(FloatOp::Sub, Word, a, bc),
            FMul => self.float_op(FloatOp::Mul, Word, a, bc),
            FDiv => self.float_op(FloatOp::Div, Word, a, bc),
            DAdd => self.float_op(FloatOp::Add, Wide, a, bc),
            DSub => self.float_op(FloatOp::Sub, Wide, a, bc),
            DMul => self.float_op(FloatOp::Mul, Wide, a, bc),
            DDiv => self.float_op(FloatOp::Div, Wide, a, bc),

            I2L => {
                let from = self.general(b);
                self.define(a, |asm, to| asm.extend_to_long(to, from));
            }
            I2B => self.narrow(Width::Byte, a, b),
            I2C => self.narrow(Width::Char, a, b),
            I2S => self.narrow(Width::Short, a, b),
            I2F => self.integer_to_float(Word, Word, a, b),
            I2D => self.integer_to_float(Word, Wide, a, b),
            L2F => self.integer_to_float(Wide, Word, a, b),
            L2D => self.integer_to_float(Wide, Wide, a, b),
            F2D => self.float_to_float(Word, Wide, a, b),
            D2F => self.float_to_float(Wide, Word, a, b),
            F2I => self.float_to_integer(Word, Word, a, b),
            F2L => self.float_to_integer(Word, Wide, a, b),
            D2I => self.float_to_integer(Wide, Word, a, b),
            D2L => self.float_to_integer(Wide, Wide, a, b),

            LCmp => {
                self.compare(Wide, b, c);
                match self.fuse_branch(a) {
                    Some((cond, target)) => self.jump(Some(cond), target),
                    None => self.define(a, |asm, to| asm.set_three_way(to)),
                }
            }
            FCmpL => self.compare_floats(Word, -1, a, bc),
            FCmpG => self.compare_floats(Word, 1, a, bc),
            DCmpL => self.compare_floats(Wide, -1, a, bc),
            DCmpG => self.compare_floats(Wide, 1, a, bc),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    fn in_place(&mut self, a: Slot, b: Slot, compute: impl FnOnce(&mut MacroAssembler, Register)) {
        let from = self.general(b);
        self.update(a, from, compute);
    }

    fn binary(&mut self, op: Alu, size: Size, a: Slot, bc: Operands) {
        let left = self.general(bc.b_slot());
        match self.immediate(size, bc.c_slot()) {
            Some(value) => self.update(a, left, |asm, to| asm.alu(op, size, to, value)),
            None => {
                let right = self.general(bc.c_slot());
                self.update(a, left, |asm, to| asm.alu(op, size, to, right));
            }
        }
    }

    fn multiply(&mut self, size: Size, a: Slot, bc: Operands) {
        let right = self.general(bc.c_slot());
        self.in_place(a, bc.b_slot(), |asm, to| asm.multiply(size, to, right));
    }

    fn shift(&mut self, kind: Shift, size: Size, a: Slot, bc: Operands) {
        let from = self.general(bc.b_slot());
        self.fetch(SHIFT_COUNT, bc.c_slot());
        self.update(a, from, |asm, to| asm.shift(kind, size, to));
    }

    fn shift_by_constant(&mut self, kind: Shift, size: Size, a: Slot, bc: Operands) {
        self.in_place(a, bc.b_slot(), |asm, to| asm.shift_by_constant(kind, size, to, bc.c()));
    }

    fn divide(&mut self, division: Division, size: Size, a: Slot, bc: Operands) {
        let known = self.immediate(size, bc.c_slot()).filter(|&divisor| divisor != 0);
        self.fetch(DIVIDEND, bc.b_slot());
        self.fetch(DIVISOR, bc.c_slot());
        if known.is_none() {
            let by_zero = self.slow_path(Slow::Throw);
            self.asm.jump_if_zero(size, DIVISOR, by_zero);
        }
        let result = self.asm.divide(division, size, known);
        self.define_from(a, result);
    }

    fn narrow(&mut self, width: Width, a: Slot, b: Slot) {
        let from = self.general(b);
        self.define(a, |asm, to| asm.load(width, to, from));
    }

    fn float_op(&mut self, op: FloatOp, size: Size, a: Slot, bc: Operands) {
        let left = self.floating(bc.b_slot());
        let right = self.floating(bc.c_slot());
        self.update(a, left, |asm, to| asm.float_op(op, size, to, right));
    }

    fn integer_to_float(&mut self, from_size: Size, to_size: Size, a: Slot, b: Slot) {
        let from = self.general(b);
        self.define_floating(a, |asm, to| asm.convert_to_float(to_size, to, from_size, from));
    }

    fn float_to_float(&mut self, from_size: Size, to_size: Size, a: Slot, b: Slot) {
        let from = self.floating(b);
        self.define_floating(a, |asm, to| asm.convert_to_float(to_size, to, from_size, from));
    }

    fn float_to_integer(&mut self, from_size: Size, to_size: Size, a: Slot, b: Slot) {
        let from = self.floating(b);
        let is_out_of_range = self.asm.truncate_float(to_size, from_size, from);
        self.slow_path_if(is_out_of_range, Slow::Perform);
        self.define_from(a, RESULT);
    }

    /// `nan` is the result if either operand is a NaN.
    fn compare_floats(&mut self, size: Size, nan: i8, a: Slot, bc: Operands) {
        let operands = [bc.b_slot(), bc.c_slot()].map(|slot| self.floating(slot));
        if let Some((relation, target)) = self.fuse_branch(a) {
            let cond = self.asm.test_floats(size, operands, nan, relation);
            self.jump(Some(cond), target);
        } else {
            self.asm.float_three_way(size, operands, nan);
            self.define_from(a, RESULT);
        }
    }
}
