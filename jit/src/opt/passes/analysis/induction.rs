//! Counted loops and their induction variables.
//!
//! A loop is counted if a phi of its header changes by a constant step in each iteration, and a `Less` test of that phi
//! leaves the loop once it has reached a limit. The test must dominate the back edge, so that no iteration avoids it,
//! and the step must lead toward the limit. The phi may still overflow: each user has to rule that out.

use super::loops::{Loop, Loops};
use crate::opt::ir::{BlockId, Graph, Value};
use crate::opt::op::{Int, Op, Test};
use crate::opt::stamp::Stamp;

/// Small multiples of a step up to this size still fit in an `int`.
const MAX_STEP: u64 = 1 << 20;

/// The counter of a counted loop.
#[derive(Clone, Copy)]
pub struct Induction {
    pub phi: Value,
    pub step: i64,
    /// It need not be invariant.
    pub limit: Value,
    /// The loop goes on when the phi equals the limit.
    pub is_inclusive: bool,
    /// The block that ends with the test.
    pub test: BlockId,
    /// Its successor in the loop.
    pub body: BlockId,
}

/// What each iteration adds to a value, if that is a phi of this loop and the amount is a constant.
pub fn step_of(graph: &Graph, lp: &Loop, phi: Value) -> Option<i64> {
    if graph[phi].op != Op::Phi || graph[phi].block != Some(lp.header) {
        return None;
    }
    let next = &graph[graph[phi].args[1]];
    if next.op != Op::Int(Int::Add) || next.args[0] != phi {
        return None;
    }
    graph.constant(next.args[1]).filter(|step| step.unsigned_abs() <= MAX_STEP)
}

impl Induction {
    pub fn of(graph: &Graph, loops: &Loops, lp: &Loop) -> Option<Induction> {
        let is_own = |block: &BlockId| loops.around(*block).is_some_and(|around| around.header == lp.header);
        lp.blocks.iter().copied().filter(is_own).find_map(|block| Induction::tested_in(graph, lp, block))
    }

    fn tested_in(graph: &Graph, lp: &Loop, block: BlockId) -> Option<Induction> {
        let last = graph.last(block);
        if last.op != Op::If || graph[last.args[0]].op != Op::Test(Test::Less) {
            return None;
        }
        let exit = graph[block].successors.iter().position(|&to| !lp.contains(to))?;
        if !graph.dominates(block, lp.latch) {
            return None;
        }
        let body = graph[block].successors[1 - exit];
        let stays_if_less = exit == 1;
        let (left, right) = (graph[last.args[0]].args[0], graph[last.args[0]].args[1]);
        for (phi, limit, must_rise) in [(left, right, stays_if_less), (right, left, !stays_if_less)] {
            if let Some(step) = step_of(graph, lp, phi)
                && (step > 0) == must_rise
            {
                return Some(Induction { phi, step, limit, is_inclusive: !stays_if_less, test: block, body });
            }
        }
        None
    }

    /// How far beyond the limit the phi can get.
    pub fn overshoot(self) -> i64 {
        if self.is_inclusive { self.step } else { self.step - self.step.signum() }
    }

    /// The values of the phi, unless it could overflow.
    pub fn range(self, graph: &Graph, first: Stamp) -> Option<Stamp> {
        let limit = graph[self.limit].stamp;
        let farthest_limit = if self.step > 0 { limit.high } else { limit.low };
        let end = farthest_limit.checked_add(self.overshoot())?;
        if !Stamp::any(graph[self.phi].kind).contains(end) {
            return None;
        }
        Some(if self.step > 0 {
            Stamp::range(first.low, first.high.max(end))
        } else {
            Stamp::range(first.low.min(end), first.high)
        })
    }
}
