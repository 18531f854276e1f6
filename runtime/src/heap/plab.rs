//! Where a young collection puts its copies. Workers take parts of each space, which leaves gaps.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::cards::ObjectStarts;
use crate::memory::{Address, KB};
use crate::object::raw::MARK_OFFSET;

const PART: usize = 64 * KB;

/// A larger object that does not fit in a worker's room gets a part of its own, so no gap is larger.
const LARGEST_GAP: usize = PART / 64;

/// The most that so many workers take of a space for copies of so many bytes, gaps included.
pub fn most_taken(bytes: usize, workers: usize) -> usize {
    (bytes / (PART - LARGEST_GAP) + workers) * PART + PART
}

/// A space that several workers fill.
pub struct Supply {
    top: AtomicUsize,
    end: Address,
}

impl Supply {
    pub fn of(room: Room) -> Supply {
        Supply { top: room.top.0.into(), end: room.end }
    }

    pub fn rest(&self) -> Room {
        Room { top: Address(self.top.load(Relaxed)), end: self.end }
    }

    fn take(&self, size: usize) -> Option<Address> {
        self.top
            .fetch_update(Relaxed, Relaxed, |top| (size <= self.end.0 - top).then_some(top + size))
            .ok()
            .map(Address)
    }
}

/// The part of a space that one worker fills.
#[derive(Clone, Copy, Default)]
pub struct Room {
    pub top: Address,
    pub end: Address,
}

impl Room {
    #[inline(always)]
    pub fn take(&mut self, size: usize) -> Option<Address> {
        (size <= self.end - self.top).then(|| {
            self.top = self.top + size;
            self.top - size
        })
    }

    /// For an object that has not fitted. A large one gets a part of its own. `close` is shown a room that is given up.
    #[inline(never)]
    pub fn take_more(&mut self, size: usize, supply: &Supply, close: impl FnOnce(Room)) -> Option<Address> {
        if size > LARGEST_GAP {
            return supply.take(size);
        }
        let start = supply.take(PART)?;
        close(std::mem::replace(self, Room { top: start + size, end: start + PART }));
        Some(start)
    }

    /// Makes a gap of what is left, so that the old space stays a row of objects and gaps.
    ///
    /// # Safety
    /// The room must be in the old space, and not be used again.
    pub unsafe fn close(self, starts: &ObjectStarts) {
        if self.top < self.end {
            // SAFETY: the caller's promise; every size is a multiple of a header's.
            unsafe {
                self.top.write(0u32);
                (self.top + MARK_OFFSET).write((self.end - self.top) as u32);
                starts.record(self.top, self.end - self.top);
            }
        }
    }
}

/// # Safety
/// An object or a gap must begin there.
#[inline(always)]
pub unsafe fn gap_at(at: Address) -> Option<usize> {
    // SAFETY: the caller's promise.
    unsafe { (at.read::<u32>() == 0).then(|| (at + MARK_OFFSET).read::<u32>() as usize) }
}
