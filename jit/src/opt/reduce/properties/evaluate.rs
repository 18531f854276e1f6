//! What each operation means, written plainly and apart from the reducer's folding.

use bromo_runtime::{Rounding, Width};

use crate::opt::op::{Float, Int, Kind, Op, Test, Unary};

/// A number's kind, and its bits as a constant holds them.
pub type Number = (Kind, i64);

macro_rules! arithmetic {
    ($op:expr, $a:expr, $b:expr, $signed:ty, $unsigned:ty) => {{
        let (a, b) = ($a as $signed, $b as $signed);
        i64::from(match $op {
            Int::Add => a.wrapping_add(b),
            Int::Sub => a.wrapping_sub(b),
            Int::Mul => a.wrapping_mul(b),
            Int::Div | Int::Rem if b == 0 => return None,
            Int::Div => a.wrapping_div(b),
            Int::Rem => a.wrapping_rem(b),
            Int::And => a & b,
            Int::Or => a | b,
            Int::Xor => a ^ b,
            Int::Shl => a.wrapping_shl(b as u32),
            Int::Shr => a.wrapping_shr(b as u32),
            Int::Ushr => (a as $unsigned).wrapping_shr(b as u32) as $signed,
            Int::Rotate => a.rotate_left(b as u32),
            Int::Min => a.min(b),
            Int::Max => a.max(b),
            Int::MultiplyHigh => ((a as i128 * b as i128) >> <$signed>::BITS) as $signed,
        })
    }};
}

/// `None` for a division by zero.
pub fn int(op: Int, kind: Kind, a: i64, b: i64) -> Option<i64> {
    Some(if kind == Kind::Wide { arithmetic!(op, a, b, i64, u64) } else { arithmetic!(op, a, b, i32, u32) })
}

pub fn unary(op: Unary, (kind, a): Number) -> i64 {
    let word = a as i32;
    match (op, kind) {
        (Unary::Neg, Kind::Wide) => a.wrapping_neg(),
        (Unary::Neg, _) => word.wrapping_neg().into(),
        (Unary::Narrow(Width::Byte), _) => a << 56 >> 56,
        (Unary::Narrow(Width::Char), _) => a & 0xffff,
        (Unary::Narrow(_), _) => a << 48 >> 48,
        (Unary::Widen | Unary::Truncate, _) => word.into(),
        (Unary::WidenUnsigned, _) => a & 0xffff_ffff,
        (Unary::BitCount, Kind::Wide) => a.count_ones().into(),
        (Unary::BitCount, _) => word.count_ones().into(),
        (Unary::LeadingZeros, Kind::Wide) => a.leading_zeros().into(),
        (Unary::LeadingZeros, _) => word.leading_zeros().into(),
        (Unary::TrailingZeros, Kind::Wide) => a.trailing_zeros().into(),
        (Unary::TrailingZeros, _) => word.trailing_zeros().into(),
        (Unary::ReverseBytes, Kind::Wide) => a.swap_bytes(),
        (Unary::ReverseBytes, _) => word.swap_bytes().into(),
    }
}

fn real((kind, bits): Number) -> f64 {
    if kind == Kind::Wide { f64::from_bits(bits as u64) } else { f32::from_bits(bits as u32).into() }
}

macro_rules! floating {
    ($op:expr, $args:expr, $real:ty, $bits:ty) => {{
        let arg = |place: usize| real($args[place]) as $real;
        let result = match $op {
            Float::Add => arg(0) + arg(1),
            Float::Sub => arg(0) - arg(1),
            Float::Mul => arg(0) * arg(1),
            Float::Div => arg(0) / arg(1),
            Float::Rem => arg(0) % arg(1),
            Float::Neg => -arg(0),
            Float::Abs => arg(0).abs(),
            Float::Sqrt => arg(0).sqrt(),
            Float::MultiplyAdd => arg(0).mul_add(arg(1), arg(2)),
            Float::Round(Rounding::Nearest) => arg(0).round_ties_even(),
            Float::Round(Rounding::Down) => arg(0).floor(),
            Float::Round(Rounding::Up) => arg(0).ceil(),
            Float::Resize => arg(0),
            Float::FromInt => $args[0].1 as $real,
            Float::ToInt => return i64::from(real($args[0]) as $bits),
        };
        // Which NaN comes out is not specified.
        i64::from(if result.is_nan() { <$real>::NAN } else { result }.to_bits() as $bits)
    }};
}

fn float(op: Float, kind: Kind, args: &[Number]) -> i64 {
    if kind == Kind::Wide { floating!(op, args, f64, i64) } else { floating!(op, args, f32, i32) }
}

fn test(test: Test, a: Number, b: Number) -> bool {
    match test {
        Test::Equal => a == b,
        Test::Less => a.1 < b.1,
        // Extending the sign keeps the order of numbers without sign.
        Test::Below => (a.1 as u64) < b.1 as u64,
        Test::Disjoint => a.1 & b.1 == 0,
        Test::FloatEqual => real(a) == real(b),
        Test::FloatLess => real(a) < real(b),
        Test::FloatAtMost => real(a) <= real(b),
        Test::Is { .. } | Test::Subtype => unreachable!("these are for references"),
    }
}

/// `None` for a division by zero.
pub fn node(op: Op, kind: Kind, args: &[Number]) -> Option<i64> {
    Some(match (op, args) {
        (Op::Const(bits), _) => bits,
        (Op::Int(op), &[a, b]) => int(op, kind, a.1, b.1)?,
        (Op::Unary(op), &[a]) => unary(op, a),
        (Op::Float(op), _) => float(op, kind, args),
        (Op::Compare, &[a, b]) => a.1.cmp(&b.1) as i64,
        (Op::FloatCompare(nan), &[a, b]) => {
            real(a).partial_cmp(&real(b)).map_or(nan.into(), |order| order as i64)
        }
        (Op::Test(op), &[a, b]) => test(op, a, b).into(),
        (Op::Select, &[holds, then, otherwise]) => if holds.1 == 1 { then } else { otherwise }.1,
        _ => unreachable!("{op:?} is no arithmetic"),
    })
}
