//! The cells of the global handles, which are roots that the heap can take in parts.
//!
//! A young collection visits only the *watched* cells: those that lead to the nursery, or were set while a cycle needed
//! to hear of it. A cycle goes through all of them beside the program.

use std::io;
use std::ops::Range;

use parking_lot::Mutex;

use super::tables::{Tables, mode};
use crate::memory::{Address, GB, Growing, LOW_ADDRESSES, Limits, Reservation, out_of_native_memory};
use crate::object::RawRef;
use crate::object::raw::{self, REF_SIZE};

pub struct Handles {
    pub strong: HandleTable,
    /// They are cleared with phantom references.
    pub weak: HandleTable,
    /// Those that classes hold. A young collection takes them as strong, and a marking as weak. Machine code can name
    /// them by 32 bits.
    pub owned: HandleTable,
}

impl Handles {
    pub(super) fn new(tables: Tables, owned_bytes: usize) -> io::Result<Handles> {
        let limits = Limits::current();
        let over = |memory| HandleTable::over(memory, tables);
        let anywhere = || Reservation::anywhere(limits.share(GB / 4, 64)).map(over);
        let owned = Reservation::within(LOW_ADDRESSES, limits.share(owned_bytes, 128)).map(over)?;
        Ok(Handles { strong: anywhere()?, weak: anywhere()?, owned })
    }

    pub fn all(&self) -> [&HandleTable; 3] {
        [&self.strong, &self.weak, &self.owned]
    }
}

/// The cells of one kind of handle. A free cell holds null.
pub struct HandleTable {
    addresses: Range<Address>,
    tables: Tables,
    /// Whoever writes a cell holds this, so that a handle may be dropped on any thread.
    cells: Mutex<Cells>,
}

struct Cells {
    memory: Growing,
    free: Vec<Address>,
    watched: Vec<Address>,
    /// One for each cell that has been used.
    is_watched: Vec<bool>,
}

impl HandleTable {
    fn over(memory: Reservation, tables: Tables) -> HandleTable {
        let (addresses, (free, watched, is_watched)) = (memory.start()..memory.end(), Default::default());
        let cells = Cells { memory: Growing::over(memory), free, watched, is_watched };
        HandleTable { addresses, tables, cells: Mutex::new(cells) }
    }

    pub fn addresses(&self) -> Range<Address> {
        self.addresses.clone()
    }

    /// How many cells have been used.
    pub(super) fn len(&self) -> usize {
        self.cells.lock().is_watched.len()
    }

    fn index(&self, cell: Address) -> usize {
        (cell - self.addresses.start) / REF_SIZE
    }

    fn cell(&self, index: usize) -> Address {
        self.addresses.start + index * REF_SIZE
    }

    /// # Safety
    /// The object must be current, so the thread must be running.
    pub unsafe fn add(&self, object: RawRef) -> Address {
        let cells = &mut *self.cells.lock();
        let cell = cells.free.pop().unwrap_or_else(|| {
            let cell = self.cell(cells.is_watched.len());
            assert!(cell < self.addresses.end, "too many global references");
            cells.is_watched.push(false);
            let growth = cells.memory.grow_to(cell + REF_SIZE);
            growth.unwrap_or_else(|error| out_of_native_memory("a table of references", &error));
            cell
        });
        // SAFETY: the cell is ours, and free.
        unsafe { self.store(cells, cell, object) };
        cell
    }

    unsafe fn store(&self, cells: &mut Cells, cell: Address, object: RawRef) {
        // SAFETY: the caller passes a cell of this table.
        unsafe { raw::store(cell, object) };
        let needs_watching = self.tables.is_young(object) || self.tables.mode() & mode::WATCHING != 0;
        if needs_watching && !std::mem::replace(&mut cells.is_watched[self.index(cell)], true) {
            cells.watched.push(cell);
        }
    }

    /// Null once the collector has found the object dead.
    ///
    /// # Safety
    /// The cell must be in use, and the thread be running.
    #[inline]
    pub unsafe fn get(&self, cell: Address) -> RawRef {
        // SAFETY: the caller's promise.
        unsafe { self.tables.load_handle(cell) }
    }

    /// Gives the cell's object, which is `object` if it had been cleared.
    ///
    /// # Safety
    /// As for [`HandleTable::get`], and the object must be current.
    pub unsafe fn get_or_set(&self, cell: Address, object: RawRef) -> RawRef {
        // SAFETY: the caller's promise.
        unsafe {
            if self.get(cell).is_null() {
                let cells = &mut *self.cells.lock();
                if self.get(cell).is_null() {
                    self.store(cells, cell, object);
                }
            }
            self.get(cell)
        }
    }

    /// # Safety
    /// The cell must be in use, and not be used again.
    pub unsafe fn remove(&self, cell: Address) {
        let mut cells = self.cells.lock();
        // SAFETY: the caller's promise.
        unsafe { raw::store(cell, RawRef::NULL) };
        cells.free.push(cell);
    }

    /// # Safety
    /// The world must be stopped.
    pub unsafe fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        let cells = self.cells.lock();
        // SAFETY: the cells are ours, and nobody reads one while the world is stopped.
        let all: &mut [RawRef] =
            unsafe { std::slice::from_raw_parts_mut(self.addresses.start.as_ptr(), cells.is_watched.len()) };
        all.iter_mut().filter(|cell| !cell.is_null()).for_each(visit);
    }

    /// `visit` says whether the cell stays watched.
    ///
    /// # Safety
    /// The world must be stopped.
    pub(super) unsafe fn visit_watched(&self, mut visit: impl FnMut(&mut RawRef) -> bool) {
        let Cells { watched, is_watched, .. } = &mut *self.cells.lock();
        watched.retain(|&cell| {
            // SAFETY: as for `visit`.
            let root: &mut RawRef = unsafe { &mut *cell.as_ptr() };
            is_watched[self.index(cell)] = !root.is_null() && visit(root);
            is_watched[self.index(cell)]
        });
    }

    /// # Safety
    /// The world must be stopped, and the cell must be one of this table that has been used.
    pub(super) unsafe fn visit_cell(&self, cell: Address, visit: impl FnOnce(&mut RawRef)) {
        let _cells = self.cells.lock();
        // SAFETY: as for `visit`.
        visit(unsafe { &mut *cell.as_ptr() });
    }

    /// Shows up to `count` cells from the `next` on, with their objects, while the program runs. Only `visit` writes them
    /// meanwhile. Says whether there were any.
    pub(super) fn visit_part(
        &self,
        next: &mut usize,
        count: usize,
        mut visit: impl FnMut(Address, RawRef),
    ) -> bool {
        let cells = self.cells.lock();
        let part = *next..cells.is_watched.len().min(*next + count);
        for cell in part.clone().map(|index| self.cell(index)) {
            // SAFETY: the cell has been used.
            visit(cell, unsafe { raw::load(cell) });
        }
        *next = part.end;
        !part.is_empty()
    }

    pub(super) fn is_watched(&self, cell: Address) -> bool {
        self.cells.lock().is_watched[self.index(cell)]
    }
}
