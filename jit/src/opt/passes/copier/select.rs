//! If-conversion: a short diamond whose branch is hard to predict becomes a `Select` for each phi.
//!
//! Both sides are then computed whatever the condition is. That is right because they may hold only integer
//! arithmetic that cannot throw, has no effect and has no needs. Every copy does this, since any pass may empty a side.

use super::Copier;
use crate::opt::ir::{BlockId, Graph, Value};
use crate::opt::op::{Int, Kind, Op};
use crate::opt::reduce::Condition;

/// A branch that goes one way less often than this is taken to be predictable, and so cheaper than a select.
const MIN_SHARE: f32 = 0.15;
/// The nodes on both sides together, and the selects. More would cost as much as a misprediction.
const MAX_NODES: usize = 4;
const MAX_SELECTS: usize = 2;

/// The block in which both sides meet at once.
fn join_of(graph: &Graph, sides: [BlockId; 2]) -> Option<BlockId> {
    if sides.iter().any(|&side| graph.last(side).op != Op::Goto) {
        return None;
    }
    let [join, other] = sides.map(|side| graph[side].successors[0]);
    (join == other && !graph.is_header(join)).then_some(join)
}

fn is_cheap(op: Op) -> bool {
    match op {
        Op::Int(op) => !matches!(op, Int::Div | Int::Rem),
        _ => matches!(op, Op::Unary(_) | Op::Select),
    }
}

/// A select works on general registers, and the verifier allows it no derived pointer.
fn is_selectable(graph: &Graph, value: Value) -> bool {
    !matches!(graph[value].op, Op::Float(_)) && graph[value].kind != Kind::Pointer
}

impl Copier<'_, '_, '_> {
    /// For a block that ends in an `If`. Says whether it has converted the branch, and so copied both sides.
    pub(super) fn convert_to_selects(
        &mut self,
        block: BlockId,
        condition: Condition,
        probability: f32,
    ) -> bool {
        let old = self.old;
        let sides = [old[block].successors[0], old[block].successors[1]];
        let (Condition::Open(..), Some(join)) = (condition, join_of(old, sides)) else { return false };

        let nodes = sides.iter().flat_map(|&side| self.live.among(&old[side].nodes));
        let nodes: Vec<Value> = nodes.filter(|&node| old[node].op != Op::Goto).take(MAX_NODES + 1).collect();
        if nodes.len() > MAX_NODES || !nodes.iter().all(|&node| is_cheap(old[node].op)) {
            return false;
        }
        let pairs = old.phi_inputs(sides[0]).zip(old.phi_inputs(sides[1]));
        let differing = pairs.filter(|&((phi, a), (_, b))| self.live.has(phi) && a != b);
        let selects: Vec<[Value; 2]> = differing.map(|((_, a), (_, b))| [a, b]).collect();
        let selected = selects.as_flattened();
        if selects.len() > MAX_SELECTS || !selected.iter().all(|&value| is_selectable(old, value)) {
            return false;
        }
        // A branch that only makes a `boolean` is always converted: a later test of that folds into the condition.
        let makes_boolean =
            nodes.is_empty() && selected.iter().all(|&value| matches!(old.constant(value), Some(0 | 1)));
        let is_unpredictable = probability.min(1.0 - probability) >= MIN_SHARE;
        if !is_unpredictable && !makes_boolean {
            return false;
        }

        for node in nodes {
            if !self.is_moved(node) {
                self.compute_here(node);
            }
        }
        let [then, otherwise] = sides.map(|side| self.inputs_from(side));
        let inputs = then.into_iter().zip(otherwise).map(|(a, b)| self.r.select(condition, a, b)).collect();
        self.jump_to(join, inputs);
        true
    }
}
