//! Clearing references and handles beside the program, in the order that `weak` describes.
//!
//! They count as cleared from the pause that ends the marking, since the weak loads' filter gives null for them. So they
//! are cleared at once as `java.lang.ref` demands, however long the writing takes. It is right if no mark of an object
//! that was white in that pause is set before the filter is off.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Phase;
use crate::heap::mark::Grey;
use crate::heap::tables::{Tables, card, mode};
use crate::heap::{Spaces, weak};
use crate::memory::Address;
use crate::object::raw::{self, REF_SIZE};
use crate::object::{RawRef, Strength};

/// Clearing a reference takes about as long as marking so many objects.
const STEPS_PER_REFERENCE: usize = 2;
/// A list gives back its room for so many references at a time.
const LIST_SLACK: usize = 1 << 18;

/// What the marking has discovered. A reference may be listed twice, or have been cleared since.
#[derive(Default)]
pub struct References {
    /// With the soft ones.
    weak: Vec<RawRef>,
    finals: Vec<RawRef>,
    phantoms: Vec<RawRef>,
    /// The objects to finalise have been found, so any further ones are kept for the next cycle.
    pub keeps_finals: bool,
    /// How far the marking has come in the strong handles, and how many there were at its start.
    pub next_strong: usize,
    pub strong_cells: usize,
    /// How far the clearing has come in each table of handles.
    next_cells: [usize; 3],
}

unsafe fn referent_slot(reference: RawRef) -> Address {
    // SAFETY: the caller passes a Reference.
    reference.address() + unsafe { weak::fields(reference) }.referent as usize
}

/// As the barrier's store, but it makes no card quiet. This may run in a pause, and a marking may begin before the next
/// one cleans the cards.
unsafe fn link(tables: &Tables, slot: Address, value: RawRef) {
    // SAFETY: the caller passes a tenured slot, and an object or null.
    unsafe {
        raw::store(slot, value);
        tables.dirty(slot, tables.bits_for(tables.mode() | mode::STRICT, value) & !card::QUIET);
    }
}

impl References {
    pub fn new(strong_cells: usize) -> References {
        References { strong_cells, ..References::default() }
    }

    pub fn has_finals(&self) -> bool {
        !self.finals.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = RawRef> {
        [&self.weak, &self.finals, &self.phantoms].into_iter().flatten().copied()
    }

    /// # Safety
    /// They must be marked References.
    pub unsafe fn add(&mut self, discovered: &[RawRef], tables: &Tables, grey: &mut Vec<Grey>) {
        for &reference in discovered {
            // SAFETY: the caller's promise. The bits are written under the heap's lock.
            unsafe {
                let slot = referent_slot(reference);
                match weak::fields(reference).strength {
                    Strength::Soft | Strength::Weak => {
                        tables.discovered.set::<false>(slot.0 / REF_SIZE..slot.0 / REF_SIZE + 1);
                        self.weak.push(reference);
                    }
                    Strength::Phantom => self.phantoms.push(reference),
                    Strength::Final if self.keeps_finals => {
                        grey.extend(
                            Some(raw::load(slot)).filter(|&referent| tables.is_white(referent)).map(Grey::of),
                        );
                    }
                    Strength::Final => self.finals.push(reference),
                }
            }
        }
    }
}

impl Spaces {
    /// Does up to so many steps of `Finalizing` or `Clearing`, and says whether work may be left.
    ///
    /// # Safety
    /// The thread must be running, or have stopped the world.
    pub(super) unsafe fn clear_some(&mut self, steps: usize) -> bool {
        let is_finalizing = self.cycle.phase == Phase::Finalizing;
        let References { weak, finals, phantoms, .. } = &mut self.cycle.references;
        let are_finals = weak.is_empty() && is_finalizing;
        let list =
            [weak, if is_finalizing { finals } else { phantoms }].into_iter().find(|list| !list.is_empty());
        let Some(list) = list else {
            // SAFETY: the caller's promise.
            return !is_finalizing && unsafe { self.clear_some_handles(steps) };
        };
        let part = list.split_off(list.len().saturating_sub(steps.div_ceil(STEPS_PER_REFERENCE)));
        // Freeing a long list at once would fall to a pause.
        if list.capacity() - list.len() > LIST_SLACK {
            list.shrink_to_fit();
        }
        let mut grey = Vec::new();
        for reference in part {
            // SAFETY: it is a marked Reference, and nothing moves before the sweep is over.
            unsafe {
                let (slot, fields) = (referent_slot(reference), weak::fields(reference));
                let (referent, next): (RawRef, _) =
                    (raw::load(slot), reference.address() + fields.next as usize);
                if !self.tables.is_white(referent) {
                    continue;
                }
                if are_finals {
                    if !raw::load::<RawRef>(next).is_null() {
                        continue;
                    }
                    link(&self.tables, next, reference);
                    grey.push(Grey::of(referent));
                } else if AtomicU32::from_ptr(slot.as_ptr())
                    .compare_exchange(referent.0, 0, Relaxed, Relaxed)
                    .is_err()
                {
                    // The program has cleared it.
                    continue;
                }
                link(&self.tables, reference.address() + fields.discovered as usize, self.pending);
                self.pending = reference;
            }
        }
        self.cycle.marking.add(&grey);
        true
    }

    /// Also records the cells that lead into candidates. Those that are set from now on are watched.
    unsafe fn clear_some_handles(&mut self, steps: usize) -> bool {
        let (tables, mut recorded) = (self.tables, Vec::new());
        // SAFETY: the cells hold tenured objects that have not been swept, young ones or null.
        let mut settle = |cell: Address, object: RawRef| unsafe {
            if tables.is_white(object) {
                raw::store(cell, RawRef::NULL);
            } else if tables.is_candidate(object) {
                recorded.push((cell, object));
            }
        };
        let mut parts = self.handles.all().into_iter().zip(&mut self.cycle.references.next_cells);
        let has_any = parts.any(|(table, next)| table.visit_part(next, steps, &mut settle));
        self.cycle.candidates.record(&recorded, &tables);
        has_any
    }
}
