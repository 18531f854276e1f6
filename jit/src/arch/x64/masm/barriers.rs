//! Accesses of references that the collector must hear of, and atomics. The slow parts of the barriers are stubs.

use std::mem::offset_of;

use bromo_runtime::Width;
use bromo_runtime::heap::tables::{CARD_SHIFT, Control, card, filter};
use bromo_runtime::heap::{StoreFacts, Tables};
use bromo_runtime::memory::Address;
use bromo_runtime::stack::Slot;

use crate::arch::x64::Stubs;
use crate::arch::x64::asm::listing::{Alu, Assembler, Item, Sink, put};
use crate::arch::x64::asm::operands::{Cond, Mem, Operand, RAX, RSP, Register, Size, ZERO};

/// Where [`Stubs::remember`] is given the value, counted from `rsp`: just below the return address that is to come.
/// A signal handler leaves the 128 bytes below `rsp` alone (System V ABI for AMD64, section 3.2.2).
pub const STORED_VALUE: i32 = -2 * Slot::SIZE;

// Both bytes are compared with the register that is zero, since memory and an immediate do not fuse with a branch.
const _: () = assert!(card::QUIET as i8 == i8::MIN && filter::NONE == 0);

pub fn table_byte(table: Address, index: Register) -> Mem {
    Mem::at(index, i32::try_from(table.0).expect("the table lies below 2 GB"))
}

pub fn filter_byte(tables: Tables) -> Mem {
    table_byte(tables.control + offset_of!(Control, filter), ZERO)
}

impl<S: Sink> Assembler<S> {
    /// The write barrier.
    fn remember(&mut self, slot: Mem, value: Operand, stubs: &Stubs) {
        let done = self.label();
        let slow = self.aside(|out| {
            out.store(Width::Reference, Mem::at(RSP, STORED_VALUE), value);
            out.call(stubs.remember);
            out.jump(done);
        });
        self.lea(Size::Wide, RAX, slot);
        put!(self, Size::Wide, Shr_rm64_imm8, RAX, CARD_SHIFT as i32);
        put!(self, Size::Byte, Cmp_rm8_r8, table_byte(stubs.tables.cards, RAX), ZERO);
        self.jump_if(Cond::GreaterOrEqual, slow);
        self.bind(done);
    }

    /// As `Barrier::store`. `value` is a register or an immediate. The store comes first, so that it can be a null check.
    pub fn store_reference(&mut self, slot: Mem, value: Operand, facts: StoreFacts, stubs: &Stubs) {
        self.store(Width::Reference, slot, value);
        if !facts.value_is_null && !facts.object_is_new {
            self.remember(slot, value, stubs);
        }
    }

    /// As [`Self::compare_exchange`], of a reference.
    pub fn compare_exchange_reference(
        &mut self,
        slot: Mem,
        expected: Operand,
        value: Register,
        stubs: &Stubs,
    ) {
        self.remember(slot, value.into(), stubs);
        self.compare_exchange(Size::Word, slot, expected, value);
    }

    /// As `Barrier::load_weak`. The filter changes only in a pause, so it can be read first, and `to` may be part of `slot`.
    pub fn load_weak_reference(&mut self, to: Register, slot: Mem, stubs: &Stubs) {
        let done = self.label();
        let filtered = self.aside(|out| {
            out.lea(Size::Wide, RAX, slot);
            out.call(stubs.load_filtered);
            out.mov(Size::Word, to, RAX);
            out.jump(done);
        });
        put!(self, Size::Byte, Cmp_rm8_r8, filter_byte(stubs.tables), ZERO);
        self.jump_if(Cond::NotEqual, filtered);
        self.load(Width::Reference, to, slot);
        self.bind(done);
    }

    /// Stores `value` if `at` holds `expected`, and then sets the zero flag. It leaves what was there in `rax`.
    pub fn compare_exchange(&mut self, size: Size, at: Mem, expected: Operand, value: Register) {
        self.mov(size, RAX, expected);
        self.items.push(Item::Lock);
        put!(self, size, Cmpxchg_rm32_r32 | Cmpxchg_rm64_r64, at, value);
    }

    /// Adds atomically, and leaves what was there in `rax`.
    pub fn get_and_add(&mut self, size: Size, at: Mem, addend: Operand) {
        self.mov(size, RAX, addend);
        self.items.push(Item::Lock);
        put!(self, size, Xadd_rm32_r32 | Xadd_rm64_r64, at, RAX);
    }

    /// Keeps every order of accesses but that of stores before loads. The processor does so unasked.
    pub fn ordering_fence(&mut self) {}

    /// Orders earlier stores before later loads, which is the one order that the processor does not keep.
    /// It changes only the flags.
    pub fn full_fence(&mut self) {
        // Any locked instruction is a fence. This one leaves the cache line of the latest slots alone.
        self.items.push(Item::Lock);
        self.alu(Alu::Add, Size::Word, Mem::at(RSP, -64), 0);
    }
}
