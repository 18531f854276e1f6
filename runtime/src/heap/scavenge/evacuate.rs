//! Copying one object, to the survivor space or to the old space.

use std::sync::atomic::Ordering::Relaxed;

use super::Scavenger;
use super::forwarding::{CLAIMED, await_copy, copy_in, forwarding_to, header};
use crate::heap::cards::CARD_SIZE;
use crate::heap::plab::PlabSource;
use crate::memory::{Address, KB};
use crate::object::raw::{AGE_MASK, AGE_SHIFT, HEADER_SIZE};
use crate::object::{Layout, RawRef, Shape};

/// During a marking, a longer array of references is promoted at once, since the marker can only take over tenured ones.
const LONG_ARRAY: usize = 64 * KB;

impl<const SHARED: bool> Scavenger<'_, '_, SHARED> {
    /// Gives the copy, and its shape if this call has made it. Only then may the caller read the copy.
    #[inline(always)]
    pub(super) unsafe fn evacuate(&mut self, object: RawRef) -> (RawRef, Option<&'static Shape>) {
        let from = object.address();
        let source = if SHARED { self.source } else { None };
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
            let age = ((before >> 32) as u32 & AGE_MASK) >> AGE_SHIFT;
            let is_for_marker =
                size > LONG_ARRAY && self.plan.is_marking && shape.layout == Layout::References;
            let young = if age < self.plan.tenure_age && self.is_in_nursery(object) && !is_for_marker {
                self.survivors.take(size).or_else(|| self.refill_survivor_plab(size, source?))
            } else {
                None
            };
            let to = young.unwrap_or_else(|| self.old.take(size));
            let copy = RawRef::at(to);
            header(object).store(forwarding_to(copy), Relaxed);
            copy_fields(from, to, size);
            // A copy in the survivor space is one collection older.
            to.write(before + (u64::from(young.is_some()) << (32 + AGE_SHIFT)));
            if self.plan.is_marking {
                shape.mark_in_use_by(copy);
            }
            (copy, Some(shape))
        }
    }

    #[inline(always)]
    fn refill_survivor_plab(&mut self, size: usize, source: &PlabSource) -> Option<Address> {
        let found = self.survivors.refill_and_take(size, source);
        // If not even a small object fits, this worker promotes all the rest.
        if found.is_none() && size <= CARD_SIZE {
            self.plan.tenure_age = 0;
        }
        found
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heap::old::Promotion;
    use crate::heap::scavenge::{Plan, Tenure};
    use crate::heap::{Addresses, Heap, MIN_HEAP, Tlab};

    #[test]
    fn a_worker_waits_for_the_copy_of_a_claimed_object() {
        let heap = Heap::new(MIN_HEAP, Addresses::usual(MIN_HEAP), false).unwrap();
        let object = RawRef::at(heap.allocate(&Tlab::default(), HEADER_SIZE).unwrap());
        let spaces = &mut *heap.spaces.lock();
        let (copy, tables, starts) = (RawRef::at(spaces.old.start), spaces.tables, spaces.starts);
        let (plan, limit) = (Plan::of(spaces, Tenure::All), spaces.old_limit());
        let space = (&mut spaces.old).into();
        let promotion = Promotion { space, limit, is_exact: true, is_black: false, tables, starts };
        // SAFETY: the header was just taken, and nothing else of a claimed object is read.
        unsafe {
            let header = header(object);
            header.store(CLAIMED, Relaxed);
            std::thread::scope(|scope| {
                let worker =
                    scope.spawn(|| Scavenger::<true>::new(plan, &promotion, None).evacuate(object).0);
                std::thread::sleep(std::time::Duration::from_millis(50));
                header.store(forwarding_to(copy), Relaxed);
                assert_eq!(worker.join().unwrap(), copy);
            });
        }
    }
}
