//! Tests: deciding them, and what their outcome teaches.
//!
//! A test is decided by the stamps of its operands, or by an earlier outcome of the same test. Otherwise it is put in a
//! canonical form, so that equal tests are one node: constants go on the right, negation lies in the [`Condition`], and a
//! test of a three-way comparison or of a select of constants becomes the comparison behind it. A rule must hold for all
//! values within the stamps, overflow and NaN included. [`Reducer::assume`] then narrows those stamps by an outcome.

use super::Reducer;
use crate::code::sites::ShapeRef;
use crate::opt::ir::{Args, Value};
use crate::opt::op::{Int, Kind, Metadata, Null, Op, Test, Unary};
use crate::opt::stamp::{Stamp, is_leaf, may_overlap};
use Condition::{Known, Open};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Known(bool),
    /// It holds if the test gives this result.
    Open(Value, bool),
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        match self {
            Known(holds) => Known(!holds),
            Open(test, sense) => Open(test, !sense),
        }
    }
}

impl Condition {
    pub fn is(self, expected: bool) -> Condition {
        if expected { self } else { !self }
    }
}

impl Reducer<'_, '_> {
    pub fn test(&mut self, test: Test, args: &[Value]) -> Condition {
        match (test, args) {
            _ if self.is_dead() => Known(true),
            (Test::Equal, &[a, b]) => self.equal(a, b),
            (Test::Less, &[a, b]) => self.less(a, b),
            (Test::Below, &[a, b]) => self.below(a, b),
            (Test::Is { shape, exact, null }, &[object]) => self.is(object, shape, exact, null),
            (Test::Subtype, &[sub, of]) => self.subtype(sub, of),
            (Test::Disjoint, &[a, b]) if let (Some(a), Some(b)) = (self.only(a), self.only(b)) => {
                Known(a & b == 0)
            }
            _ => self.open(test, args),
        }
    }

    fn open(&mut self, test: Test, args: &[Value]) -> Condition {
        let test = self.floating(Op::Test(test), Kind::Test, args, Stamp::any(Kind::Test));
        self.only(test).map_or(Open(test, true), |result| Known(result == 1))
    }

    /// Puts a constant in place of a number that can have only one value.
    fn constant_if_known(&mut self, value: Value) -> Value {
        let known = self.only(value).filter(|&known| self.kind(value) != Kind::Ref || known == 0);
        known.map_or(value, |known| self.constant(self.kind(value), known))
    }

    /// Looks through a value that only says how a comparison came out. `holds` is asked about each outcome.
    fn outcome_of(&mut self, value: Value, holds: impl Fn(i64) -> bool) -> Option<Condition> {
        let (op, a, b) = self.parts(value);
        let [less, equal, greater] = [-1, 0, 1].map(&holds);
        match op {
            Op::Select => {
                let then = holds(self.graph.constant(b)?);
                let otherwise = holds(self.graph.constant(self.graph[value].args[2])?);
                let args = self.graph[a].args.clone();
                let Op::Test(test) = self.graph[a].op else { return None };
                Some(if then == otherwise { Known(then) } else { self.test(test, &args).is(then) })
            }
            Op::Compare | Op::FloatCompare(_) if less == equal && equal == greater => Some(Known(less)),
            Op::Compare if less == greater => Some(self.equal(a, b).is(equal)),
            Op::Compare if equal == greater => Some(self.less(a, b).is(less)),
            Op::Compare => Some(self.less(b, a).is(greater)),
            Op::FloatCompare(nan) => {
                // Test for the outcomes that differ from that of a NaN.
                let unordered = holds(nan.into());
                let test = if less == greater {
                    Test::FloatEqual
                } else if equal == unordered {
                    Test::FloatLess
                } else {
                    Test::FloatAtMost
                };
                Some(self.open(test, &if greater != unordered { [b, a] } else { [a, b] }).is(!unordered))
            }
            _ => None,
        }
    }

    pub fn is_zero(&mut self, value: Value) -> Condition {
        let zero = self.constant(self.kind(value), 0);
        self.equal(value, zero)
    }

    pub fn equal(&mut self, a: Value, b: Value) -> Condition {
        let [a, b] = [a, b].map(|value| self.constant_if_known(value));
        let is_constant = |value: Value| matches!(self.graph[value].op, Op::Const(_) | Op::Object(_));
        let (a, b) = if is_constant(a) || !is_constant(b) && b < a { (b, a) } else { (a, b) };
        let (left, right) = (self.stamp(a), self.stamp(b));
        match (self.parts(a), self.graph.constant(b)) {
            _ if a == b => Known(true),
            _ if left.high < right.low || right.high < left.low => Known(false),
            _ if self.kind(a) == Kind::Ref => self.same_object(a, b),
            (_, Some(known)) if let Some(inner) = self.outcome_of(a, |outcome| outcome == known) => inner,
            ((Op::Int(Int::And), x, y), Some(0)) => self.open(Test::Disjoint, &[x, y]),
            ((Op::Int(Int::Sub | Int::Xor), x, y), Some(0)) => self.equal(x, y),
            _ => self.open(Test::Equal, &[a, b]),
        }
    }

