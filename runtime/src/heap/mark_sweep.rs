//! The large-object space and the non-moving space, whose objects are marked and swept in place.
//!
//! Each object lies in a *cell*, behind its prefix. Allocation is first fit among the holes, and else lowers the space's
//! bottom. A sweep, which must follow a complete marking, gives the dead cells back to the system and lists the holes anew.
//!
//! Mirrors never move, since code names their static fields by address. So they have addresses of their own, where
//! they do not fragment the rest. Large objects move only when their holes leave the heap short of addresses.

use std::collections::BTreeMap;
use std::ops::Range;

use super::prefix::{self, MirrorPrefix, PREFIX_SIZE};
use crate::memory::{self, Address};
use crate::object::RawRef;

/// Packing moves so much of an object at once and releases it, so that a large array is not resident twice.
const PIECE: usize = 2 * memory::MB;
/// Mirrors may fill so many eighths of the non-moving space. The rest is for the objects that deoptimisation rebuilds,
/// whose allocation may not fail.
const USABLE_EIGHTHS: usize = 7;
/// A sweep is due once one part in this many is gone of the room that the last one left. Sweeps then come more often as
/// the space fills, and each comes before it is full.
const SWEEP_SHARE: usize = 2;

/// What an object of this size takes in a mark-sweep space.
pub fn cell_size(bytes: usize) -> usize {
    bytes + PREFIX_SIZE
}

fn object_in(cell: Address) -> RawRef {
    RawRef::at(cell + PREFIX_SIZE)
}

pub struct SweptSpaces {
    /// It shares its addresses with the old space.
    pub large: MarkSweepSpace,
    /// Mirrors, and the objects that could not wait for a collection.
    pub non_moving: MarkSweepSpace,
}

impl SweptSpaces {
    /// The non-moving space gets the end of the range.
    pub fn over(addresses: Range<Address>, non_moving_size: usize) -> SweptSpaces {
        let border = addresses.end - non_moving_size;
        SweptSpaces {
            large: MarkSweepSpace::over(addresses.start..border),
            non_moving: MarkSweepSpace::over(border..addresses.end),
        }
    }

    pub fn both(&self) -> [&MarkSweepSpace; 2] {
        [&self.large, &self.non_moving]
    }

    pub fn used(&self) -> usize {
        self.large.used + self.non_moving.used
    }

    fn space_at(&self, at: Address) -> &MarkSweepSpace {
        if at < self.large.addresses.end { &self.large } else { &self.non_moving }
    }

    pub fn contains(&self, object: RawRef) -> bool {
        self.space_at(object.address()).cells.contains_key(&MirrorPrefix::address(object))
    }

    pub fn objects(&self) -> impl Iterator<Item = RawRef> {
        self.cells().map(|(object, _)| object)
    }

    /// Each object, and where its cell ends.
    pub fn cells(&self) -> impl Iterator<Item = (RawRef, Address)> {
        self.both().into_iter().flat_map(|space| &space.cells).map(|(&cell, &end)| (object_in(cell), end))
    }

    pub fn overlapping(&self, card: Range<Address>) -> impl Iterator<Item = RawRef> {
        let cells = self.space_at(card.start).cells.range(..card.end).rev();
        cells.take_while(move |&(_, &end)| end > card.start).map(|(&cell, _)| object_in(cell))
    }

    /// Frees the objects that are not marked, and unmarks the rest.
    pub unsafe fn sweep(&mut self) {
        // SAFETY: the caller has completed a marking.
        unsafe {
            self.large.sweep();
            self.non_moving.sweep();
        }
    }
}

/// Grows down from the end of its addresses. Its free memory is zero.
pub struct MarkSweepSpace {
    addresses: Range<Address>,
    bottom: Address,
    /// The lowest that the bottom has been.
    peak: Address,
    /// The start and the end of each cell, prefix included.
    cells: BTreeMap<Address, Address>,
    /// The highest comes first.
    holes: Vec<Range<Address>>,
    used: usize,
    /// What was used after the last sweep.
    survived: usize,
}

