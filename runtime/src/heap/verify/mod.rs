//! The heap verifier, which checks between pauses what the collector relies on.

mod cycle;
mod objects;

use std::ops::Range;

use super::cards::CARD_SIZE;
use super::eden::Eden;
use super::{Roots, Spaces};
use crate::memory::{self, Address};
use crate::object::ShapeSpace;

type Verdict = Result<(), String>;

/// # Safety
/// The world must be stopped.
pub unsafe fn run(spaces: &Spaces, eden: &Eden, roots: &mut dyn Roots, shapes: &ShapeSpace) -> Verdict {
    check_layout(spaces, eden)?;
    check_islands(spaces, eden)?;
    check_room(spaces, eden)?;
    // SAFETY: the caller's promise, and the spaces lie in the heap's memory.
    unsafe {
        check_zeroes(spaces)?;
        objects::check(spaces, eden, roots, shapes)
    }
}

/// The spaces lie in order within the heap's memory, and so are disjoint.
fn check_layout(spaces: &Spaces, eden: &Eden) -> Verdict {
    let memory = spaces.backing.addresses();
    let mut young = [&spaces.survivors, &spaces.to_space].map(|space| space.start..space.top);
    young.sort_by_key(|space| space.start);
    let [lower, upper] = young;
    let in_order = [
        ("the lower survivor space", lower),
        ("the filled part of eden", eden.filled()),
        ("the free part of eden", eden.filled().end..eden.addresses().end),
        ("the upper survivor space", upper),
        ("the old space", spaces.old.start..spaces.old.top().align_up(CARD_SIZE)),
        ("the large-object space", spaces.swept.large.range()),
        ("the non-moving space", spaces.swept.non_moving.range()),
    ];
    let mut at = memory.start;
    for (name, space) in in_order {
        if space.start < at || space.end < space.start || memory.end < space.end {
            return Err(format!("{name}, {space:?}, is not within {:?}", at..memory.end));
        }
        if !spaces.backing.has_committed(space.clone()) {
            return Err(format!("{name}, {space:?}, is not committed"));
        }
        at = space.end;
    }
    if spaces.to_space.used() != 0 {
        return Err("both survivor spaces are in use".into());
    }
    spaces.swept.both().into_iter().try_for_each(|space| space.verify())
}

/// Nothing is allocated or copied over an array that a collection has left in place.
fn check_islands(spaces: &Spaces, eden: &Eden) -> Verdict {
    let taken = [eden.addresses(), spaces.survivors.start..spaces.survivors.top];
    let mut at = spaces.backing.addresses().start;
    for island in &spaces.pins.islands {
        let overlaps = |other: &Range<Address>| island.start.max(other.start) < island.end.min(other.end);
        if island.start < at || spaces.old.start < island.end || taken.iter().any(overlaps) {
            return Err(format!("the island {island:?} does not lie in free memory"));
        }
        at = island.end;
    }
    Ok(())
}

/// However eden fills, promotion succeeds and the heap stays within its maximum.
fn check_room(spaces: &Spaces, eden: &Eden) -> Verdict {
    let nursery = eden.capacity() + spaces.survivors.used();
    if spaces.promotion_room(spaces.swept.large.bottom()) < Some(eden.capacity()) {
        return Err(format!("a nursery of {nursery} bytes does not fit behind the old space"));
    }
    // Non-moving objects may overdraw the heap, which closes eden.
    let excused = if eden.used() == eden.capacity() { spaces.swept.non_moving.used() } else { 0 };
    let (most, max) = (spaces.tenured() + nursery - excused, spaces.policy.max());
    if most > max {
        return Err(format!("{most} bytes may be used, and the maximum is {max}"));
    }
    Ok(())
}

/// What has been used and is free again must be zero, since a mark-sweep space hands it out as it is.
unsafe fn check_zeroes(spaces: &Spaces) -> Verdict {
    let (old, large, non_moving) = (&spaces.old, &spaces.swept.large, &spaces.swept.non_moving);
    if old.peak() > large.bottom() {
        return Err(format!("the old space has left bytes behind {:?}", large.bottom()));
    }
    let vacated = [
        old.peak()..old.ever_used().end.min(large.bottom()),
        large.vacated().start.max(old.peak())..large.bottom(),
        non_moving.vacated(),
    ];
    for free in vacated.into_iter().chain(large.holes()).chain(non_moving.holes()) {
        // SAFETY: the range is in the heap, which nobody writes now.
        if let Some(at) = unsafe { memory::first_nonzero(free) } {
            return Err(format!("the free memory at {at:?} is not zero"));
        }
    }
    Ok(())
}
