//! Visiting the reachable objects without collecting.

use super::{Heap, MirrorPrefix, Roots, scan};
use crate::object::RawRef;

impl Heap {
    /// Shows each object that a root or a class leads to, once.
    ///
    /// # Safety
    /// No other thread may use the heap.
    pub unsafe fn walk(&self, roots: &mut dyn Roots, mut visit: impl FnMut(RawRef)) {
        // One bit for each possible reference. Only the pages that are written take memory.
        let mut seen =
            vec![0u64; RawRef::at(self.spaces.lock().backing.addresses().end - 8).0 as usize / 64 + 1];
        let mut work = Vec::new();
        let mut reach = |object: RawRef, work: &mut Vec<RawRef>| {
            let (word, bit) = (&mut seen[object.0 as usize / 64], 1 << (object.0 % 64));
            if !object.is_null() && *word & bit == 0 {
                *word |= bit;
                work.push(object);
            }
        };
        roots.strong(&mut |root| reach(*root, &mut work));
        roots.of_classes(&mut |root| reach(*root, &mut work));
        // SAFETY: roots and mirrors are objects, and so is whatever an object refers to.
        unsafe {
            for object in self.spaces.lock().swept.objects() {
                if MirrorPrefix::of(object).subject != 0 {
                    reach(object, &mut work);
                }
            }
            while let Some(object) = work.pop() {
                visit(object);
                scan::all_slots(object, |slot| reach(slot.read(), &mut work));
            }
        }
    }
}
