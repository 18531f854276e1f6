//! The objects that a graph names.

use bromo_runtime::memory::Address;
use bromo_runtime::object::{OwnedGlobal, RawRef};
use bromo_runtime::{Obj, Thread};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ObjectId(u32);

struct Entry<'t> {
    object: Obj<'t>,
    /// To what depth it is an array whose elements stay once they are not zero.
    stable_dimensions: u8,
}

#[derive(Default)]
pub struct Constants<'t>(Vec<Entry<'t>>);

/// How machine code gets at an object.
#[derive(Clone, Copy)]
pub enum Naming {
    /// A mirror never moves.
    Fixed(RawRef),
    Cell(Address),
}

impl<'t> Constants<'t> {
    pub fn intern(&mut self, object: Obj<'t>) -> ObjectId {
        let found = self.0.iter().position(|entry| entry.object.raw_unchecked() == object.raw_unchecked());
        let index = found.unwrap_or_else(|| {
            self.0.push(Entry { object, stable_dimensions: 0 });
            self.0.len() - 1
        });
        ObjectId(index as u32)
    }

    pub fn object(&self, id: ObjectId) -> Obj<'t> {
        self.0[id.0 as usize].object
    }

    pub fn stable_dimensions(&mut self, id: ObjectId) -> &mut u8 {
        &mut self.0[id.0 as usize].stable_dimensions
    }

    /// Code lasts no longer than any of these objects, even those that it has only been folded from.
    pub fn into_cells(self, t: &Thread) -> (Namings, Box<[OwnedGlobal]>) {
        let cells: Box<[_]> = self.0.iter().map(|entry| OwnedGlobal::new(t, entry.object)).collect();
        let naming = |(entry, cell): (&Entry, &OwnedGlobal)| match entry.object.as_class() {
            Some(_) => Naming::Fixed(entry.object.raw_unchecked()),
            None => Naming::Cell(cell.cell_address()),
        };
        (Namings(self.0.iter().zip(&cells).map(naming).collect()), cells)
    }
}

pub struct Namings(Vec<Naming>);

impl Namings {
    pub fn of(&self, id: ObjectId) -> Naming {
        self.0[id.0 as usize]
    }
}
