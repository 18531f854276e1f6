//! Where each value would best be kept: the class of its register, a register to share, and its slot.

use bromo_runtime::stack::Slot;

use super::distances::Distances;
use crate::arch::x64::asm::operands::{FLOATING, GENERAL, Mask, Register};
use crate::opt::bits::Bits;
use crate::opt::ir::{Graph, Value};
use crate::opt::op::{Float, Kind, Lanes, Op, Test};
use crate::opt::passes::Liveness;

/// How many users are followed in search of a register to share.
const FURTHEST_HINT: usize = 5;
const VECTOR_SLOTS: i32 = 4;

#[derive(Clone, Copy, Default)]
struct Home {
    /// The user that could take over its register.
    feeds: Option<Value>,
    hint: Option<Register>,
    slot: Option<Slot>,
    /// It is live nowhere outside of these, with the nodes counted in the order of the blocks.
    start: u32,
    end: u32,
}

pub struct Homes<'g> {
    graph: &'g Graph,
    homes: Vec<Home>,
    floating: Bits,
    /// The slots in use, each with the end of its last owner.
    slots: Vec<(Slot, u32)>,
    pub lowest: Slot,
}

/// Bits do not say whether they are a number with a point, so that is told from what is done with them.
fn floating_values(graph: &Graph, live: &Liveness) -> Bits {
    let mut floating = Bits::new(graph.nodes.len());
    let is_flexible = |value: Value| match graph[value].op {
        _ if graph[value].kind == Kind::Ref => false,
        Op::Load(access) => access.width.shift() >= 2,
        Op::RawLoad(width, _) => width.shift() >= 2,
        op => matches!(op, Op::Param(_) | Op::Phi | Op::Call(_) | Op::Const(_)),
    };
    let mut phis = Vec::new();
    for value in (0..graph.nodes.len() as u32).map(Value).filter(|&value| live.has(value)) {
        let (takes, gives) = match graph[value].op {
            Op::Float(op) => (op != Float::FromInt, op != Float::ToInt),
            Op::FloatCompare(_) | Op::Test(Test::FloatEqual | Test::FloatLess | Test::FloatAtMost) => {
                (true, false)
            }
            Op::Lanes(lanes, _) => (false, !matches!(lanes, Lanes::Fold(_))),
            Op::Phi => {
                phis.push(value);
                (false, graph[value].kind == Kind::Vector)
            }
            _ => continue,
        };
        let args = graph[value].args.iter().copied().filter(|&arg| takes && is_flexible(arg));
        args.chain(gives.then_some(value)).for_each(|value| _ = floating.insert(value.index()));
    }
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for &phi in &phis {
            let all =
                || graph[phi].args.iter().copied().chain([phi]).filter(|&value| graph[value].block.is_some());
            if all().any(|value| floating.has(value.index())) {
                all()
                    .filter(|&value| is_flexible(value))
                    .for_each(|value| has_grown |= floating.insert(value.index()));
            }
        }
    }
    floating
}

impl<'g> Homes<'g> {
    /// The slots from `lowest` up are taken.
    pub fn new(graph: &'g Graph, live: &Liveness, distances: &Distances, lowest: Slot) -> Self {
        let (mut homes, mut position) = (vec![Home::default(); graph.nodes.len()], 0);
        for block in graph.block_ids() {
            position += 1;
            for phi in live.among(&graph[block].phis) {
                homes[phi.index()].start = position;
                graph[phi].args.iter().for_each(|input| homes[input.index()].feeds = Some(phi));
            }
            for node in live.among(&graph[block].nodes) {
                position += 1;
                homes[node.index()].start = position;
                match (graph[node].op, &*graph[node].args) {
                    (Op::Param(slot), _) => homes[node.index()].slot = Some(slot),
                    (Op::Int(_) | Op::Unary(_) | Op::Float(_) | Op::Lanes(..), [first, ..])
                    | (Op::Select, [.., first]) => {
                        homes[first.index()].feeds.get_or_insert(node);
                    }
                    _ => {}
                }
            }
            // To the end of each block that it is live in, which is simple and nearly as good as its last use.
            let entering = distances.entering[block.index()].iter().map(|&(value, _)| value);
            entering
                .chain(live.among(&graph[block].nodes))
                .for_each(|value| homes[value.index()].end = position);
        }
        Homes { graph, homes, floating: floating_values(graph, live), slots: Vec::new(), lowest }
    }

    pub fn class(&self, value: Value) -> Mask {
        if self.floating.has(value.index()) { FLOATING } else { GENERAL }
    }

    fn users(&self, value: Value) -> impl Iterator<Item = &Home> {
        std::iter::successors(Some(&self.homes[value.index()]), |home| Some(&self.homes[home.feeds?.index()]))
            .take(FURTHEST_HINT)
    }

    pub fn hint(&self, value: Value) -> Option<Register> {
        self.users(value).find_map(|home| home.hint).filter(|hint| hint.bit() & self.class(value) != 0)
    }

    pub fn set_hint(&mut self, value: Value, register: Register) {
        self.homes[value.index()].hint = Some(register);
    }

    /// The other inputs of a phi will try for the same register.
    pub fn was_made_in(&mut self, value: Value, register: Register) {
        if let Some(phi) = self.homes[value.index()].feeds.filter(|&user| self.graph[user].op == Op::Phi)
            && self.hint(phi).is_none()
        {
            self.set_hint(phi, register);
        }
    }

    pub fn slot(&mut self, value: Value) -> Slot {
        let Home { slot, start, end, .. } = self.homes[value.index()];
        let slot = slot.unwrap_or_else(|| {
            if self.graph[value].kind == Kind::Vector {
                self.lowest = self.lowest.next(VECTOR_SLOTS);
                return self.lowest;
            }
            let free = || (0..self.slots.len()).filter(|&index| self.slots[index].1 < start);
            let is_input =
                |slot| self.graph[value].args.iter().any(|arg| self.homes[arg.index()].slot == Some(slot));
            let index = free()
                .find(|&index| is_input(self.slots[index].0))
                .or_else(|| free().next())
                .unwrap_or_else(|| {
                    self.lowest = self.lowest.next(1);
                    self.slots.push((self.lowest, 0));
                    self.slots.len() - 1
                });
            self.slots[index].1 = end;
            self.slots[index].0
        });
        *self.homes[value.index()].slot.insert(slot)
    }
}
