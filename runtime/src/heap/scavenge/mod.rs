//! The young collection: copies what lives in eden and the survivor space.
//!
//! Objects are copied depth first and in the order of their fields, which is how programs tend to read them.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cards::{CARD_SIZE, Cards, ObjectStarts};
use super::copies::{self, Room, Supply, gap_at};
use super::fixed::FixedSpace;
use super::gang::Pool;
use super::pins::{self, Pins};
use super::weak::{self, Soft, Tracer};
use super::{Roots, Spaces, scan};
use crate::arch::tuning::prefetch;
use crate::memory::Address;
use crate::object::raw::{self, AGE_MASK, AGE_SHIFT, HEADER_SIZE};
use crate::object::{Layout, RawRef, Shape};

/// Stands in the shape word of an object that was copied. Its mark word then holds the copy.
const FORWARDED: u32 = 1;
/// The header of an object for whose copy some worker is finding room: forwarded, to null.
const CLAIMED: u64 = FORWARDED as u64;

/// The slots of dirty cards are gathered until there are this many, so that the waits for memory overlap.
const BATCH: usize = 24;
/// So many dirty cards in a row of the list are one piece of work.
const CARDS_AT_ONCE: usize = 64;
/// From this much listed work on, it is worth a wait to keep a slot off the list.
const DEEP: usize = 4096;

/// The address of a slot to update, unless one of the two low bits is set.
#[derive(Clone, Copy)]
struct Work(usize);

impl Work {
    const PART: usize = 1;
    const CARDS: usize = 2;

    /// An object, or of an array the part at this offset.
    #[inline(always)]
    fn part(object: RawRef, offset: usize) -> Work {
        Work((object.0 as usize) << 32 | (offset / scan::PART) << 1 | Work::PART)
    }

    /// The dirty cards from this place in their list to the next multiple of [`CARDS_AT_ONCE`].
    fn cards(first: usize) -> Work {
        Work(first << 2 | Work::CARDS)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    ByAge(Soft),
    /// Leaves the nursery empty, and references to the marking that follows. Were a finaliser made due here, that
    /// would take all that its object holds for strongly reachable.
    All,
}

/// What all workers know.
#[derive(Clone, Copy)]
struct Plan<'a> {
    /// The first reference that is collected, and how many follow.
    from: (u32, u32),
    /// As it was at the start.
    old: (Address, Address),
    old_limit: Address,
    pins: &'a Pins,
    tenure: Tenure,
    tenure_age: u32,
    cards: Cards,
    dirty: &'a [Address],
    starts: &'a ObjectStarts,
    fixed: &'a FixedSpace,
}

/// With `SHARED`, others copy at the same time.
struct Scavenger<'a, const SHARED: bool> {
    plan: Plan<'a>,
    survivors: Room,
    old: Room,
    /// The bytes that were left free before pinned arrays.
    gaps: usize,
    /// More of those two.
    supplies: Option<&'a [Supply; 2]>,
    work: Vec<Work>,
    discovered: Vec<RawRef>,
}

/// What is collected, and whether that leaves the spare survivor space for copies. Eden lies between the survivor
/// spaces, so that one range will do.
fn from_space(spaces: &Spaces) -> (Range<Address>, bool) {
    let Spaces { eden, survivors, spare, old, .. } = spaces;
    let (from, to) = match spare.start < eden.start {
        true => (eden.start..old.start, spare.start..eden.start),
        false => (survivors.start..eden.end, eden.end..old.start),
    };
    match pins::within(&spaces.pins.young, to.clone()) {
        [] => (from, true),
        _ => (from.start.min(to.start)..old.start, false),
    }
}

