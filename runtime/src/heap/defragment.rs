//! The last step of a full collection that leaves the heap short of addresses: the large objects close their holes.

use super::{Roots, Spaces, scan};
use crate::object::RawRef;

/// # Safety
/// As for [`super::Heap::collect`]. The nursery must be empty and the old space compacted, so that every object lives.
pub unsafe fn run(spaces: &mut Spaces, roots: &mut dyn Roots) {
    // SAFETY: all references are updated below.
    let moves = unsafe { spaces.fixed.large.pack() };
    if moves.is_empty() {
        return;
    }
    let mut update = |reference: &mut RawRef| {
        if let Ok(index) = moves.binary_search_by_key(&reference.0, |(from, _)| from.0) {
            *reference = moves[index].1;
        }
    };
    spaces.update_roots(roots, &mut update);
    // SAFETY: the old space is a row of objects with no gap, and each slot is a reference field.
    unsafe {
        let mut update_fields = |object| scan::all_slots(object, |slot| update(&mut *slot.as_ptr()));
        spaces.fixed.objects().for_each(&mut update_fields);
        let mut at = spaces.old.start;
        while at < spaces.old.top {
            update_fields(RawRef::at(at));
            at = at + RawRef::at(at).size();
        }
    }
}
