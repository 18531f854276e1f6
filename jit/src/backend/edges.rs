//! What is in the registers where blocks meet, and the moves on the way there.

use super::Generator;
use super::distances::{CALL, DEAD};
use super::registers::Held;
use crate::arch::x64::asm::listing::Listing;
use crate::arch::x64::asm::operands::{FLOATING, GENERAL, Mask, Operand, Register, SCRATCH_XMM, Size};
use crate::opt::ir::{BlockId, Value};
use crate::opt::op::{Kind, Op};
use crate::opt::passes::Loop;

/// The registers of each class that a loop's header leaves for what the loop computes.
const SPARE: u32 = 2;
/// With more calls in each turn, a loop keeps in slots what it does not change.
const MOST_CALLS: f32 = 0.3;

struct Move {
    size: Size,
    to: Operand,
    from: Operand,
}

/// Makes the moves as if all at once.
fn make_all(out: &mut Listing, mut moves: Vec<Move>) {
    moves.retain(|step| step.to != step.from);
    while let Some(first) = moves.first() {
        match moves.iter().position(|step| moves.iter().all(|other| other.from != step.to)) {
            Some(ready) => {
                let Move { size, to, from } = moves.remove(ready);
                out.transfer(size, to, from);
            }
            None => {
                let (size, from) = (first.size, first.from);
                out.mov(size, SCRATCH_XMM, from);
                moves
                    .iter_mut()
                    .filter(|step| step.from == from)
                    .for_each(|step| step.from = SCRATCH_XMM.into());
            }
        }
    }
}

