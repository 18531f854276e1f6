//! The heap verifier, which checks between collections what the collector relies on.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::cards::CARD_SIZE;
use super::eden::Eden;
use super::mark_bitmap::MarkBitmap;
use super::plab::gap_at;
use super::{MirrorPrefix, Roots, Spaces, pins, prefix, scan};
use crate::memory::{self, Address};
use crate::object::raw::REF_SIZE;
use crate::object::{Layout, RawRef, ShapeSpace};

type Verdict = Result<(), String>;

/// # Safety
/// The world must be stopped.
pub unsafe fn run(
    spaces: &Spaces,
    eden: &Eden,
    memory: Range<Address>,
    roots: &mut dyn Roots,
    shapes: &ShapeSpace,
) -> Verdict {
    check_layout(spaces, eden, memory)?;
    check_islands(spaces, eden)?;
    check_room(spaces, eden)?;
    let mut objects = Objects {
        spaces,
        shapes,
        nursery: [eden.filled(), spaces.survivors.start..spaces.survivors.top],
        islands: spaces
            .pins
            .young
            .iter()
            .chain(&spaces.pins.old)
            .map(|island| RawRef::at(island.start))
            .collect(),
        old_starts: MarkBitmap::over(spaces.old.start..spaces.old.top),
        seen: FxHashSet::default(),
        work: Vec::new(),
    };
    // SAFETY: the caller's promise, and the spaces lie in the heap's memory.
    unsafe {
        check_free_memory(spaces)?;
        objects.check(roots)
    }
}

