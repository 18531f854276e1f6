//! Visiting objects without collecting.

use super::{Heap, MirrorPrefix, Roots, scan};
use crate::object::RawRef;
use crate::object::raw::OBJECT_ALIGNMENT;

/// Gives back each object that is added, once.
pub(crate) struct Worklist {
    /// One bit for each possible reference. Only the pages that are written take memory.
    seen: Vec<u64>,
    work: Vec<RawRef>,
}

impl Worklist {
    /// Null is passed over.
    pub fn add(&mut self, object: RawRef) {
        let (word, bit) = (&mut self.seen[object.0 as usize / 64], 1 << (object.0 % 64));
        if !object.is_null() && *word & bit == 0 {
            *word |= bit;
            self.work.push(object);
        }
    }

    pub fn take(&mut self) -> Option<RawRef> {
        self.work.pop()
    }

    /// Shows what has been added, and all that it leads to.
    unsafe fn drain(&mut self, mut visit: impl FnMut(RawRef)) {
        while let Some(object) = self.take() {
            visit(object);
            // SAFETY: the caller has added objects, and so is whatever an object refers to.
            unsafe { scan::all_slots(object, |slot| self.add(slot.read())) };
        }
    }
}

impl Heap {
    pub(crate) fn worklist(&self) -> Worklist {
        let last = RawRef::at(self.spaces.lock().backing.addresses().end - OBJECT_ALIGNMENT);
        Worklist { seen: vec![0; last.0 as usize / 64 + 1], work: Vec::new() }
    }

    /// Shows each object that a root or a class leads to, once.
    ///
    /// # Safety
    /// No other thread may use the heap.
    pub unsafe fn walk(&self, roots: &mut dyn Roots, visit: impl FnMut(RawRef)) {
        let mut work = self.worklist();
        roots.strong(&mut |root| work.add(*root));
        // SAFETY: the caller's promise, and roots and mirrors are objects.
        unsafe {
            self.forget_the_dead(&mut self.spaces.lock());
            for table in [&self.handles.strong, &self.handles.owned] {
                table.visit(&mut |root| work.add(*root));
            }
            for object in self.spaces.lock().swept.objects() {
                if MirrorPrefix::of(object).subject != 0 {
                    work.add(object);
                }
            }
            work.drain(visit);
        }
    }

    /// As [`Heap::walk`], with the objects that have died since a collection last looked at them. All that those refer
    /// to is still there. The survivor space is no row of objects, so what lies there must be referred to, if only by
    /// a weak root or a dead object.
    ///
    /// # Safety
    /// No other thread may use the heap.
    pub unsafe fn walk_all(&self, roots: &mut dyn Roots, visit: impl FnMut(RawRef)) {
        let mut work = self.worklist();
        // SAFETY: the caller's promise. Eden is zeroed as it is taken, so a word between its objects has no shape.
        unsafe {
            let mut spaces = self.spaces.lock();
            self.forget_the_dead(&mut spaces);
            spaces.update_roots(roots, &mut |root| work.add(*root));
            scan::tenured_objects(&spaces, |object| work.add(object));
            drop(spaces);
            let mut rest = self.eden.filled();
            while !rest.is_empty() {
                if rest.start.read::<u32>() == 0 {
                    rest.start = rest.start + OBJECT_ALIGNMENT;
                } else {
                    work.add(RawRef::at(rest.start));
                    rest.start = rest.start + RawRef::at(rest.start).size();
                }
            }
            work.drain(visit);
        }
    }
}
