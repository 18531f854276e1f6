//! The memory of the objects and of their tables, which is committed as the spaces grow.
//!
//! Eden is committed as it opens, a cell as it is made, and the room for copies before each collection. The bitmaps wait
//! for the first pause, so a program that never collects has none.

use std::io;
use std::ops::Range;

use super::bitmap::Bitmap;
use super::starts::ObjectStarts;
use super::tables::{BLOCK_SHIFT, CARD_SHIFT, REGION_SHIFT, Tables, card};
use super::{Spaces, mark_sweep, old};
use crate::memory::{self, Address, HUGE_PAGE, LOW_ADDRESSES, PAGE, Reservation, out_of_native_memory};
use crate::object::RawRef;

/// The unit of committing. Its cards fill one page.
const CHUNK: usize = HUGE_PAGE;
/// A wide load or a copy in whole vectors may reach so far past an object.
const OVERHANG: usize = 64;

/// The tables that cover only tenured memory.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Starts,
    Marks,
    Discovered,
    Covering,
}

impl Side {
    const ALL: [Side; 4] = [Side::Starts, Side::Marks, Side::Discovered, Side::Covering];

    /// It has a byte for so many bytes of the heap, as a power of two.
    fn shift(self) -> u32 {
        match self {
            Side::Starts | Side::Marks => 6,
            Side::Discovered => 5,
            Side::Covering => BLOCK_SHIFT - 2,
        }
    }
}

pub(super) struct Backing {
    objects: Reservation,
    first_tenured: Address,
    /// The control page, the regions' states, the summary and the cards.
    low: Reservation,
    cards: Address,
    /// The [`Side`] tables, one after the other.
    sides: Reservation,
    has_sides: bool,
    /// Up to here, the old space's bitmaps may have huge pages.
    huge_sides_end: Address,
    is_committed: Vec<bool>,
}

impl Backing {
    /// The sizes are multiples of a huge page.
    pub fn within(window: Range<usize>, size: usize, nursery: usize) -> io::Result<Backing> {
        let objects = Reservation::within(window, size)?;
        let whole = Backing::summary_offset(objects.end()) + (objects.end().0 >> BLOCK_SHIFT);
        let whole = whole.next_multiple_of(PAGE);
        let low = Reservation::within(LOW_ADDRESSES, whole + (objects.end().0 >> CARD_SHIFT))?;
        low.commit(low.start()..low.start() + whole)?;
        let sides = Reservation::anywhere(Backing::sizes(size - nursery).iter().sum::<usize>() + HUGE_PAGE)?;
        // The first mirrors lie at the very end, and a small program should not pay a huge page for them.
        objects.prefer_huge_pages(objects.start()..objects.end() - HUGE_PAGE);
        Ok(Backing {
            first_tenured: objects.start() + nursery,
            objects,
            cards: low.start() + whole,
            low,
            sides,
            has_sides: false,
            huge_sides_end: Address::NULL,
            is_committed: vec![false; size / CHUNK],
        })
    }

    fn summary_offset(end: Address) -> usize {
        PAGE + (end.0 >> REGION_SHIFT).next_multiple_of(PAGE)
    }

    fn sizes(tenured: usize) -> [usize; 4] {
        Side::ALL.map(|side| (tenured >> side.shift()).next_multiple_of(HUGE_PAGE))
    }

    /// Where the entry for `at` lies. For an address below the tenured spaces, it only serves as a base.
    fn entry(&self, side: Side, at: Address) -> Address {
        let before: usize =
            Backing::sizes(self.objects.end() - self.first_tenured)[..side as usize].iter().sum();
        let first = self.sides.start().align_up(HUGE_PAGE) + before + (at.0 >> side.shift());
        Address(first.0.wrapping_sub(self.first_tenured.0 >> side.shift()))
    }

    pub fn addresses(&self) -> Range<Address> {
        self.objects.start()..self.objects.end()
    }

    pub fn table_addresses(&self) -> [Range<Address>; 2] {
        [&self.low, &self.sides].map(|tables| tables.start()..tables.end())
    }

    pub fn tables(&self) -> Tables {
        Tables {
            cards: self.cards,
            summary: self.low.start() + Backing::summary_offset(self.objects.end()),
            control: self.low.start(),
            regions: self.low.start() + PAGE,
            marks: Bitmap(self.entry(Side::Marks, Address::NULL)),
            discovered: Bitmap(self.entry(Side::Discovered, Address::NULL)),
            first_tenured: RawRef::at(self.first_tenured),
        }
    }

    pub fn starts(&self) -> ObjectStarts {
        ObjectStarts::new(
            Bitmap(self.entry(Side::Starts, Address::NULL)),
            self.entry(Side::Covering, Address::NULL),
        )
    }

    fn chunks(&self, range: Range<Address>) -> Range<usize> {
        let start = range.start - self.objects.start();
        let end = range.end - self.objects.start();
        start / CHUNK..(end + OVERHANG).div_ceil(CHUNK).min(self.is_committed.len())
    }

    fn chunk(&self, index: usize) -> Address {
        self.objects.start() + index * CHUNK
    }

    pub fn has_committed(&self, range: Range<Address>) -> bool {
        range.is_empty() || !self.is_committed[self.chunks(range)].contains(&false)
    }

