//! Moving the values of slots into registers and back.
//!
//! A local is written to its slot at once. An operand is written only when the runtime may look at the frame or
//! control joins, so most never are.

use bromo_runtime::code::Writes;
use bromo_runtime::stack::Slot;

use super::Generator;
use super::register_cache::{Entry, Place};
use crate::arch::masm::{CACHED_FLOATING, CACHED_GENERAL, MacroAssembler, Mask, Register, Size};

const MOST_ENTRIES: usize = 16;

impl Generator<'_> {
    /// It keeps every register and the last comparison.
    pub(super) fn write(&mut self, Entry { slot, place, .. }: Entry) {
        match place {
            Place::Register(register) => self.asm.store_slot(slot, register),
            Place::Constant(bits) => self.asm.store_constant(slot, bits),
        }
    }

    /// Fills the registers of other entries from their slots.
    pub(super) fn reload(&mut self, entries: &[Entry]) {
        let mut loaded = 0;
        for entry in entries {
            if let Place::Register(register) = entry.place
                && loaded & register.bit() == 0
            {
                self.asm.load_slot(register, entry.slot);
                loaded |= register.bit();
            }
        }
    }

    /// Writes every dirty slot, keeping every register and the last comparison.
    pub(super) fn flush(&mut self) {
        for index in 0..self.registers.entries.len() {
            if std::mem::take(&mut self.registers.entries[index].dirty) {
                self.write(self.registers.entries[index]);
            }
        }
    }

    pub(super) fn forget_registers(&mut self) {
        self.registers.clear();
    }

    /// Forgets all but the first `count` slots.
    pub(super) fn truncate(&mut self, count: u32) {
        let first_dead = Slot::numbered(count, self.code.arguments());
        self.registers.entries.retain(|entry| entry.slot > first_dead);
    }

    /// Forgets the operands of the current instruction. Their registers stay pinned.
    pub(super) fn consume(&mut self) {
        self.truncate(self.code.origin(self.index).keeps);
    }

    fn evict(&mut self, is_evicted: impl Fn(&Entry) -> bool) {
        while let Some(index) = self.registers.entries.iter().position(&is_evicted) {
            let entry = self.registers.entries.remove(index);
            if entry.dirty {
                self.write(entry);
            }
        }
    }

    fn allocate(&mut self, class: Mask) -> Register {
        let free = class & !self.registers.occupied() & !self.registers.pinned;
        let register = Register::among(free).next().unwrap_or_else(|| {
            let oldest =
                self.registers.least_recently_used(class).expect("no instruction pins every register");
            self.evict(|entry| entry.place == Place::Register(oldest));
            oldest
        });
        self.registers.pinned |= register.bit();
        self.registers.set_maybe_null(register);
        register
    }

    fn remember(&mut self, entry: Entry) {
        if self.registers.entries.len() == MOST_ENTRIES {
            let oldest = self.registers.entries[0].slot;
            self.evict(|entry| entry.slot == oldest);
        }
        self.registers.pinned |= entry.place.bit();
        self.registers.entries.push(entry);
    }

    pub(super) fn constant(&self, slot: Slot) -> Option<u64> {
        if let Some(Place::Constant(bits)) = self.registers.place(slot) { Some(bits) } else { None }
    }

    /// A slot's constant, if an instruction of this size can have it as an immediate.
    pub(super) fn immediate(&self, size: Size, slot: Slot) -> Option<i32> {
        let bits = self.constant(slot)?;
        if size == Size::Word { Some(bits as i32) } else { (bits as i64).try_into().ok() }
    }

    /// Puts a slot's value in a register, without noting that it is there.
    pub(super) fn fetch(&mut self, to: Register, slot: Slot) {
        match self.registers.place(slot) {
            Some(Place::Register(from)) => self.asm.copy(to, from),
            Some(Place::Constant(bits)) => self.asm.load_constant(to, bits),
            None => self.asm.load_slot(to, slot),
        }
    }

    /// A general register with the slot's value, which must not be changed. Of an `int` only the low half counts.
    pub(super) fn general(&mut self, slot: Slot) -> Register {
        self.in_register(CACHED_GENERAL, slot)
    }

    /// The same with a floating-point register. It may change [`RESULT`](crate::arch::masm::RESULT).
    pub(super) fn floating(&mut self, slot: Slot) -> Register {
        self.in_register(CACHED_FLOATING, slot)
    }

    fn in_register(&mut self, class: Mask, slot: Slot) -> Register {
        let register = match self.registers.place(slot) {
            Some(Place::Register(register)) if register.bit() & class != 0 => register,
            _ => {
                let register = self.allocate(class);
                self.fetch(register, slot);
                if self.code.receiver() == Some(slot) {
                    self.registers.set_non_null(register);
                }
                register
            }
        };
        let dirty = self.registers.take(slot).is_some_and(|entry| entry.dirty);
        self.remember(Entry { slot, place: Place::Register(register), dirty });
        register
    }

    /// Ends the instruction, whose operands have been consumed, with its result in `place`.
    fn define_at(&mut self, slot: Slot, place: Place) {
        self.registers.take(slot);
        // The collector no longer updates a covered slot, so no shared register may be reloaded from it.
        if self.code.origin(self.index).writes == Writes::Wide {
            let arguments = self.code.arguments();
            self.registers.take(Slot::numbered(slot.number(arguments) + 1, arguments));
        }
        let entry = Entry { slot, place, dirty: slot <= self.code.first_operand() };
        if !entry.dirty {
            self.write(entry);
        }
        self.remember(entry);
    }

    pub(super) fn define_constant(&mut self, slot: Slot, bits: u64) {
        self.consume();
        self.define_at(slot, Place::Constant(bits));
    }

    pub(super) fn copy(&mut self, to: Slot, from: Slot) {
        let place = self.registers.place(from).unwrap_or_else(|| Place::Register(self.general(from)));
        self.consume();
        self.define_at(to, place);
    }

    /// Ends the instruction: `compute` puts the result in a register of `class` that holds none of the operands.
    /// No jump to a slow path may follow. `compute` finds the scratch registers and the last comparison as they are now.
    fn define_in(
        &mut self,
        class: Mask,
        slot: Slot,
        compute: impl FnOnce(&mut MacroAssembler, Register),
    ) -> Register {
        self.consume();
        let register = self.allocate(class);
        compute(&mut self.asm, register);
        self.define_at(slot, Place::Register(register));
        register
    }

    /// As [`Generator::define_in`], in a general register.
    pub(super) fn define(&mut self, slot: Slot, compute: impl FnOnce(&mut MacroAssembler, Register)) {
        self.define_in(CACHED_GENERAL, slot, compute);
    }

    pub(super) fn define_floating(
        &mut self,
        slot: Slot,
        compute: impl FnOnce(&mut MacroAssembler, Register),
    ) {
        self.define_in(CACHED_FLOATING, slot, compute);
    }

    pub(super) fn define_non_null(
        &mut self,
        slot: Slot,
        compute: impl FnOnce(&mut MacroAssembler, Register),
    ) {
        let register = self.define_in(CACHED_GENERAL, slot, compute);
        self.registers.set_non_null(register);
    }

    pub(super) fn define_from(&mut self, slot: Slot, scratch: Register) {
        self.define(slot, |asm, to| asm.copy(to, scratch));
    }

    /// As [`Generator::define_in`], with the register starting out as `from`. It is `from` itself if no slot that
    /// outlasts the instruction is there.
    pub(super) fn update(
        &mut self,
        slot: Slot,
        from: Register,
        compute: impl FnOnce(&mut MacroAssembler, Register),
    ) {
        self.consume();
        self.registers.take(slot);
        let mut to = from;
        if self.registers.occupied() & from.bit() != 0 {
            to = self.allocate(if from.bit() & CACHED_GENERAL != 0 {
                CACHED_GENERAL
            } else {
                CACHED_FLOATING
            });
            self.asm.copy(to, from);
        }
        self.registers.set_maybe_null(to);
        compute(&mut self.asm, to);
        self.define_at(slot, Place::Register(to));
    }
}
