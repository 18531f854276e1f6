//! Keeping the method's profile, if it has one.

use super::Generator;
use super::slow_paths::Slow;
use crate::arch::masm::{Cond, Label, Register};

impl Generator<'_> {
    /// Counts a call, or a turn of a loop.
    pub(super) fn count_heat(&mut self) {
        let Some(counter) = self.profile.map(|profile| profile.counter(self.index)) else { return };
        let is_hot = self.asm.count_towards(counter.count.address(), counter.limit.address());
        self.slow_path_if(is_hot, Slow::Hot);
    }

    pub(super) fn count_arrival(&mut self) {
        if let Some(cell) = self.profile.and_then(|profile| profile.arrivals(self.index)) {
            self.asm.count(cell.address());
        }
    }

    pub(super) fn counted_branch(&mut self, cond: Cond, target: Label) {
        let Some([taken, fell]) = self.profile.map(|profile| profile.branch(self.index)) else {
            self.asm.jump_if(cond, target);
            return;
        };
        let next = self.asm.label();
        self.asm.jump_if(!cond, next);
        self.asm.count(taken.address());
        self.asm.jump(target);
        self.asm.bind(next);
        self.asm.count(fell.address());
    }

    /// `object` is not null.
    pub(super) fn count_type(&mut self, object: Register) {
        if let Some(profile) = self.profile {
            self.asm.count_type(object, profile.type_rows(self.index).address(), self.stubs);
        }
    }
}
