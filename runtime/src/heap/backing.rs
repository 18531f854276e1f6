//! The memory of the objects and of their cards, which is committed as the spaces grow.
//!
//! Eden is committed as it opens, a cell as it is made, and the room for copies before each collection.

use std::io;
use std::ops::Range;

use super::cards::{CARD_SHIFT, Cards};
use super::{Spaces, mark_sweep, plab};
use crate::memory::{Address, HUGE_PAGE, LOW_ADDRESSES, Reservation, out_of_native_memory};

/// The unit of committing. Its cards fill one page.
const CHUNK: usize = HUGE_PAGE;
/// A wide load or a copy in whole vectors may reach so far past an object.
const OVERHANG: usize = 64;

pub(super) struct Backing {
    objects: Reservation,
    cards: Reservation,
    is_committed: Vec<bool>,
}

impl Backing {
    /// `size` is a multiple of a huge page.
    pub fn within(window: Range<usize>, size: usize) -> io::Result<Backing> {
        let objects = Reservation::within(window, size)?;
        let cards = Reservation::within(LOW_ADDRESSES, objects.end().0 >> CARD_SHIFT)?;
        // The first mirrors lie at the very end, and a small program should not pay a huge page for them.
        objects.prefer_huge_pages(objects.start()..objects.end() - HUGE_PAGE);
        Ok(Backing { objects, cards, is_committed: vec![false; size / CHUNK] })
    }

    pub fn addresses(&self) -> Range<Address> {
        self.objects.start()..self.objects.end()
    }

    pub fn card_addresses(&self) -> Range<Address> {
        self.cards.start()..self.cards.end()
    }

    pub fn cards(&self) -> Cards {
        Cards::at(self.cards.start())
    }

    fn chunks(&self, range: Range<Address>) -> Range<usize> {
        let start = range.start - self.objects.start();
        let end = range.end - self.objects.start();
        start / CHUNK..(end + OVERHANG).div_ceil(CHUNK).min(self.is_committed.len())
    }

    pub fn has_committed(&self, range: Range<Address>) -> bool {
        range.is_empty() || !self.is_committed[self.chunks(range)].contains(&false)
    }

    /// Lets objects be put in the range.
    pub fn commit(&mut self, range: Range<Address>) -> io::Result<()> {
        let mut chunks = self.chunks(range);
        let Some(first) = chunks.find(|&chunk| !self.is_committed[chunk]) else { return Ok(()) };
        let [start, end] = [first, chunks.end].map(|chunk| self.objects.start() + chunk * CHUNK);
        let card = |at: Address| self.cards.start() + (at.0 >> CARD_SHIFT);
        self.cards.commit(card(start)..card(end))?;
        self.objects.commit(start..end)?;
        self.is_committed[first..chunks.end].fill(true);
        Ok(())
    }
}

impl Spaces {
    pub(super) fn commit(&mut self, start: Address, bytes: usize) {
        self.backing.commit(start..start + bytes).unwrap_or_else(|error| exhausted(&error));
    }

    pub(super) fn commit_cell(&mut self, object: Address, bytes: usize) {
        self.commit(object - mark_sweep::cell_size(0), mark_sweep::cell_size(bytes));
    }

    /// Commits all that a young collection could fill.
    pub(super) fn commit_for_copies(&mut self, eden_used: usize) {
        self.commit(self.to_space.start, self.policy.survivor_room());
        let most = plab::most_taken(eden_used + self.survivors.used(), self.workers.threads);
        let most = (most + self.pins.most_added(self.old.top)).min(self.old_limit() - self.old.top);
        self.commit_for_old(most);
    }

    /// Lets the old space grow by so many bytes.
    pub(super) fn commit_for_old(&mut self, bytes: usize) {
        self.commit(self.old.top, bytes);
        self.starts.grow_to(self.old.top + bytes).unwrap_or_else(|error| exhausted(&error));
    }
}

fn exhausted(error: &io::Error) -> ! {
    out_of_native_memory("the heap", error)
}
