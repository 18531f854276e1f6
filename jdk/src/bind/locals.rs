//! Local references: the frames that they lie in, and the cells of deleted ones.
//!
//! Local references are cells on the thread's stack of handles. Deleting the newest one pops it, together with the
//! free cells directly below. Any other deleted cell goes on a free list, and is reused only while its frame is the
//! innermost, so that popping a frame releases exactly the references that were made in it.

#![expect(unsafe_code)]

use std::collections::BinaryHeap;
use std::ptr;

use bromo_runtime::object::RawRef;
use bromo_runtime::thread::HandleMark;
use bromo_runtime::{Obj, Thread};

use super::env::JObject;

/// A local reference is a handle, and a frame is a scope of handles.
pub(crate) struct Locals {
    /// The start of the implicit frame that the running C code was entered with.
    base: Option<HandleMark>,
    /// The start of each frame from `PushLocalFrame`.
    pushed: Vec<HandleMark>,
    /// How many of those belong to C code further down the stack.
    outer_pushed: usize,
    /// Empty cells below the newest handle. Those of the innermost frame are the highest.
    free: BinaryHeap<HandleMark>,
}

/// What the [`Locals`] were before C code was entered.
pub(crate) struct Outer {
    base: Option<HandleMark>,
    outer_pushed: usize,
}

impl Locals {
    pub const fn new() -> Locals {
        Locals { base: None, pushed: Vec::new(), outer_pushed: 0, free: BinaryHeap::new() }
    }

    #[inline]
    pub fn enter(&mut self, t: &Thread) -> Outer {
        let outer = Outer { base: self.base, outer_pushed: self.outer_pushed };
        self.base = Some(t.handle_mark());
        self.outer_pushed = self.pushed.len();
        outer
    }

    /// The handles are the caller's to release.
    #[inline]
    pub fn leave(&mut self, outer: Outer) {
        if outer.base.is_none() {
            // No destructor runs when the thread ends.
            *self = Locals::new();
            return;
        }
        self.drop_free_cells_from(self.base());
        self.pushed.truncate(self.outer_pushed);
        self.base = outer.base;
        self.outer_pushed = outer.outer_pushed;
    }

    fn base(&self) -> HandleMark {
        self.base.expect("C code has a local frame")
    }

    fn innermost(&self) -> HandleMark {
        self.pushed[self.outer_pushed..].last().copied().unwrap_or(self.base())
    }

    /// Takes the highest free cell, unless it lies below `start`.
    #[inline]
    fn take_free(&mut self, start: impl FnOnce(&Locals) -> HandleMark) -> Option<HandleMark> {
        if *self.free.peek()? >= start(self) { self.free.pop() } else { None }
    }

    /// Whether the next reference needs no new handle.
    pub fn has_free_cell(&self) -> bool {
        self.free.peek().is_some_and(|&free| free >= self.innermost())
    }

    fn drop_free_cells_from(&mut self, start: HandleMark) {
        while self.take_free(|_| start).is_some() {}
    }

    pub fn push_frame(&mut self, t: &Thread) {
        self.pushed.push(t.handle_mark());
    }

    /// It does nothing if only the implicit frame is left.
    ///
    /// # Safety
    /// The frame's references may not be used again.
    pub unsafe fn pop_frame(&mut self, t: &Thread) {
        if self.pushed.len() > self.outer_pushed {
            let start = self.innermost();
            self.pushed.pop();
            self.drop_free_cells_from(start);
            // SAFETY: the caller's promise.
            unsafe { t.release_handles(start) };
        }
    }

    /// # Safety
    /// The reference must be current or null, and the thread must be running.
    #[inline]
    pub unsafe fn add(&mut self, t: &Thread, object: RawRef) -> JObject {
        if object.is_null() {
            return ptr::null_mut();
        }
        // SAFETY: the caller's promise, and a free cell is a root that nobody else has.
        unsafe {
            let Some(free) = self.take_free(Locals::innermost) else {
                return t.handle_unchecked(object).map_or(ptr::null_mut(), Obj::cell);
            };
            free.cell().write(object);
            free.cell()
        }
    }

    /// Deletes the handles that were made since `mark`, except those in `kept`, which is sorted.
    ///
    /// # Safety
    /// They may not be used again, and the thread must be running.
    pub unsafe fn delete_since(&mut self, t: &Thread, mut mark: HandleMark, kept: &[JObject]) {
        let end = kept.last().map_or(mark, |&cell| HandleMark::before(cell).next().max(mark));
        // SAFETY: the caller's promise, and the cells below `end` stay this thread's.
        unsafe {
            t.release_handles(end);
            while mark < end {
                if kept.binary_search(&mark.cell()).is_err() {
                    mark.cell().write(RawRef::NULL);
                    self.free.push(mark);
                }
                mark = mark.next();
            }
        }
    }

    /// References of other kinds are left alone.
    ///
    /// # Safety
    /// The reference may not be used again, and the thread must be running.
    pub unsafe fn delete(&mut self, t: &Thread, cell: JObject) {
        // SAFETY: the cell is one of this thread's. A cell that is already empty must not be listed twice.
        if !t.owns_handle(cell) || unsafe { cell.replace(RawRef::NULL) }.is_null() {
            return;
        }
        // The cell of an argument is the VM's.
        let mut deleted = HandleMark::before(cell);
        if deleted < self.base() {
            return;
        }
        if deleted < self.innermost() || deleted.next() != t.handle_mark() {
            self.free.push(deleted);
            return;
        }
        while let Some(lower) =
            self.free.peek().filter(|free| free.next() == deleted && **free >= self.innermost())
        {
            deleted = *lower;
            self.free.pop();
        }
        // SAFETY: all cells from there on are deleted.
        unsafe { t.release_handles(deleted) };
    }
}
