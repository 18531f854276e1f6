//! Loop predication of range checks: a counted loop's first and last index are checked before it, in place of each.
//!
//! A check `index < length` is replaced by [predicates](super::predicates) if
//!
//! - the length and the loop's limit are invariant, and the check comes after the loop's test,
//! - the index is linear in the number of the iteration: made of induction variables and invariants by adding,
//!   subtracting, and multiplying or shifting by an invariant, and
//! - its two ends, worked out in 64 bits, cannot overflow there.
//!
//! Every index then lies between the two ends. If both are within the array, the loop's 32-bit arithmetic gives the
//! same numbers, even where a partial result wraps round. A third predicate says that the counter does not overflow.

use super::analysis::{Induction, Loop, step_of};
use super::copier::Copier;
use super::pass::{Input, Pass};
use super::predicates::{Predicates, add_predicate, is_frequent};
use crate::code::sites::{Predication, Trap};
use crate::opt::ir::{Args, Value};
use crate::opt::op::{Int, Kind, Op, Test, Unary};
use crate::opt::reduce::{Condition, Reducer, Speculation};
use crate::opt::stamp::Stamp;

/// In a shorter loop the three predicates cost as much as the checks that they replace.
const MIN_TRIP_COUNT: f32 = 3.0;
/// How many operations deep an index is analysed. The work can double with each.
const MAX_DEPTH: u32 = 5;

struct LoopPredication;

pub fn start(input: &Input) -> Option<Box<dyn Pass>> {
    if input.has_loops() { Some(Box::new(LoopPredication)) } else { None }
}

/// A number that changes by the same amount in each iteration.
#[derive(Clone, Copy)]
struct Linear {
    /// In the first iteration and in the last, as `long`s.
    ends: [Value; 2],
    /// `None` if it is not a constant.
    step: Option<i64>,
}

struct CountedLoop<'a> {
    lp: &'a Loop,
    /// The first values of its phis.
    inputs: &'a [Value],
    induction: Induction,
    /// In the new graph.
    limit: Value,
    counter: Linear,
}

impl Pass for LoopPredication {
    fn before_loop(&mut self, c: &mut Copier, lp: &Loop, inputs: &mut Args) -> Option<f32> {
        if let Some(counted) = CountedLoop::of(c, lp, inputs) {
            counted.predicate_range_checks(c);
        }
        None
    }
}

impl<'a> CountedLoop<'a> {
    fn of(c: &mut Copier, lp: &'a Loop, inputs: &'a [Value]) -> Option<Self> {
        let induction = Induction::of(c.old, c.loops, lp)?;
        let is_long_enough = lp.trip_count(c.old) >= MIN_TRIP_COUNT;
        if c.old[induction.phi].kind != Kind::Word || !is_long_enough || c.r.is_dead() {
            return None;
        }
        let limit = c.try_value(induction.limit)?;
        let first = inputs[lp.position_of(c.old, induction.phi)];
        let counter = counter_ends(&mut c.r, induction, first, limit);
        Some(CountedLoop { lp, inputs, induction, limit, counter })
    }

    fn predicate_range_checks(&self, c: &mut Copier) {
        let (old, lp) = (c.old, self.lp);
        let predicates = Predicates::before(c, lp);
        let has_one_exit = lp.exits(old) == 1;
        for &block in &lp.blocks {
            if !old.dominates(self.induction.body, block) || !is_frequent(old, lp, block) {
                continue;
            }
            let is_certain = has_one_exit && old.dominates(block, lp.latch);
            let level = if is_certain { Predication::Certain } else { Predication::Likely };
            for &guard in &old[block].nodes {
                if old[guard].op == Op::Guard(true, Trap::Rare)
                    && let test = &old[old[guard].args[0]]
                    && test.op == Op::Test(Test::Below)
                    && !c.is_moved(guard)
                    && !c.r.is_dead()
                    && let Some(speculation) = predicates.speculation(c, level)
                    && let Some(length) = c.try_value(test.args[1])
                    && c.r.stamp(length).low >= 0
                    && let Some(index) = self.linear(c, test.args[0], MAX_DEPTH)
                    && self.check_ends(c, index, length, speculation)
                {
                    c.mark_moved(guard);
                }
            }
        }
    }

    /// Computes the ends of a value of the old graph, if it is linear.
    fn linear(&self, c: &mut Copier, value: Value, depth: u32) -> Option<Linear> {
        if let Some(invariant) = c.try_value(value) {
            return Some(Linear { ends: [c.r.unary(Unary::Widen, invariant); 2], step: Some(0) });
        }
        let node = &c.old[value];
        match node.op {
            Op::Phi if value == self.induction.phi => Some(self.counter),
            Op::Phi => self.other_induction(c, value),
            Op::Int(op @ (Int::Add | Int::Sub | Int::Mul | Int::Shl)) if depth > 0 => {
                let a = self.linear(c, node.args[0], depth - 1)?;
                let b = self.linear(c, node.args[1], depth - 1)?;
                combine(&mut c.r, op, a, b)
            }
            _ => None,
        }
    }

