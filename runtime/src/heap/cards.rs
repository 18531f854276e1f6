//! The card table, which is the young collection's remembered set, and the way from a card to its objects.
//!
//! A store of a reference into an array dirties the card of the element. A store into any other object
//! may dirty any card that the object overlaps, since such objects are scanned whole.

use std::io;
use std::ops::Range;

use crate::memory::{Address, Growing, Reservation};
use crate::object::{RawRef, raw};

pub(super) const CARD_SHIFT: u32 = 9;
pub(super) const CARD_SIZE: usize = 1 << CARD_SHIFT;

/// One byte for each card, counted from address zero. The table itself lies below 2 GB.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Cards(Address);

impl Cards {
    pub const DIRTY: u8 = 1;

    pub fn at(table: Address) -> Cards {
        Cards(table)
    }

    pub fn table(self) -> Address {
        self.0
    }

    #[inline(always)]
    fn card(self, at: Address) -> Address {
        self.0 + (at.0 >> CARD_SHIFT)
    }

    /// # Safety
    /// `at` must be in the heap.
    #[inline(always)]
    pub unsafe fn mark(self, at: Address) {
        // SAFETY: the table covers the heap.
        unsafe { raw::store(self.card(at), Cards::DIRTY) }
    }

    /// # Safety
    /// `range` must be in the heap.
    #[inline]
    pub unsafe fn mark_range(self, range: Range<Address>) {
        // SAFETY: the caller's promise.
        unsafe { self.set_range(range, Cards::DIRTY) }
    }

    #[inline]
    unsafe fn set_range(self, range: Range<Address>, state: u8) {
        if !range.is_empty() {
            let (first, last) = (self.card(range.start), self.card(range.end - 1));
            // SAFETY: the table covers the heap.
            unsafe { crate::shared::fill(first, last - first + 1, u64::from_ne_bytes([state; 8])) }
        }
    }

    pub unsafe fn is_dirty(self, at: Address) -> bool {
        // SAFETY: the table covers the heap.
        unsafe { self.card(at).read::<u8>() != 0 }
    }

    /// Cleans the cards that overlap `range`, and lists the first address of each that was dirty.
    pub unsafe fn take_dirty(self, range: Range<Address>, dirty: &mut Vec<Address>) {
        let mut at = range.start.align_down(CARD_SIZE);
        while at < range.end {
            let card = self.card(at);
            // SAFETY: the table covers the heap, and is a whole number of pages long.
            unsafe {
                // Most cards are clean, so they are skipped by the cache line and by the word.
                if card.0.is_multiple_of(64)
                    && card.read::<[u64; 8]>().iter().fold(0, |all, word| all | word) == 0
                {
                    at = at + 64 * CARD_SIZE;
                    continue;
                }
                if card.0.is_multiple_of(8) && card.read::<u64>() == 0 {
                    at = at + 8 * CARD_SIZE;
                    continue;
                }
                if card.read::<u8>() != 0 {
                    card.write(0u8);
                    dirty.push(at);
                }
            }
            at = at + CARD_SIZE;
        }
    }
}

/// The crossing map: for each card of the old space, the object or gap that covers its first byte.
pub(super) struct ObjectStarts {
    space: Address,
    table: Growing,
}

impl ObjectStarts {
    pub fn new(space: Range<Address>) -> io::Result<ObjectStarts> {
        let table = Reservation::anywhere((space.end - space.start) / CARD_SIZE * size_of::<RawRef>())?;
        Ok(ObjectStarts { space: space.start, table: Growing::over(table) })
    }

    pub fn addresses(&self) -> Range<Address> {
        self.table.addresses()
    }

    /// Lets objects be recorded that end by `end`.
    pub fn grow_to(&mut self, end: Address) -> io::Result<()> {
        self.table.grow_to(self.entry(end.align_up(CARD_SIZE)))
    }

    #[inline(always)]
    fn entry(&self, at: Address) -> Address {
        self.table.addresses().start + (at - self.space) / CARD_SIZE * size_of::<RawRef>()
    }

    #[inline(always)]
    pub unsafe fn record(&self, object: Address, size: usize) {
        let mut card = object.align_up(CARD_SIZE);
        while card < object + size {
            // SAFETY: the object is in the space that the table covers.
            unsafe { self.entry(card).write(RawRef::at(object)) };
            card = card + CARD_SIZE;
        }
    }

    pub unsafe fn covering(&self, card: Address) -> RawRef {
        // SAFETY: the card is in the space that the table covers.
        unsafe { self.entry(card).read() }
    }
}
