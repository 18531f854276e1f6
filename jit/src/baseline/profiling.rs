//! Keeping the method's profile, if it has one. All of this changes `rax`, `rcx` and the flags.

use bromo_runtime::Width;

use super::Generator;
use super::slow::Way;
use crate::arch::x64::dynasm::{Cond, Gpr, Label, Mem, RAX, RCX, x64};
use crate::tiering::profile::Cell;

impl Generator<'_> {
    fn increment(&mut self, cell: &Cell) {
        x64!(self.asm; inc DWORD [r14 + cell.address()]);
    }

    /// Counts a call, or a turn of a loop.
    pub(super) fn count_heat(&mut self) {
        let Some(counter) = self.profile.map(|profile| profile.counter(self.index)) else { return };
        let (count, limit) = (counter.count.address(), counter.limit.address());
        x64!(self.asm; mov eax, [r14 + count]; inc eax; mov [r14 + count], eax; cmp eax, [r14 + limit]);
        self.defer_if(Cond::AboveOrEqual, Way::Hot);
    }

    pub(super) fn count_arrival(&mut self) {
        if let Some(cell) = self.profile.and_then(|profile| profile.arrivals(self.index)) {
            self.increment(cell);
        }
    }

    pub(super) fn counted_branch(&mut self, cond: Cond, target: Label) {
        let Some([taken, fell]) = self.profile.map(|profile| profile.branch(self.index)) else {
            return self.asm.jump_if(cond, target);
        };
        let next = self.asm.label();
        self.asm.jump_near_if(!cond, next);
        self.increment(taken);
        self.asm.jump(target);
        self.asm.bind(next);
        self.increment(fell);
    }

    /// Leaves the shape of `object` in `eax`, if there is a profile.
    pub(super) fn count_type(&mut self, object: Gpr) {
        let Some(rows) = self.profile.map(|profile| profile.type_rows(self.index)) else { return };
        self.asm.load(Width::Word, RAX, Mem::Field(object, 0));
        self.asm.constant(RCX, rows.address() as u64);
        self.asm.call(self.stubs.count_type);
    }
}
