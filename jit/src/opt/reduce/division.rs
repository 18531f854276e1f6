//! Dividing by a constant with shifts and a multiplication (Granlund and Montgomery, 1994).
//!
//! For n-bit numbers and 2^(l-1) < d < 2^l, let m be 2^(n-1+l) / d, rounded up. The error of m is then too small to
//! matter for any dividend a: a * m >> (n-1+l) is a / d rounded toward zero if a is not negative, and one less if it is.
//! A power of two needs only a shift, after a negative dividend has been biased by d - 1. The least number has no
//! absolute value, so a division by it stays.

use super::Reducer;
use crate::opt::ir::Value;
use crate::opt::op::{Int, Kind, Unary};
use crate::opt::stamp::Stamp;

impl Reducer<'_, '_> {
    /// `op` is `Div` or `Rem`.
    pub(super) fn divide(&mut self, op: Int, a: Value, divisor: i64) -> Option<Value> {
        let kind = self.kind(a);
        let range = self.stamp(a);
        if divisor == 0 || divisor == Stamp::any(kind).low {
            return None;
        }
        let size = divisor.abs();
        let result = match op {
            Int::Rem if range.low >= 0 && size.count_ones() == 1 => self.int_by(Int::And, a, size - 1),
            Int::Rem if range.is_within(Stamp::range(1 - size, size - 1)) => a,
            // Until the last copy the plain form stays, since more can be told of its result.
            _ if !self.is_last && size > 1 && (range.low < 0 || size.count_ones() > 1) => return None,
            Int::Rem => {
                let quotient = self.quotient(a, size);
                let product = self.int_by(Int::Mul, quotient, size);
                self.int(Int::Sub, a, product)
            }
            _ => {
                let quotient = self.quotient(a, size);
                self.int_by(Int::Mul, quotient, divisor.signum())
            }
        };
        self.learn(result, Stamp::of_int(op, kind, range, Stamp::range(divisor, divisor)));
        Some(result)
    }

    /// The divisor is positive.
    fn quotient(&mut self, a: Value, divisor: i64) -> Value {
        let kind = self.kind(a);
        let log = i64::from((divisor as u64).next_power_of_two().trailing_zeros());
        // This is -1 for a negative dividend, and folds to 0 if there can be none.
        let sign = self.int_by(Int::Shr, a, i64::from(kind.bits()) - 1);
        if divisor.count_ones() == 1 {
            let bias = self.int_by(Int::And, sign, divisor - 1);
            let biased = self.int(Int::Add, a, bias);
            return self.int_by(Int::Shr, biased, log);
        }
        let shift = i64::from(kind.bits()) - 1 + log;
        let reciprocal = ((1u128 << shift) / divisor as u128 + 1) as i64;
        let floor = if kind == Kind::Word {
            let wide = self.unary(Unary::Widen, a);
            let product = self.int_by(Int::Mul, wide, reciprocal);
            let shifted = self.int_by(Int::Shr, product, shift);
            self.unary(Unary::Truncate, shifted)
        } else {
            // The reciprocal has its top bit set, and so counts for 2^64 less than it should.
            let high = self.int_by(Int::MultiplyHigh, a, reciprocal);
            let corrected = self.int(Int::Add, high, a);
            self.int_by(Int::Shr, corrected, shift - 64)
        };
        self.int(Int::Sub, floor, sign)
    }
}
