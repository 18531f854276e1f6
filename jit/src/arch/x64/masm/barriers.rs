//! Accesses of references that the collector must hear of. [`Barrier`] says which steps each takes.

use bromo_runtime::Width;
use bromo_runtime::heap::{Barrier, BarrierCode, StoreFacts};
use bromo_runtime::memory::Address;

use crate::arch::x64::asm::listing::{Alu, Assembler, Item, Sink, put};
use crate::arch::x64::asm::operands::{Mem, Operand, RAX, RSP, Register, Size};

enum Access {
    Store { value: Operand },
    CompareExchange { expected: Operand, value: Register },
    Load { to: Register },
}

struct Steps<'a, S> {
    out: &'a mut Assembler<S>,
    slot: Mem,
    access: Access,
}

impl<S: Sink> BarrierCode for Steps<'_, S> {
    fn access(&mut self) {
        match self.access {
            Access::Store { value } => self.out.store(Width::Reference, self.slot, value),
            Access::CompareExchange { expected, value } => {
                self.out.compare_exchange(Size::Word, self.slot, expected, value);
            }
            Access::Load { to } => self.out.load(Width::Reference, to, self.slot),
        }
    }

    fn set_table_byte(&mut self, table: Address, shift: u32, value: u8) {
        self.out.lea(Size::Wide, RAX, self.slot);
        put!(self.out, Size::Wide, Shr_rm64_imm8, RAX, shift as i32);
        let table = i32::try_from(table.0).expect("the table lies below 2 GB");
        self.out.store(Width::Byte, Mem::at(RAX, table), i32::from(value).into());
    }
}

impl<S: Sink> Assembler<S> {
    /// `value` is a register or an immediate.
    pub fn store_reference(&mut self, barrier: Barrier, slot: Mem, value: Operand, facts: StoreFacts) {
        barrier.emit_store(facts, &mut Steps { out: self, slot, access: Access::Store { value } });
    }

    /// As [`Self::compare_exchange`], of a reference.
    pub fn compare_exchange_reference(
        &mut self,
        barrier: Barrier,
        slot: Mem,
        expected: Operand,
        value: Register,
    ) {
        let access = Access::CompareExchange { expected, value };
        barrier.emit_compare_exchange(&mut Steps { out: self, slot, access });
    }

    /// Loads a referent, or a reference that `Unsafe` names.
    pub fn load_weak_reference(&mut self, barrier: Barrier, to: Register, slot: Mem) {
        barrier.emit_load_weak(&mut Steps { out: self, slot, access: Access::Load { to } });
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
