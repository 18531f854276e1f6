//! Objects that are marked and swept in place.
//!
//! Mirrors never move, since code names their static fields by address. So they have addresses of their own, where
//! they stand in nobody's way. Large objects move only when their holes leave the heap short of addresses.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::memory::{self, Address};
use crate::object::RawRef;

/// The words before each fixed object. They are zero for all but mirrors.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MirrorPrefix {
    /// The shape of the class that the mirror stands for.
    pub subject: u32,
    /// The offset of the first static reference field. The others follow it.
    pub first_static: u32,
    pub static_references: u32,
}

const PREFIX_SIZE: usize = 16;
const MARK_BEFORE: usize = 4;
/// How much of an object is moved at once.
const PIECE: usize = 2 * memory::MB;

impl MirrorPrefix {
    /// Where it lies, counted from the object.
    pub const OFFSET: i32 = -(PREFIX_SIZE as i32);

    pub(super) fn address(object: RawRef) -> Address {
        object.address() - PREFIX_SIZE
    }

    /// # Safety
    /// `object` must be in the fixed space, as every mirror is.
    #[inline]
    pub unsafe fn of(object: RawRef) -> MirrorPrefix {
        // SAFETY: the caller's promise.
        unsafe { MirrorPrefix::address(object).read() }
    }
}

/// What an object of this size takes in the fixed space.
pub fn cell_size(bytes: usize) -> usize {
    bytes + PREFIX_SIZE
}

fn object_in(cell: Address) -> RawRef {
    RawRef::at(cell + PREFIX_SIZE)
}

pub struct FixedSpace {
    /// It shares its addresses with the old space.
    pub large: Area,
    /// Mirrors, and the objects that could not wait for a collection.
    pub pinned: Area,
}

impl FixedSpace {
    /// The pinned objects get the end of the range.
    pub fn over(addresses: Range<Address>, pinned_size: usize) -> FixedSpace {
        let border = addresses.end - pinned_size;
        FixedSpace { large: Area::over(addresses.start..border), pinned: Area::over(border..addresses.end) }
    }

    pub fn areas(&self) -> [&Area; 2] {
        [&self.large, &self.pinned]
    }

    pub fn used(&self) -> usize {
        self.large.used + self.pinned.used
    }

    fn area_at(&self, at: Address) -> &Area {
        if at < self.large.addresses.end { &self.large } else { &self.pinned }
    }

    pub fn contains(&self, object: RawRef) -> bool {
        self.area_at(object.address()).cells.contains_key(&MirrorPrefix::address(object))
    }

    pub fn objects(&self) -> impl Iterator<Item = RawRef> {
        self.cells().map(|(object, _)| object)
    }

    /// Each object, and where its cell ends.
    pub fn cells(&self) -> impl Iterator<Item = (RawRef, Address)> {
        self.areas().into_iter().flat_map(|area| &area.cells).map(|(&cell, &end)| (object_in(cell), end))
    }

    pub fn overlapping(&self, card: Range<Address>) -> impl Iterator<Item = RawRef> {
        let cells = self.area_at(card.start).cells.range(..card.end).rev();
        cells.take_while(move |&(_, &end)| end > card.start).map(|(&cell, _)| object_in(cell))
    }

    unsafe fn mark<'a>(object: RawRef) -> &'a AtomicBool {
        // SAFETY: the object is in this space, so it has a prefix.
        unsafe { AtomicBool::from_ptr((object.address() - MARK_BEFORE).as_ptr()) }
    }

    pub unsafe fn is_marked(object: RawRef) -> bool {
        // SAFETY: the object is in this space.
        unsafe { FixedSpace::mark(object) }.load(Relaxed)
    }

    /// Says whether it was marked.
    pub unsafe fn set_marked(object: RawRef, marked: bool) -> bool {
        // SAFETY: the object is in this space.
        unsafe { FixedSpace::mark(object) }.swap(marked, Relaxed)
    }

    /// Frees the objects that are not marked, and unmarks the rest.
    pub unsafe fn sweep(&mut self) {
        // SAFETY: the caller has completed a marking.
        unsafe {
            self.large.sweep();
            self.pinned.sweep();
        }
    }
}

/// Grows down from the end of its addresses. Its free memory is zero.
pub struct Area {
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

impl Area {
    fn over(addresses: Range<Address>) -> Area {
        let end = addresses.end;
        Area {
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

    /// The rest is for what is made until a collection can come.
    fn usable(&self) -> usize {
        (self.addresses.end - self.addresses.start) / 8 * 7
    }

    /// Whether half of the room that the last sweep left is gone.
    pub fn wants_sweep(&self) -> bool {
        2 * self.used >= self.survived + self.usable()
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
                let live = FixedSpace::set_marked(object_in(cell), false);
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
                // In pieces, so that a large array is not resident twice.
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

    /// Checks that the cells and the holes cover the area exactly.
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