impl MarkSweepSpace {
    fn over(addresses: Range<Address>) -> MarkSweepSpace {
        let end = addresses.end;
        MarkSweepSpace {
            addresses,
            bottom: end,
            peak: end,
            cells: BTreeMap::new(),
            holes: Vec::new(),
            used: 0,
            survived: 0,
        }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    fn usable(&self) -> usize {
        (self.addresses.end - self.addresses.start) / 8 * USABLE_EIGHTHS
    }

    pub fn wants_sweep(&self) -> bool {
        SWEEP_SHARE * self.used >= (SWEEP_SHARE - 1) * self.survived + self.usable()
    }

    /// Whether an object of this size leaves the room that should stay free.
    pub fn admits(&self, bytes: usize) -> bool {
        self.used + cell_size(bytes) <= self.usable()
    }

    /// Whether a sweep is due, and may free something that the last one has not seen.
    pub fn is_crowded(&self) -> bool {
        self.wants_sweep() && self.used > self.survived
    }

    /// How much is used of the room that should stay free.
    pub fn excess(&self) -> usize {
        self.used.saturating_sub(self.usable())
    }

    pub fn bottom(&self) -> Address {
        self.bottom
    }

    pub fn range(&self) -> Range<Address> {
        self.bottom..self.addresses.end
    }

    /// What it has given up below its bottom.
    pub fn vacated(&self) -> Range<Address> {
        self.peak..self.bottom
    }

    pub fn holes(&self) -> &[Range<Address>] {
        &self.holes
    }

    fn hole_for(&self, size: usize) -> Option<usize> {
        self.holes.iter().position(|hole| hole.end - hole.start >= size)
    }

    fn lowered_by(&self, size: usize) -> Option<Address> {
        (size <= self.bottom - self.addresses.start).then(|| self.bottom - size)
    }

    /// Where the bottom would be with a new object of this size.
    pub fn bottom_with(&self, bytes: usize) -> Option<Address> {
        let size = cell_size(bytes);
        if self.hole_for(size).is_some() { Some(self.bottom) } else { self.lowered_by(size) }
    }

    pub fn allocate(&mut self, bytes: usize) -> Option<Address> {
        let size = cell_size(bytes);
        let cell = if let Some(hole) = self.hole_for(size) {
            self.holes[hole].end = self.holes[hole].end - size;
            self.holes[hole].end
        } else {
            self.bottom = self.lowered_by(size)?;
            self.peak = self.peak.min(self.bottom);
            self.bottom
        };
        self.cells.insert(cell, cell + size);
        self.used += size;
        Some(cell + PREFIX_SIZE)
    }

    unsafe fn sweep(&mut self) {
        self.cells.retain(|&cell, &mut end| {
            // SAFETY: marking is complete, so nothing refers to a cell that is not marked.
            unsafe {
                let live = prefix::set_marked(object_in(cell), false);
                if !live {
                    memory::release(cell..end);
                    self.used -= end - cell;
                }
                live
            }
        });
        self.survived = self.used;
        self.holes.clear();
        self.bottom = self.addresses.end;
        for (&cell, &end) in self.cells.iter().rev() {
            if end < self.bottom {
                self.holes.push(end..self.bottom);
            }
            self.bottom = cell;
        }
    }

    /// Slides the objects up over the holes, but for the `pinned` ones, which are in rising order. Gives the old and
    /// the new place of those that moved, in that order too.
    ///
    /// # Safety
    /// The world must be stopped, and every reference to those objects be updated before it goes on.
    pub unsafe fn pack(&mut self, pinned: &[Range<Address>]) -> Vec<(RawRef, RawRef)> {
        let mut moves = Vec::new();
        self.holes.clear();
        self.bottom = self.addresses.end;
        for (cell, end) in std::mem::take(&mut self.cells).into_iter().rev() {
            if end < self.bottom && !super::pins::within(pinned, cell..end).is_empty() {
                self.holes.push(end..self.bottom);
                self.bottom = end;
            }
            let to = self.bottom - (end - cell);
            if to != cell {
                for offset in (0..end - cell).step_by(PIECE).rev() {
                    let piece = cell + offset..end.min(cell + offset + PIECE);
                    // SAFETY: above the piece all is free or moved, and below `to` no copy lies.
                    unsafe {
                        memory::copy(piece.start, to + offset, piece.end - piece.start);
                        if piece.start < to {
                            memory::release(piece.start..piece.end.min(to));
                        }
                    }
                }
                moves.push((object_in(cell), object_in(to)));
            }
            self.cells.insert(to, self.bottom);
            self.bottom = to;
        }
        moves.reverse();
        moves
    }

    /// Checks that the cells and the holes cover the space exactly.
    pub fn verify(&self) -> Result<(), String> {
        let cells = self.cells.iter().map(|(&cell, &end)| cell..end);
        if cells.clone().map(|cell| cell.end - cell.start).sum::<usize>() != self.used {
            return Err(format!("the cells in {:?} do not take {} bytes", self.range(), self.used));
        }
        let mut parts: Vec<_> = cells.chain(self.holes.iter().cloned()).collect();
        parts.sort_by_key(|part| (part.start, part.end));
        let mut at = self.bottom;
        for part in parts.into_iter().chain([self.addresses.end..self.addresses.end]) {
            if part.start != at {
                return Err(format!("{part:?} follows a cell or a hole that ends at {at:?}"));
            }
            at = part.end;
        }
        Ok(())
    }
}