impl Generator<'_> {
    fn is_phi_of(&self, block: BlockId, value: Value) -> bool {
        self.graph[value].op == Op::Phi && self.graph[value].block == Some(block)
    }

    /// What a value of `block` is called at the end of a predecessor.
    fn input(&self, from: BlockId, block: BlockId, value: Value) -> Value {
        let edge = || {
            self.graph[block]
                .predecessors
                .iter()
                .position(|&other| other == from)
                .expect("it is a predecessor")
        };
        if self.is_phi_of(block, value) { self.graph[value].args[edge()] } else { value }
    }

    /// Every predecessor but a latch has been written.
    pub(super) fn enter(&mut self, block: BlockId) {
        let graph = self.graph;
        let earlier = || graph[block].predecessors.iter().copied().filter(|&from| from < block);
        let hottest = earlier().rev().max_by(|&a, &b| graph[a].frequency.total_cmp(&graph[b].frequency));
        let mut held = hottest.map(|from| self.leaving[from.index()].clone()).unwrap_or_default();
        Register::among(held.taken).for_each(|register| self.next[held.value(register).index()] = DEAD);
        self.references.clear();
        for &(value, distance) in &self.distances.entering[block.index()] {
            self.next[value.index()] = distance;
            self.references.extend(matches!(graph[value].kind, Kind::Ref | Kind::Pointer).then_some(value));
        }
        let before = held.clone();
        Register::among(held.taken)
            .filter(|&register| self.next[before.value(register).index()] == DEAD)
            .for_each(|register| held.clear(register));

        if let Some(from) = hottest.filter(|&from| graph.last(from).op == Op::Goto) {
            held = match self.loops.headed_by(block) {
                Some(its) => self.at_header(its, from, &before),
                None => self.at_meeting(block, from, &before, held),
            };
            earlier().for_each(|from| self.connect(from, block, &held));
        }
        self.reserved = self
            .loops
            .around(block)
            .and_then(|its| self.headers.get(&its.header))
            .map_or(0, |held| held.taken);
        self.held = held;
    }

    /// Keeps what the most frequent way in has.
    fn at_meeting(&mut self, block: BlockId, from: BlockId, before: &Held, mut held: Held) -> Held {
        for register in Register::among(held.taken & !held.dirty) {
            if self.next[held.value(register).index()] >= CALL {
                held.clear(register);
            }
        }
        held.fresh = held.fresh.filter(|_| {
            self.graph[block].predecessors.iter().all(|from| self.leaving[from.index()].fresh == held.fresh)
        });
        let phis = self.distances.entering[block.index()]
            .iter()
            .map(|entry| entry.0)
            .filter(|&value| self.is_phi_of(block, value));
        let phis = phis.filter(|&phi| {
            self.next[phi.index()] < CALL || before.find(self.input(from, block, phi)).is_some()
        });
        self.seat(&mut held, block, from, before, phis.collect());
        held
    }

    /// Takes what the loop uses first.
    fn at_header(&mut self, its: &Loop, from: BlockId, before: &Held) -> Held {
        let (graph, block) = (self.graph, its.header);
        let calls =
            its.nodes(graph).filter(|&node| graph[node].op.is_call()).filter_map(|node| graph[node].block);
        let has_calls =
            calls.map(|block| graph[block].frequency).sum::<f32>() > MOST_CALLS * graph[block].frequency;
        let mut values = self.distances.entering[block.index()].clone();
        values.sort_by_key(|&(value, distance)| (distance >= CALL, !self.is_phi_of(block, value), distance));
        let (mut held, mut tight) = (Held::default(), 0);
        for class in [GENERAL, FLOATING] {
            let count = |block: &BlockId| {
                self.distances.entering[block.index()]
                    .iter()
                    .filter(|entry| self.homes.class(entry.0) == class)
                    .count()
            };
            let room = (class.count_ones() - SPARE) as usize;
            let is_roomy = !has_calls && its.blocks.iter().all(|block| count(block) < room);
            let is_wanted = |&&(value, distance): &&(Value, _)| match distance {
                _ if self.homes.class(value) != class => false,
                ..CALL => !has_calls || self.is_phi_of(block, value),
                _ => is_roomy && before.find(self.input(from, block, value)).is_some(),
            };
            let chosen = values.iter().filter(is_wanted).map(|entry| entry.0).take(room).collect();
            self.seat(&mut held, block, from, before, chosen);
            tight |= if is_roomy { 0 } else { class };
        }
        for register in Register::among(held.taken) {
            let value = held.value(register);
            self.homes.set_hint(value, register);
            // What is stored before the loop need not be in each turn.
            let is_stored =
                register.bit() & tight != 0 || before.find(value).is_none_or(|at| !before.is_dirty(at));
            if is_stored && !self.is_phi_of(block, value) {
                held.put_clean(register, value);
            }
        }
        self.headers.insert(block, held.clone());
        held
    }

    /// Gives registers to the values while there are any, where possible those that they come in.
    fn seat(
        &mut self,
        held: &mut Held,
        block: BlockId,
        from: BlockId,
        before: &Held,
        mut values: Vec<Value>,
    ) {
        values.sort_by_key(|&value| self.is_phi_of(block, value));
        for is_choosy in [true, false] {
            values.retain(|&value| {
                let free = self.homes.class(value) & !held.taken;
                let bit = |register: Option<Register>| register.map_or(0, Register::bit);
                let choices: &[Mask] = match is_choosy {
                    true => &[bit(before.find(self.input(from, block, value)))],
                    false => &[bit(self.homes.hint(value)), !before.taken, free],
                };
                let found = choices.iter().flat_map(|choice| Register::among(choice & free)).next();
                found.map(|register| held.put_dirty(register, value)).is_none()
            });
        }
    }

    /// Ends `from`, which has been written but for its jump.
    pub(super) fn connect(&mut self, from: BlockId, block: BlockId, wanted: &Held) {
        let (before, mut moves) = (self.leaving[from.index()].clone(), Vec::new());
        for index in 0..self.distances.entering[block.index()].len() {
            let value = self.distances.entering[block.index()][index].0;
            let (input, size, register) =
                (self.input(from, block, value), self.size(value), wanted.find(value));
            let is_unstored = input != value || before.find(value).is_some_and(|at| before.is_dirty(at));
            let is_stored = is_unstored && register.is_none_or(|register| !wanted.is_dirty(register));
            for to in register.map(Operand::from).into_iter().chain(is_stored.then(|| self.home(value))) {
                moves.push(Move {
                    size,
                    to,
                    from: before.find(input).map_or_else(|| self.home(input), Operand::from),
                });
            }
        }
        std::mem::swap(&mut self.out.items, &mut self.blocks[from.index()]);
        make_all(&mut self.out, moves);
        self.out.jump(Generator::label_of(block));
        std::mem::swap(&mut self.out.items, &mut self.blocks[from.index()]);
    }
}