/// # Safety
/// As for [`super::Heap::collect`].
pub unsafe fn run(spaces: &mut Spaces, eden_used: usize, roots: &mut dyn Roots, tenure: Tenure) {
    let (from, has_spare) = from_space(spaces);
    let islands = pins::within(spaces.pins.arrays(), from.clone()).to_vec();
    let mut dirty = Vec::new();
    // SAFETY: the world is stopped; the old space is a row of objects, and the roots are objects or null.
    unsafe {
        spaces.cards.take_dirty(spaces.old.start..spaces.old.top, &mut dirty);
        for area in spaces.fixed.areas() {
            spaces.cards.take_dirty(area.range(), &mut dirty);
        }
        // A pinned array is its own copy until the end. It holds no references, so it needs no scan.
        let forward_to_itself = |array: RawRef| (array, header(array).swap(forwarding(array), Relaxed));
        let headers = Vec::from_iter(islands.iter().map(|array| forward_to_itself(RawRef::at(array.start))));
        let plan = Plan {
            from: (RawRef::at(from.start).0, RawRef::at(from.end).0 - RawRef::at(from.start).0),
            old: (spaces.old.start, spaces.old.top),
            old_limit: spaces.old_limit(),
            pins: &spaces.pins,
            tenure,
            tenure_age: if tenure == Tenure::All || !has_spare { 0 } else { spaces.policy.tenure_age() },
            cards: spaces.cards,
            dirty: &dirty,
            starts: &spaces.starts,
            fixed: &spaces.fixed,
        };
        let mut gc = Scavenger::<false>::new(plan, None);
        gc.survivors =
            Room { top: spaces.spare.start, end: spaces.spare.start + spaces.policy.survivor_room() };
        gc.old = spaces.pins.room_from(spaces.old.top, plan.old_limit);
        // The old space has room for the nursery, but perhaps not before an island or for the gaps that workers leave.
        let nursery = eden_used + spaces.survivors.used() + spaces.pins.young_bytes();
        let most_taken = copies::most_taken(nursery, spaces.gang.threads);
        let patience = if most_taken <= gc.old.end - gc.old.top { spaces.gang.patience } else { usize::MAX };
        let mut visit = |root: &mut RawRef| {
            if gc.is_collected(*root) {
                let (copy, shape) = gc.evacuate(*root);
                gc.work.extend(shape.map(|_| Work::part(copy, 0)));
                *root = copy;
            }
        };
        spaces.pending.iter_mut().for_each(&mut visit);
        roots.strong(&mut visit);
        roots.of_classes(&mut visit);
        gc.work.extend((0..dirty.len()).step_by(CARDS_AT_ONCE).rev().map(Work::cards));
        if !gc.drain(patience) {
            let (pool, supplies) =
                (Pool::new(std::mem::take(&mut gc.work)), [gc.survivors, gc.old].map(Supply::of));
            let stint = spaces.gang.stint();
            let discovered =
                spaces.gang.run(|| Scavenger::<true>::new(plan, Some(&supplies)).serve(&pool, stint));
            gc.discovered.extend(discovered.concat());
            [gc.survivors, gc.old] = supplies.each_ref().map(Supply::rest);
        }
        spaces.pending.extend(weak::process(&mut gc, roots));
        (spaces.old.top, spaces.spare.top) = (gc.old.top, gc.survivors.top);
        spaces.pins.gaps += gc.gaps;
        headers.into_iter().for_each(|(array, own)| header(array).store(own, Relaxed));
    }
    spaces.pins.young = islands;
    spaces.pins.old.retain(|island| island.start >= spaces.old.top);
    spaces.old_peak = spaces.old_peak.max(spaces.old.top);
    spaces.survivors.top = spaces.survivors.start;
    std::mem::swap(&mut spaces.survivors, &mut spaces.spare);
}

/// The header of an object that is collected: its shape or [`FORWARDED`], and above that its mark or its copy.
#[inline(always)]
unsafe fn header<'a>(object: RawRef) -> &'a AtomicU64 {
    // SAFETY: the caller passes an object, or what is left of one that was copied.
    unsafe { AtomicU64::from_ptr(object.address().as_ptr()) }
}

