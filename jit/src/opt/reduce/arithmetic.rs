//! Constant folding and algebraic simplification.
//!
//! Every rule holds under Java's arithmetic: integers wrap round, and a shift takes its count modulo the size. Some rules
//! also use the operands' ranges. Commutative operations get a canonical order, with a constant on the right, so that
//! value numbering finds more. Floating point is never reassociated, and a result that is NaN is not folded, so that its
//! bits are those that the other tiers give.

use bromo_runtime::Width;

use super::Reducer;
use crate::opt::ir::Value;
use crate::opt::op::{Float, Int, Kind, Op, Unary};
use crate::opt::stamp::Stamp;

fn fold(op: Int, kind: Kind, a: i64, b: i64) -> Option<i64> {
    let count = b as u32 & (kind.bits() - 1);
    let is_wide = kind == Kind::Wide;
    Some(match op {
        Int::Add => a.wrapping_add(b),
        Int::Sub => a.wrapping_sub(b),
        Int::Mul => a.wrapping_mul(b),
        Int::Div | Int::Rem if b == 0 => return None,
        Int::Div => a.wrapping_div(b),
        Int::Rem => a.wrapping_rem(b),
        Int::And => a & b,
        Int::Or => a | b,
        Int::Xor => a ^ b,
        Int::Shl => a << count,
        Int::Shr => a >> count,
        Int::Ushr if is_wide => (a as u64 >> count) as i64,
        Int::Ushr => (a as u32 >> count).into(),
        Int::Rotate if is_wide => a.rotate_left(count),
        Int::Rotate => (a as i32).rotate_left(count).into(),
        Int::Min => a.min(b),
        Int::Max => a.max(b),
        Int::MultiplyHigh => ((i128::from(a) * i128::from(b)) >> 64) as i64,
    })
}

fn fold_unary(op: Unary, from: Kind, a: i64) -> i64 {
    let bits = if from == Kind::Wide { a as u64 } else { u64::from(a as u32) };
    match op {
        Unary::Neg => a.wrapping_neg(),
        Unary::Narrow(Width::Byte) => (a as i8).into(),
        Unary::Narrow(Width::Char) => (a as u16).into(),
        Unary::Narrow(_) => (a as i16).into(),
        Unary::Widen | Unary::Truncate => a,
        Unary::WidenUnsigned => bits as i64,
        Unary::BitCount => bits.count_ones().into(),
        Unary::LeadingZeros => (bits.leading_zeros() + from.bits() - 64).into(),
        Unary::TrailingZeros => bits.trailing_zeros().min(from.bits()).into(),
        Unary::ReverseBytes => (bits.swap_bytes() >> (64 - from.bits())) as i64,
    }
}

impl Reducer<'_, '_> {
    /// As [`Reducer::int`], with a constant on the right.
    pub fn int_by(&mut self, op: Int, a: Value, b: i64) -> Value {
        let b = self.constant(if op.is_shift() { Kind::Word } else { self.kind(a) }, b);
        self.int(op, a, b)
    }

    pub fn int(&mut self, op: Int, a: Value, b: Value) -> Value {
        let kind = self.kind(a);
        match (self.only(a), self.only(b)) {
            (Some(left), Some(right)) if let Some(result) = fold(op, kind, left, right) => {
                self.constant(kind, result)
            }
            (Some(_), None) if op.commutes() => self.int(op, b, a),
            (Some(0), None) if op == Int::Sub => self.unary(Unary::Neg, b),
            (_, Some(right)) => self.with_constant(op, a, right).unwrap_or_else(|| {
                let b = self.constant(self.kind(b), right);
                self.plain_int(op, a, b)
            }),
            _ => self.with_variable(op, a, b).unwrap_or_else(|| {
                let (a, b) = if op.commutes() { (a.min(b), a.max(b)) } else { (a, b) };
                self.plain_int(op, a, b)
            }),
        }
    }

    fn plain_int(&mut self, op: Int, a: Value, b: Value) -> Value {
        let kind = self.kind(a);
        self.pure(Op::Int(op), kind, &[a, b], Stamp::of_int(op, kind, self.stamp(a), self.stamp(b)))
    }

    /// The two sides of `value`, if it is `op` with a constant.
    pub(super) fn by_constant(&self, op: Int, value: Value) -> Option<(Value, i64)> {
        let (found, left, right) = self.parts(value);
        if found != Op::Int(op) {
            return None;
        }
        Some((left, self.graph.constant(right)?))
    }

    fn with_constant(&mut self, op: Int, a: Value, b: i64) -> Option<Value> {
        let kind = self.kind(a);
        let range = self.stamp(a);
        let last_bit = i64::from(kind.bits() - 1);
        Some(match (op, b) {
            _ if op.is_shift() && b != b & last_bit => self.int_by(op, a, b & last_bit),
            (Int::Add | Int::Or | Int::Xor | Int::Shl | Int::Shr | Int::Ushr | Int::Rotate, 0) => a,
            (Int::Mul, 1) | (Int::And, -1) => a,
            (Int::Mul | Int::And, 0) | (Int::Or, -1) => self.constant(kind, b),
            (Int::Sub, _) => self.int_by(Int::Add, a, b.wrapping_neg()),
            (Int::Mul, -1) => self.unary(Unary::Neg, a),
            (Int::Mul, 2..) if b.count_ones() == 1 => self.int_by(Int::Shl, a, b.trailing_zeros().into()),
            (Int::Div | Int::Rem, _) => return self.divide(op, a, b),
            (Int::And, 0..) if b & b.wrapping_add(1) == 0 && range.is_within(Stamp::range(0, b)) => a,
            (Int::And, 0xffff_ffff) if let (Op::Unary(Unary::Widen), word, _) = self.parts(a) => {
                self.unary(Unary::WidenUnsigned, word)
            }
            (Int::And, 0xff) if let (Op::Unary(Unary::Narrow(_)), whole, _) = self.parts(a) => {
                self.int_by(op, whole, b)
            }
            (Int::Min, _) if range.high <= b => a,
            (Int::Max, _) if range.low >= b => a,
            (Int::Add | Int::Mul | Int::And | Int::Or | Int::Xor, _) => {
                let (inner, other) = self.by_constant(op, a)?;
                self.int_by(op, inner, fold(op, kind, other, b)?)
            }
            _ => return None,
        })
    }

