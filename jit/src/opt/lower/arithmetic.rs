//! Arithmetic on integers, floating-point numbers and vectors.

use bromo_runtime::Width;

use super::Lowering;
use crate::backend::lir::{self, Leaf, Op};
use crate::opt::ir::Value;
use crate::opt::op::{Float, Int, Kind, Lanes, Unary};

impl Lowering<'_> {
    pub(super) fn int(&mut self, op: Int, a: Value, b: Value) {
        let kind = self.graph[a].kind;
        match (op, self.immediate(b)) {
            (Int::Div | Int::Rem, _) => {
                self.emit(Op::Divide { op, may_be_minus_one: self.graph[b].stamp.contains(-1) }, &[a, b]);
            }
            (Int::And, _) if kind == Kind::Wide && self.graph.constant(b) == Some(u32::MAX.into()) => {
                self.emit(Op::Unary(Unary::Truncate), &[a]);
            }
            (_, Some(number)) if (self.context.target.has_immediate_form)(op) => {
                let number = if op.is_shift() { number & i64::from(kind.bits() - 1) } else { number };
                self.emit(Op::IntImmediate(op, number), &[a]);
            }
            _ => self.emit(Op::Int(op), &[a, b]),
        }
    }

    pub(super) fn unary(&mut self, op: Unary, a: Value) {
        let is_unsigned = op == Unary::Widen && self.graph[a].stamp.low >= 0;
        self.emit(Op::Unary(if is_unsigned { Unary::WidenUnsigned } else { op }), &[a]);
    }

    pub(super) fn float(&mut self, op: Float, args: &[Value]) {
        match (op, args) {
            (Float::Rem, _) => {
                let is_double = self.graph[self.node].kind == Kind::Wide;
                self.emit(
                    Op::CallLeaf(if is_double { Leaf::DoubleRemainder } else { Leaf::FloatRemainder }),
                    args,
                );
            }
            // It is the second operand that can be in memory.
            (Float::Add | Float::Mul, &[a, b]) if self.is_pending_load(a) || self.constant(a).is_some() => {
                self.emit(Op::Float(op), &[b, a]);
            }
            _ => self.emit(Op::Float(op), args),
        }
    }

    pub(super) fn lanes(&mut self, op: Lanes, lane: Width, args: &[Value]) {
        let lowered = |op| Op::Lanes(op, lane);
        match (op, args) {
            (Lanes::Broadcast, _) => self.emit(lowered(lir::Lanes::Broadcast), args),
            (Lanes::Int(op), &[a, count]) if op.is_shift() => {
                let count = self.graph.constant(count).expect("the count is constant");
                self.emit(lowered(lir::Lanes::Shift(op, count as i32)), &[a]);
            }
            (Lanes::Int(op), _) => self.emit(lowered(lir::Lanes::Int(op)), args),
            (Lanes::Float(op), _) => self.emit(lowered(lir::Lanes::Float(op)), args),
            (Lanes::Reduce(op), _) => self.emit(lowered(lir::Lanes::Reduce(op)), args),
            (Lanes::Load(access), place) => {
                let address = self.address(access, place);
                self.load(lowered(lir::Lanes::Load(access.width)), address);
            }
            (Lanes::Store(access), [place @ .., value]) => {
                let address = self.address(access, place);
                self.emit_access(lowered(lir::Lanes::Store), address, &[*value]);
            }
            (Lanes::Store(_), []) => unreachable!("a store has arguments"),
        }
    }
}