#[inline(always)]
fn forwarding(copy: RawRef) -> u64 {
    u64::from(copy.0) << 32 | u64::from(FORWARDED)
}

#[inline(always)]
fn copy_in(header: u64) -> Option<RawRef> {
    (header as u32 == FORWARDED).then_some(RawRef((header >> 32) as u32))
}

#[inline(always)]
unsafe fn forwarded(object: RawRef) -> Option<RawRef> {
    // SAFETY: the caller's promise, as for `header`.
    copy_in(unsafe { header(object) }.load(Relaxed)).filter(|copy| !copy.is_null())
}

/// The copy of an object that another worker has claimed.
#[cold]
unsafe fn await_copy(object: RawRef) -> RawRef {
    loop {
        // SAFETY: the caller's promise, as for `header`.
        if let Some(copy) = unsafe { forwarded(object) } {
            return copy;
        }
        std::thread::yield_now();
    }
}

impl<'a, const SHARED: bool> Scavenger<'a, SHARED> {
    fn new(plan: Plan<'a>, supplies: Option<&'a [Supply; 2]>) -> Self {
        let (survivors, old, discovered) = Default::default();
        Scavenger { plan, survivors, old, gaps: 0, supplies, work: Vec::with_capacity(1024), discovered }
    }

    /// Gives the references that it has discovered.
    unsafe fn serve(mut self, pool: &Pool<Work>, stint: usize) -> Vec<RawRef> {
        // SAFETY: the pool has only what workers have listed, and the room is ours.
        unsafe {
            pool.serve(|bundle| {
                self.work.extend(bundle);
                while !self.drain(stint) {
                    pool.share(&mut self.work);
                }
            });
            self.old.close(self.plan.starts);
        }
        self.discovered
    }

    #[inline(always)]
    fn is_collected(&self, object: RawRef) -> bool {
        object.0.wrapping_sub(self.plan.from.0) < self.plan.from.1
    }

    /// Gives the copy, and its shape if this call has made it. Only then may the caller read the copy.
    #[inline(always)]
    unsafe fn evacuate(&mut self, object: RawRef) -> (RawRef, Option<&'static Shape>) {
        let (from, starts, supplies) = (object.address(), self.plan.starts, self.supplies.filter(|_| SHARED));
        // SAFETY: the object is collected, and the old space has room for it. Only its header can change.
        unsafe {
            let before = header(object).load(Relaxed);
            if let Some(copy) = copy_in(before) {
                return (if SHARED && copy.is_null() { await_copy(object) } else { copy }, None);
            }
            // Only the worker that claims the object takes room for it, which bounds what they all take.
            if SHARED && header(object).compare_exchange(before, CLAIMED, Relaxed, Relaxed).is_err() {
                return (await_copy(object), None);
            }
            let shape = Shape::from_word(before as u32);
            let is_array = matches!(shape.layout, Layout::Primitives | Layout::References);
            let size =
                if is_array { shape.array_size(object.length()) } else { shape.instance_size as usize };
            let young = match ((before >> 32) as u32 & AGE_MASK) >> AGE_SHIFT < self.plan.tenure_age {
                true => self.survivors.take(size).or_else(|| self.more_survivor_room(size, &supplies?[0])),
                false => None,
            };
            let to = young
                .or_else(|| self.old.take(size))
                .or_else(|| self.old.take_more(size, &supplies?[1], |room| room.close(starts)))
                .or_else(|| self.old_room_behind_islands(size));
            let to = to.expect("the old space has room for the whole nursery");
            let copy = RawRef::at(to);
            header(object).store(forwarding(copy), Relaxed);
            copy_fields(from, to, size);
            to.write(before + (u64::from(young.is_some()) << (32 + AGE_SHIFT)));
            if young.is_none() {
                starts.record(to, size);
            }
            (copy, Some(shape))
        }
    }

