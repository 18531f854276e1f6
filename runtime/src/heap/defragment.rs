//! The last step of a full collection that leaves the old space short of addresses: the large objects close their holes.
//!
//! They slide up, around the pinned ones, and then every root and every tenured slot is looked up in the list of moves.
//! That finds all references only straight after compaction, when the nursery holds none and no dead object is left.

use super::{Roots, Spaces, scan};
use crate::object::RawRef;

/// # Safety
/// As for [`super::Heap::collect`]. The old space must have just been compacted, so that every object lives.
pub unsafe fn run(spaces: &mut Spaces, roots: &mut dyn Roots) {
    // SAFETY: all references are updated below.
    let moves = unsafe { spaces.swept.large.pack(spaces.pins.arrays(), &spaces.starts) };
    if moves.is_empty() {
        return;
    }
    let mut update = |reference: &mut RawRef| {
        if let Ok(index) = moves.binary_search_by_key(&reference.0, |(from, _)| from.0) {
            *reference = moves[index].1;
        }
    };
    // SAFETY: the caller's promise, and each slot is a reference field.
    unsafe {
        spaces.update_roots(roots, &mut update);
        scan::tenured_slots(spaces, |slot| update(&mut *slot.as_ptr()));
    }
}
