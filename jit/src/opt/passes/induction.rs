//! Counted loops.

use super::loops::{Loop, Loops};
use crate::opt::ir::{BlockId, Graph, Value};
use crate::opt::op::{Int, Op, Test};
use crate::opt::stamp::Stamp;

/// A phi that moves by a constant toward a limit, and whose every turn begins with or passes a test of that.
#[derive(Clone, Copy)]
pub struct Induction {
    pub phi: Value,
    pub step: i64,
    /// It need not be the same in every turn.
    pub limit: Value,
    /// The phi may be equal to the limit.
    pub is_inclusive: bool,
    /// The block that ends with the test, and the one that follows in the loop.
    pub test: BlockId,
    pub body: BlockId,
}

/// What each turn adds to a phi of this loop.
pub fn step_of(graph: &Graph, its: &Loop, phi: Value) -> Option<i64> {
    (graph[phi].op == Op::Phi && graph[phi].block == Some(its.header)).then_some(())?;
    let next = &graph[graph[phi].args[1]];
    (next.op == Op::Int(Int::Add) && next.args[0] == phi)
        .then(|| graph.constant(next.args[1]))?
        .filter(|step| step.unsigned_abs() <= 1 << 20)
}

impl Induction {
    pub fn of(graph: &Graph, loops: &Loops, its: &Loop) -> Option<Induction> {
        let is_own = |block: &BlockId| loops.around(*block).is_some_and(|around| around.header == its.header);
        its.blocks.iter().copied().filter(is_own).find_map(|block| {
            let last = Some(graph.last(block)).filter(|last| last.op == Op::If)?;
            let test = Some(&graph[last.args[0]]).filter(|test| test.op == Op::Test(Test::Less))?;
            let leaving = graph[block].successors.iter().position(|&to| !its.contains(to))?;
            let (body, stays_if_less) = (graph[block].successors[1 - leaving], leaving == 1);
            (0..2).filter(|_| graph.dominates(block, its.latch)).find_map(|side| {
                let (phi, limit) = (test.args[side], test.args[1 - side]);
                let rises = stays_if_less == (side == 0);
                let step = step_of(graph, its, phi).filter(|&step| (step > 0) == rises)?;
                Some(Induction { phi, step, limit, is_inclusive: !stays_if_less, test: block, body })
            })
        })
    }

    /// How far beyond the limit the phi can get.
    pub fn overshoot(self) -> i64 {
        self.step - if self.is_inclusive { 0 } else { self.step.signum() }
    }

    /// The values of the phi, unless it could wrap round.
    pub fn range(self, graph: &Graph, first: Stamp) -> Option<Stamp> {
        let (limit, any) = (graph[self.limit].stamp, Stamp::any(graph[self.phi].kind));
        let end = if self.step > 0 { limit.high } else { limit.low }
            .checked_add(self.overshoot())
            .filter(|&end| any.contains(end))?;
        Some(if self.step > 0 {
            Stamp::range(first.low, first.high.max(end))
        } else {
            Stamp::range(first.low.min(end), first.high)
        })
    }
}
