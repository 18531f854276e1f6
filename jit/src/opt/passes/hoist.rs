//! Moving what every turn of a loop would repeat to before the loop.
//!
//! A check that fails there sends the whole loop to the interpreter, and the next compilation is less bold.

use bromo_runtime::Trust;
use bromo_runtime::object::raw::ELEMENTS_OFFSET;

use super::copier::Copier;
use super::loops::Loop;
use crate::opt::ir::{BlockId, Value};
use crate::opt::op::{Access, Alias, Effect, Int, Kind, Meta, Op};
use crate::opt::reduce::Condition;
use crate::sites::{Boldness, Trap};
use crate::unit::Unit;

/// Nothing is moved from a block that runs in a smaller share of the turns.
const LEAST_SHARE: f32 = 0.2;

impl Copier<'_, '_, '_> {
    pub fn hoist(&mut self, its: &Loop, inputs: &[Value]) {
        let old = self.old;
        // The objects whose class may be known only within the loop.
        let mut tested: Vec<Value> = Vec::new();
        for &block in &its.blocks {
            let is_frequent = old[block].frequency >= LEAST_SHARE * old[its.header].frequency;
            for value in self.live.among(&old[block].nodes) {
                let node = &old[value];
                if self.r.is_dead() || self.done.has(value.index()) {
                    continue;
                }
                let is_moved = match node.op {
                    _ if !is_frequent => false,
                    Op::Guard(expected, trap) => self.hoist_guard(its, block, node.args[0], expected, trap),
                    _ => {
                        self.can_move(its, value, &tested) && {
                            self.node(value);
                            true
                        }
                    }
                };
                if is_moved {
                    self.done.insert(value.index());
                    let is_tested = node.op == Op::Select && node.args.iter().any(|arg| tested.contains(arg));
                    tested.extend(is_tested.then_some(value));
                } else if let (Op::Guard(..) | Op::If, Some(test)) =
                    (node.op, node.args.first().map(|&test| &old[test]))
                    && test.args.iter().all(|&arg| old[arg].kind == Kind::Ref && old.constant(arg).is_none())
                {
                    tested.extend(&test.args);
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
    pub fn early_trap(&self, boldness: Boldness) -> Option<Trap> {
        let entry = &self.r.graph[self.loop_entry?];
        let has_failed = |boldness| {
            Unit::of(entry.code)
                .is_some_and(|unit| unit.history.lock().traps.has(entry.index, Trap::Hoisted(boldness)))
        };
        (!has_failed(boldness) && !has_failed(Boldness::Certain)).then_some(Trap::Hoisted(boldness))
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
        let trap = self.early_trap(if is_certain { Boldness::Certain } else { Boldness::Likely });
        match (self.condition(test).is(expected), trap) {
            (Condition::Known(holds), _) => holds,
            (_, None) => false,
            (condition, Some(trap)) => {
                self.check_early(condition, trap);
                true
            }
        }
    }

    fn can_move(&mut self, its: &Loop, value: Value, tested: &[Value]) -> bool {
        let (old, node) = (self.old, &self.old[value]);
        if !(node.op.is_pure() || matches!(node.op, Op::Load(_) | Op::CurrentThread))
            || !node.args.iter().all(|&arg| self.is_invariant(arg))
        {
            return false;
        }
        let mut is_readable = |object: Value| {
            let copy = self.value(object);
            !tested.contains(&object) && self.r.stamp(copy).low == 1
        };
        match node.op {
            Op::Length | Op::ShapeOf | Op::Meta(Meta::Subject) => is_readable(node.args[0]),
            Op::Meta(Meta::Virtual(_) | Meta::Interface(..)) | Op::Selection => false,
            // Only a callee mounts another virtual thread.
            Op::CurrentThread => !its.effects.contains(&Effect::Anything),
            Op::Int(Int::Div | Int::Rem) => {
                let divisor = self.value(node.args[1]);
                self.r.is_zero(divisor) == Condition::Known(false)
            }
            Op::Load(access) => {
                let object = if node.args.len() == 2 { old[node.args[0]].args[0] } else { node.args[0] };
                let is_changed =
                    |effect: &Effect| *effect == Effect::Anything || *effect == Effect::One(access.alias);
                !matches!(access.trust, Trust::Volatile | Trust::Settled)
                    && !its.effects.iter().any(is_changed)
                    && is_readable(object)
                    && (matches!(access.alias, Alias::Field(..))
                        || self.is_inside(access, object, node.args.get(1).copied()))
            }
            _ => true,
        }
    }

    fn is_inside(&mut self, access: Access, array: Value, index: Option<Value>) -> bool {
        let (array, zero) = (self.value(array), self.r.word(0));
        let start = index.map_or(zero, |index| self.value(index));
        let index = self.r.int_by(
            Int::Add,
            start,
            i64::from(access.offset - ELEMENTS_OFFSET as i32) >> access.width.shift(),
        );
        let length = self.r.length(array);
        self.r.stamp(start).low >= 0 && self.r.below(index, length) == Condition::Known(true)
    }
}
