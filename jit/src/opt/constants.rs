//! The objects that a graph names.

use bromo_runtime::memory::Address;
use bromo_runtime::object::{OwnedGlobal, RawRef};
use bromo_runtime::{Obj, Thread};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ObjectId(u32);

struct Entry<'t> {
    object: Obj<'t>,
    /// To what depth it is an array whose elements stay once they are not zero.
    stable_dimensions: u8,
}

/// One object has one id, so the reducer takes objects with different ids to be distinct.
#[derive(Default)]
pub struct Constants<'t> {
    /// By their addresses. An id is an index.
    entries: IndexMap<RawRef, Entry<'t>, FxBuildHasher>,
    /// How many collections there had been when those addresses were read.
    collections: u64,
}

/// How machine code gets at an object.
#[derive(Clone, Copy)]
pub enum ObjectLocation {
    /// A mirror never moves.
    Fixed(RawRef),
    Cell(Address),
}

impl<'t> Constants<'t> {
    pub fn intern(&mut self, t: &Thread, object: Obj<'t>) -> ObjectId {
        let collections = t.runtime().heap().collections();
        if collections != self.collections {
            self.collections = collections;
            self.entries =
                self.entries.drain(..).map(|(_, entry)| (entry.object.raw_unchecked(), entry)).collect();
        }
        let place = self.entries.entry(object.raw_unchecked());
        let id = ObjectId(place.index() as u32);
        place.or_insert(Entry { object, stable_dimensions: 0 });
        id
    }

    pub fn object(&self, id: ObjectId) -> Obj<'t> {
        self.entries[id.0 as usize].object
    }

    pub fn stable_dimensions(&mut self, id: ObjectId) -> &mut u8 {
        &mut self.entries[id.0 as usize].stable_dimensions
    }

    /// Code lasts no longer than any of these objects, even those that it has only been folded from.
    pub fn into_cells(self, t: &Thread) -> (ObjectLocations, Box<[OwnedGlobal]>) {
        let cells: Box<[_]> = self.entries.values().map(|entry| OwnedGlobal::new(t, entry.object)).collect();
        let location = |(entry, cell): (&Entry, &OwnedGlobal)| match entry.object.as_class() {
            Some(_) => ObjectLocation::Fixed(entry.object.raw_unchecked()),
            None => ObjectLocation::Cell(cell.cell_address()),
        };
        (ObjectLocations(self.entries.values().zip(&cells).map(location).collect()), cells)
    }
}

#[derive(Default)]
pub struct ObjectLocations(Vec<ObjectLocation>);

impl ObjectLocations {
    pub fn of(&self, id: ObjectId) -> ObjectLocation {
        self.0[id.0 as usize]
    }
}

#[cfg(test)]
mod tests {
    use bromo_interp::Interpreter;
    use bromo_runtime::heap::Goal;
    use bromo_runtime::metadata::loading;
    use bromo_runtime::object::allocate;
    use bromo_runtime::{gc, testing};

    use super::*;

    #[test]
    fn an_object_keeps_its_id_when_it_moves() {
        let t = &*testing::attach(testing::runtime(&Interpreter));
        let class = loading::boot_class(t, "java/lang/Object").unwrap();
        let mut constants = Constants::default();
        let mut interned = Vec::new();
        for goal in [Goal::Young, Goal::Young, Goal::Full] {
            let object = allocate::instance(t, class).unwrap();
            let address = object.raw_unchecked();
            assert_eq!(constants.intern(t, object), ObjectId(interned.len() as u32));
            interned.push(object);
            gc::collect_under_stress(t, goal);
            assert_ne!(object.raw_unchecked(), address);
            for (id, &object) in (0..).map(ObjectId).zip(&interned) {
                assert_eq!(constants.intern(t, object), id);
            }
        }
    }
}