    #[inline(always)]
    fn more_survivor_room(&mut self, size: usize, supply: &Supply) -> Option<Address> {
        let found = self.survivors.take_more(size, supply, drop);
        // The space is full, or as good as that.
        if found.is_none() && size <= CARD_SIZE {
            self.plan.tenure_age = 0;
        }
        found
    }

    #[cold]
    unsafe fn old_room_behind_islands(&mut self, size: usize) -> Option<Address> {
        assert!(!SHARED, "workers start only if all fits before the first island");
        loop {
            // SAFETY: one thread copies, and its room came from the pins.
            self.gaps +=
                unsafe { self.plan.pins.pass(&mut self.old, self.plan.old_limit, self.plan.starts) }?;
            if let Some(at) = self.old.take(size) {
                return Some(at);
            }
        }
    }

    /// Lists a slot if it needs updating.
    #[inline(always)]
    unsafe fn visit(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field of an object.
        unsafe {
            let object: RawRef = raw::load(slot);
            if !self.is_collected(object) {
                return;
            }
            // The links that lead back along a long list would fill the stack.
            if self.work.len() >= DEEP
                && let Some(copy) = forwarded(object)
            {
                return self.write(slot, copy);
            }
            prefetch(object.address());
            self.work.push(Work(slot.0));
        }
    }

    /// As [`Scavenger::visit`], for an object whose turn is some way off. What it holds was most often made
    /// just before or after it.
    #[inline(always)]
    unsafe fn visit_early(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field of an object.
        unsafe {
            let object: RawRef = raw::load(slot);
            if self.is_collected(object) {
                for distance in [0, -64, 64, 128] {
                    prefetch(object.address().offset(distance));
                }
                self.work.push(Work(slot.0));
            }
        }
    }

    #[inline(never)]
    unsafe fn scan_cards(&mut self, first: usize) {
        let Plan { dirty, old, starts, fixed, .. } = self.plan;
        let (end, below) = ((first + 1).next_multiple_of(CARDS_AT_ONCE).min(dirty.len()), self.work.len());
        for (index, &card) in (first..end).zip(&dirty[first..end]) {
            if self.work.len() - below >= BATCH {
                return self.work.insert(below, Work::cards(index));
            }
            // SAFETY: these are objects that overlap the card. One that lies on two is scanned twice, to no harm.
            unsafe {
                let mut scan = |object| {
                    scan::slots_near(
                        object,
                        card..card + CARD_SIZE,
                        #[inline(always)]
                        |slot| self.visit_early(slot),
                    )
                };
                if card >= old.1 {
                    fixed.overlapping(card..card + CARD_SIZE).for_each(scan);
                    continue;
                }
                let mut at = starts.covering(card).address();
                while at < old.1.min(card + CARD_SIZE) {
                    at = at
                        + gap_at(at).unwrap_or_else(|| {
                            scan(RawRef::at(at));
                            RawRef::at(at).size()
                        });
                }
            }
        }
    }

    /// Says whether so many steps were enough.
    #[inline(never)]
    unsafe fn drain(&mut self, steps: usize) -> bool {
        // SAFETY: only slots of objects, finished copies and dirty cards are listed.
        unsafe {
            for _ in 0..steps {
                let Some(Work(work)) = self.work.pop() else { return true };
                if work & (Work::PART | Work::CARDS) != 0 {
                    match work & Work::PART {
                        0 => self.scan_cards(work >> 2),
                        _ => self
                            .scan_part(RawRef((work >> 32) as u32), (work as u32 >> 1) as usize * scan::PART),
                    }
                    continue;
                }
                let (slot, object) = (Address(work), raw::load(Address(work)));
                if !self.is_collected(object) {
                    continue;
                }
                let (copy, shape) = self.evacuate(object);
                self.write(slot, copy);
                let Some(shape) = shape else { continue };
                match shape.layout {
                    Layout::Primitives => {}
                    Layout::Instance => {
                        for &offset in shape.references.iter().rev() {
                            self.visit(copy.address() + offset as usize);
                        }
                    }
                    _ => self.scan_part(copy, 0),
                }
            }
        }
        self.work.is_empty()
    }

