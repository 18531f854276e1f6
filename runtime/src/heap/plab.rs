//! Promotion-local allocation buffers (PLABs), from which a young collection takes the memory for its copies.
//!
//! Each worker bump-allocates in a PLAB of its own, so that only a refill is atomic.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::memory::{Address, KB};

/// Large enough that refills are rare, and small enough that the workers' last PLABs waste little.
pub const PLAB_SIZE: usize = 64 * KB;

/// A larger object that does not fit in a worker's PLAB gets memory of its own, so no more is wasted.
const LARGEST_WASTE: usize = PLAB_SIZE / 64;

/// The free memory of the survivor space, from which several workers refill their PLABs.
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

    /// For an object that has not fitted. A large one gets memory of its own.
    #[inline(never)]
    pub fn refill_and_take(&mut self, size: usize, source: &PlabSource) -> Option<Address> {
        if size > LARGEST_WASTE {
            return source.take(size);
        }
        let start = source.take(PLAB_SIZE)?;
        *self = Plab { top: start + size, end: start + PLAB_SIZE };
        Some(start)
    }
}
