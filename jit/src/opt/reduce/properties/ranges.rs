//! The range of each operation, for all short ranges around the places where arithmetic changes.

use bromo_runtime::Width;

use super::evaluate;
use crate::opt::op::{Int, Kind, Unary};
use crate::opt::stamp::Stamp;

#[rustfmt::skip]
pub const INTS: [Int; 15] = [
    Int::Add, Int::Sub, Int::Mul, Int::Div, Int::Rem, Int::And, Int::Or, Int::Xor, Int::Shl, Int::Shr, Int::Ushr,
    Int::Rotate, Int::Min, Int::Max, Int::MultiplyHigh,
];

/// Each with the kinds that it takes and gives.
pub fn unaries() -> Vec<(Unary, Kind, Kind)> {
    use Kind::{Wide, Word};
    let mut all =
        vec![(Unary::Widen, Word, Wide), (Unary::WidenUnsigned, Word, Wide), (Unary::Truncate, Wide, Word)];
    all.extend([Width::Byte, Width::Char, Width::Short].map(|width| (Unary::Narrow(width), Word, Word)));
    for kind in [Word, Wide] {
        all.extend([Unary::Neg, Unary::ReverseBytes].map(|op| (op, kind, kind)));
        all.extend([Unary::BitCount, Unary::LeadingZeros, Unary::TrailingZeros].map(|op| (op, kind, Word)));
    }
    all
}

/// Every range within -5 to 5, and within three numbers of each end and of the edges of an `int`.
fn ranges(kind: Kind) -> Vec<Stamp> {
    let any = Stamp::any(kind);
    let mut windows = vec![(-5, 5), (30, 33), (any.low, any.low + 2), (any.high - 2, any.high)];
    if kind == Kind::Wide {
        windows.extend([i32::MIN, i32::MAX].map(|edge| (i64::from(edge) - 1, i64::from(edge) + 1)));
    }
    let within = |(first, last): (i64, i64)| {
        (first..=last).flat_map(move |low| (low..=last).map(move |high| Stamp::range(low, high)))
    };
    windows.into_iter().flat_map(within).collect()
}

#[test]
fn a_result_is_within_its_range() {
    let mut results = 0;
    for kind in [Kind::Word, Kind::Wide] {
        for op in INTS.into_iter().filter(|&op| op != Int::MultiplyHigh || kind == Kind::Wide) {
            let rights = ranges(if op.is_shift() { Kind::Word } else { kind });
            for (a, &b) in ranges(kind).into_iter().flat_map(|a| rights.iter().map(move |b| (a, b))) {
                let stamp = Stamp::of_int(op, kind, a, b);
                for (x, y) in (a.low..=a.high).flat_map(|x| (b.low..=b.high).map(move |y| (x, y))) {
                    let Some(result) = evaluate::int(op, kind, x, y) else { continue };
                    assert!(
                        stamp.contains(result),
                        "{op:?} of {x} in {a:?} and {y} in {b:?} is not in {stamp:?}"
                    );
                    results += 1;
                }
            }
        }
    }
    for (op, from, _) in unaries() {
        for a in ranges(from) {
            let stamp = Stamp::of_unary(op, from, a);
            for x in a.low..=a.high {
                assert!(stamp.contains(evaluate::unary(op, (from, x))), "{op:?} of {x} is not in {stamp:?}");
                results += 1;
            }
        }
    }
    assert!(results > 3_000_000, "{results}");
}
