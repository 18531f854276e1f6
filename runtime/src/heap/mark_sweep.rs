//! The large-object space and the non-moving space, whose objects are marked and swept in place.
//!
//! Each object lies in a *cell*, behind its prefix. Allocation is first fit among the holes, and else lowers the space's
//! bottom. A sweep, which must follow a complete marking, gives the dead cells back to the system, a piece at a time.
//!
//! Mirrors never move, since code names their static fields by address. So they have addresses of their own, where
//! they do not fragment the rest. Large objects move only when their holes leave the heap short of addresses.

use std::collections::BTreeMap;
use std::ops::Range;

use super::prefix::{MirrorPrefix, PREFIX_SIZE};
use super::starts::ObjectStarts;
use super::tables::Tables;
use crate::memory::{self, Address};
use crate::object::RawRef;
use crate::object::raw::OBJECT_ALIGNMENT;

/// Packing moves so much of an object at once and releases it, so that a large array is not resident twice. Sweeping
/// releases as much at once.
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

    pub fn begin_sweep(&mut self) {
        for space in [&mut self.large, &mut self.non_moving] {
            space.unswept = Some(space.addresses.start);
        }
    }

    /// Keeps or frees one cell, or a piece of one. Gives the bytes that it has released, or `None` at the sweep's end.
    ///
    /// # Safety
    /// Nothing may refer to an object that is not marked.
    pub unsafe fn sweep_step(&mut self, tables: &Tables, starts: &ObjectStarts) -> Option<usize> {
        // SAFETY: the caller's promise.
        unsafe {
            self.large.sweep_step(tables, starts).or_else(|| self.non_moving.sweep_step(tables, starts))
        }
    }

    /// Frees an object at once.
    ///
    /// # Safety
    /// Nothing may refer to it, and no sweep may be under way.
    pub unsafe fn free(&mut self, object: RawRef, starts: &ObjectStarts) {
        let space =
            if object.address() < self.large.addresses.end { &mut self.large } else { &mut self.non_moving };
        // SAFETY: the caller's promise.
        unsafe {
            space.condemn(MirrorPrefix::address(object), starts);
            while space.release_piece() > 0 {}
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
    /// The start and the end of each hole. None touches another, or the bottom.
    holes: BTreeMap<Address, Address>,
    /// Where the sweep that is under way goes on.
    unswept: Option<Address>,
    /// What is left of a dead cell that is being released.
    dead: Range<Address>,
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
            holes: BTreeMap::new(),
            unswept: None,
            dead: end..end,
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

    pub fn ever_used(&self) -> Range<Address> {
        self.peak..self.addresses.end
    }

    pub fn holes(&self) -> impl DoubleEndedIterator<Item = Range<Address>> {
        self.holes.iter().map(|(&start, &end)| start..end)
    }

    /// The highest that is large enough.
    fn hole_for(&self, size: usize) -> Option<Range<Address>> {
        self.holes().rfind(|hole| hole.end - hole.start >= size)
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
            self.holes.remove(&hole.start);
            if hole.start < hole.end - size {
                self.holes.insert(hole.start, hole.end - size);
            }
            hole.end - size
        } else {
            self.bottom = self.lowered_by(size)?;
            self.peak = self.peak.min(self.bottom);
            self.bottom
        };
        self.cells.insert(cell, cell + size);
        self.used += size;
        Some(cell + PREFIX_SIZE)
    }

    unsafe fn sweep_step(&mut self, tables: &Tables, starts: &ObjectStarts) -> Option<usize> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.dead.is_empty() {
                let Some((&cell, &end)) = self.cells.range(self.unswept?..).next() else {
                    (self.unswept, self.survived) = (None, self.used);
                    return None;
                };
                self.unswept = Some(end);
                if tables.is_white(object_in(cell)) {
                    self.condemn(cell, starts);
                }
            }
            Some(self.release_piece())
        }
    }

    unsafe fn condemn(&mut self, cell: Address, starts: &ObjectStarts) {
        self.dead = cell..self.cells.remove(&cell).expect("the object has a cell");
        self.used -= self.dead.end - cell;
        let object = object_in(cell).address();
        // SAFETY: the cell is committed.
        unsafe { starts.forget(object..object + OBJECT_ALIGNMENT) };
    }

    /// Makes a hole of the end of the dead cell, and gives its size.
    unsafe fn release_piece(&mut self) -> usize {
        if self.dead.is_empty() {
            return 0;
        }
        let mut hole = (self.dead.end - 1).align_down(PIECE).max(self.dead.start)..self.dead.end;
        let size = hole.end - hole.start;
        self.dead.end = hole.start;
        // SAFETY: nothing refers to the dead cell.
        unsafe { memory::release(hole.clone()) };
        hole.end = self.holes.remove(&hole.end).unwrap_or(hole.end);
        if let Some((&below, _)) =
            self.holes.range(..hole.start).next_back().filter(|&(_, &end)| end == hole.start)
        {
            hole.start = below;
        }
        if hole.start == self.bottom {
            self.bottom = hole.end;
        } else {
            self.holes.insert(hole.start, hole.end);
        }
        size
    }

    /// Slides the objects up over the holes, but for the `pinned` ones, which are in rising order. Gives the old and
    /// the new place of those that moved, in that order too.
    ///
    /// # Safety
    /// The world must be stopped, and every reference to those objects be updated before it goes on.
    pub unsafe fn pack(&mut self, pinned: &[Range<Address>], starts: &ObjectStarts) -> Vec<(RawRef, RawRef)> {
        let mut moves = Vec::new();
        self.holes.clear();
        self.bottom = self.addresses.end;
        for (cell, end) in std::mem::take(&mut self.cells).into_iter().rev() {
            if end < self.bottom && !super::pins::within(pinned, cell..end).is_empty() {
                self.holes.insert(end, self.bottom);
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
                let [old, new] = [cell, to].map(|cell| object_in(cell).address());
                // SAFETY: both places are committed, and the world is stopped.
                unsafe {
                    starts.forget(old..old + OBJECT_ALIGNMENT);
                    starts.record(new, self.bottom - new);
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
        let mut parts: Vec<_> =
            cells.chain(self.holes()).chain([self.dead.clone()]).filter(|part| !part.is_empty()).collect();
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
