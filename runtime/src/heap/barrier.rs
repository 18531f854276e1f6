//! The barriers: what the collector must hear of when the program stores a reference or loads a weak one.
//!
//! Every such access of the heap goes through [`Barrier`], or through machine code that does the same with the same
//! [`Tables`]. A store tests its slot's card, and most often finds it quiet. Otherwise it dirties the card if the value is
//!
//! - young, since a young collection must find each reference from a tenured object to a young one;
//! - not marked, since the marking may have passed the slot (an *incremental update*);
//! - to be evacuated, since the slot must then be recorded.
//!
//! Cards are read and cleaned only in pauses, and no safepoint lies within a barrier. So the order of the store and the
//! card's change is free, and nothing needs a fence. The marking ends in a pause that finds nothing new in the cards, the
//! roots and the nursery, so no load has to keep anything alive. From that pause until all weak references to dead
//! objects are cleared, a weak load gives null for those. An exchange has no such filter, and the class library
//! makes none on a referent.

use std::cell::Cell;
use std::mem::offset_of;
use std::ops::Range;

// Through the parent, so that the model checker can put its own in their place.
use super::atomic::Ordering::{Relaxed, Release, SeqCst};
use super::atomic::{AtomicU32, AtomicUsize, fence};
use super::cards::CARD_SIZE;
use super::tables::{Tables, card, filter, mode};
use crate::memory::Address;
use crate::object::RawRef;
use crate::object::raw::{self, REF_SIZE};
use crate::shared;

/// One thread's barrier.
#[repr(C)]
pub struct Barrier {
    tables: Tables,
    /// How many more cards the thread may dirty before it must [report them](Barrier::take_dirtied).
    cards_left: Cell<i32>,
    /// The word that is set to all ones for that, or null.
    poll: Cell<Address>,
}

/// What a compiler has proved about a store.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct StoreFacts {
    pub value_is_null: bool,
    /// No safepoint has come since the object was taken from the TLAB, or was given to [`Barrier::admit_as_new`].
    pub object_is_new: bool,
}

impl Tables {
    /// The bits that a card needs for holding this value.
    ///
    /// # Safety
    /// It must be current or null.
    #[inline(always)]
    pub(super) unsafe fn bits_for(&self, mode: u8, value: RawRef) -> u8 {
        // SAFETY: the caller's promise, and a marking begins in a pause.
        unsafe {
            if mode == 0 {
                card::YOUNG | card::QUIET
            } else if self.is_young(value) {
                if mode & mode::WATCHING == 0 { card::YOUNG | card::QUIET } else { card::YOUNG }
            } else if mode & mode::CANDIDATES != 0 && self.is_candidate(value)
                || mode & mode::MARKING != 0 && self.is_white(value)
            {
                card::RESCAN
            } else {
                0
            }
        }
    }

    /// As [`Barrier::load_weak`].
    #[inline(always)]
    pub(super) unsafe fn load_weak(&self, slot: Address) -> RawRef {
        // SAFETY: the caller's promise.
        unsafe {
            let value = raw::load(slot);
            if self.control().filter.load(Relaxed) != filter::NONE && self.is_cleared(slot, value) {
                return RawRef::NULL;
            }
            value
        }
    }

    #[cold]
    unsafe fn is_cleared(&self, slot: Address, value: RawRef) -> bool {
        // SAFETY: the caller passes what it has loaded from the slot. Both bitmaps cover all tenured memory.
        unsafe {
            self.is_white(value)
                && (self.control().filter.load(Relaxed) == filter::ALL
                    || self.is_tenured(RawRef::at(slot)) && self.discovered.get(slot.0 / REF_SIZE))
        }
    }

    /// As [`Barrier::load_handle`].
    #[inline(always)]
    pub(super) unsafe fn load_handle(&self, cell: Address) -> RawRef {
        // SAFETY: the caller's promise.
        unsafe {
            let value = raw::load(cell);
            if self.control().filter.load(Relaxed) == filter::ALL && self.is_white(value) {
                return RawRef::NULL;
            }
            value
        }
    }
}

impl Barrier {
    /// A compiler takes no larger object for new, which bounds the work of [`Barrier::admit_as_new`].
    pub const LARGEST_NEW: usize = CARD_SIZE;
    /// Where machine code finds the count that it lowers for each card that it changes. Once that is negative, the
    /// thread must ask itself to poll.
    pub const CARDS_LEFT: usize = offset_of!(Barrier, cards_left);
    /// Seldom enough that the polls cost nothing, and often enough for the pauses of many threads.
    const CARDS_PER_REPORT: i32 = 256;

    pub(super) fn new(tables: Tables) -> Barrier {
        Barrier { tables, cards_left: Cell::new(Barrier::CARDS_PER_REPORT), poll: Cell::default() }
    }

    /// # Safety
    /// The word must stay in its place for as long as the barrier is used.
    pub(crate) unsafe fn report_through(&self, poll: &AtomicUsize) {
        self.poll.set(Address::of(poll));
    }

    #[inline]
    pub(crate) fn has_to_report(&self) -> bool {
        self.cards_left.get() < 0
    }

    /// How many cards it has dirtied since the last call.
    pub fn take_dirtied(&self) -> usize {
        self.cards_left.replace(Barrier::CARDS_PER_REPORT).abs_diff(Barrier::CARDS_PER_REPORT) as usize
    }

