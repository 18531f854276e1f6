//! Random expressions go through the reducer, and are evaluated both as they were asked for and as they were made.
//!
//! A case begins with some rows of inputs. What is assumed on the way drops the rows that it does not hold for.

use bromo_runtime::stack::Slot;
use fastrand::Rng;

use super::evaluate::{self, Number};
use super::ranges::{INTS, unaries};
use crate::opt::constants::Constants;
use crate::opt::ir::Value;
use crate::opt::op::{Float, Int, Kind, Op, Test, Unary};
use crate::opt::reduce::{Condition, Reducer};
use crate::opt::stamp::Stamp;

const ROWS: usize = 24;
const STEPS: usize = 24;

/// What the reducer has given, and what that should be in each row.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    kind: Kind,
    rows: [i64; ROWS],
}

struct Case<'c, 't> {
    r: Reducer<'c, 't>,
    random: Rng,
    terms: Vec<Term>,
    /// The rows for which all assumptions hold.
    rows: Vec<usize>,
    /// The value of each node of the graph in each row.
    made: Vec<[Option<i64>; ROWS]>,
    story: Vec<String>,
    comparisons: u64,
}

impl Case<'_, '_> {
    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.random.usize(..among.len())]
    }

    fn number(&mut self, kind: Kind) -> i64 {
        let real = self.pick(&[0.0, -0.0, 1.0, 0.5, -2.0, 3.0, 0.1, 1e-40, 1e38, f64::INFINITY, f64::NAN]);
        let bit = 1i64 << self.random.u32(..kind.bits());
        kind.wrap(match self.random.u8(..12) {
            0..4 => self.random.i64(-3..=4),
            4 => self.random.i64(-70..=70),
            5 => self.pick(&[31, 32, 63, 64, 127, 128, 255, 0x7fff, 0xffff, 0x7fff_ffff, 0xffff_ffff]),
            6 | 7 => bit.wrapping_mul(self.pick(&[1, 1, -1])).wrapping_add(self.random.i64(-1..=1)),
            8 => Stamp::any(kind).low.wrapping_add(self.random.i64(-2..=1)),
            9 if kind == Kind::Wide => real.to_bits() as i64,
            9 => (real as f32).to_bits().into(),
            10 if kind == Kind::Wide => {
                (self.pick(&[1.0, -1.0]) * 2f64.powi(self.random.i32(-1023..1024))).to_bits() as i64
            }
            10 => (self.pick(&[1.0, -1.0]) * 2f32.powi(self.random.i32(-127..128))).to_bits().into(),
            _ => self.random.i64(..),
        })
    }

    fn parameter(&mut self, kind: Kind) {
        let ends = [self.number(kind), self.number(kind)];
        let (low, high) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        let any = Stamp::any(kind);
        let stamp = self.pick(&[
            any,
            Stamp::range(low, high),
            Stamp::range(low, any.high),
            Stamp::range(0, any.high),
        ]);
        let rows = std::array::from_fn(|_| match self.random.u8(..8) {
            0 => self.random.i64(stamp.low..=stamp.high),
            _ => self.number(kind).clamp(stamp.low, stamp.high),
        });
        let value = self.r.append(Op::Param(Slot(0)), kind, &[], None, stamp);
        self.made.push(rows.map(Some));
        self.story.push(format!("{value:?} = {kind:?} in {stamp:?}"));
        self.terms.push(Term { value, kind, rows });
    }

    fn constant(&mut self, kind: Kind, bits: i64) -> Term {
        Term { value: self.r.constant(kind, bits), kind, rows: [kind.wrap(bits); ROWS] }
    }

    /// Rules match what was made just before, so the newest terms come most often.
    fn operand(&mut self, kind: Kind) -> Term {
        let fitting: Vec<Term> = self.terms.iter().copied().filter(|term| term.kind == kind).collect();
        match self.random.u8(..4) {
            0 => {
                let bits = self.number(kind);
                self.constant(kind, bits)
            }
            1 => self.pick(&fitting),
            _ => self.pick(&fitting[fitting.len().saturating_sub(2)..]),
        }
    }

    fn expect(&self, op: Op, kind: Kind, args: &[Term]) -> [i64; ROWS] {
        std::array::from_fn(|row| {
            let args: Vec<Number> = args.iter().map(|arg| (arg.kind, arg.rows[row])).collect();
            // Only a row that has been dropped divides by zero.
            evaluate::node(op, kind, &args).unwrap_or(0)
        })
    }

    /// Evaluates the nodes that the reducer has added, and holds each against its stamp.
    fn catch_up(&mut self) {
        let graph = &self.r.graph;
        for node in &graph.nodes[self.made.len()..] {
            let rows = std::array::from_fn(|row| {
                let args = node.args.iter().map(|&arg| Some((graph[arg].kind, self.made[arg.index()][row]?)));
                evaluate::node(node.op, node.kind, &args.collect::<Option<Vec<_>>>()?)
            });
            self.made.push(rows);
        }
        for (value, rows) in (0..).map(Value).zip(&self.made) {
            for &row in &self.rows {
                let stamp = self.r.stamp(value);
                let op = graph[value].op;
                let is_within = rows[row].is_some_and(|result| stamp.contains(result));
                assert!(is_within, "{value:?}, {op:?}, is {:?} in {stamp:?}\n{:#?}", rows[row], self.story);
            }
        }
    }

    fn compare(&mut self, expected: &[i64; ROWS], actual: impl Fn(&Self, usize) -> Option<i64>) {
        self.catch_up();
        for &row in &self.rows {
            assert_eq!(actual(self, row), Some(expected[row]), "\n{:#?}", self.story);
            self.comparisons += 1;
        }
    }

    fn tell(&mut self, op: Op, args: &[Term]) {
        let name = |arg: &Term| {
            self.r.graph.constant(arg.value).map_or(format!("{:?}", arg.value), |bits| bits.to_string())
        };
        self.story.push(format!("{op:?} {:?}", args.iter().map(name).collect::<Vec<_>>()));
    }

    fn keep(&mut self, term: Term) -> Term {
        self.story.push(format!("    = {:?}", term.value));
        assert_eq!(self.r.kind(term.value), term.kind, "\n{:#?}", self.story);
        self.compare(&term.rows, |case, row| case.made[term.value.index()][row]);
        self.terms.push(term);
        term
    }

    fn apply(&mut self, op: Op, kind: Kind, args: &[Term]) -> Term {
        if let (Op::Int(Int::Div | Int::Rem), &[dividend, divisor]) = (op, args) {
            let zero = self.constant(kind, 0);
            let is_zero = self.test(Test::Equal, divisor, zero);
            if !self.assume(is_zero, false) {
                return dividend;
            }
        }
        self.tell(op, args);
        let values: Vec<Value> = args.iter().map(|arg| arg.value).collect();
        let value = self.r.make(op, kind, &values);
        self.keep(Term { value, kind, rows: self.expect(op, kind, args) })
    }

    fn int(&mut self, op: Int, a: Term, b: Term) -> Term {
        self.apply(Op::Int(op), a.kind, &[a, b])
    }

    fn int_by(&mut self, op: Int, a: Term, b: i64) -> Term {
        let b = self.constant(if op.is_shift() { Kind::Word } else { a.kind }, b);
        self.int(op, a, b)
    }

    fn test(&mut self, test: Test, a: Term, b: Term) -> (Condition, [i64; ROWS]) {
        self.tell(Op::Test(test), &[a, b]);
        let condition = self.r.test(test, &[a.value, b.value]);
        let rows = self.expect(Op::Test(test), Kind::Test, &[a, b]);
        self.compare(&rows, |case, row| match condition {
            Condition::Known(holds) => Some(holds.into()),
            Condition::Open(test, sense) => Some((case.made[test.index()][row]? == sense.into()).into()),
        });
        (condition, rows)
    }

    fn any_test(&mut self, kind: Kind) -> (Condition, [i64; ROWS]) {
        let a = self.operand(kind);
        let small = self.random.i64(-1..=1);
        let b = if self.random.u8(..3) == 0 { self.constant(kind, small) } else { self.operand(kind) };
        let (a, b) = self.pick(&[(a, b), (a, b), (b, a)]);
        let test =
            self.pick(&[Test::Equal, Test::Equal, Test::Less, Test::Less, Test::Below, Test::Disjoint]);
        self.test(test, a, b)
    }

    /// Does nothing, and says so, if that would leave no row.
    fn assume(&mut self, (condition, rows): (Condition, [i64; ROWS]), holds: bool) -> bool {
        if !self.rows.iter().any(|&row| rows[row] == holds.into()) {
            return false;
        }
        self.story.push(format!("    is assumed to be {holds}"));
        self.rows.retain(|&row| rows[row] == holds.into());
        if let Condition::Open(test, sense) = condition {
            self.r.assume(test, sense == holds);
        }
        self.catch_up();
        true
    }

    fn select(&mut self, (condition, holds): (Condition, [i64; ROWS]), then: Term, otherwise: Term) {
        self.tell(Op::Select, &[then, otherwise]);
        let value = self.r.select(condition, then.value, otherwise.value);
        let rows = std::array::from_fn(|row| if holds[row] == 1 { then } else { otherwise }.rows[row]);
        self.keep(Term { value, kind: then.kind, rows });
    }

    fn step(&mut self) {
        let kind = self.pick(&[Kind::Word, Kind::Word, Kind::Wide]);
        let a = self.operand(kind);
        let b = self.operand(kind);
        match self.random.u8(..20) {
            0..8 => {
                // The last, `MultiplyHigh`, is only for `long`s.
                let op = self.pick(if kind == Kind::Wide { &INTS } else { &INTS[..INTS.len() - 1] });
                let b = if op.is_shift() { self.operand(Kind::Word) } else { b };
                self.int(op, a, b);
            }
            8 | 9 => {
                let (op, from, to) = self.pick(&unaries());
                let a = self.operand(from);
                self.apply(Op::Unary(op), to, &[a]);
            }
            10 => {
                let op = self.pick(&[Float::Add, Float::Sub, Float::Mul, Float::Div, Float::Div, Float::Rem]);
                self.apply(Op::Float(op), kind, &[a, b]);
            }
            11 => {
                let other = if kind == Kind::Wide { Kind::Word } else { Kind::Wide };
                let any = self.pick(&[Kind::Word, Kind::Wide]);
                let choices = [
                    (Float::Neg, kind),
                    (Float::Abs, kind),
                    (Float::Resize, other),
                    (Float::FromInt, any),
                    (Float::ToInt, any),
                ];
                let (op, to) = self.pick(&choices);
                self.apply(Op::Float(op), to, &[a]);
            }
            12 => {
                let comparisons = [Op::FloatCompare(-1), Op::FloatCompare(1), Op::Compare];
                let op = self.pick(if kind == Kind::Wide { &comparisons } else { &comparisons[..2] });
                self.apply(op, Kind::Word, &[a, b]);
                self.any_test(Kind::Word);
            }
            13 | 14 => {
                let of = self.pick(&[Kind::Word, Kind::Wide]);
                let test = if self.random.bool() { self.test(Test::Less, b, a) } else { self.any_test(of) };
                let constants = [self.constant(kind, 0), self.constant(kind, 1)];
                let [then, otherwise] = self.pick(&[[a, b], [b, a], constants]);
                self.select(test, then, otherwise);
            }
            15 | 16 => {
                let test = self.any_test(kind);
                let holds = self.random.bool();
                self.assume(test, holds);
            }
            17 => _ = self.any_test(kind),
            _ => self.idiom(a, b),
        }
    }

    /// The shapes of several nodes that rules look for, and their near misses.
    fn idiom(&mut self, a: Term, b: Term) {
        let miss = self.pick(&[0, 0, 0, 1, -1]);
        let bits = i64::from(a.kind.bits());
        let count = self.operand(Kind::Word);
        let word = self.operand(Kind::Word);
        match self.random.u8(..8) {
            0 => {
                let other = match self.r.graph.constant(count.value) {
                    Some(count) => self.constant(Kind::Word, bits - count + miss),
                    None if miss == 0 => self.apply(Op::Unary(Unary::Neg), Kind::Word, &[count]),
                    None => word,
                };
                let shift = self.pick(&[Int::Ushr, Int::Ushr, Int::Shr]);
                let same = self.pick(&[a, a, b]);
                let up = self.int(Int::Shl, a, count);
                let down = self.int(shift, same, other);
                self.int(Int::Or, up, down);
            }
            1 => {
                let mask = self.pick(&[15, 31, 63, 62]);
                let op = self.pick(&[Int::Shl, Int::Shr, Int::Ushr]);
                let count = self.int_by(Int::And, count, mask);
                self.int(op, a, count);
            }
            2 => {
                let mask = self.int_by(Int::Add, b, miss - 1);
                let index = self.int(Int::And, a, mask);
                self.test(Test::Below, index, b);
            }
            3 => {
                let index = self.int(Int::Rem, a, b);
                let length = self.pick(&[b, b, a]);
                self.test(Test::Below, index, length);
            }
            4 => {
                let by = self.number(a.kind);
                let moved = self.int_by(Int::Add, a, by);
                self.test(Test::Less, moved, a);
            }
            5 => {
                let wide = [count, word].map(|word| {
                    let op = self.pick(&[Unary::Widen, Unary::Widen, Unary::WidenUnsigned]);
                    self.apply(Op::Unary(op), Kind::Wide, &[word])
                });
                self.test(Test::Less, wide[0], wide[1]);
                self.int_by(Int::And, wide[0], 0xffff_ffff + miss);
            }
            6 => {
                let op = self.pick(&[Int::Add, Int::Add, Int::Sub]);
                let both = self.int(op, a, b);
                let one = self.pick(&[a, b]);
                self.int(Int::Sub, both, one);
            }
            _ => {
                let op = self.pick(&[Int::Div, Int::Rem]);
                let divisor = self.number(a.kind);
                self.int_by(op, a, divisor);
            }
        }
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a setting is a number"))
}

#[test]
fn reduced_expressions_give_what_plain_ones_give() {
    let t = &*super::attach();
    let cases = setting("CASES", 3000);
    let mut seeds = Rng::with_seed(setting("SEED", 1));
    let mut comparisons = 0;
    for _ in 0..cases {
        let mut constants = Constants::default();
        let mut case = Case {
            r: Reducer::new(t, &mut constants, false),
            random: seeds.fork(),
            terms: Vec::new(),
            rows: (0..ROWS).collect(),
            made: Vec::new(),
            story: Vec::new(),
            comparisons: 0,
        };
        case.r.is_last = case.random.bool();
        for kind in [Kind::Word, Kind::Word, Kind::Wide, Kind::Wide] {
            case.parameter(kind);
        }
        for _ in 0..STEPS {
            case.step();
        }
        comparisons += case.comparisons;
    }
    assert!(comparisons > cases * (STEPS * ROWS / 4) as u64, "too few rows were left: {comparisons}");
    println!("ran {cases} cases");
}
