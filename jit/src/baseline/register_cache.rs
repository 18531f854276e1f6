//! Which slots are in registers, or are known constants, at one point of the code.

use bromo_runtime::stack::Slot;

use crate::arch::masm::{Mask, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    Constant(u64),
}

impl Place {
    pub fn bit(self) -> Mask {
        match self {
            Place::Register(register) => register.bit(),
            Place::Constant(_) => 0,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub slot: Slot,
    pub place: Place,
    /// The slot itself does not have the value yet.
    pub dirty: bool,
}

/// Several slots may share a register.
#[derive(Default)]
pub struct RegisterCache {
    /// The one that was used last comes last.
    pub entries: Vec<Entry>,
    /// The registers that hold a reference which is not null.
    non_null: Mask,
    /// The registers that the current instruction uses.
    pub pinned: Mask,
}

impl RegisterCache {
    /// Keeps what `other` knows too. Both must be clean.
    pub fn intersect(&mut self, other: &RegisterCache) {
        self.entries.retain(|ours| {
            other.entries.iter().any(|theirs| theirs.slot == ours.slot && theirs.place == ours.place)
        });
        self.non_null &= other.non_null;
    }

    pub fn clean_part(&self) -> RegisterCache {
        let mut entries = self.entries.clone();
        entries.retain(|entry| !entry.dirty);
        RegisterCache { entries, ..*self }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.non_null = 0;
        self.pinned = 0;
    }

    /// Begins an instruction with what `other` knows.
    pub fn restore(&mut self, other: &RegisterCache) {
        self.clear();
        self.entries.extend_from_slice(&other.entries);
        self.non_null = other.non_null;
    }

    pub fn unpin(&mut self) {
        self.pinned = 0;
    }

    pub fn is_non_null(&self, register: Register) -> bool {
        self.non_null & register.bit() != 0
    }

    pub fn set_non_null(&mut self, register: Register) {
        self.non_null |= register.bit();
    }

    pub fn set_maybe_null(&mut self, register: Register) {
        self.non_null &= !register.bit();
    }

    pub fn occupied(&self) -> Mask {
        self.entries.iter().fold(0, |bits, entry| bits | entry.place.bit())
    }

    pub fn place(&self, slot: Slot) -> Option<Place> {
        self.entries.iter().find(|entry| entry.slot == slot).map(|entry| entry.place)
    }

    pub fn take(&mut self, slot: Slot) -> Option<Entry> {
        self.entries.iter().position(|entry| entry.slot == slot).map(|index| self.entries.remove(index))
    }

    /// The register of `class` that was used longest ago, and not by the current instruction.
    pub fn least_recently_used(&self, class: Mask) -> Option<Register> {
        self.entries.iter().find_map(|entry| match entry.place {
            Place::Register(register) if register.bit() & class & !self.pinned != 0 => Some(register),
            _ => None,
        })
    }
}