    #[inline(always)]
    unsafe fn remember(&self, slot: Address, value: RawRef) {
        // SAFETY: every caller has a slot in the heap, and a value that is current or null.
        unsafe {
            if self.tables.card(slot).load(Relaxed) & card::QUIET == 0 {
                self.remember_slowly(slot, value);
            }
        }
    }

    #[cold]
    unsafe fn remember_slowly(&self, slot: Address, value: RawRef) {
        // SAFETY: as for `remember`.
        unsafe { self.dirty(slot, self.tables.bits_for(self.tables.mode(), value)) }
    }

    #[inline]
    unsafe fn dirty(&self, slot: Address, bits: u8) {
        // SAFETY: the caller passes a tenured slot, and the poll word is in place if there is one.
        unsafe {
            if self.tables.dirty(slot, bits) {
                self.cards_left.update(|left| left - 1);
                if self.has_to_report() && self.poll.get() != Address::NULL {
                    AtomicUsize::from_ptr(self.poll.get().as_ptr()).store(usize::MAX, Relaxed);
                }
            }
        }
    }

    /// Follows the stores. If another thread has stored there since, its own barrier sees to its value.
    #[inline(always)]
    unsafe fn remember_all(&self, slots: Range<Address>) {
        if self.tables.is_tenured(RawRef::at(slots.start)) {
            // SAFETY: every caller has references in the heap.
            unsafe { self.remember_tenured(slots) }
        }
    }

    #[inline(never)]
    unsafe fn remember_tenured(&self, slots: Range<Address>) {
        let (mode, mut at) = (self.tables.mode(), slots.start);
        while at < slots.end {
            let end = (at + 1).align_up(CARD_SIZE).min(slots.end);
            // SAFETY: the caller passes tenured references.
            unsafe {
                if self.tables.card(at).load(Relaxed) & card::QUIET == 0 {
                    let count = if mode == 0 { 1 } else { (end - at) / REF_SIZE };
                    let bits = |index| self.tables.bits_for(mode, raw::load(at + index * REF_SIZE));
                    self.dirty(at, (0..count).fold(0, |all, index| all | bits(index)));
                }
            }
            at = end;
        }
    }

    /// # Safety
    /// `slot` must be a reference in the heap, and `value` current or null.
    #[inline(always)]
    pub unsafe fn store(&self, slot: Address, value: RawRef) {
        // SAFETY: the caller's promise.
        unsafe {
            raw::store(slot, value);
            self.remember(slot, value);
        }
    }

    /// Stores `value` if the slot holds `expected`, and gives what it held. It is sequentially consistent.
    ///
    /// # Safety
    /// As for [`Barrier::store`].
    #[inline]
    pub unsafe fn compare_exchange(&self, slot: Address, expected: RawRef, value: RawRef) -> RawRef {
        // SAFETY: the caller's promise, and references are aligned.
        unsafe {
            self.remember(slot, value);
            let cell = AtomicU32::from_ptr(slot.as_ptr());
            let (Ok(held) | Err(held)) = cell.compare_exchange(expected.0, value.0, SeqCst, SeqCst);
            RawRef(held)
        }
    }

    /// Loads a field that may not keep its object alive: a referent, or whatever `Unsafe` names.
    ///
    /// # Safety
    /// `slot` must be a reference in the heap.
    #[inline(always)]
    pub unsafe fn load_weak(&self, slot: Address) -> RawRef {
        // SAFETY: the caller's promise.
        unsafe { self.tables.load_weak(slot) }
    }

    /// Loads a root that may be weak.
    ///
    /// # Safety
    /// `cell` must hold a reference that the collector keeps current.
    #[inline(always)]
    pub unsafe fn load_handle(&self, cell: Address) -> RawRef {
        // SAFETY: the caller's promise.
        unsafe { self.tables.load_handle(cell) }
    }

    /// Lets `write` store references in `slots`, by any means.
    ///
    /// # Safety
    /// The slots must be references in one object. `write` must not reach a safepoint.
    #[inline(always)]
    pub unsafe fn overwrite<R>(&self, slots: Range<Address>, write: impl FnOnce() -> R) -> R {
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
    pub unsafe fn copy(&self, from: Address, to: Address, count: usize) {
        let size = count * REF_SIZE;
        // SAFETY: the caller's promise.
        unsafe { self.overwrite(to..to + size, || shared::copy(from, to, size)) }
    }

    /// # Safety
    /// The slots must be elements of an array that can hold `value`, which is current or null.
    #[inline(always)]
    pub unsafe fn fill(&self, slots: Range<Address>, value: RawRef) {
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
    pub unsafe fn copy_into_new(&self, from: Address, to: Address, size: usize) {
        // SAFETY: the caller's promise.
        unsafe { shared::copy(from, to, size) }
    }

    /// Lets part of an object that has just been made, perhaps outside the nursery, count as new until the next safepoint.
    ///
    /// # Safety
    /// `part` must lie in such an object.
    #[inline]
    pub unsafe fn admit_as_new(&self, part: Range<Address>) {
        if self.tables.is_tenured(RawRef::at(part.start)) {
            for at in (part.start.align_down(CARD_SIZE).0..part.end.0).step_by(CARD_SIZE) {
                // SAFETY: the caller's promise.
                unsafe { self.dirty(Address(at), card::YOUNG | card::RESCAN) };
            }
        }
    }
}
