//! The full collection: marks, sweeps the large-object and non-moving spaces, and slides the old space together.
//!
//! Sliding keeps the objects' order. New addresses follow from the mark bitmap alone, so one pass both updates an
//! object's references and moves it. The old space is cut into parts, which the workers take in rising order.
//!
//! It is right because objects only move down. So a part's target overlaps only itself and earlier parts, and it waits
//! until those have moved. They have all been begun, and the first of them waits for none, so there is no deadlock.

mod forwarding;
mod mark;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::cards::CARD_SIZE;
use super::starts::{NewStarts, ObjectStarts, bits_of};
use super::weak::SoftPolicy;
use super::{Roots, Spaces, pins, scan};
use crate::arch::tuning::{call_with_fast_bit_count, prefetch};
use crate::memory::{self, Address, KB};
use crate::object::{Layout, RawRef};
use forwarding::Forwarding;

/// A part is updated and then moved, while it is still in the cache.
const PART: usize = 128 * KB;
/// About how many bytes of sliding count as one of [`Workers::serial_steps`](super::Workers::serial_steps).
const STEP: usize = 256;

/// # Safety
/// As for [`super::Heap::collect`]. The nursery must hold only pinned arrays, and no cycle may be under way.
pub unsafe fn run(spaces: &mut Spaces, roots: &mut dyn Roots, soft: SoftPolicy) {
    let (space, marks, starts) = (spaces.old.start..spaces.old.top(), spaces.tables.marks, spaces.starts);
    let pinned = pins::within(spaces.pins.arrays(), space.clone()).to_vec();
    // SAFETY: the caller's promise. Once the marking is complete, each task has objects or elements of its own.
    unsafe {
        mark::run(spaces, roots, soft);
        pinned.iter().for_each(|array| marks.clear(bits_of(array.clone())));
        let forwarding = Forwarding::of(space.clone(), marks, &pinned, &starts.only_marked(marks));
        spaces.update_roots(roots, &mut |root| forwarding.apply(root));
        spaces.swept.begin_sweep();
        while spaces.swept.sweep_step(&spaces.tables, &starts).is_some() {}

        // The swept objects stay, but their references change. A large array is updated in windows of a part's size.
        let windows = |object: RawRef| {
            let size = if object.shape().layout == Layout::References { object.size() } else { 1 };
            (0..size).step_by(PART).map(move |offset| (object, object.address() + offset))
        };
        let swept: Vec<_> = spaces.swept.objects().flat_map(windows).collect();
        let parts = Part::all(space.clone(), &starts.only_marked(marks), &forwarding);
        starts.forget(space);
        let task = |index: usize| match swept.get(index) {
            Some(&(object, start)) => {
                scan::slots_near(object, start..start + PART, |slot| forwarding.apply(&mut *slot.as_ptr()))
            }
            None => {
                let (parts, forwarding) = (&parts[..=index - swept.len()], &forwarding);
                call_with_fast_bit_count!(slide(parts: &[Part], forwarding: &Forwarding, starts: ObjectStarts))
            }
        };
        let steps = spaces.tenured() / STEP;
        spaces.crew.run_tasks(swept.len() + parts.len(), steps, task);

        let (mut top, mut gaps) = (forwarding.end(), Vec::new());
        for (index, array) in pinned.iter().enumerate() {
            starts.record(array.start, pins::size_of(array));
            gaps.push(forwarding.detours.get(index).map_or(top, |detour| detour.gap)..array.start);
            top = top.max(array.end);
        }
        spaces.old.refill(top, &gaps);
        spaces.unmark_all();
    }
}

/// Consecutive objects of the old space, which end up next to each other. So each detour begins a part.
struct Part {
    source: Range<Address>,
    target: Address,
    has_moved: AtomicBool,
}

impl Part {
    /// `live` must show only the marked objects.
    unsafe fn all(space: Range<Address>, live: &ObjectStarts, forwarding: &Forwarding) -> Vec<Part> {
        const { assert!(PART.is_multiple_of(CARD_SIZE)) };
        // SAFETY: the range lies in the old space.
        let first_in =
            |at: usize| unsafe { live.within(Address(at)..space.end.min(Address(at + PART))) }.next();
        let firsts = (space.start.0..space.end.0).step_by(PART).filter_map(first_in);
        let firsts = firsts.chain(forwarding.detours.iter().map(|detour| detour.first));
        let mut starts = Vec::from_iter(firsts.map(RawRef::address));
        starts.sort();
        starts.dedup();
        let part = |(&start, end): (&Address, Address)| {
            let mut first = RawRef::at(start);
            forwarding.apply(&mut first);
            Part { source: start..end, target: first.address(), has_moved: AtomicBool::new(false) }
        };
        starts.iter().zip(starts.iter().copied().skip(1).chain([space.end])).map(part).collect()
    }
}

/// Updates and moves the last part. All the others have been begun.
#[inline(always)]
unsafe fn slide(parts: &[Part], forwarding: &Forwarding, starts: ObjectStarts) {
    let (part, earlier) = parts.split_last().expect("there is a part");
    let (mut top, mut starts) = (part.target, NewStarts::of(starts));
    // SAFETY: objects move down and in order, once all that was in their way has moved.
    unsafe {
        for Range { start: mut at, end } in forwarding.stretches(part.source.clone()) {
            while at < end {
                prefetch(at + KB);
                let object = RawRef::at(at);
                let size = object.size();
                scan::all_slots(
                    object,
                    #[inline(always)]
                    |slot| forwarding.apply(&mut *slot.as_ptr()),
                );
                starts.add(top, size);
                at = at + size;
                top = top + size;
            }
        }
        starts.publish();
        let in_the_way = &earlier[earlier.partition_point(|other| other.source.end <= part.target)..];
        for other in in_the_way.iter().take_while(|other| other.source.start < top) {
            while !other.has_moved.load(Ordering::Acquire) {
                std::thread::yield_now();
            }
        }
        top = part.target;
        for stretch in forwarding.stretches(part.source.clone()) {
            if stretch.start != top {
                memory::copy(stretch.start, top, stretch.end - stretch.start);
            }
            top = top + (stretch.end - stretch.start);
        }
    }
    part.has_moved.store(true, Ordering::Release);
}
