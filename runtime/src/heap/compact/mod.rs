//! The full collection: marks, sweeps the fixed space, and slides the old space together.
//!
//! The others slide past a pinned array while they fit before it. The first that does not makes a *detour*.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::cards::{CARD_SIZE, ObjectStarts};
use super::copies::gap_at;
use super::gang::Gang;
use super::live_words::LiveWords;
use super::weak::Soft;
use super::{Roots, Spaces, mark, pins, scan};
use crate::arch::tuning::{call_with_fast_bit_count, prefetch};
use crate::memory::{self, Address, HUGE_PAGE, KB};
use crate::object::raw::OBJECT_ALIGNMENT;
use crate::object::{Layout, RawRef};

/// A region is updated and then moved, while it is still in the cache.
const REGION: usize = 128 * KB;
/// About how many bytes count as one of a gang's steps.
const STEP: usize = 64;

/// # Safety
/// As for [`super::Heap::collect`], and the nursery must hold only pinned arrays.
pub unsafe fn run(spaces: &mut Spaces, roots: &mut dyn Roots, soft: Soft) {
    // SAFETY: the caller's promise.
    let mut live = unsafe {
        spaces.pins.join_old_space(&mut spaces.old, &spaces.starts);
        mark::run(spaces, roots, soft)
    };
    let pinned = pins::within(spaces.pins.arrays(), spaces.old.start..spaces.old.top).to_vec();
    pinned.iter().for_each(|array| live.clear(array));
    // SAFETY: nothing has moved yet, and the classes of the dead are still loaded.
    let moves = unsafe { Moves::of(&live, &pinned, &spaces.starts) };
    spaces.update_roots(roots, &mut |root| moves.apply(root));

    // SAFETY: marking is complete. Each task has objects or elements of its own.
    unsafe {
        spaces.fixed.sweep();
        let gang = if spaces.tenured() / STEP > spaces.gang.patience { spaces.gang } else { Gang::ALONE };
        let windows = |object: RawRef| {
            let size = if object.shape().layout == Layout::References { object.size() } else { 1 };
            (0..size).step_by(REGION).map(move |offset| (object, object.address() + offset))
        };
        let fixed: Vec<_> = spaces.fixed.objects().flat_map(windows).collect();
        let regions = Region::all(spaces, &moves);
        let task = |index: usize| match fixed.get(index) {
            Some(&(object, start)) => {
                scan::slots_near(object, start..start + REGION, |slot| moves.apply(&mut *slot.as_ptr()))
            }
            None => {
                let regions = &regions[..=index - fixed.len()];
                let (moves, starts) = (&moves, &spaces.starts);
                call_with_fast_bit_count!(slide(regions: &[Region], moves: &Moves, starts: &ObjectStarts))
            }
        };
        gang.share_out(fixed.len() + regions.len(), task);
        spaces.pins.gaps = 0;
        for (detour, array) in moves.detours.iter().zip(&pinned) {
            pins::join(detour.gap..array.start, array, &spaces.starts);
            spaces.pins.gaps += array.start - detour.gap;
        }
        spaces.pins.old = pinned[moves.detours.len()..].to_vec();
        // A large object may be made in what is left behind. Releasing part of a huge page would split it.
        for free in spaces.pins.around(moves.end()..spaces.old.top) {
            let unused = free.start.align_up(HUGE_PAGE).min(free.end);
            free.start.fill(0, unused - free.start);
            memory::release(unused..free.end);
        }
    }
    spaces.old.top = moves.end();
}

/// Where each live object of the old space goes.
struct Moves<'a> {
    live: &'a LiveWords,
    /// The words before this one are all live, so their objects stay.
    first_gap: u32,
    /// Where the first live word of each block of bits goes, and then where the last one ends.
    block_starts: Vec<u32>,
    /// Those count as dead, so that they take no room among the others.
    pinned: &'a [Range<Address>],
    /// One for each of the first pinned arrays. The other arrays lie behind all that lives.
    detours: Vec<Detour>,
}

struct Detour {
    /// The first object that goes behind the array.
    first: RawRef,
    /// How many words higher it and its followers go than with nothing pinned.
    shift: u32,
    /// Where the memory begins that stays free before the array.
    gap: Address,
}

