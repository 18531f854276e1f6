//! Moving what every turn of a loop would repeat to before the loop.
//!
//! A node is moved if it gives the same in every turn, and its needs can be proved before the loop.
//! A check that fails there sends the whole loop to the interpreter, and the next compilation is less bold.

use bromo_runtime::Trust;

use super::copier::Copier;
use super::loops::Loop;
use crate::code::sites::{Predication, Trap};
use crate::opt::ir::{BlockId, Value};
use crate::opt::op::{Effect, Op};
use crate::opt::reduce::Condition;
use crate::tiering::unit::Unit;

/// Nothing is moved from a block that runs in a smaller share of the turns.
const LEAST_SHARE: f32 = 0.2;

impl Copier<'_, '_, '_> {
    pub fn hoist(&mut self, its: &Loop, inputs: &[Value]) {
        let old = self.old;
        let speculation = self.early_trap(Predication::Typed).zip(self.loop_entry);
        let is_frequent =
            |&&block: &&BlockId| old[block].frequency >= LEAST_SHARE * old[its.header].frequency;
        for &block in its.blocks.iter().filter(is_frequent) {
            for value in self.live.among(&old[block].nodes) {
                let node = &old[value];
                if self.r.is_dead() || self.done.has(value.index()) {
                    continue;
                }
                let is_moved = match node.op {
                    Op::Guard(expected, trap) => self.hoist_guard(its, block, node.args[0], expected, trap),
                    _ => self.gives_the_same(its, value) && self.move_here(value, speculation),
                };
                if is_moved {
                    self.done.insert(value.index());
                }
            }
        }
        self.check_ranges(its, inputs);
    }

    /// Whether a value, or all that a test looks at, has been made before the loop.
    pub fn is_invariant(&mut self, value: Value) -> bool {
        match self.old[value].op {
            Op::Test(_) => self.old[value].args.iter().all(|&arg| self.existing(arg).is_some()),
            _ => self.existing(value).is_some(),
        }
    }

    /// The trap for a check before the loop, unless such checks have failed.
    pub fn early_trap(&self, boldness: Predication) -> Option<Trap> {
        let entry = &self.r.graph[self.loop_entry?];
        let has_failed = |boldness| {
            Unit::of(entry.code)
                .is_some_and(|unit| unit.history.lock().traps.has(entry.index, Trap::Hoisted(boldness)))
        };
        (!has_failed(boldness) && !has_failed(Predication::Certain)).then_some(Trap::Hoisted(boldness))
    }

    pub fn check_early(&mut self, condition: Condition, trap: Trap) {
        let state = self.loop_entry.expect("there is no trap without it");
        self.r.guard(condition, trap, |_| state);
    }

    fn hoist_guard(&mut self, its: &Loop, block: BlockId, test: Value, expected: bool, trap: Trap) -> bool {
        if !self.is_invariant(test) {
            return false;
        }
        let is_certain = trap == Trap::Rare && self.old.dominates(block, its.latch);
        let trap = self.early_trap(if is_certain { Predication::Certain } else { Predication::Likely });
        match (self.condition(test).is(expected), trap) {
            (Condition::Known(holds), _) => holds,
            (_, None) => false,
            (condition, Some(trap)) => {
                self.check_early(condition, trap);
                true
            }
        }
    }

    /// Whether a node gives in every turn what it would give before the loop.
    fn gives_the_same(&mut self, its: &Loop, value: Value) -> bool {
        let node = &self.old[value];
        let may_change_anything = its.effects.contains(&Effect::Anything);
        let is_steady = match node.op {
            // Only a callee mounts another virtual thread.
            Op::CurrentThread => !may_change_anything,
            Op::Load(access) => {
                !matches!(access.trust, Trust::Volatile | Trust::Weak | Trust::Settled)
                    && !may_change_anything
                    && !its.effects.contains(&Effect::One(access.alias))
            }
            op => op.is_pure(),
        };
        is_steady && node.args.iter().all(|&arg| self.is_invariant(arg))
    }
}
