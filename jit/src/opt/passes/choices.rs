//! Choosing between values with no branch, where a branch would be hard to predict.

use super::copier::Copier;
use crate::opt::ir::{Args, BlockId, Value};
use crate::opt::op::{Int, Kind, Op};
use crate::opt::reduce::Condition;

/// A branch that goes one way less often than this is taken to be predictable.
const LEAST_SHARE: f32 = 0.15;
const MOST_NODES: usize = 4;
const MOST_CHOICES: usize = 2;

impl Copier<'_, '_, '_> {
    /// For a block that ends in an `If`. Says whether both sides have been dealt with.
    pub fn choose_without_branch(&mut self, block: BlockId, condition: Condition, probability: f32) -> bool {
        let old = self.old;
        let sides = [0, 1].map(|side| old[block].successors[side]);
        let meets = |side: BlockId| (old.last(side).op == Op::Goto).then(|| old[side].successors[0]);
        let Some(meeting) = meets(sides[0]).filter(|&to| Some(to) == meets(sides[1]) && !old.is_header(to))
        else {
            return false;
        };
        let nodes = sides
            .iter()
            .flat_map(|&side| self.live.among(&old[side].nodes))
            .filter(|&node| old[node].op != Op::Goto);
        let nodes: Vec<Value> = nodes.take(MOST_NODES + 1).collect();
        let is_cheap = |&node: &Value| match old[node].op {
            Op::Int(op) => !matches!(op, Int::Div | Int::Rem),
            op => matches!(op, Op::Unary(_) | Op::Select),
        };
        let pairs = old.phi_inputs(sides[0]).zip(old.phi_inputs(sides[1]));
        let differing = pairs.filter(|&((phi, a), (_, b))| self.live.has(phi) && a != b);
        let choices: Vec<[Value; 2]> = differing.map(|((_, a), (_, b))| [a, b]).collect();
        let is_floating =
            |&value: &Value| matches!(old[value].op, Op::Float(_)) || old[value].kind == Kind::Pointer;
        let is_flag = |&value: &Value| matches!(old.constant(value), Some(0 | 1));
        let is_worthwhile = probability.min(1.0 - probability) >= LEAST_SHARE
            || nodes.is_empty() && choices.iter().flatten().all(is_flag);
        if !matches!(condition, Condition::Open(..))
            || !is_worthwhile
            || nodes.len() > MOST_NODES
            || choices.len() > MOST_CHOICES
            || !nodes.iter().all(is_cheap)
            || choices.iter().flatten().any(is_floating)
        {
            return false;
        }
        for node in nodes {
            if !self.done.has(node.index()) {
                self.compute_here(node);
            }
        }
        let [then, otherwise] = sides.map(|side| self.inputs_from(side));
        let inputs: Args =
            then.into_iter().zip(otherwise).map(|(a, b)| self.r.select(condition, a, b)).collect();
        let path = self.r.suspend();
        self.arrive(meeting, path, inputs);
        true
    }
}
