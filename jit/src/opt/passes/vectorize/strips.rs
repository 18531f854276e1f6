//! Strip mining: an outer loop runs the vector loop a strip at a time, and polls between the strips.
//!
//! - A strip ends as the whole vector loop would. Its reductions are scalars again, and no vector is live.
//! - The poll is reached only if the counter is below the vector loop's limit. The original loop would then begin one more
//!   iteration with these values in its phis, so the frame state of its own poll is right.
//! - The limit of each strip is at most the loop's, and above the counter if that is. So every strip makes progress.
//! - There is no outer loop only if the ranges of the counter and the limit prove that one strip is enough.

use super::VectorLoop;
use crate::opt::ir::{Args, Value};
use crate::opt::op::{Int, Kind};
use crate::opt::passes::copier::Copier;
use crate::opt::stamp::Stamp;

/// The most turns of the vector loop in a strip, a power of two. Leaving a strip costs a mispredicted branch.
const TURNS: i64 = 1 << 13;
/// How often a strip is taken to be followed by another.
const CHANCE_OF_MORE: f32 = 0.01;

impl VectorLoop<'_> {
    fn counter_in(&self, c: &Copier, inputs: &[Value]) -> Value {
        inputs[self.lp.position_of(c.old, self.induction.phi)]
    }

    pub(super) fn fits_one_strip(&self, c: &Copier, limit: Value, inputs: &[Value]) -> bool {
        c.r.stamp(limit).high - c.r.stamp(self.counter_in(c, inputs)).low <= TURNS * self.lanes
    }

    /// Just below the next multiple of a strip's length that leaves an iteration to do, unless `limit` comes first.
    /// The sum overflows only for a counter that has reached every limit, and the result is then below it too.
    fn strip_limit(&self, c: &mut Copier, counter: Value, limit: Value) -> Value {
        let next = c.r.int_by(Int::Add, counter, 1);
        let end = c.r.int_by(Int::Or, next, TURNS * self.lanes - 1);
        c.r.int(Int::Min, limit, end)
    }

    /// As [`VectorLoop::emit`].
    pub(super) fn emit_in_strips(&mut self, c: &mut Copier, limit: Value, inputs: &mut Args) -> Option<()> {
        let (old, lp) = (c.old, self.lp);
        let phis: Args =
            [self.induction.phi].into_iter().chain(self.plan.reductions(old).map(|(phi, _)| phi)).collect();
        let first = self.counter_in(c, inputs);
        let first_limit = self.strip_limit(c, first, limit);
        let counters = Stamp::range(c.r.stamp(first).low, i32::MAX.into());

        let header = c.open_header(lp, 1.0 / (1.0 - CHANCE_OF_MORE))?;
        for &phi in phis.iter() {
            let position = lp.position_of(old, phi);
            let stamp = if phi == self.induction.phi { counters } else { Stamp::any(old[phi].kind) };
            inputs[position] = c.r.loop_phi(inputs[position], stamp);
        }
        let strip_limit = c.r.loop_phi(first_limit, Stamp::any(Kind::Word));
        self.emit(c, strip_limit, inputs)?;

        let counter = self.counter_in(c, inputs);
        let has_more = c.r.less(counter, limit);
        let [more, done] = c.r.branch(has_more, CHANCE_OF_MORE);
        c.r.resume(more);
        let mut next = Args::new();
        for &phi in phis.iter() {
            let value = inputs[lp.position_of(old, phi)];
            c.set_value(phi, value);
            next.push(value);
        }
        c.forget_states();
        c.copy_node(self.plan.poll);
        c.forget_states();
        next.push(self.strip_limit(c, counter, limit));
        c.r.close_loop(header, &next);
        c.r.resume(done);
        Some(())
    }
}
