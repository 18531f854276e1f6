//! What is known of a value: a range, and for a reference a class.
//!
//! Stamps form a lattice, with [`Stamp::and`] and [`Stamp::or`]. Each operation on them may say too little but never too
//! much: its result admits every value that can occur. The range of an operation is worked out in 128 bits, and given
//! up if it could wrap round.

use bromo_runtime::Width;
use bromo_runtime::object::{DEPTH_OF_INTERFACE, Layout, Shape};

use super::op::{Int, Kind, Unary};
use crate::code::sites::ShapeRef;

/// A reference counts as zero if it is null and otherwise as one. So does a test, by whether it holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Stamp {
    pub low: i64,
    pub high: i64,
    pub shape: Option<ShapeRef>,
    /// No subclass.
    pub exact: bool,
}

pub fn is_interface(shape: &Shape) -> bool {
    shape.depth == DEPTH_OF_INTERFACE
}

/// Whether a class has no subtype but itself.
pub fn is_leaf(shape: &Shape) -> bool {
    match shape.layout {
        Layout::Primitives => true,
        Layout::References => shape.component().is_some_and(is_leaf),
        _ => shape.class().flags().is_final(),
    }
}

/// Whether some object could be an instance of both.
pub fn may_overlap(a: &Shape, b: &Shape) -> bool {
    match (a.component(), b.component()) {
        _ if a.is_subtype_of(b) || b.is_subtype_of(a) => true,
        _ if is_leaf(a) || is_leaf(b) => false,
        (Some(a), Some(b)) => may_overlap(a, b),
        _ => is_interface(a) || is_interface(b),
    }
}

impl Stamp {
    pub fn range(low: i64, high: i64) -> Stamp {
        Stamp { low, high, shape: None, exact: false }
    }

    pub fn any(kind: Kind) -> Stamp {
        match kind {
            Kind::Word => Stamp::range(i32::MIN.into(), i32::MAX.into()),
            Kind::Ref | Kind::Test => Stamp::range(0, 1),
            _ => Stamp::range(i64::MIN, i64::MAX),
        }
    }

    pub fn of_width(width: Width) -> Stamp {
        match width {
            Width::Byte => Stamp::range(i8::MIN.into(), i8::MAX.into()),
            Width::Char => Stamp::range(0, u16::MAX.into()),
            Width::Short => Stamp::range(i16::MIN.into(), i16::MAX.into()),
            _ => Stamp::any(Kind::of(width)),
        }
    }

    /// Null, or an instance of `shape`.
    pub fn declared(shape: Option<ShapeRef>) -> Stamp {
        Stamp { low: 0, high: 1, shape, exact: shape.is_some_and(|shape| is_leaf(&shape)) }
    }

    pub fn exactly(shape: ShapeRef) -> Stamp {
        Stamp { low: 1, high: 1, shape: Some(shape), exact: true }
    }

    pub fn non_null(self) -> Stamp {
        Stamp { low: 1, ..self }
    }

    pub fn exact_shape(self) -> Option<ShapeRef> {
        self.shape.filter(|_| self.exact)
    }

