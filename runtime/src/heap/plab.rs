//! Promotion-local allocation buffers (PLABs), from which a young collection takes the memory for its copies.
//!
//! Each worker bump-allocates in a PLAB of its own, so that only a refill is atomic. The unused end of a PLAB in the old
//! space becomes a *gap*: a filler with a shape word of zero and then its size, which keeps that space parsable.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::cards::ObjectStarts;
use crate::memory::{Address, KB};
use crate::object::raw::MARK_OFFSET;

/// Large enough that refills are rare, and small enough that the workers' last PLABs waste little.
const PLAB_SIZE: usize = 64 * KB;

/// A larger object that does not fit in a worker's PLAB gets memory of its own, so no gap is larger.
const LARGEST_GAP: usize = PLAB_SIZE / 64;

/// The most that so many workers take of a space for copies of so many bytes, gaps included.
pub fn most_taken(bytes: usize, workers: usize) -> usize {
    (bytes / (PLAB_SIZE - LARGEST_GAP) + workers) * PLAB_SIZE + PLAB_SIZE
}

/// The free memory of a space, from which several workers refill their PLABs.
pub struct PlabSource {
    top: AtomicUsize,
    end: Address,
}

impl PlabSource {
    pub fn of(free: Plab) -> PlabSource {
        PlabSource { top: free.top.0.into(), end: free.end }
    }

    pub fn rest(&self) -> Plab {
        Plab { top: Address(self.top.load(Relaxed)), end: self.end }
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
pub struct Plab {
    pub top: Address,
    pub end: Address,
}

impl Plab {
    #[inline(always)]
    pub fn take(&mut self, size: usize) -> Option<Address> {
        (size <= self.end - self.top).then(|| {
            self.top = self.top + size;
            self.top - size
        })
    }

    /// For an object that has not fitted. A large one gets memory of its own. `retire` is shown a PLAB that is given up.
    #[inline(never)]
    pub fn refill_and_take(
        &mut self,
        size: usize,
        source: &PlabSource,
        retire: impl FnOnce(Plab),
    ) -> Option<Address> {
        if size > LARGEST_GAP {
            return source.take(size);
        }
        let start = source.take(PLAB_SIZE)?;
        retire(std::mem::replace(self, Plab { top: start + size, end: start + PLAB_SIZE }));
        Some(start)
    }

    /// Makes a gap of what is left, so that the old space stays a row of objects and gaps.
    ///
    /// # Safety
    /// The PLAB must be in the old space, and not be used again.
    pub unsafe fn retire(self, starts: &ObjectStarts) {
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

/// The size of the gap at `at`, or `None` if an object is there.
///
/// # Safety
/// An object or a gap must begin there.
#[inline(always)]
pub unsafe fn gap_at(at: Address) -> Option<usize> {
    // SAFETY: the caller's promise.
    unsafe { (at.read::<u32>() == 0).then(|| (at + MARK_OFFSET).read::<u32>() as usize) }
}
