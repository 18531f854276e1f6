//! Handles that last until they are dropped, and may be used on any thread.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;

use super::{Obj, RawRef, raw};
use crate::Thread;
use crate::memory::{Address, GB, Growing, LOW_ADDRESSES, Limits, Reservation, out_of_native_memory};

/// The cells of one kind of global handle. A free cell holds null.
pub struct Globals {
    addresses: Range<Address>,
    cells: Mutex<Cells>,
}

struct Cells {
    memory: Growing,
    top: Address,
    free: Vec<Address>,
}

impl Globals {
    pub fn new() -> std::io::Result<Globals> {
        Reservation::anywhere(Limits::current().share(GB / 4, 64)).map(Globals::over)
    }

    /// Cells that machine code can name by 32 bits.
    pub fn low(size: usize) -> std::io::Result<Globals> {
        Reservation::within(LOW_ADDRESSES, Limits::current().share(size, 128)).map(Globals::over)
    }

    fn over(memory: Reservation) -> Globals {
        let addresses = memory.start()..memory.end();
        let cells = Cells { memory: Growing::over(memory), top: addresses.start, free: Vec::new() };
        Globals { addresses, cells: Mutex::new(cells) }
    }

    pub(crate) fn addresses(&self) -> Range<Address> {
        self.addresses.clone()
    }

    fn add(&self, object: RawRef) -> NonNull<RawRef> {
        let cells = &mut *self.cells.lock();
        let cell = cells.free.pop().unwrap_or_else(|| {
            assert!(cells.top < self.addresses.end, "too many global references");
            cells.top = cells.top + size_of::<RawRef>();
            cells
                .memory
                .grow_to(cells.top)
                .unwrap_or_else(|error| out_of_native_memory("a table of references", &error));
            cells.top - size_of::<RawRef>()
        });
        // SAFETY: the cell is in our memory, and free.
        unsafe { cell.write(object) };
        NonNull::new(cell.as_ptr()).expect("a mapping does not start at null")
    }

    fn remove(&self, cell: NonNull<RawRef>) {
        // The lock keeps the collector out, so that a handle may be dropped on any thread.
        let mut cells = self.cells.lock();
        // SAFETY: the cell came from `add`.
        unsafe { cell.write(RawRef::NULL) };
        cells.free.push(Address::of(cell.as_ptr()));
    }

    pub fn contains(&self, cell: *mut RawRef) -> bool {
        self.addresses.contains(&Address::of(cell))
    }

    /// # Safety
    /// The world must be stopped.
    pub unsafe fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        let cells = self.cells.lock();
        let count = (cells.top - self.addresses.start) / size_of::<RawRef>();
        // SAFETY: the cells are ours, and nobody reads one while the world is stopped.
        let cells = unsafe { std::slice::from_raw_parts_mut(self.addresses.start.as_ptr::<RawRef>(), count) };
        cells.iter_mut().filter(|cell| !cell.is_null()).for_each(visit);
    }
}

macro_rules! global {
    ($(#[$doc:meta])* $name:ident, $table:ident) => {
        $(#[$doc])*
        pub struct $name {
            cell: NonNull<RawRef>,
            table: &'static Globals,
        }

        // SAFETY: the cell is read only by running threads, and written only atomically, by the collector and by
        // `drop`.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl $name {
            pub fn new(t: &Thread, object: Obj) -> $name {
                let table = &t.runtime().$table;
                $name { cell: table.add(object.raw_unchecked()), table }
            }

            /// Gives up the ownership of the cell, as to JNI code.
            pub fn into_cell(self) -> *mut RawRef {
                std::mem::ManuallyDrop::new(self).cell.as_ptr()
            }

            /// Whether `cell` belongs to a handle of this kind.
            pub fn owns(t: &Thread, cell: *mut RawRef) -> bool {
                t.runtime().$table.contains(cell)
            }

            /// Takes the ownership back. Gives `None` if the cell is of another kind of handle.
            ///
            /// # Safety
            /// A cell of this kind must come from `into_cell`, and is taken back once.
            pub unsafe fn from_cell(t: &Thread, cell: *mut RawRef) -> Option<$name> {
                let cell = NonNull::new(cell).filter(|_| $name::owns(t, cell))?;
                Some($name { cell, table: &t.runtime().$table })
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                self.table.remove(self.cell);
            }
        }
    };
}

global! {
    /// Keeps an object alive.
    Global, globals
}

global! {
    /// Is cleared when its object is no more than phantom reachable.
    WeakGlobal, weak_globals
}

impl Global {
    pub fn get<'t>(&self, t: &'t Thread) -> Obj<'t> {
        // SAFETY: the collector keeps the cell current.
        unsafe { t.handle_unchecked(raw::load(Address::of(self.cell.as_ptr()))) }
            .expect("a strong handle is never cleared")
    }
}

impl WeakGlobal {
    /// Unlike [`get`](Self::get), this has no barrier, so it does not keep the object alive. Only a running thread
    /// may ask, since the collector writes the cell.
    pub fn is_cleared(&self, _running: &Thread) -> bool {
        self.peek().is_null()
    }

    /// As [`is_cleared`](Self::is_cleared), it does not keep the handle's object alive.
    pub fn refers_to(&self, object: Obj) -> bool {
        self.peek() == object.raw_unchecked()
    }

    fn peek(&self) -> RawRef {
        // SAFETY: the cell is ours, and the result is only compared.
        unsafe { raw::load(Address::of(self.cell.as_ptr())) }
    }

    /// Gives the handle's object, which is `object` if it had been cleared.
    pub fn get_or_set<'t>(&self, t: &'t Thread, object: Obj) -> Obj<'t> {
        // SAFETY: the cell is ours, and running threads read it atomically.
        let cell = unsafe { AtomicU32::from_ptr(self.cell.as_ptr().cast()) };
        let _taken = cell.compare_exchange(0, object.raw_unchecked().0, Ordering::AcqRel, Ordering::Acquire);
        self.get(t).expect("no collection has come between")
    }

    pub fn get<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: the collector keeps the cell current.
        unsafe { t.handle_unchecked(t.barrier().load_weak(Address::of(self.cell.as_ptr()))) }
    }
}

/// Is strong in a young collection, and in a full one as strong as its [`Owner`](crate::metadata::Owner).
pub struct OwnedGlobal(WeakGlobal);

impl OwnedGlobal {
    pub fn new(t: &Thread, object: Obj) -> OwnedGlobal {
        let table = &t.runtime().owned_globals;
        OwnedGlobal(WeakGlobal { cell: table.add(object.raw_unchecked()), table })
    }

    pub fn get<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        self.0.get(t)
    }

    pub fn raw_unchecked(&self) -> RawRef {
        // SAFETY: the cell is ours.
        unsafe { raw::load(self.cell_address()) }
    }

    /// For code that loads the reference itself.
    pub fn cell_address(&self) -> Address {
        Address::of(self.0.cell.as_ptr())
    }
}
