//! Handles that last until they are dropped, and may be used on any thread.

use std::ptr::NonNull;

use super::{Obj, RawRef, raw};
use crate::Thread;
use crate::heap::HandleTable;
use crate::memory::Address;

fn add(table: &HandleTable, object: Obj) -> NonNull<RawRef> {
    // SAFETY: a thread that has a handle is running.
    let cell = unsafe { table.add(object.raw_unchecked()) };
    NonNull::new(cell.as_ptr()).expect("a mapping does not start at null")
}

macro_rules! global {
    ($(#[$doc:meta])* $name:ident, $table:ident) => {
        $(#[$doc])*
        pub struct $name {
            cell: NonNull<RawRef>,
            table: &'static HandleTable,
        }

        // SAFETY: the cell is read only by running threads, and written only atomically, by the collector and by
        // `drop`.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl $name {
            pub fn new(t: &Thread, object: Obj) -> $name {
                let table = &t.runtime().heap().handles().$table;
                $name { cell: add(table, object), table }
            }

            /// Gives up the ownership of the cell, as to JNI code.
            pub fn into_cell(self) -> *mut RawRef {
                std::mem::ManuallyDrop::new(self).cell.as_ptr()
            }

            /// Whether `cell` belongs to a handle of this kind.
            pub fn owns(t: &Thread, cell: *mut RawRef) -> bool {
                t.runtime().heap().handles().$table.addresses().contains(&Address::of(cell))
            }

            /// Takes the ownership back. Gives `None` if the cell is of another kind of handle.
            ///
            /// # Safety
            /// A cell of this kind must come from `into_cell`, and is taken back once.
            pub unsafe fn from_cell(t: &Thread, cell: *mut RawRef) -> Option<$name> {
                let cell = NonNull::new(cell).filter(|_| $name::owns(t, cell))?;
                Some($name { cell, table: &t.runtime().heap().handles().$table })
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: the cell is ours.
                unsafe { self.table.remove(Address::of(self.cell.as_ptr())) };
            }
        }
    };
}

global! {
    /// Keeps an object alive.
    Global, strong
}

global! {
    /// Is cleared when its object is no more than phantom reachable.
    WeakGlobal, weak
}

impl Global {
    pub fn get<'t>(&self, t: &'t Thread) -> Obj<'t> {
        // SAFETY: the collector keeps the cell current.
        unsafe { t.handle_unchecked(self.raw_unchecked()) }.expect("a strong handle is never cleared")
    }

    pub(crate) fn raw_unchecked(&self) -> RawRef {
        // SAFETY: the cell is ours, and every caller is running.
        unsafe { raw::load(Address::of(self.cell.as_ptr())) }
    }
}

impl WeakGlobal {
    /// Only a running thread may ask, since the collector writes the cell.
    pub fn is_cleared(&self, _running: &Thread) -> bool {
        self.peek().is_null()
    }

    pub fn refers_to(&self, object: Obj) -> bool {
        self.peek() == object.raw_unchecked()
    }

    fn peek(&self) -> RawRef {
        // SAFETY: the cell is ours, and every caller is running or has stopped the world.
        unsafe { self.table.get(Address::of(self.cell.as_ptr())) }
    }

    /// Gives the handle's object, which is `object` if it had been cleared.
    pub fn get_or_set<'t>(&self, t: &'t Thread, object: Obj) -> Obj<'t> {
        // SAFETY: the cell is ours, and the collector keeps it current.
        unsafe {
            t.handle_unchecked(self.table.get_or_set(Address::of(self.cell.as_ptr()), object.raw_unchecked()))
        }
        .expect("no collection has come between")
    }

    pub fn get<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: the collector keeps the cell current.
        unsafe { t.handle_unchecked(self.peek()) }
    }
}

/// Is strong in a young collection, and in a marking as strong as its [`Owner`](crate::metadata::Owner).
pub struct OwnedGlobal(WeakGlobal);

impl OwnedGlobal {
    pub fn new(t: &Thread, object: Obj) -> OwnedGlobal {
        let table = &t.runtime().heap().handles().owned;
        OwnedGlobal(WeakGlobal { cell: add(table, object), table })
    }

    pub fn get<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        self.0.get(t)
    }

    pub fn raw_unchecked(&self) -> RawRef {
        self.0.peek()
    }

    /// For code that loads the reference itself.
    pub fn cell_address(&self) -> Address {
        Address::of(self.0.cell.as_ptr())
    }
}