    fn same_object(&mut self, a: Value, b: Value) -> Condition {
        let (left, right) = (self.stamp(a), self.stamp(b));
        let differ_in_class = match (left.shape, right.shape) {
            (Some(ours), Some(theirs)) => {
                left.exact && right.exact && ours != theirs || !may_overlap(&ours, &theirs)
            }
            _ => false,
        };
        match (self.parts(a), self.parts(b)) {
            _ if self.are_distinct(a, b) || differ_in_class && (left.low == 1 || right.low == 1) => {
                Known(false)
            }
            // A mirror has been checked for null before anything else is done with it.
            ((Op::Metadata(Metadata::Mirror), x, _), (Op::Metadata(Metadata::Mirror), y, _)) => {
                self.equal(x, y)
            }
            ((Op::Metadata(Metadata::Mirror), shape, _), _)
                if let ((Op::ShapeOf, object, _), Some(class)) =
                    (self.parts(shape), self.as_object(b).and_then(|b| b.as_class())) =>
            {
                self.is(object, ShapeRef(class.shape()), true, Null::Absent)
            }
            _ => self.open(Test::Equal, &[a, b]),
        }
    }

    /// Whether two references cannot be to one object, judged by where they come from.
    pub(super) fn are_distinct(&self, a: Value, b: Value) -> bool {
        let is_new = |op| matches!(op, Op::New(_) | Op::NewArray(_));
        let is_original = |op| is_new(op) || matches!(op, Op::Param(_) | Op::Object(_));
        match (self.graph[a].op, self.graph[b].op) {
            _ if a == b => false,
            (Op::Virtual, _) | (_, Op::Virtual) | (Op::Object(_), Op::Object(_)) => true,
            (a, b) => is_new(a) && is_original(b) || is_new(b) && is_original(a),
        }
    }

    pub fn less(&mut self, a: Value, b: Value) -> Condition {
        let [a, b] = [a, b].map(|value| self.constant_if_known(value));
        let (left, right) = (self.stamp(a), self.stamp(b));
        match (self.parts(a), self.parts(b)) {
            _ if left.high < right.low => Known(true),
            _ if left.low >= right.high || a == b => Known(false),
            (_, (Op::Const(known), ..))
                if let Some(inner) = self.outcome_of(a, |outcome| outcome < known) =>
            {
                inner
            }
            ((Op::Const(known), ..), _)
                if let Some(inner) = self.outcome_of(b, |outcome| known < outcome) =>
            {
                inner
            }
            // A constant goes on the right.
            ((Op::Const(known), ..), _) => {
                let next = self.constant(self.kind(a), known + 1);
                !self.less(b, next)
            }
            ((Op::Unary(Unary::Widen), x, _), (Op::Unary(Unary::Widen), y, _)) => self.less(x, y),
            _ if self.by_constant(Int::Add, a).is_some_and(|(x, by)| x == b && by < 0 && right.low >= 0) => {
                Known(true)
            }
            _ => self.open(Test::Less, &[a, b]),
        }
    }

    pub fn below(&mut self, index: Value, length: Value) -> Condition {
        let [index, length] = [index, length].map(|value| self.constant_if_known(value));
        let (left, right) = (self.stamp(index), self.stamp(length));
        let is_mask = |mask: Value| self.by_constant(Int::Add, mask) == Some((length, -1));
        match self.parts(index) {
            _ if right.low < 0 => {}
            _ if left.high < 0 => return Known(false),
            (Op::Int(Int::And), x, y) if is_mask(x) || is_mask(y) => return !self.is_zero(length),
            (Op::Int(Int::Rem), _, divisor) if divisor == length && left.low >= 0 => return Known(true),
            _ if left.low >= 0
                && let Known(holds) = self.less(index, length) =>
            {
                return Known(holds);
            }
            _ => {}
        }
        self.open(Test::Below, &[index, length])
    }

