//! Checking before a counted loop that its first and its last index are in range, in place of every one.
//!
//! Those two are worked out in 64 bits, and must not wrap round there. Each index then lies between them.

use super::copier::Copier;
use super::induction::{Induction, step_of};
use super::loops::Loop;
use crate::code::sites::{Predication, Trap};
use crate::opt::ir::Value;
use crate::opt::op::{Int, Kind, Op, Test, Unary};
use crate::opt::reduce::Condition;
use crate::opt::stamp::Stamp;

/// Loops that turn less often are not worth it.
const FEWEST_TURNS: f32 = 3.0;
const DEEPEST_INDEX: u32 = 5;

/// A number that changes by the same amount in each turn.
#[derive(Clone, Copy)]
struct Line {
    /// In the first turn and in the last.
    ends: [Value; 2],
    /// `None` if it is not a constant.
    step: Option<i64>,
}

struct Counting<'a> {
    its: &'a Loop,
    inputs: &'a [Value],
    induction: Induction,
    line: Line,
}

impl Copier<'_, '_, '_> {
    pub fn check_ranges(&mut self, its: &Loop, inputs: &[Value]) {
        let old = self.old;
        let is_suitable =
            |found: &Induction| old[found.phi].kind == Kind::Word && its.turns(old) >= FEWEST_TURNS;
        let Some(induction) = Induction::of(old, self.loops, its).filter(is_suitable) else { return };
        let Some(limit) = self.existing(induction.limit).filter(|_| !self.r.is_dead()) else { return };
        let line = self.line_of_counter(induction, self.first_of(its, inputs, induction.phi), limit);
        let counting = Counting { its, inputs, induction, line };
        let has_one_exit = its.exits(old) == 1;
        for &block in its.blocks.iter().filter(|&&block| old.dominates(induction.body, block)) {
            let is_certain = has_one_exit && old.dominates(block, its.latch);
            let is_frequent = old[block].frequency >= 0.2 * old[its.header].frequency;
            for &guard in old[block].nodes.iter().filter(|&&node| old[node].op == Op::Guard(true, Trap::Rare))
            {
                let test = &old[old[guard].args[0]];
                if test.op == Op::Test(Test::Below)
                    && is_frequent
                    && !self.done.has(guard.index())
                    && !self.r.is_dead()
                    && let Some(trap) =
                        self.early_trap(if is_certain { Predication::Certain } else { Predication::Likely })
                    && let Some(length) =
                        self.existing(test.args[1]).filter(|&length| self.r.stamp(length).low >= 0)
                    && let Some(index) = self.line(&counting, test.args[0], DEEPEST_INDEX)
                    && self.check_line(induction, limit, index, length, trap)
                {
                    self.done.insert(guard.index());
                }
            }
        }
    }

    fn first_of(&self, its: &Loop, inputs: &[Value], phi: Value) -> Value {
        inputs
            [self.old[its.header].phis.iter().position(|&other| other == phi).expect("the phi is the loop's")]
    }

    /// If the loop does not turn at all, the last value comes before the first.
    fn line_of_counter(&mut self, induction: Induction, first: Value, limit: Value) -> Line {
        let (step, r) = (induction.step, &mut self.r);
        let [first, limit] = [first, limit].map(|value| r.unary(Unary::Widen, value));
        let mut last = r.int_by(Int::Add, limit, induction.overshoot() - step);
        if step.abs() > 1 {
            let distance = r.int(Int::Sub, last, first);
            let beyond = r.int_by(Int::Add, distance, step);
            let turns = r.int_by(Int::Div, beyond, step);
            let covered = r.int_by(Int::Mul, turns, step);
            let end = r.int(Int::Add, first, covered);
            last = r.int_by(Int::Sub, end, step);
        }
        Line { ends: [first, last], step: Some(step) }
    }

    fn line(&mut self, counting: &Counting, value: Value, depth: u32) -> Option<Line> {
        if let Some(invariant) = self.existing(value) {
            return Some(Line { ends: [self.r.unary(Unary::Widen, invariant); 2], step: Some(0) });
        }
        let (node, counter) = (&self.old[value], counting.line);
        match node.op {
            Op::Phi if value == counting.induction.phi => Some(counter),
            Op::Phi => {
                let step = step_of(self.old, counting.its, value)
                    .filter(|step| step % counting.induction.step == 0)?;
                let first = self.r.unary(Unary::Widen, self.first_of(counting.its, counting.inputs, value));
                let distance = self.r.int(Int::Sub, counter.ends[1], counter.ends[0]);
                let covered = self.r.int_by(Int::Mul, distance, step / counting.induction.step);
                Some(Line { ends: [first, self.r.int(Int::Add, first, covered)], step: Some(step) })
            }
            Op::Int(op @ (Int::Add | Int::Sub | Int::Mul | Int::Shl)) if depth > 0 => {
                let (a, b) = (
                    self.line(counting, node.args[0], depth - 1)?,
                    self.line(counting, node.args[1], depth - 1)?,
                );
                let (a, b) = if op == Int::Mul && a.step == Some(0) { (b, a) } else { (a, b) };
                let known = self.r.only(b.ends[0]);
                let (op, b, step) = match op {
                    Int::Add => (op, b.ends, a.step.zip(b.step).and_then(|(a, b)| a.checked_add(b))),
                    Int::Sub => (op, b.ends, a.step.zip(b.step).and_then(|(a, b)| a.checked_sub(b))),
                    _ if b.step != Some(0) || b.ends[0] != b.ends[1] => return None,
                    Int::Mul => (op, b.ends, a.step.zip(known).and_then(|(a, b)| a.checked_mul(b))),
                    _ => {
                        let factor = 1 << (known? & 31);
                        (
                            Int::Mul,
                            [self.r.constant(Kind::Wide, factor); 2],
                            a.step.and_then(|a| a.checked_mul(factor)),
                        )
                    }
                };
                // The result's own stamp would not tell, since the reducer folds as Java wraps round.
                let may_wrap = |end: usize| {
                    Stamp::exact_range(op, Kind::Wide, self.r.stamp(a.ends[end]), self.r.stamp(b[end]))
                        .is_none()
                };
                if may_wrap(0) || may_wrap(1) {
                    return None;
                }
                Some(Line { ends: [0, 1].map(|end| self.r.int(op, a.ends[end], b[end])), step })
            }
            _ => None,
        }
    }

    /// Says whether the index is now sure to be in range.
    fn check_line(
        &mut self,
        induction: Induction,
        limit: Value,
        index: Line,
        length: Value,
        trap: Trap,
    ) -> bool {
        let (r, any) = (&mut self.r, Stamp::any(Kind::Word));
        let (length, zero) = (r.unary(Unary::Widen, length), r.constant(Kind::Wide, 0));
        let edge = r.constant(
            Kind::Word,
            if induction.step > 0 { any.high } else { any.low } - induction.overshoot(),
        );
        let wraps = if induction.step > 0 { r.less(edge, limit) } else { r.less(limit, edge) };
        let [first, last] = index.ends;
        // A loop that does not turn passes these two more often than those for an unknown direction.
        let conditions = match index.step {
            Some(0..) => [!r.less(first, zero), r.less(last, length), !wraps],
            Some(_) => [!r.less(last, zero), r.less(first, length), !wraps],
            None => [r.below(first, length), r.below(last, length), !wraps],
        };
        let can_hold = !conditions.contains(&Condition::Known(false));
        for condition in conditions.into_iter().filter(|_| can_hold) {
            // An earlier one of the three may have settled it.
            if !matches!(condition, Condition::Open(test, sense) if self.r.only(test) == Some(sense.into())) {
                self.check_early(condition, trap);
            }
        }
        can_hold
    }
}
