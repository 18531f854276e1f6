//! The checker's abstract state within one step.

use bromo_runtime::stack::Slot;
use smallvec::SmallVec;

use super::barriers::Progress;
use crate::arch::x64::asm::operands::Register;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Location {
    Register(Register),
    Slot(Slot),
    /// An absolute address, which is only read.
    Cell(u32),
}

impl Location {
    pub fn is_general(self) -> bool {
        matches!(self, Location::Register(register) if !register.is_xmm())
    }

    /// A later slot of the vector that begins at this one.
    pub fn part(self, part: i32) -> Option<Location> {
        if let Location::Slot(slot) = self { Some(Location::Slot(slot.next(-part))) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Content {
    Unknown,
    /// The step has computed it.
    Computed,
    Bits(i64),
    /// So many bytes of what a location held when the step began.
    Copy {
        of: Location,
        bytes: i32,
    },
}

impl Content {
    pub fn original(location: Location) -> Content {
        Content::Copy { of: location, bytes: if location.is_general() { 8 } else { 32 } }
    }

    /// What is left of it when so many bytes are moved.
    pub fn cut(self, to: i32) -> Content {
        match self {
            Content::Copy { of, bytes } => Content::Copy { of, bytes: bytes.min(to) },
            Content::Bits(bits) if to == 4 => Content::Bits((bits as u32).into()),
            other => other,
        }
    }

    /// Whether it owes nothing to a register or slot that the step has not read.
    pub fn is_made_here(self) -> bool {
        matches!(self, Content::Computed | Content::Bits(_) | Content::Copy { of: Location::Cell(_), .. })
    }

    fn meet(self, other: Content) -> Content {
        match (self, other) {
            _ if self == other => self,
            _ if self.is_made_here() && other.is_made_here() => Content::Computed,
            _ => Content::Unknown,
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct State {
    /// A location that is not listed holds what it held at the start.
    changed: SmallVec<[(Location, Content); 4]>,
    /// The inputs that some path has not read.
    pub unread: SmallVec<[Location; 4]>,
    /// What has been pushed for a moment.
    pub pushed: SmallVec<[Content; 2]>,
    /// The step has computed the flags.
    pub has_flags: bool,
    pub barrier: Progress,
    /// It has made a call whose site is still to come.
    pub has_called: bool,
}

impl State {
    pub fn get(&self, location: Location) -> Content {
        let found = self.changed.iter().find(|entry| entry.0 == location);
        found.map_or(Content::original(location), |entry| entry.1)
    }

    pub fn set(&mut self, location: Location, content: Content) {
        match self.changed.iter_mut().find(|entry| entry.0 == location) {
            Some(entry) => entry.1 = content,
            None => self.changed.push((location, content)),
        }
    }

    pub fn forget_changed_registers(&mut self) {
        for (location, content) in &mut self.changed {
            if *content != Content::original(*location) {
                *content = Content::Unknown;
            }
        }
    }

    /// Keeps what holds on both paths, and says whether that is less.
    pub fn meet(&mut self, other: &State) -> bool {
        let before = self.clone();
        for &(location, _) in before.changed.iter().chain(&other.changed) {
            self.set(location, before.get(location).meet(other.get(location)));
        }
        self.unread.extend(other.unread.iter().copied().filter(|input| !before.unread.contains(input)));
        if self.pushed != other.pushed {
            self.pushed = smallvec::smallvec![Content::Unknown; before.pushed.len().max(other.pushed.len())];
        }
        self.has_flags &= other.has_flags;
        if self.barrier != other.barrier {
            self.barrier = Progress::Nothing;
        }
        self.has_called &= other.has_called;
        *self != before
    }
}
