//! Predicates: guards before a loop that stand in for guards in it.
//!
//! A predicate deoptimises to the state before the loop, so the interpreter runs the whole loop and throws, if at all,
//! in the right iteration. It is therefore right to test more than the loop would have. A failure is recorded with its
//! [`Predication`] level, which the next compilation of that loop does without.

use super::analysis::Loop;
use super::copier::Copier;
use crate::code::sites::{Predication, Trap};
use crate::code::unit::Unit;
use crate::opt::ir::{BlockId, Graph, StateId};
use crate::opt::op::Op;
use crate::opt::reduce::{Condition, Speculation};

/// Nothing is taken from a block that runs in a smaller share of the iterations: the loop may never need it.
const MIN_SHARE: f32 = 0.2;

pub fn is_frequent(graph: &Graph, lp: &Loop, block: BlockId) -> bool {
    graph[block].frequency >= MIN_SHARE * graph[lp.header].frequency
}

/// The place for the predicates of one loop.
#[derive(Clone, Copy)]
pub struct Predicates {
    /// The state before the loop, in the new graph.
    entry: Option<StateId>,
}

impl Predicates {
    /// Control must be just before the loop.
    pub fn before(c: &mut Copier, lp: &Loop) -> Predicates {
        let old = c.old;
        let node = old[lp.preheader(old)].nodes.iter().rfind(|&&node| old[node].op == Op::LoopEntry);
        let copy = node.and_then(|&node| c.try_value(node));
        Predicates { entry: copy.and_then(|copy| c.r.graph[copy].state) }
    }

    /// How a predicate of this level deoptimises. `None` if such predicates have failed here.
    pub fn speculation(self, c: &Copier, level: Predication) -> Option<Speculation> {
        let entry = self.entry?;
        let frame = &c.r.graph[entry];
        if let Some(unit) = Unit::of(frame.code) {
            let history = unit.history.lock();
            let has_failed = |level| history.traps.has(frame.index, Trap::Hoisted(level));
            if has_failed(level) || has_failed(Predication::Certain) {
                return None;
            }
        }
        Some((Trap::Hoisted(level), entry))
    }
}

pub fn add_predicate(c: &mut Copier, condition: Condition, (trap, state): Speculation) {
    c.r.guard(condition, trap, |_| state);
}