impl<'a> Moves<'a> {
    /// # Safety
    /// The old space must still be the row of objects that was marked.
    unsafe fn of(live: &'a LiveWords, pinned: &'a [Range<Address>], starts: &ObjectStarts) -> Moves<'a> {
        let mut next = live.first;
        let after = (0..live.count.div_ceil(64) as usize).map(|block| {
            next += live.block(block).count_ones();
            next
        });
        let mut moves = Moves {
            live,
            first_gap: live.first + live.next_dead(0, live.count as usize) as u32,
            block_starts: [live.first].into_iter().chain(after).collect(),
            pinned,
            detours: Vec::new(),
        };
        for array in pinned {
            let shift = moves.last_shift();
            // SAFETY: the caller's promise.
            let Some(first) =
                (unsafe { moves.object_packed_over(RawRef::at(array.start).0 - shift, starts) })
            else {
                break;
            };
            let packed = moves.packed(first);
            let (gap, shift) = (RawRef(packed + shift).address(), RawRef::at(array.end).0 - packed);
            moves.detours.push(Detour { first, shift, gap });
        }
        moves
    }

    /// The live object that would cover `word` with nothing pinned.
    unsafe fn object_packed_over(&self, word: u32, starts: &ObjectStarts) -> Option<RawRef> {
        const { assert!(64 * OBJECT_ALIGNMENT == CARD_SIZE) };
        let block = self.block_starts.partition_point(|&start| start <= word) - 1;
        if block + 1 == self.block_starts.len() {
            return None;
        }
        // SAFETY: the old space is a row of objects and gaps, and one in this block's card is the answer.
        unsafe {
            let mut object = starts.covering(RawRef(self.live.first).address() + block * CARD_SIZE);
            loop {
                let words =
                    (gap_at(object.address()).unwrap_or_else(|| object.size()) / OBJECT_ALIGNMENT) as u32;
                if self.live.get((object.0 - self.live.first) as usize) && self.packed(object) + words > word
                {
                    return Some(object);
                }
                object.0 += words;
            }
        }
    }

    fn last_shift(&self) -> u32 {
        self.detours.last().map_or(0, |detour| detour.shift)
    }

    fn end(&self) -> Address {
        RawRef(self.block_starts.last().expect("the first is always there") + self.last_shift()).address()
    }

    /// Where a live object would go with nothing pinned.
    #[inline(always)]
    fn packed(&self, object: RawRef) -> u32 {
        let index = (object.0 - self.live.first) as usize;
        let before = self.live.block(index / 64) & ((1 << (index % 64)) - 1);
        self.block_starts[index / 64] + before.count_ones()
    }

    #[cold]
    fn target_among_pins(&self, object: RawRef, packed: u32) -> RawRef {
        if self.pinned.binary_search_by_key(&object.address(), |array| array.start).is_ok() {
            return object;
        }
        let taken = &self.detours[..self.detours.partition_point(|detour| detour.first.0 <= object.0)];
        RawRef(packed + taken.last().map_or(0, |detour| detour.shift))
    }

    #[inline(always)]
    fn apply(&self, reference: &mut RawRef) {
        let live = self.live;
        if (self.first_gap..live.first + live.count).contains(&reference.0) {
            let packed = self.packed(*reference);
            *reference = if self.pinned.is_empty() {
                RawRef(packed)
            } else {
                self.target_among_pins(*reference, packed)
            };
        }
    }

    /// The stretches of live objects in a range that begins with one, and does not end in one.
    #[inline(always)]
    fn stretches(&self, range: Range<Address>) -> impl Iterator<Item = Range<Address>> {
        let (live, base) = (self.live, RawRef(self.live.first).address());
        let (mut index, end) =
            ((range.start - base) / OBJECT_ALIGNMENT, (range.end - base) / OBJECT_ALIGNMENT);
        std::iter::from_fn(move || {
            let first = (index < end).then(|| live.next(index))?.filter(|&first| first < end)?;
            index = live.next_dead(first, end);
            Some(base + first * OBJECT_ALIGNMENT..base + index * OBJECT_ALIGNMENT)
        })
    }
}

/// Whole objects of the old space, which stay together: a detour begins a region.
struct Region {
    source: Range<Address>,
    target: Address,
    has_moved: AtomicBool,
}

impl Region {
    unsafe fn all(spaces: &Spaces, moves: &Moves) -> Vec<Region> {
        const { assert!(REGION.is_multiple_of(CARD_SIZE)) };
        let (live, base) = (moves.live, spaces.old.start);
        let (mut starts, mut offset) = (Vec::new(), 0);
        while let Some(word) = live.next(offset / OBJECT_ALIGNMENT) {
            let at = base + word * OBJECT_ALIGNMENT;
            let start = match at == base + offset {
                // SAFETY: the table knows the object that covers a card's first word.
                true => unsafe { spaces.starts.covering(at) }.address(),
                // A live word that follows a dead one begins an object.
                false => at,
            };
            starts.push(start);
            offset = (at - base + 1).next_multiple_of(REGION);
        }
        starts.extend(moves.detours.iter().map(|detour| detour.first.address()));
        starts.sort();
        starts.dedup();
        let region = |(&start, end): (&Address, Address)| {
            let mut first = RawRef::at(start);
            moves.apply(&mut first);
            Region { source: start..end, target: first.address(), has_moved: AtomicBool::new(false) }
        };
        starts.iter().zip(starts.iter().copied().skip(1).chain([spaces.old.top])).map(region).collect()
    }
}

/// Updates and moves the last region. All the others have been begun.
#[inline(always)]
unsafe fn slide(regions: &[Region], moves: &Moves, starts: &ObjectStarts) {
    let (region, earlier) = regions.split_last().expect("there is a region");
    let mut top = region.target;
    // SAFETY: objects move down and in order, once all that was in their way has moved.
    unsafe {
        for Range { start: mut at, end } in moves.stretches(region.source.clone()) {
            while at < end {
                prefetch(at + KB);
                let (object, size) = (RawRef::at(at), RawRef::at(at).size());
                scan::all_slots(
                    object,
                    #[inline(always)]
                    |slot| moves.apply(&mut *slot.as_ptr()),
                );
                starts.record(top, size);
                (at, top) = (at + size, top + size);
            }
        }
        let in_the_way = &earlier[earlier.partition_point(|other| other.source.end <= region.target)..];
        for other in in_the_way.iter().take_while(|other| other.source.start < top) {
            while !other.has_moved.load(Ordering::Acquire) {
                std::thread::yield_now();
            }
        }
        top = region.target;
        for stretch in moves.stretches(region.source.clone()) {
            if stretch.start != top {
                memory::copy(stretch.start, top, stretch.end - stretch.start);
            }
            top = top + (stretch.end - stretch.start);
        }
    }
    region.has_moved.store(true, Ordering::Release);
}
