//! The roots of a young collection: the VM's, the watched handles, and the slots that lead into evacuated regions.

use super::Scavenger;
use super::task::Task;
use crate::heap::Roots;
use crate::heap::handles::Handles;
use crate::heap::mark::Grey;
use crate::heap::weak::Tracer;
use crate::memory::Address;
use crate::object::{RawRef, raw};

impl Scavenger<'_, '_, false> {
    /// Says whether the next collection must see the root even if it does not change.
    pub(super) unsafe fn visit_root(&mut self, root: &mut RawRef) -> bool {
        let tables = self.plan.tables;
        // SAFETY: the caller passes an object or null.
        unsafe {
            if self.is_collected(*root) {
                let (copy, shape) = self.evacuate(*root);
                if shape.is_some() {
                    self.tasks.push(Task::object(copy, 0));
                }
                *root = copy;
            } else if self.plan.is_marking && tables.is_white(*root) {
                self.findings.grey.push(Grey::of(*root));
            }
            tables.is_young(*root) || self.plan.is_watching && tables.is_candidate(*root)
        }
    }

    /// Says whether a cell that is up to date must stay watched.
    unsafe fn settle_cell(&mut self, cell: &RawRef) -> bool {
        // SAFETY: the caller passes an object or null.
        if self.plan.is_watching && unsafe { self.plan.tables.is_candidate(*cell) } {
            self.findings.recorded.push((Address::of(cell), *cell));
        }
        self.plan.tables.is_young(*cell)
    }

    pub(super) unsafe fn visit_handles(&mut self, handles: &Handles) {
        for table in [&handles.strong, &handles.owned] {
            // SAFETY: the world is stopped, and the cells hold objects.
            unsafe {
                table.visit_watched(|cell| {
                    self.visit_root(cell);
                    self.settle_cell(cell)
                });
            }
        }
    }

    /// A slot may have changed since it was recorded, or its object may have been evacuated. So only a value that
    /// still leads into an evacuated region is trusted.
    pub(super) unsafe fn visit_recorded(&mut self, recorded: &[Address], handles: &Handles) {
        for &slot in recorded {
            // SAFETY: no memory that has held a recorded slot is used anew before the evacuation is over.
            unsafe {
                match handles.all().into_iter().find(|table| table.addresses().contains(&slot)) {
                    Some(table) => table.visit_cell(slot, |cell| {
                        if self.is_evacuated(*cell) {
                            self.visit_root(cell);
                        }
                    }),
                    None if self.is_evacuated(raw::load(slot)) => self.tasks.push(Task(slot.0)),
                    None => {}
                }
            }
        }
    }

    /// Follows the tracing.
    pub(super) unsafe fn update_weak_roots(&mut self, roots: &mut dyn Roots, handles: &Handles) {
        // SAFETY: the world is stopped, and the roots are objects or null.
        unsafe {
            handles.weak.visit_watched(|cell| {
                *cell = self.reached(*cell).unwrap_or(RawRef::NULL);
                self.settle_cell(cell)
            });
            let mut update = |root: &mut RawRef| *root = self.reached(*root).unwrap_or(RawRef::NULL);
            if self.plan.is_evacuating { roots.weak(&mut update) } else { roots.weak_young(&mut update) }
        }
    }
}