    pub fn is(&mut self, object: Value, shape: ShapeRef, exact: bool, null: Null) -> Condition {
        let stamp = self.stamp(object);
        let exact = exact || is_leaf(&shape);
        let null = match null {
            _ if stamp.low == 1 => Null::Absent,
            Null::Absent => Null::Fails,
            _ => null,
        };
        let fits = match stamp.shape {
            _ if stamp.high == 0 => return Known(null == Null::Passes),
            _ if !exact && shape.depth == 0 => Some(true),
            Some(known) if stamp.exact => {
                Some(if exact { known == shape } else { known.is_subtype_of(&shape) })
            }
            Some(known) if exact && !shape.is_subtype_of(&known) => Some(false),
            Some(_) if exact => None,
            Some(known) if known.is_subtype_of(&shape) => Some(true),
            Some(known) if !may_overlap(&known, &shape) => Some(false),
            _ => None,
        };
        match (fits, null) {
            (Some(true), Null::Fails) => !self.is_zero(object),
            (Some(false), Null::Passes) => self.is_zero(object),
            (Some(fits), _) => Known(fits),
            (None, Null::Absent) if self.has_passed(Test::Is { shape, exact, null: Null::Fails }, object) => {
                Known(true)
            }
            (None, _) => self.open(Test::Is { shape, exact, null }, &[object]),
        }
    }

    /// A stamp has room for one class, so a type test that has passed may have left no trace there but that the
    /// object is not null.
    fn has_passed(&self, test: Test, object: Value) -> bool {
        let key = (Op::Test(test), Kind::Test, Args::from_slice(&[object]));
        self.known.get(&key).is_some_and(|tests| self.only(tests[0]) == Some(1))
    }

    fn subtype(&mut self, sub: Value, of: Value) -> Condition {
        match (self.as_shape(sub), self.as_shape(of), self.parts(sub)) {
            _ if sub == of => Known(true),
            (Some(sub), Some(of), _) => Known(sub.is_subtype_of(&of)),
            (_, Some(of), (Op::ShapeOf, object, _)) => self.is(object, of, false, Null::Absent),
            _ => self.open(Test::Subtype, &[sub, of]),
        }
    }

    /// From here on a test is known to have given this result.
    pub fn assume(&mut self, test: Value, holds: bool) {
        self.learn(test, Stamp::range(holds.into(), holds.into()));
        let (Op::Test(op), a, b) = self.parts(test) else { return };
        if let Test::Is { shape, exact, null } = op {
            if holds {
                let low = if null == Null::Passes { 0 } else { 1 };
                self.learn(a, Stamp { low, high: 1, shape: Some(shape), exact });
            }
            return;
        }
        let (left, right) = (self.stamp(a), self.stamp(b));
        let (least, most) = (i64::MIN, i64::MAX);
        let (left, right) = match (op, holds) {
            (Test::Equal, true) => (right, left),
            (Test::Equal, false) => match self.graph.constant(b) {
                Some(known) if known == left.low => (Stamp::range(known.saturating_add(1), most), right),
                Some(known) if known == left.high => (Stamp::range(least, known.saturating_sub(1)), right),
                _ => return,
            },
            (Test::Less, true) => (
                Stamp::range(least, right.high.saturating_sub(1)),
                Stamp::range(left.low.saturating_add(1), most),
            ),
            (Test::Less, false) => (Stamp::range(right.low, most), Stamp::range(least, left.high)),
            (Test::Below, true) if right.low >= 0 => {
                if let Open(less, sense) = self.less(a, b) {
                    self.learn(less, Stamp::range(sense.into(), sense.into()));
                }
                (Stamp::range(0, right.high - 1), Stamp::range(left.low.max(0).saturating_add(1), most))
            }
            _ => return,
        };
        self.learn(a, left);
        self.learn(b, right);
    }

    pub fn select(&mut self, condition: Condition, then: Value, otherwise: Value) -> Value {
        let (test, then, otherwise) = match condition {
            _ if then == otherwise => return then,
            Known(holds) => return if holds { then } else { otherwise },
            Open(test, true) => (test, then, otherwise),
            Open(test, false) => (test, otherwise, then),
        };
        let kind = self.kind(then);
        match self.parts(test) {
            (Op::Test(Test::Less), a, b) if (a, b) == (then, otherwise) => self.int(Int::Min, a, b),
            (Op::Test(Test::Less), a, b) if (b, a) == (then, otherwise) => self.int(Int::Max, a, b),
            _ => self.pure(
                Op::Select,
                kind,
                &[test, then, otherwise],
                self.stamp(then).or(self.stamp(otherwise), kind),
            ),
        }
    }

    /// One if the condition holds, and otherwise zero.
    pub fn boolean(&mut self, condition: Condition) -> Value {
        let one = self.word(1);
        let zero = self.word(0);
        self.select(condition, one, zero)
    }
}