    fn with_variable(&mut self, op: Int, a: Value, b: Value) -> Option<Value> {
        let kind = self.kind(a);
        let left = self.parts(a);
        let right = self.parts(b);
        let last_bit = i64::from(kind.bits() - 1);
        Some(match op {
            Int::Sub | Int::Xor if a == b => self.constant(kind, 0),
            Int::And | Int::Or | Int::Min | Int::Max if a == b => a,
            Int::Sub if left.0 == Op::Int(Int::Add) && left.1 == b => left.2,
            Int::Sub if left.0 == Op::Int(Int::Add) && left.2 == b => left.1,
            Int::Add if right.0 == Op::Unary(Unary::Neg) => self.int(Int::Sub, a, right.1),
            Int::Or => return self.rotation(a, b).or_else(|| self.rotation(b, a)),
            Int::Min if self.stamp(a).high <= self.stamp(b).low => a,
            Int::Max if self.stamp(a).high <= self.stamp(b).low => b,
            Int::Min if self.stamp(b).high <= self.stamp(a).low => b,
            Int::Max if self.stamp(b).high <= self.stamp(a).low => a,
            // A shift masks its count anyway.
            _ if op.is_shift() => {
                let (count, _) =
                    self.by_constant(Int::And, b).filter(|&(_, mask)| mask & last_bit == last_bit)?;
                self.int(op, a, count)
            }
            _ => return None,
        })
    }

    fn rotation(&mut self, up: Value, down: Value) -> Option<Value> {
        let ((Op::Int(Int::Shl), value, left), (Op::Int(Int::Ushr), other, right)) =
            (self.parts(up), self.parts(down))
        else {
            return None;
        };
        let bits = i64::from(self.kind(value).bits());
        let negates = |a, b| self.parts(a).0 == Op::Unary(Unary::Neg) && self.parts(a).1 == b;
        let completes = match (self.graph.constant(left), self.graph.constant(right)) {
            (Some(left), Some(right)) => left + right == bits,
            _ => negates(left, right) || negates(right, left),
        };
        (value == other && completes).then(|| self.int(Int::Rotate, value, left))
    }

    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        let from = self.kind(a);
        let range = self.stamp(a);
        let kind = match op {
            Unary::Neg | Unary::ReverseBytes => from,
            Unary::Widen | Unary::WidenUnsigned => Kind::Wide,
            _ => Kind::Word,
        };
        match (op, self.parts(a)) {
            _ if let Some(known) = range.only() => self.constant(kind, fold_unary(op, from, known)),
            (Unary::Narrow(width), _) if range.is_within(Stamp::of_width(width)) => a,
            (Unary::Truncate, (Op::Unary(Unary::Widen | Unary::WidenUnsigned), inner, _)) => inner,
            (Unary::Neg | Unary::ReverseBytes, (same, inner, _)) if same == Op::Unary(op) => inner,
            _ => self.pure(Op::Unary(op), kind, &[a], Stamp::of_unary(op, from, range)),
        }
    }

    pub fn float(&mut self, op: Float, kind: Kind, args: &[Value]) -> Value {
        let number = |value: Value| {
            let bits = self.graph.constant(value)?;
            Some(if self.kind(value) == Kind::Wide {
                f64::from_bits(bits as u64)
            } else {
                f32::from_bits(bits as u32).into()
            })
        };
        // A `double` has so many more digits that rounding twice does no harm to these operations on `float`s.
        let folded = match (op, number(args[0]), args.get(1).copied().and_then(number)) {
            (Float::FromInt, ..) if self.kind(args[0]) == Kind::Word => {
                self.only(args[0]).map(|int| int as f64)
            }
            (Float::Add, Some(a), Some(b)) => Some(a + b),
            (Float::Sub, Some(a), Some(b)) => Some(a - b),
            (Float::Mul, Some(a), Some(b)) => Some(a * b),
            (Float::Div, Some(a), Some(b)) => Some(a / b),
            (Float::Neg, Some(a), _) => Some(-a),
            (Float::Resize, Some(a), _) => Some(a),
            // The reciprocal of a power of two is exact.
            (Float::Div, _, Some(b)) if b.to_bits() << 12 == 0 && (1e-30..1e30).contains(&b.abs()) => {
                let reciprocal = self.floating_constant(kind, 1.0 / b);
                return self.float(Float::Mul, kind, &[args[0], reciprocal]);
            }
            _ => None,
        };
        match folded.filter(|result| !result.is_nan()) {
            Some(result) => self.floating_constant(kind, result),
            None => self.pure(Op::Float(op), kind, args, Stamp::any(kind)),
        }
    }

    fn floating_constant(&mut self, kind: Kind, number: f64) -> Value {
        self.constant(
            kind,
            if kind == Kind::Wide { number.to_bits() as i64 } else { (number as f32).to_bits().into() },
        )
    }
}
