//! Objects that never move: large arrays, and mirrors, whose static fields code names by address.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::memory::{self, Address};
use crate::object::RawRef;

/// The words before each fixed object. They are zero for all but mirrors.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MirrorPrefix {
    /// The shape of the class that the mirror stands for.
    pub subject: u32,
    /// The offset of the first static reference field. The others follow it.
    pub first_static: u32,
    pub static_references: u32,
}

const PREFIX_SIZE: usize = 16;
const MARK_BEFORE: usize = 4;

impl MirrorPrefix {
    /// Where it lies, counted from the object.
    pub const OFFSET: i32 = -(PREFIX_SIZE as i32);

    pub(super) fn address(object: RawRef) -> Address {
        object.address() - PREFIX_SIZE
    }

    /// # Safety
    /// `object` must be in the fixed space, as every mirror is.
    #[inline]
    pub unsafe fn of(object: RawRef) -> MirrorPrefix {
        // SAFETY: the caller's promise.
        unsafe { MirrorPrefix::address(object).read() }
    }
}

/// Grows down from the end of the heap. Free memory is kept zeroed.
pub struct FixedSpace {
    bottom: Address,
    end: Address,
    /// The start and the end of each cell, prefix included.
    cells: BTreeMap<Address, Address>,
    holes: Vec<Range<Address>>,
    used: usize,
}

impl FixedSpace {
    pub fn below(end: Address) -> FixedSpace {
        FixedSpace { bottom: end, end, cells: BTreeMap::new(), holes: Vec::new(), used: 0 }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn range(&self) -> Range<Address> {
        self.bottom..self.end
    }

    /// The space does not grow below `floor`.
    pub fn allocate(&mut self, bytes: usize, floor: Address) -> Option<Address> {
        let size = bytes + PREFIX_SIZE;
        let edge = match self.holes.iter_mut().find(|hole| hole.end - hole.start >= size) {
            Some(hole) => &mut hole.end,
            None if floor + size <= self.bottom => &mut self.bottom,
            None => return None,
        };
        *edge = *edge - size;
        self.cells.insert(*edge, *edge + size);
        self.used += size;
        Some(*edge + PREFIX_SIZE)
    }

    pub fn contains(&self, object: RawRef) -> bool {
        self.cells.contains_key(&MirrorPrefix::address(object))
    }

    pub fn objects(&self) -> impl Iterator<Item = RawRef> {
        self.cells.keys().map(|&cell| RawRef::at(cell + PREFIX_SIZE))
    }

    pub fn overlapping(&self, range: Range<Address>) -> impl Iterator<Item = RawRef> {
        let cells = self.cells.range(..range.end).rev().take_while(move |&(_, &end)| end > range.start);
        cells.map(|(&cell, _)| RawRef::at(cell + PREFIX_SIZE))
    }

    unsafe fn mark<'a>(object: RawRef) -> &'a AtomicBool {
        // SAFETY: the object is in this space, so it has a prefix.
        unsafe { AtomicBool::from_ptr((object.address() - MARK_BEFORE).as_ptr()) }
    }

    pub unsafe fn is_marked(object: RawRef) -> bool {
        // SAFETY: the object is in this space.
        unsafe { FixedSpace::mark(object) }.load(Relaxed)
    }

    /// Says whether it was marked.
    pub unsafe fn set_marked(object: RawRef, marked: bool) -> bool {
        // SAFETY: the object is in this space.
        unsafe { FixedSpace::mark(object) }.swap(marked, Relaxed)
    }

    /// Frees the objects that are not marked, and unmarks the rest.
    pub unsafe fn sweep(&mut self) {
        self.cells.retain(|&cell, &mut end| {
            let object = RawRef::at(cell + PREFIX_SIZE);
            // SAFETY: marking is complete, so nothing refers to a cell that is not marked.
            unsafe {
                let live = FixedSpace::set_marked(object, false);
                if !live {
                    memory::release(cell..end);
                    self.used -= end - cell;
                }
                live
            }
        });
        self.holes.clear();
        self.bottom = self.end;
        for (&cell, &end) in self.cells.iter().rev() {
            if end < self.bottom {
                self.holes.push(end..self.bottom);
            }
            self.bottom = cell;
        }
    }
}
