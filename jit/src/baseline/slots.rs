//! Which slots are in registers, or are known constants.
//!
//! A local is written to its slot at once. An operand is written only when the frame is shown or control
//! joins, so most never are.

use bromo_runtime::Width;
use bromo_runtime::code::Writes;
use bromo_runtime::stack::Slot;
use smallvec::SmallVec;

use super::Generator;
use crate::arch::x64::dynasm::{Asm, Gpr, RAX, Size, Xmm, x64};

const GPRS: [u8; 9] = [5, 6, 7, 8, 9, 10, 11, 12, 13];
/// `xmm0` is scratch.
const XMMS: [u8; 9] = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const MOST_ENTRIES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Gpr(Gpr),
    Xmm(Xmm),
    Constant(u64),
}

impl Place {
    fn bit(self) -> u32 {
        match self {
            Place::Gpr(register) => 1 << register.0,
            Place::Xmm(register) => 1 << (16 + register.0),
            Place::Constant(_) => 0,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Entry {
    slot: Slot,
    place: Place,
    /// The slot itself does not have the value yet.
    dirty: bool,
}

/// Several slots may share a register.
#[derive(Clone, Default)]
pub struct Registers {
    /// The one that was used last comes last.
    entries: SmallVec<[Entry; 4]>,
    /// The registers that hold a reference which is not null.
    non_null: u32,
    /// The registers that the current instruction uses.
    pinned: u32,
}

impl Registers {
    /// Keeps what `other` knows too. Both must be clean.
    pub fn intersect(&mut self, other: &Registers) {
        self.entries.retain(|ours| {
            other.entries.iter().any(|theirs| theirs.slot == ours.slot && theirs.place == ours.place)
        });
        self.non_null &= other.non_null;
    }

    pub fn clean_part(&self) -> Registers {
        Registers { entries: self.entries.iter().copied().filter(|entry| !entry.dirty).collect(), ..*self }
    }

    pub fn dirty_part(&self) -> Registers {
        Registers { entries: self.entries.iter().copied().filter(|entry| entry.dirty).collect(), ..*self }
    }

    pub fn unpin(&mut self) {
        self.pinned = 0;
    }

    pub fn is_non_null(&self, register: Gpr) -> bool {
        self.non_null & Place::Gpr(register).bit() != 0
    }

    pub fn set_non_null(&mut self, register: Gpr) {
        self.non_null |= Place::Gpr(register).bit();
    }

    fn occupied(&self) -> u32 {
        self.entries.iter().fold(0, |bits, entry| bits | entry.place.bit())
    }

    fn take(&mut self, slot: Slot) -> Option<Entry> {
        self.entries.iter().position(|entry| entry.slot == slot).map(|index| self.entries.remove(index))
    }
}

impl Generator<'_> {
    fn write(&mut self, Entry { slot, place, .. }: Entry) {
        let mem = self.slot(slot);
        match place {
            Place::Gpr(register) => self.asm.store(Width::Wide, mem, register),
            Place::Xmm(register) => self.asm.store_xmm(mem, register),
            Place::Constant(bits) => self.asm.store_constant(mem, bits),
        }
    }

    /// Writes the dirty slots of another state, changing no register and no flag.
    pub(super) fn spill(&mut self, registers: &Registers) {
        registers.entries.iter().filter(|entry| entry.dirty).for_each(|&entry| self.write(entry));
    }

    /// Fills the registers of another state from their slots.
    pub(super) fn reload(&mut self, registers: &Registers) {
        let mut loaded = 0;
        for entry in &registers.entries {
            match entry.place {
                _ if loaded & entry.place.bit() != 0 => {}
                Place::Gpr(register) => self.asm.load(Width::Wide, register, self.slot(entry.slot)),
                Place::Xmm(register) => self.asm.load_xmm(register, self.slot(entry.slot)),
                Place::Constant(_) => {}
            }
            loaded |= entry.place.bit();
        }
    }

    /// Writes every dirty slot, changing no register and no flag.
    pub(super) fn flush(&mut self) {
        for index in 0..self.registers.entries.len() {
            if std::mem::take(&mut self.registers.entries[index].dirty) {
                self.write(self.registers.entries[index]);
            }
        }
    }

    pub(super) fn forget_registers(&mut self) {
        self.registers = Registers::default();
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

    fn allocate(&mut self, mut places: impl Iterator<Item = Place> + Clone) -> Place {
        let Registers { pinned, ref entries, .. } = self.registers;
        let (taken, class) =
            (self.registers.occupied() | pinned, places.clone().fold(0, |bits, place| bits | place.bit()));
        let oldest =
            || entries.iter().map(|entry| entry.place).find(|place| place.bit() & class & !pinned != 0);
        let place = places
            .find(|place| place.bit() & taken == 0)
            .or_else(oldest)
            .expect("no instruction pins every register");
        if place.bit() & taken != 0 {
            self.evict(|entry| entry.place == place);
        }
        self.registers.pinned |= place.bit();
        self.registers.non_null &= !place.bit();
        place
    }

    fn allocate_gpr(&mut self) -> Gpr {
        let Place::Gpr(register) = self.allocate(GPRS.into_iter().map(|number| Place::Gpr(Gpr(number))))
        else {
            unreachable!()
        };
        register
    }

    fn allocate_xmm(&mut self) -> Xmm {
        let Place::Xmm(register) = self.allocate(XMMS.into_iter().map(|number| Place::Xmm(Xmm(number))))
        else {
            unreachable!()
        };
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

    pub(super) fn place(&self, slot: Slot) -> Option<Place> {
        self.registers.entries.iter().find(|entry| entry.slot == slot).map(|entry| entry.place)
    }

    pub(super) fn constant(&self, slot: Slot) -> Option<u64> {
        if let Some(Place::Constant(bits)) = self.place(slot) { Some(bits) } else { None }
    }

    /// A slot's constant, if an instruction of this size can have it as an immediate.
    pub(super) fn immediate(&self, size: Size, slot: Slot) -> Option<i32> {
        let bits = self.constant(slot)?;
        if size == Size::S32 { Some(bits as i32) } else { (bits as i64).try_into().ok() }
    }

    /// Puts a slot's value in a scratch register.
    pub(super) fn fetch(&mut self, to: Gpr, slot: Slot) {
        match self.place(slot) {
            Some(Place::Gpr(from)) => self.asm.mov(Size::S64, to, from),
            Some(Place::Xmm(from)) => x64!(self.asm; movq Rq(to), Rx(from)),
            Some(Place::Constant(bits)) => self.asm.constant(to, bits),
            None => self.asm.load(Width::Wide, to, self.slot(slot)),
        }
    }

    /// A register with the slot's value, which must not be changed. Of an `int` only the low half counts.
    pub(super) fn gpr(&mut self, slot: Slot) -> Gpr {
        let register = match self.place(slot) {
            Some(Place::Gpr(register)) => register,
            _ => {
                let register = self.allocate_gpr();
                self.fetch(register, slot);
                if self.code.receiver() == Some(slot) {
                    self.registers.set_non_null(register);
                }
                register
            }
        };
        self.moved(slot, Place::Gpr(register));
        register
    }

    /// As [`Generator::gpr`]. It may change `rax`.
    pub(super) fn xmm(&mut self, slot: Slot) -> Xmm {
        let register = match self.place(slot) {
            Some(Place::Xmm(register)) => register,
            _ => {
                let to = self.allocate_xmm();
                match self.place(slot) {
                    None => self.asm.load_xmm(to, self.slot(slot)),
                    Some(Place::Gpr(from)) => x64!(self.asm; movq Rx(to), Rq(from)),
                    Some(_) => {
                        self.fetch(RAX, slot);
                        x64!(self.asm; movq Rx(to), rax);
                    }
                }
                to
            }
        };
        self.moved(slot, Place::Xmm(register));
        register
    }

    fn moved(&mut self, slot: Slot, place: Place) {
        let dirty = self.registers.take(slot).is_some_and(|entry| entry.dirty);
        self.remember(Entry { slot, place, dirty });
    }

    /// Ends the instruction with its result in `place`.
    pub(super) fn define_at(&mut self, slot: Slot, place: Place) {
        self.consume();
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
        self.define_at(slot, Place::Constant(bits));
    }

    pub(super) fn copy(&mut self, to: Slot, from: Slot) {
        let place = self.place(from).unwrap_or_else(|| Place::Gpr(self.gpr(from)));
        self.define_at(to, place);
    }

    /// Ends the instruction: `compute` puts the result in a register that holds none of the operands.
    /// No way to a slow path may follow. Scratch registers and flags are as they were when `compute` runs.
    pub(super) fn define(&mut self, slot: Slot, compute: impl FnOnce(&mut Asm, Gpr)) {
        self.consume();
        let register = self.allocate_gpr();
        compute(&mut self.asm, register);
        self.define_at(slot, Place::Gpr(register));
    }

    pub(super) fn define_non_null(&mut self, slot: Slot, compute: impl FnOnce(&mut Asm, Gpr)) {
        self.define(slot, compute);
        self.registers.non_null |= self.place(slot).map_or(0, Place::bit);
    }

    pub(super) fn define_from(&mut self, slot: Slot, scratch: Gpr) {
        self.define(slot, |asm, to| asm.mov(Size::S64, to, scratch));
    }

    pub(super) fn define_xmm(&mut self, slot: Slot, compute: impl FnOnce(&mut Asm, Xmm)) {
        self.consume();
        let register = self.allocate_xmm();
        compute(&mut self.asm, register);
        self.define_at(slot, Place::Xmm(register));
    }

    /// Whether the result may overwrite `place`, since no slot that outlasts the instruction is there.
    fn is_reusable(&mut self, slot: Slot, place: Place) -> bool {
        self.consume();
        self.registers.take(slot);
        self.registers.occupied() & place.bit() == 0
    }

    /// As [`Generator::define`], with the register starting out as `from`. It may be `from` itself.
    pub(super) fn update(&mut self, slot: Slot, from: Gpr, compute: impl FnOnce(&mut Asm, Gpr)) {
        if self.is_reusable(slot, Place::Gpr(from)) {
            self.registers.non_null &= !Place::Gpr(from).bit();
            compute(&mut self.asm, from);
            return self.define_at(slot, Place::Gpr(from));
        }
        self.define(slot, |asm, to| {
            asm.mov(Size::S64, to, from);
            compute(asm, to);
        });
    }

    pub(super) fn update_xmm(&mut self, slot: Slot, from: Xmm, compute: impl FnOnce(&mut Asm, Xmm)) {
        if self.is_reusable(slot, Place::Xmm(from)) {
            compute(&mut self.asm, from);
            return self.define_at(slot, Place::Xmm(from));
        }
        self.define_xmm(slot, |asm, to| {
            x64!(asm; movaps Rx(to), Rx(from));
            compute(asm, to);
        });
    }
}
