//! What the registers hold where blocks meet, and the moves on the way there.

use super::next_use::{CALL, DEAD, Distance};
use super::registers::Contents;
use super::{Allocator, parallel_moves};
use crate::backend::allocation::{Move, Place, Step};
use crate::backend::lir::{BlockId, Loop, Op, VReg};
use crate::backend::target::{Class, RegisterSet};

/// The registers of each class that a loop's header leaves for what the loop computes.
const SPARE: usize = 2;
/// With more calls in each iteration, a loop keeps in spill slots what it does not change.
const MOST_CALLS: f32 = 0.3;

/// An edge into a join or a header, with what the registers hold at its start.
struct Edge<'c> {
    to: BlockId,
    /// Among the predecessors.
    index: usize,
    before: &'c Contents,
}

impl Allocator<'_> {
    /// Every predecessor but a loop's last block is done.
    pub(super) fn enter(&mut self, block: BlockId) {
        let function = self.function;
        let earlier = || function[block].predecessors.iter().copied().filter(|&from| from < block);
        let hottest =
            earlier().rev().max_by(|&a, &b| function[a].frequency.total_cmp(&function[b].frequency));
        let before = hottest.map(|from| self.at_ends[from.index()].clone()).unwrap_or_default();
        for register in before.taken.iter() {
            self.next[before.value(register).index()] = DEAD;
        }
        self.traced.clear();
        for &(value, distance) in self.next_uses.live_in(block) {
            self.next[value.index()] = distance;
            if function[value].kind.is_traced() {
                self.traced.push(value);
            }
        }
        let mut contents = before.clone();
        for register in before.taken.iter() {
            if self.next[before.value(register).index()] == DEAD {
                contents.clear(register);
            }
        }

        if let Some(from) = hottest
            && function.instructions_of(from).last().is_some_and(|last| last.op == Op::Goto)
        {
            let edge = Edge { to: block, index: function[block].edge_from(from), before: &before };
            contents = match function.loop_around(block).filter(|its| its.header() == block) {
                Some(its) => self.at_header(its, &edge),
                None => self.at_join(contents, &edge),
            };
            for from in earlier() {
                self.connect(from, block, &contents);
            }
        }
        let at_header = function.loop_around(block).and_then(|its| self.at_headers.get(&its.header()));
        self.loop_registers = at_header.map_or(RegisterSet::EMPTY, |contents| contents.taken);
        self.contents = contents;
    }

    /// The register, if any, in which a value of the edge's target arrives.
    fn arrives_in(&self, edge: &Edge, value: VReg) -> RegisterSet {
        edge.before.find(self.function.on_edge(edge.to, edge.index, value)).into()
    }

    fn arrives_in_register(&self, edge: &Edge, value: VReg) -> bool {
        self.arrives_in(edge, value) != RegisterSet::EMPTY
    }

    /// Keeps what the most frequent predecessor has, but loads nothing on the other edges that a call would lose.
    fn at_join(&self, mut contents: Contents, edge: &Edge) -> Contents {
        for register in (contents.taken & !contents.dirty).iter() {
            if self.next[contents.value(register).index()] >= CALL {
                contents.clear(register);
            }
        }
        let wants_register = |&&(value, distance): &&(VReg, Distance)| {
            self.function.is_phi_of(edge.to, value)
                && (distance < CALL || self.arrives_in_register(edge, value))
        };
        let phis = self.next_uses.live_in(edge.to).iter().filter(wants_register).map(|&(phi, _)| phi);
        self.assign(&mut contents, edge, phis.collect());
        contents
    }

    /// Takes what the loop uses first. If it has registers to spare, values that only pass through keep theirs.
    fn at_header(&mut self, its: &Loop, edge: &Edge) -> Contents {
        let (function, header) = (self.function, its.header());
        let calls_in = |&block: &BlockId| {
            let count =
                function.instructions_of(block).iter().filter(|instruction| instruction.op.is_call()).count();
            count as f32 * function[block].frequency
        };
        let has_calls =
            its.blocks.iter().map(calls_in).sum::<f32>() > MOST_CALLS * function[header].frequency;
        let mut candidates = self.next_uses.live_in(header).to_vec();
        candidates.sort_by_key(|&(value, distance)| {
            (distance >= CALL, !function.is_phi_of(header, value), distance)
        });

        let mut contents = Contents::default();
        let mut scarce = RegisterSet::EMPTY;
        for class in [Class::General, Class::Floating] {
            let room = self.file.of(class).len().saturating_sub(SPARE);
            let pressure = |&block: &BlockId| {
                self.next_uses
                    .live_in(block)
                    .iter()
                    .filter(|&&(value, _)| function[value].class == class)
                    .count()
            };
            let is_roomy = !has_calls && its.blocks.iter().all(|block| pressure(block) < room);
            let is_wanted = |&&(value, distance): &&(VReg, Distance)| match distance {
                _ if function[value].class != class => false,
                ..CALL => !has_calls || function.is_phi_of(header, value),
                _ => is_roomy && self.arrives_in_register(edge, value),
            };
            let chosen = candidates.iter().filter(is_wanted).map(|&(value, _)| value).take(room);
            self.assign(&mut contents, edge, chosen.collect());
            if !is_roomy {
                scarce = scarce | self.file.of(class);
            }
        }
        for register in contents.taken.iter() {
            let value = contents.value(register);
            self.hints.set(value, register);
            // An invariant that may be spilled is stored before the loop, so that no iteration has to.
            if !function.is_phi_of(header, value) && (scarce.has(register) || !edge.before.is_unstored(value))
            {
                contents.put_clean(register, value);
            }
        }
        self.at_headers.insert(header, contents.clone());
        contents
    }

    /// Gives registers to the values while there are any, where possible those that they arrive in.
    fn assign(&self, contents: &mut Contents, edge: &Edge, mut values: Vec<VReg>) {
        let free =
            |contents: &Contents, value: VReg| self.file.of(self.function[value].class) & !contents.taken;
        values.sort_by_key(|&value| self.function.is_phi_of(edge.to, value));
        let mut displaced = Vec::new();
        for value in values {
            match (self.arrives_in(edge, value) & free(contents, value)).first() {
                Some(register) => contents.put_dirty(register, value),
                None => displaced.push(value),
            }
        }
        for value in displaced {
            let free = free(contents, value);
            let choices = [free & self.hints.get(value).into(), free & !edge.before.taken, free];
            if let Some(register) = choices.into_iter().find_map(RegisterSet::first) {
                contents.put_dirty(register, value);
            }
        }
    }

    /// Puts moves before the jump that ends `from`, so that the registers hold what `to` wants.
    pub(super) fn connect(&mut self, from: BlockId, to: BlockId, wanted: &Contents) {
        let before = self.at_ends[from.index()].clone();
        let edge = self.function[to].edge_from(from);
        let mut moves = Vec::new();
        for index in 0..self.next_uses.live_in(to).len() {
            let (value, _) = self.next_uses.live_in(to)[index];
            let input = self.function.on_edge(to, edge, value);
            let register = wanted.find(value);
            let is_stored = input == value && !before.is_unstored(value);
            let needs_store = !is_stored && !wanted.is_unstored(value);
            let slot = needs_store.then(|| self.resting_place(value));
            for destination in register.map(Place::Register).into_iter().chain(slot) {
                let source = before.find(input).map_or_else(|| self.resting_place(input), Place::Register);
                moves.push(Move { kind: self.function[value].kind, to: destination, from: source });
            }
        }
        let steps = &mut self.blocks[from.index()];
        let jump = steps.pop().expect("every block is ended");
        parallel_moves::sequence(moves, self.file.cycle_breaker, |step| steps.push(Step::Move(step)));
        steps.push(jump);
    }
}
