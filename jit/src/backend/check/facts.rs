//! The checker's abstract state: which location is known to hold what.

use bromo_runtime::stack::Slot;

use crate::backend::lir::{Constant, Kind, VReg};
use crate::backend::target::Register;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Location {
    Register(Register),
    Slot(Slot),
    /// Holds the objects that have been made since the last safepoint, and their addresses.
    New,
}

/// A location can have several names: a phi's and its input's, for instance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Name {
    Value(VReg),
    Bits {
        bits: i64,
        bytes: i32,
    },
    /// The reference that is in this cell now.
    Cell(u32),
}

impl Name {
    pub fn of_constant(constant: Constant, kind: Kind) -> Name {
        match constant {
            Constant::Bits(bits) => Name::Bits { bits: kind.wrap(bits), bytes: kind.bytes() },
            Constant::Cell(cell) => Name::Cell(cell),
        }
    }
}

/// Sorted. A location that is not listed may hold anything.
#[derive(Clone, Default)]
pub struct Facts(Vec<(Location, Name)>);

impl Facts {
    fn range(&self, location: Location) -> std::ops::Range<usize> {
        let start = self.0.partition_point(|fact| fact.0 < location);
        start..start + self.0[start..].iter().take_while(|fact| fact.0 == location).count()
    }

    pub fn names(&self, location: Location) -> impl Iterator<Item = Name> {
        self.0[self.range(location)].iter().map(|fact| fact.1)
    }

    /// The registers and slots that have this name.
    pub fn locations_of(&self, name: Name) -> impl Iterator<Item = Location> {
        self.0.iter().filter(move |fact| fact.1 == name && fact.0 != Location::New).map(|fact| fact.0)
    }

    pub fn has(&self, location: Location, name: Name) -> bool {
        self.0.binary_search(&(location, name)).is_ok()
    }

    pub fn add(&mut self, location: Location, name: Name) {
        if let Err(at) = self.0.binary_search(&(location, name)) {
            self.0.insert(at, (location, name));
        }
    }

    pub fn clear(&mut self, location: Location) {
        self.0.drain(self.range(location));
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(Location, Name) -> bool) {
        self.0.retain(|&(location, name)| keeps(location, name));
    }

    /// Keeps what holds on both paths, and says whether that is less.
    pub fn meet(&mut self, other: &Facts) -> bool {
        let count = self.0.len();
        self.retain(|location, name| other.has(location, name));
        self.0.len() < count
    }
}