    /// The parts of the range that are committed.
    pub fn committed_parts(&self, range: Range<Address>) -> Vec<Range<Address>> {
        let (mut next, mut parts) = (self.chunks(range.clone()).start, Vec::new());
        for run in self.is_committed[self.chunks(range.clone())].chunk_by(|one, other| one == other) {
            let part = self.chunk(next).max(range.start)..self.chunk(next + run.len()).min(range.end);
            parts.extend((run[0] && !part.is_empty()).then_some(part));
            next += run.len();
        }
        parts
    }

    /// The first stretch of committed, tenured memory from `at` on, up to so many bytes of it.
    pub fn next_committed(&self, at: Address, most: usize) -> Option<Range<Address>> {
        let from = (at.max(self.first_tenured) - self.objects.start()) / CHUNK;
        let first = from + self.is_committed[from..].iter().position(|&is_committed| is_committed)?;
        let rest = self.is_committed[first..].iter().take(most.div_ceil(CHUNK));
        Some(self.chunk(first)..self.chunk(first + rest.take_while(|&&is_committed| is_committed).count()))
    }

    /// Lets objects be put in the range.
    pub fn commit(&mut self, range: Range<Address>) -> io::Result<()> {
        let mut chunks = self.chunks(range);
        let Some(first) = chunks.find(|&chunk| !self.is_committed[chunk]) else { return Ok(()) };
        let [start, end] = [first, chunks.end].map(|chunk| self.chunk(chunk));
        let card = |at: Address| self.cards + (at.0 >> CARD_SHIFT);
        self.low.commit(card(start)..card(end))?;
        self.objects.commit(start..end)?;
        let border = self.first_tenured.clamp(start, end);
        // SAFETY: no thread has an object there yet, or else finds the same value.
        unsafe {
            crate::shared::fill(card(start), card(border) - card(start), u64::from_ne_bytes([card::QUIET; 8]))
        };
        if self.has_sides {
            self.commit_sides(border..end)?;
        }
        self.is_committed[first..chunks.end].fill(true);
        Ok(())
    }

    fn commit_sides(&self, tenured: Range<Address>) -> io::Result<()> {
        if tenured.is_empty() {
            return Ok(());
        }
        let commit = |side| self.sides.commit(self.entry(side, tenured.start)..self.entry(side, tenured.end));
        Side::ALL.into_iter().try_for_each(commit)
    }

    /// Marking reads its bitmap at random, and would miss the TLB as often as for the objects. A small old space should
    /// not pay a huge page for that.
    fn prefer_huge_sides(&mut self, old_top: Address) -> io::Result<()> {
        let covered = HUGE_PAGE << Side::Marks.shift();
        if old_top - self.first_tenured < covered || old_top <= self.huge_sides_end {
            return Ok(());
        }
        let end = self.first_tenured + (old_top - self.first_tenured).next_multiple_of(covered);
        for side in [Side::Starts, Side::Marks] {
            let part = self.entry(side, self.huge_sides_end.max(self.first_tenured))..self.entry(side, end);
            self.sides.commit(part.clone())?;
            self.sides.prefer_huge_pages(part);
        }
        self.huge_sides_end = end;
        Ok(())
    }

    /// From now on, the side tables are committed with their memory.
    pub fn add_sides(&mut self) {
        let mut at = self.first_tenured;
        while !self.has_sides
            && let Some(stretch) = self.next_committed(at, usize::MAX)
        {
            at = stretch.end;
            self.commit_sides(stretch).unwrap_or_else(|error| exhausted(&error));
        }
        self.has_sides = true;
    }

    /// Zeroes the part of a table that stands for committed, tenured memory, and gives its pages back.
    ///
    /// # Safety
    /// There must have been a pause, and no other thread may write that part.
    pub unsafe fn release(&self, side: Side, tenured: Range<Address>) {
        // SAFETY: the caller's promise.
        unsafe { memory::release(self.entry(side, tenured.start)..self.entry(side, tenured.end)) }
    }

    /// Gives back the pages of the tables that are zero, since they stand for this free memory alone.
    ///
    /// # Safety
    /// As for [`Backing::release`], and the memory must hold no object.
    pub unsafe fn release_tables_of(&self, free: Range<Address>) {
        let pages = |start: Address, end: Address| start.align_up(PAGE)..end.align_down(PAGE);
        let starts = pages(self.entry(Side::Starts, free.start), self.entry(Side::Starts, free.end));
        let cards = pages(
            self.cards + free.start.0.div_ceil(1 << CARD_SHIFT),
            self.cards + (free.end.0 >> CARD_SHIFT),
        );
        for part in [starts, cards].into_iter().filter(|part| !part.is_empty()) {
            // SAFETY: the caller's promise. A clean card is right for free memory.
            unsafe { memory::release(part) };
        }
    }
}

impl Spaces {
    pub(super) fn commit(&mut self, start: Address, bytes: usize) {
        self.backing.commit(start..start + bytes).unwrap_or_else(|error| exhausted(&error));
    }

    pub(super) fn commit_cell(&mut self, object: Address, bytes: usize) {
        self.commit(object - mark_sweep::cell_size(0), mark_sweep::cell_size(bytes));
    }

    /// Commits all that a young collection could fill with copies of so many bytes.
    pub(super) fn commit_for_copies(&mut self, bytes: usize) {
        self.commit(self.to_space.start, self.policy.survivor_room());
        let most = old::most_taken(bytes, self.crew.workers.threads);
        let most = most.min(self.old_limit() - self.old.top());
        self.backing.prefer_huge_sides(self.old.top() + most).unwrap_or_else(|error| exhausted(&error));
        self.commit(self.old.top(), most);
    }
}

fn exhausted(error: &io::Error) -> ! {
    out_of_native_memory("the heap", error)
}
