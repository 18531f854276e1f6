//! Loop-invariant code motion: what every iteration would repeat is done once, before the loop.
//!
//! The loop's nodes are visited in order, just before the loop is copied. At that time a value has a copy only if it is
//! defined outside the loop or has been moved, so that is the test of invariance. A node is moved if
//!
//! - its arguments are invariant,
//! - it is pure, or an unordered load of memory that nothing in the loop may change, and
//! - its needs can be proved before the loop, where a class that is not known may get a predicate.
//!
//! So it is safe even if the loop would not have reached it. A guard of an invariant test becomes a
//! [predicate](super::predicates), which in turn proves the needs of the nodes behind it.

use super::analysis::Loop;
use super::copier::Copier;
use super::pass::{Input, Pass};
use super::predicates::{Predicates, add_predicate, is_frequent};
use crate::code::sites::{Predication, Trap};
use crate::opt::ir::{Args, Value};
use crate::opt::op::{Effect, Op};
use crate::opt::reduce::Condition;

struct InvariantMotion;

pub fn start(input: &Input) -> Option<Box<dyn Pass>> {
    if input.has_loops() { Some(Box::new(InvariantMotion)) } else { None }
}

impl Pass for InvariantMotion {
    fn before_loop(&mut self, c: &mut Copier, lp: &Loop, _: &mut Args) -> Option<f32> {
        let old = c.old;
        let predicates = Predicates::before(c, lp);
        let for_classes = predicates.speculation(c, Predication::Typed);
        for &block in lp.blocks.iter().filter(|&&block| is_frequent(old, lp, block)) {
            for value in c.live.among(&old[block].nodes) {
                if c.r.is_dead() || c.is_moved(value) {
                    continue;
                }
                let is_moved = match old[value].op {
                    Op::Guard(expected, trap) => {
                        let test = old[value].args[0];
                        let is_certain = trap == Trap::Rare && old.dominates(block, lp.latch);
                        let level = if is_certain { Predication::Certain } else { Predication::Likely };
                        is_invariant(c, test) && hoist_guard(c, predicates, level, test, expected)
                    }
                    _ => has_invariant_result(c, lp, value) && c.move_here(value, for_classes),
                };
                if is_moved {
                    c.mark_moved(value);
                }
            }
        }
        None
    }
}

/// Whether a value, or all that a test looks at, is available before the loop.
fn is_invariant(c: &mut Copier, value: Value) -> bool {
    match c.old[value].op {
        Op::Test(_) => c.old[value].args.iter().all(|&arg| c.try_value(arg).is_some()),
        _ => c.try_value(value).is_some(),
    }
}

/// Says whether the test is now sure to give the expected result.
fn hoist_guard(
    c: &mut Copier,
    predicates: Predicates,
    level: Predication,
    test: Value,
    expected: bool,
) -> bool {
    let condition = c.condition(test).is(expected);
    if let Condition::Known(holds) = condition {
        return holds;
    }
    let Some(speculation) = predicates.speculation(c, level) else { return false };
    add_predicate(c, condition, speculation);
    true
}

/// Whether a node gives in every iteration what it would give before the loop.
fn has_invariant_result(c: &mut Copier, lp: &Loop, value: Value) -> bool {
    let node = &c.old[value];
    let may_change_anything = lp.effects.contains(&Effect::Anything);
    let depends_on_arguments_alone = match node.op {
        // Only a callee mounts another virtual thread.
        Op::CurrentThread => !may_change_anything,
        Op::Load(access) => {
            access.may_reuse_value()
                && !may_change_anything
                && !lp.effects.contains(&Effect::One(access.alias))
        }
        op => op.is_pure(),
    };
    depends_on_arguments_alone && node.args.iter().all(|&arg| is_invariant(c, arg))
}
