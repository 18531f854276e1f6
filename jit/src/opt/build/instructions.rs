//! What each instruction becomes.

#![expect(unsafe_code)]

use bromo_runtime::code::{Op as Insn, Operands};
use bromo_runtime::decisions::Refusal;
use bromo_runtime::memory::Address;
use bromo_runtime::object::RawRef;
use bromo_runtime::stack::Slot;
use bromo_runtime::{Exception, Width};

use super::Builder;
use super::slots::kind_written;
use crate::code::sites::Trap;
use crate::opt::ir::Value;
use crate::opt::op::{Float, Int, Kind, Op, Unary};
use crate::opt::reduce::Condition;

/// The node of an instruction that only computes.
fn operation(insn: Insn) -> Option<Op> {
    use Insn::*;
    Some(match insn {
        IAdd | LAdd | IAddImm | LAddImm => Op::Int(Int::Add),
        ISub | LSub => Op::Int(Int::Sub),
        IMul | LMul | IMulImm => Op::Int(Int::Mul),
        IDiv | LDiv => Op::Int(Int::Div),
        IRem | LRem => Op::Int(Int::Rem),
        IAnd | LAnd | IAndImm => Op::Int(Int::And),
        IOr | LOr => Op::Int(Int::Or),
        IXor | LXor => Op::Int(Int::Xor),
        IShl | LShl | IShlImm | LShlImm => Op::Int(Int::Shl),
        IShr | LShr | IShrImm | LShrImm => Op::Int(Int::Shr),
        IUshr | LUshr | IUshrImm | LUshrImm => Op::Int(Int::Ushr),
        FAdd | DAdd => Op::Float(Float::Add),
        FSub | DSub => Op::Float(Float::Sub),
        FMul | DMul => Op::Float(Float::Mul),
        FDiv | DDiv => Op::Float(Float::Div),
        FRem | DRem => Op::Float(Float::Rem),
        LCmp => Op::Compare,
        FCmpL | DCmpL => Op::FloatCompare(-1),
        FCmpG | DCmpG => Op::FloatCompare(1),
        INeg | LNeg => Op::Unary(Unary::Neg),
        FNeg | DNeg => Op::Float(Float::Neg),
        I2L => Op::Unary(Unary::Widen),
        I2F | I2D | L2F | L2D => Op::Float(Float::FromInt),
        F2I | F2L | D2I | D2L => Op::Float(Float::ToInt),
        F2D | D2F => Op::Float(Float::Resize),
        I2B => Op::Unary(Unary::Narrow(Width::Byte)),
        I2C => Op::Unary(Unary::Narrow(Width::Char)),
        I2S => Op::Unary(Unary::Narrow(Width::Short)),
        _ => return None,
    })
}

impl Builder<'_, '_> {
    pub(super) fn result_kind(&self) -> Kind {
        kind_written(self.code().origin(self.index()).writes)
    }

    pub(super) fn instruction(&mut self) {
        use Insn::*;
        let insn = self.code().insn(self.index());
        // Another thread may link the instruction at any time, so it is read once.
        let (op, bc, a) = (insn.op(), insn.bc(), insn.a());
        match op {
            Enter => {}
            Observe => unreachable!("an observed body is not compiled"),
            Loop => {
                let state = self.state_before();
                self.r.act(Op::Poll, &[], state);
            }
            Goto => self.go_to(self.index().jump(bc.c())),
            _ if op.is_jump() => {
                let condition = self.relation(op, a, bc);
                self.branch(condition, bc.c());
            }
            Switch => {
                let key = self.get(a);
                self.switch(key, bc);
            }
            Return | ReturnVoid => {
                let result = (op == Return).then(|| self.get(a));
                self.leave(result);
            }
            Throw => {
                let exception = self.non_null(a);
                self.throw(exception);
            }
            Fail | Native => self.refuse(Refusal::NoBytecode),
            Unlinked if self.code().origin(self.index()).tests_type() => {
                // Only null has come here so far.
                let object = self.get(bc.b_slot());
                let is_null = self.r.is_zero(object);
                let zero = self.r.word(0);
                self.check(is_null, Trap::Unreached);
                self.set(zero);
            }
            Unlinked | UnlinkedCall => self.check(Condition::Known(false), Trap::Unreached),
            Move | Const | ConstRef => {
                let value = self.operand(op, bc);
                self.set(value);
            }
            _ if op.is_call() => self.call(op, bc),
            _ if let Some(node) = operation(op) => self.compute(op, node, bc),
            _ => self.object_instruction(op, a, bc),
        }
    }

    pub(super) fn non_null(&mut self, slot: Slot) -> Value {
        let object = self.get(slot);
        self.non_zero_or_throw(object, Exception::NullPointer)
    }

    pub(super) fn non_zero_or_throw(&mut self, value: Value, kind: Exception) -> Value {
        let is_zero = self.r.is_zero(value);
        self.check_or_throw(!is_zero, kind);
        value
    }

    fn operand(&mut self, op: Insn, bc: Operands) -> Value {
        let reference = match (op, self.result_kind()) {
            (Insn::Move, _) => {
                let value = self.get(bc.b_slot());
                return if bc.c() == 1 { self.r.unary(Unary::Truncate, value) } else { value };
            }
            (Insn::Const, Kind::Ref) => RawRef(bc.0 as u32),
            (Insn::Const, kind) => return self.r.constant(kind, bc.0 as i64),
            // SAFETY: the instruction names a cell, which the collector keeps current.
            _ => unsafe { Address(bc.0 as usize).read() },
        };
        // SAFETY: it is null, a mirror of a class that the method keeps loaded, or fresh from its cell.
        self.r.object(unsafe { self.r.t.handle_unchecked(reference) })
    }

    fn relation(&mut self, op: Insn, a: Slot, bc: Operands) -> Condition {
        use Insn::*;
        let left = self.get(a);
        let right = match op {
            IfEq | IfNe | IfLt | IfGe | IfGt | IfLe => self.get(bc.b_slot()),
            _ if self.r.kind(left) == Kind::Ref => {
                // SAFETY: a constant reference is null or a mirror.
                self.r.object(unsafe { self.r.t.handle_unchecked(RawRef(bc.b() as u32)) })
            }
            _ => self.r.word(bc.b()),
        };
        match op {
            IfEq | IfEqImm => self.r.equal(left, right),
            IfNe | IfNeImm => !self.r.equal(left, right),
            IfLt | IfLtImm => self.r.less(left, right),
            IfGe | IfGeImm => !self.r.less(left, right),
            IfGt | IfGtImm => self.r.less(right, left),
            _ => !self.r.less(right, left),
        }
    }

    fn compute(&mut self, insn: Insn, op: Op, bc: Operands) {
        let left = self.get(bc.b_slot());
        let kind = self.result_kind();
        let result = match op {
            Op::Int(op) if insn as u8 >= Insn::IAddImm as u8 => self.r.int_by(op, left, bc.c().into()),
            _ if insn as u8 >= Insn::INeg as u8 => self.r.make(op, kind, &[left]),
            _ => {
                let right = self.get(bc.c_slot());
                if matches!(op, Op::Int(Int::Div | Int::Rem)) {
                    self.non_zero_or_throw(right, Exception::Arithmetic);
                }
                self.r.make(op, kind, &[left, right])
            }
        };
        self.set(result);
    }
}