    pub fn only(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_within(self, other: Stamp) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn contains(self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Both hold. If that cannot be, the code is dead and any answer will do.
    pub fn and(self, other: Stamp) -> Stamp {
        let low = self.low.max(other.low);
        let high = self.high.min(other.high);
        if low > high {
            return self;
        }
        // A stamp has room for one class. An exact one says most, then a subtype, and a class more than an interface.
        let keeps_ours = match (self.shape, other.shape) {
            (None, _) => false,
            (Some(_), None) => true,
            _ if self.exact => true,
            _ if other.exact => false,
            (Some(ours), Some(theirs)) => {
                !theirs.is_subtype_of(&ours) && (ours.is_subtype_of(&theirs) || is_interface(&theirs))
            }
        };
        let class = if keeps_ours { self } else { other };
        Stamp { low, high, ..class }
    }

    /// One of them holds.
    pub fn or(self, other: Stamp, kind: Kind) -> Stamp {
        let range = Stamp::range(self.low.min(other.low), self.high.max(other.high));
        let (shape, exact) = match (self.shape, other.shape) {
            _ if kind != Kind::Ref => return range,
            _ if self.high == 0 => (other.shape, other.exact),
            _ if other.high == 0 => (self.shape, self.exact),
            (Some(ours), Some(theirs)) if ours == theirs => (self.shape, self.exact && other.exact),
            (Some(ours), Some(theirs)) => {
                let mut supertypes = std::iter::successors(Some(ours.0), |shape| shape.parent);
                (supertypes.find(|shape| theirs.is_subtype_of(shape)).map(ShapeRef), false)
            }
            _ => (None, false),
        };
        Stamp { shape, exact, ..range }
    }

    pub fn of_int(op: Int, kind: Kind, a: Stamp, b: Stamp) -> Stamp {
        Stamp::exact_range(op, kind, a, b).unwrap_or(Stamp::any(kind))
    }

    /// `None` if the result could wrap round, or nothing can be said of it.
    pub fn exact_range(op: Int, kind: Kind, a: Stamp, b: Stamp) -> Option<Stamp> {
        let any = Stamp::any(kind);
        let [al, ah, bl, bh] = [a.low, a.high, b.low, b.high].map(i128::from);
        // The least number of the form 2^n - 1 that covers both.
        let ones = || ((ah.max(bh) + 1) as u128).next_power_of_two() as i128 - 1;
        let count = b.only().map(|count| count as u32 & (kind.bits() - 1));
        let (low, high) = match (op, count) {
            (Int::Add, _) => (al + bl, ah + bh),
            (Int::Sub, _) => (al - bh, ah - bl),
            (Int::Mul, _) => {
                let corners = [al * bl, al * bh, ah * bl, ah * bh];
                (
                    corners.into_iter().fold(i128::MAX, i128::min),
                    corners.into_iter().fold(i128::MIN, i128::max),
                )
            }
            (Int::Div, _) if bl > 0 => ((al / bl).min(al / bh), (ah / bl).max(ah / bh)),
            (Int::Rem, _) => {
                let most = (bl.abs().max(bh.abs()) - 1).max(0);
                (al.clamp(-most, 0), ah.clamp(0, most))
            }
            (Int::And, _) if al >= 0 && bl >= 0 => (0, ah.min(bh)),
            (Int::And, _) if al >= 0 || bl >= 0 => (0, if al >= 0 { ah } else { bh }),
            (Int::Or | Int::Xor, _) if al >= 0 && bl >= 0 => (0, ones()),
            (Int::Shl, Some(count)) => (al << count, ah << count),
            (Int::Shr, Some(count)) => (al >> count, ah >> count),
            (Int::Shr, None) => (al.min(0), ah.max(0)),
            (Int::Ushr, _) if al >= 0 => (count.map_or(0, |count| al >> count), ah >> count.unwrap_or(0)),
            (Int::Ushr, Some(count @ 1..)) => (0, (1 << (kind.bits() - count)) - 1),
            (Int::Min, _) => (al.min(bl), ah.min(bh)),
            (Int::Max, _) => (al.max(bl), ah.max(bh)),
            _ => return None,
        };
        (low >= any.low.into() && high <= any.high.into()).then(|| Stamp::range(low as i64, high as i64))
    }

    /// `from` is the argument's kind.
    pub fn of_unary(op: Unary, from: Kind, a: Stamp) -> Stamp {
        match op {
            Unary::Neg => Stamp::of_int(Int::Sub, from, Stamp::range(0, 0), a),
            Unary::Narrow(width) => Stamp::of_width(width),
            Unary::Widen => a,
            Unary::WidenUnsigned if a.low >= 0 => a,
            Unary::WidenUnsigned => Stamp::range(0, u32::MAX.into()),
            Unary::Truncate if a.is_within(Stamp::any(Kind::Word)) => a,
            Unary::Truncate => Stamp::any(Kind::Word),
            Unary::BitCount | Unary::LeadingZeros | Unary::TrailingZeros => {
                Stamp::range(0, from.bits().into())
            }
            Unary::ReverseBytes => Stamp::any(from),
        }
    }
}