    /// A phi whose step is a multiple of the counter's covers that multiple of the counter's distance.
    fn other_induction(&self, c: &mut Copier, phi: Value) -> Option<Linear> {
        let step = step_of(c.old, self.lp, phi).filter(|step| step % self.induction.step == 0)?;
        let first = c.r.unary(Unary::Widen, self.inputs[self.lp.position_of(c.old, phi)]);
        let distance = c.r.int(Int::Sub, self.counter.ends[1], self.counter.ends[0]);
        let covered = c.r.int_by(Int::Mul, distance, step / self.induction.step);
        Some(Linear { ends: [first, c.r.int(Int::Add, first, covered)], step: Some(step) })
    }

    /// Adds the predicates, unless one is sure to fail. Says whether the index is now sure to be in range.
    fn check_ends(&self, c: &mut Copier, index: Linear, length: Value, speculation: Speculation) -> bool {
        let r = &mut c.r;
        let length = r.unary(Unary::Widen, length);
        let zero = r.constant(Kind::Wide, 0);
        let overflows = self.counter_overflows(r);
        let [first, last] = index.ends;
        // With a known direction each end has one bound, which a loop that never runs is more likely to meet.
        let conditions = match index.step {
            Some(0..) => [!r.less(first, zero), r.less(last, length), !overflows],
            Some(_) => [!r.less(last, zero), r.less(first, length), !overflows],
            None => [r.below(first, length), r.below(last, length), !overflows],
        };
        if conditions.contains(&Condition::Known(false)) {
            return false;
        }
        for condition in conditions {
            // An earlier one of the three may imply it.
            let is_implied =
                matches!(condition, Condition::Open(test, sense) if c.r.only(test) == Some(sense.into()));
            if !is_implied {
                add_predicate(c, condition, speculation);
            }
        }
        true
    }

    fn counter_overflows(&self, r: &mut Reducer) -> Condition {
        let overshoot = self.induction.overshoot();
        if self.induction.step > 0 {
            let highest = r.constant(Kind::Word, i64::from(i32::MAX) - overshoot);
            r.less(highest, self.limit)
        } else {
            let lowest = r.constant(Kind::Word, i64::from(i32::MIN) - overshoot);
            r.less(self.limit, lowest)
        }
    }
}

/// If the loop's body never runs, the last value comes before the first.
fn counter_ends(r: &mut Reducer, induction: Induction, first: Value, limit: Value) -> Linear {
    let step = induction.step;
    let first = r.unary(Unary::Widen, first);
    let limit = r.unary(Unary::Widen, limit);
    let mut last = r.int_by(Int::Add, limit, induction.overshoot() - step);
    if step.abs() > 1 {
        // Round to a whole number of steps from the first value.
        let distance = r.int(Int::Sub, last, first);
        let beyond = r.int_by(Int::Add, distance, step);
        let iterations = r.int_by(Int::Div, beyond, step);
        let covered = r.int_by(Int::Mul, iterations, step);
        let end = r.int(Int::Add, first, covered);
        last = r.int_by(Int::Sub, end, step);
    }
    Linear { ends: [first, last], step: Some(step) }
}

/// `a op b`, if that is linear and neither of its ends can overflow. `op` is `Add`, `Sub`, `Mul` or `Shl`.
fn combine(r: &mut Reducer, op: Int, a: Linear, b: Linear) -> Option<Linear> {
    let (a, b) = if op == Int::Mul && a.step == Some(0) { (b, a) } else { (a, b) };
    let is_b_invariant = b.step == Some(0) && b.ends[0] == b.ends[1];
    let constant = r.only(b.ends[0]);
    let (op, right, step) = match op {
        Int::Add => (op, b.ends, a.step.zip(b.step).and_then(|(a, b)| a.checked_add(b))),
        Int::Sub => (op, b.ends, a.step.zip(b.step).and_then(|(a, b)| a.checked_sub(b))),
        _ if !is_b_invariant => return None,
        Int::Mul => (op, b.ends, a.step.zip(constant).and_then(|(a, b)| a.checked_mul(b))),
        _ => {
            let factor = 1 << (constant? & 31);
            (Int::Mul, [r.constant(Kind::Wide, factor); 2], a.step.and_then(|a| a.checked_mul(factor)))
        }
    };
    // The result's own stamp would not show an overflow, since the reducer wraps round as Java does.
    for (left, right) in a.ends.into_iter().zip(right) {
        Stamp::exact_range(op, Kind::Wide, r.stamp(left), r.stamp(right))?;
    }
    Some(Linear { ends: [0, 1].map(|end| r.int(op, a.ends[end], right[end])), step })
}
