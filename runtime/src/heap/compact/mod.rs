//! The full collection: marks, sweeps the large-object and non-moving spaces, and slides the old space together.
//!
//! Sliding keeps the objects' order. New addresses follow from the mark bitmap alone, so one pass both updates an
//! object's references and moves it. The old space is cut into regions, which the workers take in rising order.
//!
//! It is right because objects only move down. So a region's target overlaps only itself and earlier regions, and it waits
//! until those have moved. They have all been begun, and the first of them waits for none, so there is no deadlock.

mod forwarding;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::cards::{CARD_SIZE, ObjectStarts};
use super::weak::SoftPolicy;
use super::workers::Workers;
use super::{Roots, Spaces, mark, pins, scan};
use crate::arch::tuning::{call_with_fast_bit_count, prefetch};
use crate::memory::{self, Address, HUGE_PAGE, KB};
use crate::object::raw::OBJECT_ALIGNMENT;
use crate::object::{Layout, RawRef};
use forwarding::Forwarding;

/// A region is updated and then moved, while it is still in the cache.
const REGION: usize = 128 * KB;
/// About how many bytes of sliding count as one of [`Workers::serial_steps`].
const STEP: usize = 64;

/// # Safety
/// As for [`super::Heap::collect`], and the nursery must hold only pinned arrays.
pub unsafe fn run(spaces: &mut Spaces, roots: &mut dyn Roots, soft: SoftPolicy) {
    // SAFETY: the caller's promise.
    let mut live = unsafe {
        spaces.pins.join_old_space(&mut spaces.old, &spaces.starts);
        mark::run(spaces, roots, soft)
    };
    let pinned = pins::within(spaces.pins.arrays(), spaces.old.start..spaces.old.top).to_vec();
    for array in &pinned {
        live.clear(array);
    }
    // SAFETY: nothing has moved yet, and the classes of the dead are still loaded.
    let forwarding = unsafe { Forwarding::of(&live, &pinned, &spaces.starts) };
    spaces.update_roots(roots, &mut |root| forwarding.apply(root));

    // SAFETY: marking is complete. Each task has objects or elements of its own.
    unsafe {
        spaces.swept.sweep();
        let workers = if spaces.tenured() / STEP > spaces.workers.serial_steps {
            spaces.workers
        } else {
            Workers::ALONE
        };
        // The swept objects stay, but their references change. A large array is updated in windows of a region's size.
        let windows = |object: RawRef| {
            let size = if object.shape().layout == Layout::References { object.size() } else { 1 };
            (0..size).step_by(REGION).map(move |offset| (object, object.address() + offset))
        };
        let swept: Vec<_> = spaces.swept.objects().flat_map(windows).collect();
        let regions = Region::all(spaces, &forwarding);
        let task = |index: usize| match swept.get(index) {
            Some(&(object, start)) => {
                scan::slots_near(object, start..start + REGION, |slot| forwarding.apply(&mut *slot.as_ptr()))
            }
            None => {
                let regions = &regions[..=index - swept.len()];
                let (forwarding, starts) = (&forwarding, &spaces.starts);
                call_with_fast_bit_count!(slide(regions: &[Region], forwarding: &Forwarding, starts: &ObjectStarts))
            }
        };
        workers.run_tasks(swept.len() + regions.len(), task);
        spaces.pins.gaps = 0;
        for (detour, array) in forwarding.detours.iter().zip(&pinned) {
            pins::join(detour.gap..array.start, array, &spaces.starts);
            spaces.pins.gaps += array.start - detour.gap;
        }
        spaces.pins.old = pinned[forwarding.detours.len()..].to_vec();
        // A large object may be made in what is left behind. Releasing part of a huge page would split it.
        for free in spaces.pins.around(forwarding.end()..spaces.old.top) {
            let unused = free.start.align_up(HUGE_PAGE).min(free.end);
            free.start.fill(0, unused - free.start);
            memory::release(unused..free.end);
        }
    }
    spaces.old.top = forwarding.end();
}

/// Consecutive objects of the old space, which end up next to each other. So each detour begins a region.
struct Region {
    source: Range<Address>,
    target: Address,
    has_moved: AtomicBool,
}

impl Region {
    unsafe fn all(spaces: &Spaces, forwarding: &Forwarding) -> Vec<Region> {
        const { assert!(REGION.is_multiple_of(CARD_SIZE)) };
        let live = forwarding.live;
        let base = spaces.old.start;
        let mut starts = Vec::new();
        let mut offset = 0;
        while let Some(word) = live.next(offset / OBJECT_ALIGNMENT) {
            let at = base + word * OBJECT_ALIGNMENT;
            let start = if at == base + offset {
                // SAFETY: the table knows the object that covers a card's first word.
                unsafe { spaces.starts.covering(at) }.address()
            } else {
                // A live word that follows a dead one begins an object.
                at
            };
            starts.push(start);
            offset = (at - base + 1).next_multiple_of(REGION);
        }
        starts.extend(forwarding.detours.iter().map(|detour| detour.first.address()));
        starts.sort();
        starts.dedup();
        let region = |(&start, end): (&Address, Address)| {
            let mut first = RawRef::at(start);
            forwarding.apply(&mut first);
            Region { source: start..end, target: first.address(), has_moved: AtomicBool::new(false) }
        };
        starts.iter().zip(starts.iter().copied().skip(1).chain([spaces.old.top])).map(region).collect()
    }
}

/// Updates and moves the last region. All the others have been begun.
#[inline(always)]
unsafe fn slide(regions: &[Region], forwarding: &Forwarding, starts: &ObjectStarts) {
    let (region, earlier) = regions.split_last().expect("there is a region");
    let mut top = region.target;
    // SAFETY: objects move down and in order, once all that was in their way has moved.
    unsafe {
        for Range { start: mut at, end } in forwarding.stretches(region.source.clone()) {
            while at < end {
                prefetch(at + KB);
                let object = RawRef::at(at);
                let size = object.size();
                scan::all_slots(
                    object,
                    #[inline(always)]
                    |slot| forwarding.apply(&mut *slot.as_ptr()),
                );
                starts.record(top, size);
                at = at + size;
                top = top + size;
            }
        }
        let in_the_way = &earlier[earlier.partition_point(|other| other.source.end <= region.target)..];
        for other in in_the_way.iter().take_while(|other| other.source.start < top) {
            while !other.has_moved.load(Ordering::Acquire) {
                std::thread::yield_now();
            }
        }
        top = region.target;
        for stretch in forwarding.stretches(region.source.clone()) {
            if stretch.start != top {
                memory::copy(stretch.start, top, stretch.end - stretch.start);
            }
            top = top + (stretch.end - stretch.start);
        }
    }
    region.has_moved.store(true, Ordering::Release);
}
