//! Arithmetic, conversions and comparisons. Rust's casts round and saturate as Java's do.

use std::cmp::Ordering;

use bromo_classfile::{ArithmeticOp, CompareOp, Kind, Relation};

use super::Value::{self, Double, Float, Int, Long};
use super::{Outcome, throw};

pub fn arithmetic(op: ArithmeticOp, left: Value, right: Value) -> Outcome<Value> {
    use ArithmeticOp::*;
    macro_rules! integral {
        ($left:ident, $right:expr, $unsigned:ty) => {
            match op {
                Div | Rem if $right == 0 => return throw("Arithmetic"),
                Add => $left.wrapping_add($right),
                Sub => $left.wrapping_sub($right),
                Mul => $left.wrapping_mul($right),
                Div => $left.wrapping_div($right),
                Rem => $left.wrapping_rem($right),
                Shl => $left.wrapping_shl($right as u32),
                Shr => $left.wrapping_shr($right as u32),
                Ushr => ($left as $unsigned).wrapping_shr($right as u32) as _,
                And => $left & $right,
                Or => $left | $right,
                Xor => $left ^ $right,
            }
        };
    }
    macro_rules! floating {
        ($left:ident, $right:ident) => {
            match op {
                Add => $left + $right,
                Sub => $left - $right,
                Mul => $left * $right,
                Div => $left / $right,
                Rem => $left % $right,
                _ => panic!("{op:?} is integral"),
            }
        };
    }
    Ok(match (left, right) {
        (Int(left), Int(right)) => Int(integral!(left, right, u32)),
        (Long(left), Int(count)) => Long(integral!(left, i64::from(count), u64)),
        (Long(left), Long(right)) => Long(integral!(left, right, u64)),
        (Float(left), Float(right)) => Float(floating!(left, right)),
        (Double(left), Double(right)) => Double(floating!(left, right)),
        other => panic!("{op:?} of {other:?}"),
    })
}

pub fn negate(value: Value) -> Value {
    match value {
        Int(value) => Int(value.wrapping_neg()),
        Long(value) => Long(value.wrapping_neg()),
        Float(value) => Float(-value),
        Double(value) => Double(-value),
        _ => panic!("{value:?} is no number"),
    }
}

pub fn convert(value: Value, to: Kind) -> Value {
    macro_rules! cast {
        ($value:ident) => {
            match to {
                Kind::Int => Int($value as i32),
                Kind::Long => Long($value as i64),
                Kind::Float => Float($value as f32),
                _ => Double($value as f64),
            }
        };
    }
    match value {
        Int(value) => cast!(value),
        Long(value) => cast!(value),
        Float(value) => cast!(value),
        Double(value) => cast!(value),
        _ => panic!("{value:?} is no number"),
    }
}

pub fn compare(op: CompareOp, left: Value, right: Value) -> Value {
    let order = match (left, right) {
        (Long(left), Long(right)) => left.partial_cmp(&right),
        (Float(left), Float(right)) => left.partial_cmp(&right),
        (Double(left), Double(right)) => left.partial_cmp(&right),
        other => panic!("{op:?} of {other:?}"),
    };
    let unordered =
        if matches!(op, CompareOp::FCmpG | CompareOp::DCmpG) { Ordering::Greater } else { Ordering::Less };
    Int(order.unwrap_or(unordered) as i32)
}

pub fn holds(relation: Relation, left: i32, right: i32) -> bool {
    match relation {
        Relation::Eq => left == right,
        Relation::Ne => left != right,
        Relation::Lt => left < right,
        Relation::Ge => left >= right,
        Relation::Gt => left > right,
        Relation::Le => left <= right,
    }
}
