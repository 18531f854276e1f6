//! Checks all tenured objects that are not known to be dead, since a young collection takes them as live, and the young
//! ones that are reached.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Verdict;
use super::cycle::Backlog;
use crate::heap::cards::CARD_SIZE;
use crate::heap::eden::Eden;
use crate::heap::old::{REGION, Region};
use crate::heap::starts::{ObjectStarts, bits_of};
use crate::heap::{MirrorPrefix, Phase, Roots, Spaces, pins, scan};
use crate::memory::Address;
use crate::object::raw::REF_SIZE;
use crate::object::{Layout, RawRef, ShapeSpace};

struct Objects<'a> {
    spaces: &'a Spaces,
    shapes: &'a ShapeSpace,
    /// It passes over the dead.
    starts: ObjectStarts,
    backlog: Backlog<'a>,
    nursery: [Range<Address>; 2],
    islands: FxHashSet<RawRef>,
    /// The young objects that have been reached, and those of them that are yet to be scanned.
    seen: FxHashSet<RawRef>,
    work: Vec<RawRef>,
}

/// # Safety
/// The world must be stopped, and the spaces lie in the heap's memory.
pub unsafe fn check(spaces: &Spaces, eden: &Eden, roots: &mut dyn Roots, shapes: &ShapeSpace) -> Verdict {
    let has_dead = spaces.cycle.phase.has_dead();
    let mut objects = Objects {
        spaces,
        shapes,
        starts: if has_dead { spaces.starts.only_marked(spaces.tables.marks) } else { spaces.starts },
        backlog: Backlog::of(spaces),
        nursery: [eden.filled(), spaces.survivors.start..spaces.survivors.top],
        islands: spaces.pins.islands.iter().map(|island| RawRef::at(island.start)).collect(),
        seen: FxHashSet::default(),
        work: Vec::new(),
    };
    // SAFETY: an object is scanned only once it is known to have a shape and to lie in a space.
    unsafe {
        let mut tenured = objects.check_old_space()?;
        for (object, end) in
            spaces.swept.cells().filter(|&(object, _)| !has_dead || !spaces.tables.is_white(object))
        {
            objects.check_cell(object, end)?;
            tenured.push(object);
        }
        spaces.pins.islands.iter().try_for_each(|island| objects.check_island(island))?;
        objects.check_roots(roots)?;
        tenured.into_iter().try_for_each(|object| objects.scan(object))?;
        while let Some(object) = objects.work.pop() {
            objects.scan(object)?;
        }
    }
    Ok(())
}

