//! Putting a loop that does several turns at once before a simple counted one, which then does the rest.

use super::copier::Copier;
use super::induction::Induction;
use super::loops::Loop;
use crate::opt::ir::{Args, Value};
use crate::opt::op::{Int, Kind, Op};
use crate::opt::reduce::Path;
use crate::opt::stamp::Stamp;

const FEWEST_TURNS: f32 = 8.0;
/// How many copies are made of a body of up to so many nodes.
const COPIES: [(usize, i64); 2] = [(14, 4), (32, 2)];

impl Copier<'_, '_, '_> {
    /// Replaces the first values of the loop's phis by those that it goes on with. Gives its turns then.
    pub fn widen(&mut self, its: &Loop, inputs: &mut Args) -> Option<f32> {
        let old = self.old;
        let induction = Induction::of(old, self.loops, its).filter(|found| found.test == its.header)?;
        let is_simple = its.is_innermost && its.exits(old) == 1 && !its.defines(old, induction.limit);
        (is_simple && its.turns(old) >= FEWEST_TURNS).then_some(())?;
        let done_at_once =
            self.vectorize(its, induction, inputs).or_else(|| self.unroll(its, induction, inputs))?;
        Some((done_at_once as f32 / 2.0 + 0.5).min(its.turns(old)))
    }

    /// The limit for a loop that does `count` turns at once.
    pub fn nearer_limit(&mut self, induction: Induction, count: i64) -> Value {
        let (limit, distance) = (self.value(induction.limit), (count - 1) * induction.step);
        let any = Stamp::any(self.r.kind(limit));
        let bounded = match induction.step {
            0.. => self.r.int_by(Int::Max, limit, any.low + distance),
            _ => self.r.int_by(Int::Min, limit, any.high + distance),
        };
        self.r.int_by(Int::Sub, bounded, distance)
    }

    /// Goes on where the counter has not reached `limit`, and gives the path on which it has.
    pub fn test_counter(&mut self, induction: Induction, limit: Value, turns: f32) -> Option<Path> {
        let counter = self.value(induction.phi);
        let stays =
            if induction.step > 0 { self.r.less(counter, limit) } else { self.r.less(limit, counter) };
        let [inside, outside] = self.r.branch(stays, 1.0 - 1.0 / turns);
        self.r.resume(inside);
        outside
    }

    fn unroll(&mut self, its: &Loop, induction: Induction, inputs: &mut Args) -> Option<i64> {
        let old = self.old;
        let nodes = its.nodes(old).filter(|&node| self.live.has(node));
        let is_heavy = |node: Value| {
            old[node].op.is_call()
                || old[node].state.is_some() && !matches!(old[node].op, Op::Guard(..) | Op::Poll)
        };
        let size = nodes.clone().count();
        let (_, count) =
            COPIES.into_iter().find(|&(most, _)| size <= most).filter(|_| !nodes.clone().any(is_heavy))?;
        (old[induction.phi].kind == Kind::Word || size <= COPIES[0].0).then_some(())?;

        let (limit, turns) = (self.nearer_limit(induction, count), (its.turns(old) / count as f32).max(2.0));
        let (header, places) = self.open_loop(its, inputs, turns)?;
        let phis = &old[its.header].phis;
        places.iter().for_each(|&place| inputs[place] = self.values[phis[place].index()]);
        let outside = self.test_counter(induction, limit, turns);
        let mut next = inputs.clone();
        for copy in 0..count {
            places.iter().for_each(|&place| self.values[phis[place].index()] = next[place]);
            match self.copy_turn(its, induction, copy == 0) {
                Some(after) => next = after,
                None => break,
            }
        }
        self.r.close_loop(header, &places.iter().map(|&place| next[place]).collect::<Args>());
        self.r.resume(outside);
        Some(count)
    }

    /// Copies one turn that is known to pass the loop's test. Gives the inputs of the next.
    fn copy_turn(&mut self, its: &Loop, induction: Induction, polls: bool) -> Option<Args> {
        for &block in &its.blocks {
            if block != its.header {
                self.enter(block);
            }
            self.nodes(block, |op| polls || op != Op::Poll);
            if block == its.header {
                let path = self.r.suspend();
                self.arrive(induction.body, path, Args::new());
            } else if block != its.latch {
                self.leave(block);
            }
        }
        self.states.fill(None);
        (!self.r.is_dead()).then(|| self.inputs_from(its.latch))
    }
}
