//! C function pointers that are made at run time: each jumps to one function, with a pointer of its own in `r10`.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{io, ptr};

use bromo_runtime::memory::{Address, PAGE};
use memmap2::MmapMut;
use rustc_hash::FxHashMap;

const THUNK_SIZE: usize = 32;

/// What `r10` points to. It holds null while its thunk is free.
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
            let [cell, function] = [Address::of(cell), self.function].map(|address| address.0.to_le_bytes());
            // mov r10, cell; mov r11, function; jmp r11
            let code = [&[0x49, 0xba][..], &cell, &[0x49, 0xbb], &function, &[0x41, 0xff, 0xe3]].concat();
            room[..code.len()].copy_from_slice(&code);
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

    #[unsafe(naked)]
    extern "C" fn contents() -> *const usize {
        std::arch::naked_asm!("mov rax, [r10]", "ret")
    }

    fn call(thunk: Address) -> Option<usize> {
        // SAFETY: the thunk leads to `contents`, and its value is not removed meanwhile.
        unsafe { std::mem::transmute::<usize, extern "C" fn() -> *const usize>(thunk.0)().as_ref().copied() }
    }

    #[test]
    fn each_thunk_has_its_own_value_until_it_is_removed() {
        let mut thunks = Thunks::to(Address::of(contents as *const ()));
        let made: Vec<_> = (0..300).map(|value| thunks.add(value).unwrap()).collect();
        assert!(made.iter().enumerate().all(|(value, &thunk)| call(thunk) == Some(value)));
        assert_eq!(thunks.remove(made[7]), Some(Box::new(7usize)));
        assert_eq!((call(made[7]), thunks.remove(made[7]), thunks.remove(made[8] + 1)), (None, None, None));
        assert!((0..300).any(|value| thunks.add(value).unwrap() == made[7]));
    }
}