impl Objects<'_> {
    unsafe fn check_roots(&mut self, roots: &mut dyn Roots) -> Verdict {
        let Spaces { pending, handles, tables, cycle, .. } = self.spaces;
        let (mut held, mut cells) = (vec![*pending], Vec::new());
        roots.strong(&mut |root| held.push(*root));
        // SAFETY: the world is stopped, and an array is read once it has been reached.
        unsafe {
            let pinned = roots.pinned();
            if let Some(array) = pinned.iter().find(|array| !held.contains(array) || array.is_null()) {
                return Err(format!("{:?} is pinned, but is no root", array.address()));
            }
            roots.weak(&mut |root| held.push(*root));
            for table in handles.all() {
                let is_cleared = |object| {
                    cycle.phase == Phase::Clearing
                        && !std::ptr::eq(table, &handles.strong)
                        && tables.is_white(object)
                };
                table.visit(&mut |cell| {
                    cells.extend((!is_cleared(*cell)).then_some((Address::of(cell), *cell)))
                });
                for (cell, object) in cells.drain(..) {
                    held.push(object);
                    if !table.is_watched(cell) {
                        self.backlog.check_cell(cell, object)?;
                    }
                }
            }
            held.into_iter()
                .try_for_each(|root| self.reach(root))
                .map_err(|error| format!("{error}; a root holds it"))?;
            match pinned.iter().find(|array| array.shape().layout != Layout::Primitives) {
                Some(array) => Err(format!("{:?} is pinned, but is no array of primitives", array.address())),
                None => Ok(()),
            }
        }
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

    /// Each card that it reaches into must find it, and it must be marked whole or not at all.
    unsafe fn check_tables(&self, memory: Range<Address>, marked: Range<Address>) -> Verdict {
        let (at, Spaces { tables, cycle, old, .. }) = (memory.start, self.spaces);
        // SAFETY: the caller passes a tenured object.
        unsafe {
            if !self.starts.contains(RawRef::at(at)) {
                return Err(format!("{at:?} is not among the starts"));
            }
            let cards = ((at + 1).align_up(CARD_SIZE).0..memory.end.0).step_by(CARD_SIZE).map(Address);
            if let Some(card) = cards
                .into_iter()
                .find(|&card| self.starts.reaching_into(card, old.top()) != Some(RawRef::at(at)))
            {
                return Err(format!("the card at {card:?} does not find {at:?}, which reaches into it"));
            }
            let is_marked = cycle.phase.allocates_black() && !tables.is_white(RawRef::at(at));
            if cycle.phase != Phase::Unmarking && tables.marks.find(bits_of(marked), !is_marked).is_some() {
                return Err(format!("{at:?} is marked in part, or outside a cycle"));
            }
        }
        Ok(())
    }

    /// Its objects and its free memory must be disjoint, and each region must know its bytes.
    unsafe fn check_old_space(&self) -> Result<Vec<RawRef>, String> {
        let (old, mut parts, mut objects) = (&self.spaces.old, Vec::new(), Vec::new());
        let mut used = vec![0; (old.top() - old.start).div_ceil(REGION)];
        // SAFETY: only addresses in the old space are read.
        unsafe {
            for object in self.starts.within(old.start..old.top()) {
                let memory =
                    object.address()..object.address() + self.size_at(object.address(), old.top())?;
                self.check_tables(memory.clone(), memory.clone())?;
                for region in (memory.start.align_down(REGION).0..memory.end.0).step_by(REGION).map(Address) {
                    used[(region - old.start) / REGION] +=
                        memory.end.min(region + REGION) - memory.start.max(region);
                }
                parts.push(memory);
                objects.push(object);
            }
        }
        parts.extend(old.free_memory());
        parts.push(old.top()..old.top());
        parts.sort_by_key(|part| part.start);
        if let Some(pair) = parts.windows(2).find(|pair| pair[0].end > pair[1].start) {
            return Err(format!("{:?} and {:?} overlap in the old space", pair[0], pair[1]));
        }
        let counted = (0..used.len()).map(|index| old.used_in(Region::of(old.start + index * REGION)));
        if !self.spaces.cycle.phase.has_dead()
            && (!counted.eq(used.iter().copied()) || old.used() != used.iter().sum())
        {
            return Err(format!("the old space has miscounted its bytes, as {}", old.used()));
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
            self.check_tables(at..at + self.size_at(at, end)?, at..RawRef(object.0 + 1).address())?;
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
        let (at, old) = (object.address(), &self.spaces.old);
        if let Some(space) = self.nursery.iter().find(|space| space.contains(&at)) {
            if self.seen.insert(object) {
                // SAFETY: it is in a space.
                unsafe { self.size_at(at, space.end) }?;
                self.work.push(object);
            }
            return Ok(());
        }
        let is_tenured =
            (old.start..old.top()).contains(&at) || at > old.top() && self.spaces.swept.contains(object);
        // SAFETY: it is asked only of tenured memory.
        let is_object = is_tenured && unsafe { self.starts.contains(object) };
        if object.is_null() || self.islands.contains(&object) || is_object {
            return Ok(());
        }
        Err(format!("{at:?} is no object of any space, or is dead"))
    }

    unsafe fn scan(&mut self, object: RawRef) -> Verdict {
        let mut verdict = Ok(());
        // SAFETY: the caller passes an object, which lies in the heap with all its slots.
        unsafe {
            scan::all_slots(
                object,
                #[inline(always)]
                |slot| {
                    if slot.read::<u32>() != RawRef::NULL.0 && verdict.is_ok() {
                        verdict = self.check_slot(object, slot);
                    }
                },
            );
        }
        verdict
    }

    /// Most slots of large arrays are null, so their loop is kept small.
    #[inline(never)]
    unsafe fn check_slot(&mut self, object: RawRef, slot: Address) -> Verdict {
        let (tables, is_clearing) = (self.spaces.tables, self.spaces.cycle.phase == Phase::Clearing);
        // SAFETY: the caller passes an object and one of its slots.
        unsafe {
            let target: RawRef = slot.read();
            if is_clearing && self.backlog.is_discovered(object, slot) && tables.is_white(target) {
                return Ok(());
            }
            self.reach(target).map_err(|error| format!("{error}; {:?} holds it", object.address()))?;
            if tables.is_tenured(object) { self.backlog.check_slot(object, slot, target) } else { Ok(()) }
        }
    }
}
