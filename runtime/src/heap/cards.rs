//! Reading and cleaning the card table, which is the remembered set of the young collection.
//!
//! A store dirties the card of its slot. Only the summary is searched, so the time goes with the dirty cards.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::tables::{BLOCK_SHIFT, CARD_SHIFT, Tables};
use crate::arch::tuning::prefetch;
use crate::memory::Address;

pub(super) const CARD_SIZE: usize = 1 << CARD_SHIFT;
pub(super) const BLOCK_SIZE: usize = 1 << BLOCK_SHIFT;
/// The bytes of a table that are tested at once, which are also the cards of a block.
const LINE: usize = BLOCK_SIZE / CARD_SIZE;
/// How many blocks ahead their cards are prefetched.
const AHEAD: usize = 8;

/// Shows and zeroes each byte of a line that is not zero, with its index.
#[inline(always)]
unsafe fn take_bytes(line: Address, mut visit: impl FnMut(usize, u8)) {
    // SAFETY: the caller passes an aligned line that nobody else uses.
    let words = unsafe { &mut *line.as_ptr::<[u64; LINE / 8]>() };
    if words.iter().fold(0, |all, word| all | word) == 0 {
        return;
    }
    for (index, word) in std::mem::take(words).into_iter().enumerate() {
        let mut rest = u64::from_le(word);
        while rest != 0 {
            let shift = rest.trailing_zeros() & !7;
            visit(8 * index + shift as usize / 8, (rest >> shift) as u8);
            rest &= !(0xff << shift);
        }
    }
}

impl Tables {
    /// Cleans the dirty cards in and around a tenured range, and shows the first address and the bits of each.
    ///
    /// # Safety
    /// The world must be stopped.
    pub(super) unsafe fn take_dirty(&self, range: Range<Address>, mut visit: impl FnMut(Address, u8)) {
        let mut blocks = Vec::new();
        // SAFETY: the summary has whole lines. The nursery has no entry in it, and a block that has one is committed.
        unsafe {
            for first in (range.start.align_down(LINE * BLOCK_SIZE).0..range.end.0).step_by(LINE * BLOCK_SIZE)
            {
                let line = Address::of(self.summary(Address(first)));
                take_bytes(line, |index, _| blocks.push(Address(first) + index * BLOCK_SIZE));
            }
            for (index, &block) in blocks.iter().enumerate() {
                if let Some(&later) = blocks.get(index + AHEAD) {
                    prefetch(Address::of(self.card(later)));
                }
                take_bytes(Address::of(self.card(block)), |index, bits| {
                    visit(block + index * CARD_SIZE, bits)
                });
            }
        }
    }

    /// The bits of a card that the next pause will see.
    ///
    /// # Safety
    /// `at` must be in the heap's committed memory.
    pub(super) unsafe fn pending_bits(&self, at: Address) -> u8 {
        // SAFETY: the caller's promise.
        unsafe { if self.summary(at).load(Relaxed) == 0 { 0 } else { self.card(at).load(Relaxed) } }
    }
}
