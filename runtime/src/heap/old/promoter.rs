//! How one worker of a young collection finds old memory for its copies.
//!
//! It bump-allocates in its current hole, so that a structure stays together, and otherwise takes the best fit. It fetches
//! holes from the space in batches, and returns what it has left at its end.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::OldSpace;
use super::holes::{Bin, BinSet, Holes, LARGEST_EXACT};
use crate::arch::tuning::prefetch;
use crate::heap::plab::{PLAB_SIZE, Plab};
use crate::heap::starts::{NewStarts, ObjectStarts, bits_of};
use crate::heap::tables::{Tables, region};
use crate::memory::Address;

/// A batch ends at so many holes, or at the bytes of a PLAB.
const BATCH: usize = 64;
/// A worker that has had to drop so many holes fetches no more, or it might go through all of them in one pause.
const MOST_DROPPED: usize = 1 << 15;
/// A larger object that misses the current hole gets one of its own while smaller holes wait. Otherwise its small
/// neighbours would follow it into the large holes, and leave the small ones empty.
const SMALL_OBJECT: usize = 64;

/// The most by which so many workers raise the top for copies of so many bytes. A worker takes a PLAB only when what is
/// left of its others is too small for a small object, and a PLAB that lies across two regions leaves two such ends.
pub fn most_taken(bytes: usize, workers: usize) -> usize {
    (bytes / (PLAB_SIZE - 2 * LARGEST_EXACT) + workers + 2) * PLAB_SIZE
}

/// What the workers of one young collection share.
pub struct Promotion<'a> {
    pub space: Mutex<&'a mut OldSpace>,
    pub limit: Address,
    /// There are too few addresses for PLABs, so one worker takes just what each object needs.
    pub is_exact: bool,
    /// The copies are to be marked.
    pub is_black: bool,
    pub tables: Tables,
    pub starts: ObjectStarts,
}

pub struct Promoter<'a, 'b> {
    promotion: &'a Promotion<'b>,
    current: Plab,
    /// Where the copies in the current hole begin.
    first: Address,
    holes: Holes,
    /// The space's bins, as they were when it last looked.
    available: BinSet,
    dropped: usize,
    filled: Vec<Range<Address>>,
    starts: NewStarts,
}

impl<'a, 'b> Promoter<'a, 'b> {
    pub fn new(promotion: &'a Promotion<'b>) -> Self {
        Promoter {
            promotion,
            current: Plab::default(),
            first: Address::NULL,
            holes: Holes::default(),
            available: promotion.space.lock().holes.filled,
            dropped: 0,
            filled: Vec::new(),
            starts: NewStarts::of(promotion.starts),
        }
    }

    /// # Safety
    /// [All that the workers may take](most_taken) must be committed, and an object must be put there.
    #[inline(always)]
    pub unsafe fn take(&mut self, size: usize) -> Address {
        let at = self.current.take(size).unwrap_or_else(|| self.take_elsewhere(size));
        // SAFETY: the caller's promise.
        unsafe { self.starts.add(at, size) };
        at
    }

    #[inline(never)]
    fn take_elsewhere(&mut self, size: usize) -> Address {
        let hole = self.best_fit(size).unwrap_or_else(|| self.fresh(size));
        let at = hole.start;
        if size > LARGEST_EXACT || size > SMALL_OBJECT && self.available.has_any_below(Bin::fitting(size)) {
            self.filled.push(at..at + size);
            self.holes.add(at + size..hole.end);
        } else {
            self.leave_current();
            (self.first, self.current) = (at, Plab { top: at + size, end: hole.end });
        }
        at
    }

    fn leave_current(&mut self) {
        let Plab { top, end } = std::mem::take(&mut self.current);
        if self.first < top {
            self.filled.push(self.first..top);
        }
        self.holes.add(top..end);
    }

    #[inline]
    fn best_fit(&mut self, size: usize) -> Option<Range<Address>> {
        if size > LARGEST_EXACT
            && let Some(hole) = self.holes.take_alike(size).or_else(|| self.fetch_alike(size))
        {
            return Some(hole);
        }
        let fitting = Bin::fitting(size);
        loop {
            let own = self.holes.filled.first_from(fitting);
            match self.available.first_from(fitting) {
                Some(better) if own.is_none_or(|own| better < own) => self.fetch(better),
                _ => {
                    let hole = self.holes.take_from(own?);
                    if let Some(next) = self.holes.next_in(own?) {
                        prefetch(next.start);
                    }
                    return hole;
                }
            }
        }
    }

    /// The holes of a region that is to be evacuated are dropped.
    fn is_usable(&self, hole: &Range<Address>) -> bool {
        // SAFETY: the hole lies in the heap.
        unsafe { self.promotion.tables.region(hole.start) }.load(Relaxed) == region::STAYS
    }

    fn fetch_alike(&mut self, size: usize) -> Option<Range<Address>> {
        self.promotion.space.lock().holes.take_alike(size).filter(|hole| self.is_usable(hole))
    }

    #[inline(never)]
    fn fetch(&mut self, bin: Bin) {
        let holes = &mut self.promotion.space.lock().holes;
        let mut bytes = 0;
        for _ in 0..BATCH {
            let Some(hole) = holes.take_from(bin) else { break };
            if self.is_usable(&hole) {
                bytes += hole.end - hole.start;
                self.holes.add(hole);
            } else {
                self.dropped += 1;
            }
            if bytes >= PLAB_SIZE {
                break;
            }
        }
        self.available = if self.dropped < MOST_DROPPED { holes.filled } else { BinSet::default() };
    }

    #[cold]
    fn fresh(&mut self, size: usize) -> Range<Address> {
        let space = &mut *self.promotion.space.lock();
        space.take_free(size).unwrap_or_else(|| {
            let bytes = if self.promotion.is_exact || size > LARGEST_EXACT { size } else { PLAB_SIZE };
            assert!(
                space.top + bytes <= self.promotion.limit,
                "the old space has room for the whole nursery"
            );
            space.raise(bytes)
        })
    }

    /// Makes the copies known.
    ///
    /// # Safety
    /// No worker may scan cards any more.
    pub unsafe fn finish(mut self) {
        let Promotion { space, is_black, tables, .. } = self.promotion;
        let rest = self.current.top..std::mem::replace(&mut self.current.end, self.current.top);
        self.leave_current();
        // SAFETY: the memory is committed, with its tables.
        unsafe {
            self.starts.publish();
            for copies in self.filled.iter().filter(|_| *is_black) {
                tables.marks.set::<true>(bits_of(copies.clone()));
            }
        }
        let space = &mut *space.lock();
        self.filled.into_iter().for_each(|copies| space.add_used(copies));
        self.holes.iter().for_each(|hole| space.holes.add(hole));
        if rest.end == space.top && rest.start >= space.unswept.end {
            space.top = rest.start;
        } else {
            space.holes.add(rest);
        }
    }
}
