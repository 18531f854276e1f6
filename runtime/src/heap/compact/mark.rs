//! The marking of a full collection, which also processes weak references and unloads classes.
//!
//! What live classes hold is traced in turn, until nothing new is found. It is right if the world is stopped and the
//! nursery holds only pinned arrays.

use crate::heap::mark::Marker;
use crate::heap::weak::{self, SoftPolicy, Tracer};
use crate::heap::workers::{Crew, WorkPool};
use crate::heap::{Roots, Spaces};
use crate::memory::Address;
use crate::object::RawRef;

struct Marking<'a> {
    marker: Marker<false>,
    crew: &'a mut Crew,
}

impl Marking<'_> {
    /// Marks all that the stack leads to, with the workers if that is much.
    unsafe fn finish(&mut self) {
        let workers = self.crew.workers;
        // SAFETY: only objects are listed.
        unsafe {
            self.marker.drain(workers.serial_steps, None);
            if self.marker.stack.is_empty() {
                return;
            }
            let pool = WorkPool::new(std::mem::take(&mut self.marker.stack));
            let Marker { tables, old_top, soft, .. } = self.marker;
            let discovered = self.crew.run(|| {
                let mut marker = Marker::<true>::new(tables, old_top, soft);
                pool.serve(|bundle| {
                    marker.stack.extend(bundle);
                    marker.drain(workers.steps_between_shares(), Some(&pool));
                });
                marker.discovered
            });
            self.marker.discovered.extend(discovered.concat());
        }
    }
}

impl Tracer for Marking<'_> {
    #[inline(always)]
    unsafe fn reached(&self, object: RawRef) -> Option<RawRef> {
        // SAFETY: the caller passes an object.
        (!unsafe { self.marker.tables.is_white(object) }).then_some(object)
    }

    unsafe fn trace_from(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field.
        unsafe {
            self.marker.reach(slot.read());
            self.finish();
        }
    }

    unsafe fn trace_classes(&mut self, roots: &mut dyn Roots) {
        // SAFETY: classes hold objects or null.
        unsafe {
            loop {
                let held = roots.held_by_live_classes(&|object| self.reached(object).is_some());
                if held.is_empty() {
                    return;
                }
                held.into_iter().for_each(|object| self.marker.reach(object));
                self.finish();
            }
        }
    }

    unsafe fn write(&mut self, slot: Address, value: RawRef) {
        // SAFETY: the caller passes a reference field.
        unsafe { slot.write(value) }
    }

    fn discovered(&mut self) -> &mut Vec<RawRef> {
        &mut self.marker.discovered
    }
}

/// # Safety
/// As for [`crate::heap::Heap::collect`]. The nursery must hold only pinned arrays, and nothing may be marked.
pub unsafe fn run(spaces: &mut Spaces, roots: &mut dyn Roots, soft: SoftPolicy) {
    let Spaces { tables, old, crew, pending, handles, .. } = spaces;
    let mut marking = Marking { marker: Marker::new(*tables, old.top(), soft), crew };
    // SAFETY: the world is stopped, and the roots are objects or null.
    unsafe {
        roots.mark_running_classes(&mut |object| marking.marker.reach(object));
        let mut reach = |root: &mut RawRef| marking.marker.reach(*root);
        reach(pending);
        roots.strong(&mut reach);
        handles.strong.visit(&mut reach);
        marking.finish();
        marking.trace_classes(roots);
        weak::process(&mut marking, roots, pending);
        let mut clear = |root: &mut RawRef| *root = marking.reached(*root).unwrap_or(RawRef::NULL);
        roots.weak(&mut clear);
        handles.weak.visit(&mut clear);
        handles.owned.visit(&mut clear);
    }
    roots.unload_classes();
}