    #[inline(never)]
    unsafe fn scan_part(&mut self, object: RawRef, offset: usize) {
        // SAFETY: the caller passes a finished copy.
        unsafe {
            if scan::has_more(object, offset) {
                self.work.push(Work::part(object, offset + scan::PART));
            }
            let referent = scan::strong_slots(
                object,
                offset,
                #[inline(always)]
                |slot| self.visit_early(slot),
            );
            let Some(slot) = referent else { return };
            if let Tenure::ByAge(soft) = self.plan.tenure
                && self.is_collected(slot.read())
                && weak::is_weak_now(object, soft)
            {
                self.discovered.push(object);
            } else {
                self.visit(slot);
            }
        }
    }
}

/// Most objects are too small to be worth a call to `memcpy`.
#[inline(always)]
unsafe fn copy_fields(from: Address, to: Address, size: usize) {
    let (from, to, size) = (from + HEADER_SIZE, to + HEADER_SIZE, size - HEADER_SIZE);
    // SAFETY: the caller passes two separate ranges; two overlapping moves cover any size up to twice theirs.
    unsafe {
        macro_rules! ends {
            ($width:literal) => {{
                let copy = |at: usize| (to + at).write((from + at).read::<[u64; $width / 8]>());
                copy(0);
                copy(size - $width);
            }};
        }
        match size {
            16..=32 => ends!(16),
            33..=64 => ends!(32),
            8..16 => ends!(8),
            ..8 => {}
            _ => std::ptr::copy_nonoverlapping(from.as_ptr::<u8>(), to.as_ptr(), size),
        }
    }
}

impl<const SHARED: bool> Tracer for Scavenger<'_, SHARED> {
    unsafe fn reached(&self, object: RawRef) -> Option<RawRef> {
        // SAFETY: the caller passes an object.
        if self.is_collected(object) { unsafe { forwarded(object) } } else { Some(object) }
    }

    unsafe fn trace_from(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field.
        unsafe {
            self.visit(slot);
            self.drain(usize::MAX);
        }
    }

    #[inline(always)]
    unsafe fn write(&mut self, slot: Address, value: RawRef) {
        // SAFETY: the caller passes a reference field, which is in the heap.
        unsafe {
            raw::store(slot, value);
            if value.address() < self.plan.old.0 && slot >= self.plan.old.0 {
                self.plan.cards.mark(slot);
            }
        }
    }

    fn discovered(&mut self) -> &mut Vec<RawRef> {
        &mut self.discovered
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heap::{Heap, MIN_HEAP, Tlab};

    #[test]
    fn a_worker_waits_for_the_copy_of_a_claimed_object() {
        let heap = Heap::new(MIN_HEAP, false).unwrap();
        let object = RawRef::at(heap.allocate(&Tlab::default(), HEADER_SIZE).unwrap());
        let spaces = &*heap.spaces.lock();
        let copy = RawRef::at(spaces.old.start);
        let plan = Plan {
            from: (object.0, 1),
            old: (spaces.old.start, spaces.old.top),
            old_limit: spaces.old_limit(),
            pins: &spaces.pins,
            tenure: Tenure::All,
            tenure_age: 0,
            cards: spaces.cards,
            dirty: &[],
            starts: &spaces.starts,
            fixed: &spaces.fixed,
        };
        // SAFETY: the header was just taken, and nothing else of a claimed object is read.
        unsafe {
            let header = header(object);
            header.store(CLAIMED, Relaxed);
            std::thread::scope(|scope| {
                let worker = scope.spawn(|| Scavenger::<true>::new(plan, None).evacuate(object).0);
                std::thread::sleep(std::time::Duration::from_millis(50));
                header.store(forwarding(copy), Relaxed);
                assert_eq!(worker.join().unwrap(), copy);
            });
        }
    }
}
