//! What the registers hold, and how one is made free.

use super::Allocator;
use crate::backend::allocation::{Move, Place, Step};
use crate::backend::lir::{Origin, VReg};
use crate::backend::target::{Register, RegisterSet};

/// A value that is in its spill slot too gives its register up as if its next use were so many times as far.
const CLEAN_FACTOR: u64 = 3;

/// No value is in two registers. A live value that is in none is in its spill slot.
#[derive(Clone)]
pub struct Contents {
    values: [VReg; Register::COUNT],
    pub taken: RegisterSet,
    /// Those whose value is not in its spill slot.
    pub dirty: RegisterSet,
}

impl Default for Contents {
    fn default() -> Contents {
        Contents { values: [VReg(0); Register::COUNT], taken: RegisterSet::EMPTY, dirty: RegisterSet::EMPTY }
    }
}

impl Contents {
    pub fn find(&self, value: VReg) -> Option<Register> {
        self.taken.iter().find(|&register| self.value(register) == value)
    }

    /// The register must be taken.
    pub fn value(&self, register: Register) -> VReg {
        self.values[register.index()]
    }

    /// Whether a register has the only copy of a value.
    pub fn is_unstored(&self, value: VReg) -> bool {
        self.dirty.iter().any(|register| self.value(register) == value)
    }

    pub fn put_clean(&mut self, register: Register, value: VReg) {
        self.values[register.index()] = value;
        self.taken.insert(register);
        self.dirty.remove(register);
    }

    pub fn put_dirty(&mut self, register: Register, value: VReg) {
        self.put_clean(register, value);
        self.dirty.insert(register);
    }

    pub fn clear(&mut self, register: Register) {
        self.taken.remove(register);
        self.dirty.remove(register);
    }
}

impl Allocator<'_> {
    /// Where a value is when it is in no register.
    pub(super) fn resting_place(&mut self, value: VReg) -> Place {
        match self.function[value].origin {
            Origin::Constant(constant) => Place::Constant(constant),
            _ => Place::Slot(self.slots.of(value)),
        }
    }

    pub(super) fn place(&mut self, value: VReg) -> Place {
        match self.contents.find(value) {
            Some(register) => Place::Register(register),
            None => self.resting_place(value),
        }
    }

    pub(super) fn copy(&mut self, value: VReg, to: Place, from: Place) {
        if to != from {
            self.steps.push(Step::Move(Move { kind: self.function[value].kind, to, from }));
        }
    }

    /// Stores a register's value, if its spill slot does not have it. It stays in the register.
    pub(super) fn spill(&mut self, register: Register) {
        if self.contents.dirty.has(register) {
            let value = self.contents.value(register);
            let slot = self.resting_place(value);
            self.copy(value, slot, Place::Register(register));
            self.contents.dirty.remove(register);
        }
    }

    pub(super) fn free(&self, among: RegisterSet) -> RegisterSet {
        among & !self.contents.taken & !self.pinned
    }

    /// An empty register, which is pinned.
    pub(super) fn take(&mut self, among: RegisterSet, hint: Option<Register>) -> Register {
        let free = self.free(among);
        let choices = [free & hint.into(), free & !self.loop_registers, free];
        let register = choices.into_iter().find_map(RegisterSet::first).unwrap_or_else(|| self.victim(among));
        self.spill(register);
        self.contents.clear(register);
        self.pinned.insert(register);
        register
    }

    fn victim(&self, among: RegisterSet) -> Register {
        let remoteness = |&register: &Register| {
            let next = self.next[self.contents.value(register).index()];
            let distance = u64::from(next.saturating_sub(self.clock));
            if self.contents.dirty.has(register) { distance } else { CLEAN_FACTOR * distance }
        };
        (among & !self.pinned).iter().max_by_key(remoteness).expect("no instruction needs every register")
    }

    /// Empties and pins particular registers. A value moves to a free register of the same class if there is one.
    pub(super) fn vacate(&mut self, registers: RegisterSet) {
        self.pinned = self.pinned | registers;
        for register in (registers & self.contents.taken).iter() {
            let value = self.contents.value(register);
            let class = if self.file.general.has(register) { self.file.general } else { self.file.floating };
            if let Some(other) = self.free(class).first() {
                self.copy(value, Place::Register(other), Place::Register(register));
                if self.contents.dirty.has(register) {
                    self.contents.put_dirty(other, value);
                } else {
                    self.contents.put_clean(other, value);
                }
            } else {
                self.spill(register);
            }
            self.contents.clear(register);
        }
    }

    /// A pinned register that holds the value. If that lives in a register of another class, this is a passing copy.
    pub(super) fn load(&mut self, among: RegisterSet, value: VReg) -> Register {
        let place = self.place(value);
        if let Place::Register(register) = place {
            self.pinned.insert(register);
            if among.has(register) {
                return register;
            }
        }
        let register = self.take(among, self.hints.get(value));
        self.copy(value, Place::Register(register), place);
        if place.register().is_none() {
            self.contents.put_clean(register, value);
        }
        register
    }
}