/// The spaces lie in order within the heap's memory, and so are disjoint.
fn check_layout(spaces: &Spaces, eden: &Eden, memory: Range<Address>) -> Verdict {
    let mut young = [&spaces.survivors, &spaces.to_space].map(|space| space.start..space.top);
    young.sort_by_key(|space| space.start);
    let [lower, upper] = young;
    let in_order = [
        ("the lower survivor space", lower),
        ("the filled part of eden", eden.filled()),
        ("the free part of eden", eden.filled().end..eden.addresses().end),
        ("the upper survivor space", upper),
        ("the old space", spaces.old.start..spaces.old.top.align_up(CARD_SIZE)),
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
    let nursery = spaces.survivors.start.min(spaces.to_space.start)..spaces.old.start;
    let taken = [eden.addresses(), spaces.survivors.start..spaces.survivors.top];
    for (islands, free) in
        [(&spaces.pins.young, nursery), (&spaces.pins.old, spaces.old.top..spaces.old_limit())]
    {
        let mut at = free.start;
        for island in islands {
            let overlaps = |other: &Range<Address>| island.start.max(other.start) < island.end.min(other.end);
            if island.start < at || free.end < island.end || taken.iter().any(overlaps) {
                return Err(format!("the island {island:?} does not lie in free memory"));
            }
            at = island.end;
        }
    }
    Ok(())
}

/// However eden fills, promotion succeeds and the heap stays within its maximum.
fn check_room(spaces: &Spaces, eden: &Eden) -> Verdict {
    let nursery = eden.capacity() + spaces.survivors.used();
    if spaces.pins.promotion_room(spaces.old.top..spaces.old_limit()) < Some(nursery) {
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
unsafe fn check_free_memory(spaces: &Spaces) -> Verdict {
    let (large, non_moving) = (&spaces.swept.large, &spaces.swept.non_moving);
    let vacated = [
        spaces.old.top..spaces.old_peak.min(large.bottom()),
        large.vacated().start.max(spaces.old.top)..large.bottom(),
        non_moving.vacated(),
    ];
    let islands = &spaces.pins.old;
    let vacated = vacated.into_iter().flat_map(|free| {
        // The large objects may once have reached down into what is an island now.
        let covering = islands.iter().find(|island| island.contains(&free.start));
        spaces.pins.around(covering.map_or(free.start, |island| island.end)..free.end)
    });
    for free in vacated.chain(large.holes().iter().chain(non_moving.holes()).cloned()) {
        // SAFETY: the range is in the heap, which nobody writes now.
        if let Some(at) = unsafe { memory::first_nonzero(free.clone()) } {
            return Err(format!("the free memory at {at:?} is not zero"));
        }
    }
    Ok(())
}

/// Checks all tenured objects, since a young collection takes them as live, and the young ones that are reached.
struct Objects<'a> {
    spaces: &'a Spaces,
    shapes: &'a ShapeSpace,
    nursery: [Range<Address>; 2],
    islands: FxHashSet<RawRef>,
    /// The first word of each old object.
    old_starts: MarkBitmap,
    /// The young objects that have been reached, and those of them that are yet to be scanned.
    seen: FxHashSet<RawRef>,
    work: Vec<RawRef>,
}

impl Objects<'_> {
    unsafe fn check(&mut self, roots: &mut dyn Roots) -> Verdict {
        let spaces = self.spaces;
        let mut held = spaces.pending.clone();
        roots.strong(&mut |root| held.push(*root));
        roots.weak(&mut |root| held.push(*root));
        roots.of_classes(&mut |root| held.push(*root));
        // SAFETY: an object is scanned only once it is known to have a shape and to lie in a space.
        unsafe {
            let old = self.parse_old_space()?;
            spaces.swept.cells().try_for_each(|(object, end)| self.check_cell(object, end))?;
            spaces
                .pins
                .young
                .iter()
                .chain(&spaces.pins.old)
                .try_for_each(|island| self.check_island(island))?;
            for &root in &held {
                self.reach(root).map_err(|error| format!("{error}; a root holds it"))?;
            }
            for array in roots.pinned() {
                if !held.contains(&array) || array.is_null() || array.shape().layout != Layout::Primitives {
                    return Err(format!(
                        "{:?} is pinned, but is no root or no array of primitives",
                        array.address()
                    ));
                }
            }
            old.into_iter().chain(spaces.swept.objects()).try_for_each(|object| self.scan(object))?;
            while let Some(object) = self.work.pop() {
                self.scan(object)?;
            }
        }
        Ok(())
    }

    /// The size of the object at `at`, which must end by `limit`.
    unsafe fn size_at(&self, at: Address, limit: Address) -> Result<usize, String> {
        // SAFETY: the caller passes an address in a space, and the size is read only behind a shape.
        unsafe {
            if !self.shapes.contains(at.read()) {
                return Err(format!("{at:?} has no shape"));
            }
            let size = RawRef::at(at).size();
            if size == 0 || at + size > limit {
                return Err(format!("{at:?}, of {size} bytes, does not end within its space"));
            }
            Ok(size)
        }
    }

    /// It must be a row of objects and gaps, in which each card knows what covers its first byte.
    unsafe fn parse_old_space(&self) -> Result<Vec<RawRef>, String> {
        let (old, mut objects) = (&self.spaces.old, Vec::new());
        let mut at = old.start;
        // SAFETY: only addresses in the old space are read.
        unsafe {
            while at < old.top {
                let size = match gap_at(at) {
                    Some(size) if size == 0 || at + size > old.top => {
                        return Err(format!("{at:?}, in the old space, is neither an object nor a gap"));
                    }
                    Some(size) => size,
                    None => {
                        objects.push(RawRef::at(at));
                        let word = self.old_starts.index(RawRef::at(at)).expect("it is in the old space");
                        self.old_starts.set::<false>(word, 1);
                        self.size_at(at, old.top)?
                    }
                };
                for card in (at.align_up(CARD_SIZE).0..at.0 + size).step_by(CARD_SIZE).map(Address) {
                    if self.spaces.starts.covering(card) != RawRef::at(at) {
                        return Err(format!("the card at {card:?} does not know that {at:?} covers it"));
                    }
                }
                at = at + size;
            }
        }
        Ok(objects)
    }

    /// An island is never scanned, so it must hold no references.
    unsafe fn check_island(&self, island: &Range<Address>) -> Verdict {
        // SAFETY: the island lies in the heap, and its shape is read once it is known to have one.
        let is_array = unsafe {
            self.size_at(island.start, island.end)? == pins::size_of(island)
                && RawRef::at(island.start).shape().layout == Layout::Primitives
        };
        if is_array { Ok(()) } else { Err(format!("the island {island:?} is not one array of primitives")) }
    }

    unsafe fn check_cell(&self, object: RawRef, end: Address) -> Verdict {
        let at = object.address();
        // SAFETY: the caller passes the object of a cell, which has a prefix.
        unsafe {
            self.size_at(at, end)?;
            if prefix::is_marked(object) {
                return Err(format!("{at:?} is marked outside a collection"));
            }
            if object.shape().layout == Layout::Mirror {
                let MirrorPrefix { subject, first_static, static_references } = MirrorPrefix::of(object);
                let statics_end = at + first_static as usize + static_references as usize * REF_SIZE;
                if !self.shapes.contains(subject) || statics_end > end {
                    return Err(format!("the mirror at {at:?} has a wrong prefix"));
                }
            }
        }
        Ok(())
    }

    unsafe fn reach(&mut self, object: RawRef) -> Verdict {
        let at = object.address();
        if let Some(space) = self.nursery.iter().find(|space| space.contains(&at)) {
            if self.seen.insert(object) {
                // SAFETY: it is in a space.
                unsafe { self.size_at(at, space.end) }?;
                self.work.push(object);
            }
            return Ok(());
        }
        let is_object = self.islands.contains(&object)
            || match self.old_starts.index(object) {
                Some(word) => self.old_starts.get(word),
                None => object.is_null() || at > self.spaces.old.top && self.spaces.swept.contains(object),
            };
        if is_object { Ok(()) } else { Err(format!("{at:?} is no object of any space")) }
    }

    unsafe fn scan(&mut self, object: RawRef) -> Verdict {
        let (at, cards, old_start) = (object.address(), self.spaces.cards, self.spaces.old.start);
        let mut verdict = Ok(());
        // SAFETY: the caller passes an object, which lies in the heap with all its slots.
        unsafe {
            let is_scanned_whole = object.shape().layout != Layout::References;
            scan::all_slots(object, |slot| {
                let target: RawRef = slot.read();
                if target.is_null() || verdict.is_err() {
                    return;
                }
                let needs_card = at >= old_start && target.address() < old_start;
                verdict = if needs_card && !(cards.is_dirty(slot) || is_scanned_whole && cards.is_dirty(at)) {
                    Err(format!("{at:?} refers to a young object from a clean card"))
                } else {
                    self.reach(target).map_err(|error| format!("{error}; {at:?} holds it"))
                };
            });
        }
        verdict
    }
}
