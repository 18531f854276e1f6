//! The checker's abstract state: which place is known to hold what.

use bromo_runtime::stack::Slot;

use crate::arch::x64::asm::operands::Register;
use crate::opt::ir::Value;

/// A vector is followed in parts of eight bytes, since it is also moved and clobbered in parts.
pub const QUARTERS: u8 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Place {
    /// A register, and which quarter of it.
    Register(Register, u8),
    Slot(Slot),
    Flags,
    /// Holds the inputs that the current node has read.
    Read,
    /// Holds the objects that have been made since the last safepoint.
    Young,
    /// The current node has written to the card table.
    Card,
}

impl Place {
    pub fn of(register: Register) -> Place {
        Place::Register(register, 0)
    }

    pub fn is_storage(self) -> bool {
        matches!(self, Place::Register(..) | Place::Slot(_))
    }

    /// A later part of the vector that begins here.
    pub fn quarter(self, part: u8) -> Place {
        match self {
            Place::Register(register, first) => Place::Register(register, first + part),
            Place::Slot(slot) => Place::Slot(slot.next(-i32::from(part))),
            _ => unreachable!("{self:?} has no parts"),
        }
    }
}

/// A place can have several names: a phi's and its input's, for instance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Name {
    /// Something that the current node has computed.
    Scratch,
    Value(Value),
    Quarter(Value, u8),
    Bits(u64),
    /// What is at this address now, which is a reference if that is a constant's cell.
    Cell(u32),
}

impl Name {
    pub fn value(self) -> Option<Value> {
        match self {
            Name::Value(value) | Name::Quarter(value, _) => Some(value),
            _ => None,
        }
    }
}

/// Sorted. A place that is not listed may hold anything.
#[derive(Clone, Default)]
pub struct Facts(Vec<(Place, Name)>);

impl Facts {
    fn range(&self, place: Place) -> std::ops::Range<usize> {
        let start = self.0.partition_point(|fact| fact.0 < place);
        start..start + self.0[start..].iter().take_while(|fact| fact.0 == place).count()
    }

    pub fn names(&self, place: Place) -> impl Iterator<Item = Name> {
        self.0[self.range(place)].iter().map(|fact| fact.1)
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.0.chunk_by(|a, b| a.0 == b.0).map(|facts| facts[0].0)
    }

    pub fn has(&self, place: Place, name: Name) -> bool {
        self.0.binary_search(&(place, name)).is_ok()
    }

    pub fn add(&mut self, place: Place, name: Name) {
        if let Err(at) = self.0.binary_search(&(place, name)) {
            self.0.insert(at, (place, name));
        }
    }

    /// For a register, all of it.
    pub fn clear(&mut self, place: Place) {
        match place {
            Place::Register(register, _) if register.is_xmm() => {
                self.retain(|other, _| !matches!(other, Place::Register(it, _) if it == register))
            }
            _ => drop(self.0.drain(self.range(place))),
        }
    }

    /// The current node has computed what is there.
    pub fn write(&mut self, place: Place) {
        self.clear(place);
        self.add(place, Name::Scratch);
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(Place, Name) -> bool) {
        self.0.retain(|&(place, name)| keeps(place, name));
    }

    /// Keeps what holds on both paths, and says whether that is less.
    pub fn meet(&mut self, other: &Facts) -> bool {
        let count = self.0.len();
        self.retain(|place, name| other.has(place, name));
        self.0.len() < count
    }
}
