//! What vectorising and unrolling share: a *main loop*, which does several iterations at once, before a counted loop.
//!
//! The original stays as the *post loop*, and does the iterations that are left. The main loop tests the counter once,
//! against a limit that is nearer by all but one of its iterations, so each of them would have passed the original
//! test. That takes an innermost loop whose only exit is the test in its header, and an invariant limit.

use super::analysis::{Induction, Loop};
use super::copier::Copier;
use crate::opt::ir::Value;
use crate::opt::op::Int;
use crate::opt::reduce::Path;
use crate::opt::stamp::Stamp;

/// A shorter loop would spend most of its time in the post loop.
const MIN_TRIP_COUNT: f32 = 8.0;

/// The counter of a loop that can have a main loop, and runs long enough for one.
pub fn counter_of(c: &Copier, lp: &Loop) -> Option<Induction> {
    let is_suitable = lp.is_innermost && lp.trip_count(c.old) >= MIN_TRIP_COUNT && lp.exits(c.old) == 1;
    if !is_suitable {
        return None;
    }
    Induction::of(c.old, c.loops, lp)
        .filter(|found| found.test == lp.header && !lp.defines(c.old, found.limit))
}

/// The limit of a main loop that does `factor` iterations at once. It saturates where it would overflow.
pub fn limit(c: &mut Copier, induction: Induction, factor: i64) -> Value {
    let limit = c.value(induction.limit);
    let distance = (factor - 1) * induction.step;
    let any = Stamp::any(c.r.kind(limit));
    let bounded = match induction.step {
        0.. => c.r.int_by(Int::Max, limit, any.low + distance),
        _ => c.r.int_by(Int::Min, limit, any.high + distance),
    };
    c.r.int_by(Int::Sub, bounded, distance)
}

/// Goes on where the counter has not reached `limit`, and gives the path on which it has.
pub fn test_counter(c: &mut Copier, induction: Induction, limit: Value, trip_count: f32) -> Option<Path> {
    let counter = c.value(induction.phi);
    let stays = if induction.step > 0 { c.r.less(counter, limit) } else { c.r.less(limit, counter) };
    let [inside, outside] = c.r.branch(stays, 1.0 - 1.0 / trip_count);
    c.r.resume(inside);
    outside
}

/// The expected trip count of the main loop. It is at least two, so that the body does not count as cold.
pub fn trip_count(c: &Copier, lp: &Loop, factor: i64) -> f32 {
    (lp.trip_count(c.old) / factor as f32).max(2.0)
}

/// The expected trip count of the post loop: the mean of 1 to `factor`.
pub fn post_trip_count(c: &Copier, lp: &Loop, factor: i64) -> f32 {
    (factor as f32 / 2.0 + 0.5).min(lp.trip_count(c.old))
}
