//! Counting in a profile's cells, which are given by their addresses. Threads may lose each other's counts.

use crate::arch::x64::Stubs;
use crate::arch::x64::asm::listing::{Alu, Assembler, Sink, put};
use crate::arch::x64::asm::operands::{Cond, Mem, RAX, RCX, Register, Size};

impl<S: Sink> Assembler<S> {
    /// It changes only the flags.
    pub fn count(&mut self, cell: i32) {
        put!(self, Size::Word, Inc_rm32, Mem::absolute(cell));
    }

    /// Counts, and gives the condition under which the count has reached that in `limit`.
    pub fn count_towards(&mut self, cell: i32, limit: i32) -> Cond {
        self.mov(Size::Word, RAX, Mem::absolute(cell));
        put!(self, Size::Word, Inc_rm32, RAX);
        self.mov(Size::Word, Mem::absolute(cell), RAX);
        self.alu(Alu::Cmp, Size::Word, RAX, Mem::absolute(limit));
        Cond::AboveOrEqual
    }

    /// Counts the shape of `object`, which is not null, in the rows that begin at `rows`. It changes `rcx`.
    pub fn count_type(&mut self, object: Register, rows: i32, stubs: &Stubs) {
        self.mov(Size::Word, RAX, Mem::shape_of(object));
        self.mov(Size::Word, RCX, rows);
        self.call(stubs.count_type);
    }
}
