//! Which slots hold references, or the receiver: a flow analysis that loads no class.
//!
//! A slot holds one if it does on every path. So a local keeps its object alive until it is overwritten,
//! or until a path joins on which it holds something else. An operand that has been popped may stay in the
//! map, and so stays current, until an instruction runs with a lower stack.

use std::collections::{BTreeMap, BTreeSet};

use bromo_classfile::{Kind, MethodDescriptor};
use smallvec::{SmallVec, smallvec};

use super::{Code, InsnIndex, Op, Writes};

/// What the slots in a map hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    Reference,
    Receiver,
}

#[derive(Clone, PartialEq)]
pub struct SlotSet(SmallVec<[u64; 2]>);

impl SlotSet {
    pub fn has(&self, number: u32) -> bool {
        self.0[number as usize / 64] >> (number % 64) & 1 != 0
    }

    fn set(&mut self, number: u32, holds: bool) {
        let word = &mut self.0[number as usize / 64];
        let bit = 1 << (number % 64);
        *word = if holds { *word | bit } else { *word & !bit };
    }

    fn truncate(&mut self, count: u32) {
        let (whole, rest) = (count as usize / 64, count % 64);
        self.0[whole] &= (1 << rest) - 1;
        self.0[whole + 1..].fill(0);
    }

    /// Says whether anything was removed.
    fn intersect(&mut self, other: &SlotSet) -> bool {
        let mut removed = 0;
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            removed |= *ours & !theirs;
            *ours &= theirs;
        }
        removed != 0
    }

    /// From the state before an instruction to the state after it.
    fn pass(&mut self, code: &Code, index: InsnIndex, contents: Contents) {
        let (insn, writes) = (code.insn(index), code.origin(index).writes);
        let holds = writes == Writes::Reference
            && (contents == Contents::Reference
                || insn.op() == Op::Move && self.has(insn.bc().b_slot().number(code.arguments())));
        self.truncate(code.origin(index).keeps);
        if writes != Writes::Nothing {
            let number = insn.a().number(code.arguments());
            self.set(number, holds);
            if writes == Writes::Wide {
                self.set(number + 1, false);
            }
        }
    }
}

impl Iterator for SlotSet {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let (index, word) = self.0.iter_mut().enumerate().find(|(_, word)| **word != 0)?;
        let bit = word.trailing_zeros();
        *word &= *word - 1;
        Some(index as u32 * 64 + bit)
    }
}

/// The state at each label and at each call, where all frames but the newest are, in ascending order.
/// The state in between is worked out when it is asked for.
pub struct SlotMap {
    contents: Contents,
    states: Box<[(InsnIndex, SlotSet)]>,
}

impl SlotMap {
    /// A forward data-flow analysis that intersects at joins. States only shrink, so it reaches a fixed point.
    pub fn of(code: &Code, contents: Contents) -> SlotMap {
        let mut states = BTreeMap::from([(InsnIndex::ENTER, arguments(code, contents))]);
        let mut work = BTreeSet::from([InsnIndex::ENTER]);
        while let Some(mut index) = work.pop_first() {
            let mut state = states[&index].clone();
            let mut flow = |target: InsnIndex, state: &SlotSet| {
                let changed = match states.get_mut(&target) {
                    Some(known) => known.intersect(state),
                    None => {
                        states.insert(target, state.clone());
                        true
                    }
                };
                if changed {
                    work.insert(target);
                }
            };
            loop {
                state.truncate(code.origin(index).slots);
                let (op, bc) = (code.insn(index).op(), code.insn(index).bc());
                for handler in code.handlers_at(index).filter(|_| code.may_throw(index)) {
                    // A throw empties the operand stack, and a callee may have written over it.
                    let mut caught = state.clone();
                    caught.truncate(code.locals);
                    caught.set(code.locals, contents == Contents::Reference);
                    flow(handler.target, &caught);
                }
                state.pass(code, index, contents);
                if op.is_jump() {
                    flow(index.jump(bc.c()), &state);
                } else if op == Op::Switch {
                    let table = code.switch(bc);
                    for &target in table.targets.iter().chain([&table.default]) {
                        flow(target, &state);
                    }
                }
                index = index.next();
                if !op.falls_through() {
                    break;
                }
                if code.origin(index).is_label || code.insn(index).op().is_call() {
                    flow(index, &state);
                    break;
                }
            }
        }
        SlotMap { contents, states: states.into_iter().collect() }
    }

    pub fn at(&self, code: &Code, index: InsnIndex) -> SlotSet {
        let (label, mut state) =
            self.states[self.states.partition_point(|known| known.0 <= index) - 1].clone();
        state.truncate(code.origin(label).slots);
        for passed in label.0..index.0 {
            self.advance(&mut state, code, InsnIndex(passed));
        }
        state
    }

    /// What [`SlotMap::at`] gives for each instruction, in linear time.
    pub fn all(&self, code: &Code) -> Vec<SlotSet> {
        let mut known = self.states.iter().peekable();
        let mut all: Vec<SlotSet> = Vec::with_capacity(code.insns().len());
        for index in (0..code.insns().len() as u32).map(InsnIndex) {
            if known.next_if(|known| known.0 == index).is_some() {
                all.push(self.at(code, index));
            } else {
                let mut state = all.last().expect("the first state is known").clone();
                self.advance(&mut state, code, InsnIndex(index.0 - 1));
                all.push(state);
            }
        }
        all
    }

    fn advance(&self, state: &mut SlotSet, code: &Code, passed: InsnIndex) {
        state.pass(code, passed, self.contents);
        state.truncate(code.origin(passed.next()).slots);
    }
}

fn arguments(code: &Code, contents: Contents) -> SlotSet {
    let method = code.method();
    let mut state = SlotSet(smallvec![0; (code.floor.number(code.arguments()) as usize + 2) / 64 + 1]);
    let mut number = u32::from(!method.flags().is_static());
    state.set(0, number == 1);
    for parameter in
        MethodDescriptor::parse(method.descriptor()).iter().flat_map(MethodDescriptor::parameters)
    {
        state.set(number, contents == Contents::Reference && parameter.kind() == Kind::Reference);
        number += u32::from(parameter.slots());
    }
    state
}
