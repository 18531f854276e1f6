//! The barriers: what the collector must hear of when the program stores a reference or loads a weak one.
//!
//! Every such access of the heap goes through [`Barrier`]. Rust code calls it, and the compilers ask it for its
//! instructions through [`BarrierCode`].
//!
//! A young collection must find each reference from an older object to a young one, so a store dirties the card of
//! its slot. Collections come only at safepoints, and none lies within a barrier, so the order of the store and the
//! card's mark is free. Nothing marks while the program runs, so a weak load needs no work.

use std::ops::Range;
use std::sync::atomic::Ordering::{Release, SeqCst};
use std::sync::atomic::{AtomicU32, fence};

use super::cards::{CARD_SHIFT, Cards};
use crate::memory::Address;
use crate::object::RawRef;
use crate::object::raw::{self, REF_SIZE};
use crate::shared;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Barrier {
    cards: Cards,
}

/// The steps that a compiler can emit for one access. It knows the slot and the value.
pub trait BarrierCode {
    /// The store, exchange or load itself.
    fn access(&mut self);

    /// Writes `value` at `table + (slot >> shift)`. The table must begin below 2 GB.
    fn set_table_byte(&mut self, table: Address, shift: u32, value: u8);
}

/// What a compiler has proved about a store.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct StoreFacts {
    /// The value is null or a mirror.
    pub value_is_never_young: bool,
    /// No safepoint has come since the object was taken from the TLAB, or was given to [`Barrier::admit_as_new`].
    pub object_is_new: bool,
}

impl Barrier {
    /// A compiler takes no larger object for new, which bounds the work of [`Barrier::admit_as_new`].
    pub const LARGEST_NEW: usize = 1 << CARD_SHIFT;

    pub(super) fn new(cards: Cards) -> Barrier {
        Barrier { cards }
    }

    /// The write barrier itself, which has three forms: for a slot, for a range, and in machine code.
    #[inline(always)]
    unsafe fn remember(self, slot: Address) {
        // SAFETY: every caller has a slot in the heap.
        unsafe { self.cards.mark(slot) }
    }

    #[inline(always)]
    unsafe fn remember_all(self, slots: Range<Address>) {
        // SAFETY: every caller has a range in the heap.
        unsafe { self.cards.mark_range(slots) }
    }

    fn emit_remember(self, code: &mut impl BarrierCode) {
        code.set_table_byte(self.cards.table(), CARD_SHIFT, Cards::DIRTY);
    }

    /// # Safety
    /// `slot` must be a reference in the heap, and `value` current or null.
    #[inline(always)]
    pub unsafe fn store(self, slot: Address, value: RawRef) {
        // SAFETY: the caller's promise.
        unsafe {
            raw::store(slot, value);
            self.remember(slot);
        }
    }

    pub fn emit_store(self, facts: StoreFacts, code: &mut impl BarrierCode) {
        code.access();
        if !facts.value_is_never_young && !facts.object_is_new {
            self.emit_remember(code);
        }
    }

    /// Stores `value` if the slot holds `expected`, and gives what it held. It is sequentially consistent.
    ///
    /// # Safety
    /// As for [`Barrier::store`].
    #[inline]
    pub unsafe fn compare_exchange(self, slot: Address, expected: RawRef, value: RawRef) -> RawRef {
        // SAFETY: the caller's promise, and references are aligned.
        unsafe {
            self.remember(slot);
            let cell = AtomicU32::from_ptr(slot.as_ptr());
            let (Ok(held) | Err(held)) = cell.compare_exchange(expected.0, value.0, SeqCst, SeqCst);
            RawRef(held)
        }
    }

    /// The access comes last, so that nothing overwrites its result.
    pub fn emit_compare_exchange(self, code: &mut impl BarrierCode) {
        self.emit_remember(code);
        code.access();
    }

    /// Loads a reference that may not keep its object alive: a referent, a weak handle, or whatever `Unsafe` names.
    ///
    /// # Safety
    /// `slot` must hold a reference that the collector keeps current.
    #[inline(always)]
    pub unsafe fn load_weak(self, slot: Address) -> RawRef {
        // SAFETY: the caller's promise.
        unsafe { raw::load(slot) }
    }

    pub fn emit_load_weak(self, code: &mut impl BarrierCode) {
        code.access();
    }

    /// Lets `write` store references in `slots`, by any means.
    ///
    /// # Safety
    /// The slots must be references in one object. `write` must not reach a safepoint.
    #[inline(always)]
    pub unsafe fn overwrite<R>(self, slots: Range<Address>, write: impl FnOnce() -> R) -> R {
        // Bulk stores are relaxed, and must not publish an object before its header.
        fence(Release);
        let result = write();
        // SAFETY: the caller's promise.
        unsafe { self.remember_all(slots) };
        result
    }

    /// Copies `count` references. The ranges may overlap.
    ///
    /// # Safety
    /// Both must be elements of arrays, and the target must be able to hold the values.
    #[inline(always)]
    pub unsafe fn copy(self, from: Address, to: Address, count: usize) {
        let size = count * REF_SIZE;
        // SAFETY: the caller's promise.
        unsafe { self.overwrite(to..to + size, || shared::copy(from, to, size)) }
    }

    /// # Safety
    /// The slots must be elements of an array that can hold `value`, which is current or null.
    #[inline(always)]
    pub unsafe fn fill(self, slots: Range<Address>, value: RawRef) {
        let pair = u64::from(value.0) << u32::BITS | u64::from(value.0);
        fence(Release);
        // SAFETY: the caller's promise.
        unsafe {
            shared::fill(slots.start, slots.end - slots.start, pair);
            if !value.is_null() {
                self.remember_all(slots);
            }
        }
    }

    /// Copies `size` bytes of fields or elements into an object that no other code has seen.
    ///
    /// # Safety
    /// Both ranges must lie in objects, and have the same layout. The target must be new, as [`StoreFacts`] defines it.
    #[inline(always)]
    pub unsafe fn copy_into_new(self, from: Address, to: Address, size: usize) {
        // SAFETY: the caller's promise.
        unsafe { shared::copy(from, to, size) }
    }

    /// Lets part of an object that has just been made, perhaps outside the nursery, count as new until the next safepoint.
    ///
    /// # Safety
    /// `part` must lie in such an object.
    #[inline]
    pub unsafe fn admit_as_new(self, part: Range<Address>) {
        // SAFETY: the caller's promise.
        unsafe { self.remember_all(part) }
    }
}
