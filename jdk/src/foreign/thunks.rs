//! C function pointers that are made at run time: each jumps to one function, and passes it a cell of its own.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{io, ptr};

use bromo_runtime::memory::{Address, PAGE};
use memmap2::MmapMut;
use rustc_hash::FxHashMap;

use crate::arch::upcall::{THUNK_SIZE, thunk};

/// The data of a thunk. It holds null while its thunk is free.
pub type Cell<T> = AtomicPtr<T>;

/// The code is written once and never unmapped, so a call that comes too late finds an empty cell.
pub struct Thunks<T: 'static> {
    function: Address,
    cells: FxHashMap<Address, &'static Cell<T>>,
    /// The one that has been free for longest is taken first.
    free: VecDeque<Address>,
}

impl<T: Send + Sync> Thunks<T> {
    pub fn to(function: Address) -> Thunks<T> {
        Thunks { function, cells: FxHashMap::default(), free: VecDeque::new() }
    }

    pub fn add(&mut self, value: T) -> io::Result<Address> {
        if self.free.is_empty() {
            self.grow()?;
        }
        let thunk = self.free.pop_front().expect("a page has room for thunks");
        self.cells[&thunk].store(Box::into_raw(Box::new(value)), Ordering::Release);
        Ok(thunk)
    }

    /// Gives `None` unless `thunk` is in use.
    pub fn remove(&mut self, thunk: Address) -> Option<Box<T>> {
        let value = ptr::NonNull::new(self.cells.get(&thunk)?.swap(ptr::null_mut(), Ordering::AcqRel))?;
        self.free.push_back(thunk);
        // SAFETY: it came from a box in `add`, and the cell no longer has it.
        Some(unsafe { Box::from_raw(value.as_ptr()) })
    }

    fn grow(&mut self) -> io::Result<()> {
        let mut page = MmapMut::map_anon(PAGE)?;
        let cells: &[Cell<T>] = Vec::leak((0..PAGE / THUNK_SIZE).map(|_| Cell::default()).collect());
        for (room, cell) in page.chunks_mut(THUNK_SIZE).zip(cells) {
            room.copy_from_slice(&thunk(Address::of(cell), self.function));
        }
        let page = std::mem::ManuallyDrop::new(page.make_exec()?);
        for (code, cell) in page.chunks(THUNK_SIZE).zip(cells) {
            self.cells.insert(Address::of(code.as_ptr()), cell);
            self.free.push_back(Address::of(code.as_ptr()));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arch::upcall::{Frame, Handler, entry};

    /// Copies what is in the cell to where its argument points.
    enum Contents {}

    impl Handler for Contents {
        type Data = Cell<usize>;

        unsafe extern "C" fn run(cell: &Cell<usize>, frame: *mut Frame) {
            // SAFETY: the frame is the entry's, and the caller has passed the address of a pointer.
            unsafe {
                ((*frame).register(0) as *mut *mut usize).write(cell.load(Ordering::Acquire));
            }
        }
    }

    fn call(thunk: Address) -> Option<usize> {
        let mut value = ptr::dangling::<usize>();
        // SAFETY: the thunk leads to `Contents`, and its value is not removed meanwhile.
        unsafe {
            std::mem::transmute::<usize, extern "C" fn(*mut *const usize)>(thunk.0)(&mut value);
            value.as_ref().copied()
        }
    }

    #[test]
    fn each_thunk_has_its_own_value_until_it_is_removed() {
        let mut thunks = Thunks::to(Address::of(entry::<Contents> as *const ()));
        let made: Vec<_> = (0..300).map(|value| thunks.add(value).unwrap()).collect();
        assert!(made.iter().enumerate().all(|(value, &thunk)| call(thunk) == Some(value)));
        assert_eq!(thunks.remove(made[7]), Some(Box::new(7usize)));
        assert_eq!((call(made[7]), thunks.remove(made[7]), thunks.remove(made[8] + 1)), (None, None, None));
        assert!((0..300).any(|value| thunks.add(value).unwrap() == made[7]));
    }
}
