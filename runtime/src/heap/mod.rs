//! The heap and its precise, moving, generational, stop-the-world collector.
//!
//! ```text
//! | survivors | eden | survivors | old ->      <- large-object | <- non-moving |
//! |          the nursery         |              the tenured spaces             |
//! ```
//!
//! | job | modules |
//! |---|---|
//! | the spaces and their memory | `spaces`, `backing`, `eden` (with TLABs), `mark_sweep`, `prefix` |
//! | what the program does | `allocate`, `barrier` over `cards` |
//! | which collection runs, and how large the spaces are | `collect`, `policy` |
//! | the young collection | `scavenge`, `plab` |
//! | the full collection | `mark`, `mark_bitmap`, `compact`, `defragment` |
//! | what both use | `roots`, `scan`, `weak`, `pins`, `workers` |
//! | adding fields to live objects | `grow` |
//! | looking at the heap | `history`, `cause`, `walk`, `verify` |
//!
//! The heap knows objects by their [`Shape`](crate::object::Shape) and the rest of the VM by [`Roots`].
//! Three things hold between collections, and [`Heap::verify`] checks them:
//!
//! - Promotion cannot fail: all that the nursery may come to hold fits between the old and the large objects.
//! - With eden full, the heap is within its maximum. Only what cannot wait for a collection may overdraw it.
//! - In the tenured spaces, free memory is zero.

#![expect(unsafe_code)]

mod allocate;
mod backing;
mod barrier;
mod cards;
mod cause;
mod collect;
mod compact;
mod defragment;
mod eden;
mod grow;
mod history;
mod mark;
mod mark_bitmap;
mod mark_sweep;
mod pins;
mod plab;
mod policy;
mod prefetch_queue;
mod prefix;
mod roots;
mod scan;
mod scavenge;
mod spaces;
mod verify;
mod walk;
mod weak;
mod workers;

use std::io;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

pub use barrier::{Barrier, BarrierCode, StoreFacts};
pub use cause::Cause;
pub use collect::Goal;
pub use eden::Tlab;
pub use grow::{Growth, NoRoom};
pub use history::{Collection, HeapUsage, Pools, Survey, Tally};
pub use prefix::MirrorPrefix;
pub use roots::Roots;
pub(crate) use walk::Worklist;
pub use workers::Workers;

use crate::memory::{GB, MB};
use crate::object::{RawRef, ShapeSpace};
use cards::Cards;
use eden::Eden;
use spaces::{EXTRA_ADDRESSES, Spaces};

/// What is left of the 32 GB that references can name, after the nursery, the non-moving space and low memory.
pub const MAX_HEAP: usize = 28 * GB;
pub const MIN_HEAP: usize = 2 * MB;

pub struct Heap {
    eden: Eden,
    /// From this size on, objects go to the large-object space. It is zero while pinned arrays leave no room for eden.
    large: AtomicUsize,
    collections: AtomicU64,
    /// A copy of the one in `spaces`, so that the barrier takes no lock.
    cards: Cards,
    /// No TLABs are handed out, so that every allocation is a chance to collect.
    stress: bool,
    spaces: Mutex<Spaces>,
}

impl Heap {
    pub fn new(max: usize, stress: bool) -> io::Result<Heap> {
        // With addresses to spare, large objects seldom have to move.
        Heap::with_spare_addresses(max, max + EXTRA_ADDRESSES, stress)
    }

    /// The old and the large objects get up to `spare` more addresses than the heap has bytes. Eden gets some too.
    pub fn with_spare_addresses(max: usize, spare: usize, stress: bool) -> io::Result<Heap> {
        assert!((MIN_HEAP..=MAX_HEAP).contains(&max), "the heap's size is checked by the caller");
        let spaces = Spaces::new(max, spare)?;
        let heap = Heap {
            eden: Eden::at(spaces.eden.start),
            large: AtomicUsize::new(0),
            collections: AtomicU64::new(0),
            cards: spaces.cards,
            stress,
            spaces: Mutex::new(spaces),
        };
        heap.open_eden(&mut heap.spaces.lock());
        Ok(heap)
    }

    #[inline(always)]
    pub fn barrier(&self) -> Barrier {
        Barrier::new(self.cards)
    }

    pub fn collections(&self) -> u64 {
        self.collections.load(Relaxed)
    }

    /// Every reference below this is to the nursery.
    pub(crate) fn first_tenured(&self) -> RawRef {
        RawRef::at(self.spaces.lock().old.start)
    }

    /// Whether the last full collection would have made room, but for pinned arrays.
    pub fn are_pins_in_the_way(&self) -> bool {
        self.spaces.lock().pins.are_in_the_way
    }

    /// Checks the spaces, their free memory, their objects and the cards.
    ///
    /// # Safety
    /// No other thread may use the heap.
    pub unsafe fn verify(&self, roots: &mut dyn Roots, shapes: &ShapeSpace) -> Result<(), String> {
        let spaces = &*self.spaces.lock();
        // SAFETY: the caller's promise.
        unsafe { verify::run(spaces, &self.eden, spaces.backing.addresses(), roots, shapes) }
    }

    fn open_eden(&self, spaces: &mut Spaces) {
        let (eden, large) = spaces.next_eden();
        spaces.commit(eden.start, eden.end - eden.start);
        self.eden.open(eden);
        self.large.store(large, Relaxed);
    }

    fn used(&self, spaces: &Spaces) -> usize {
        spaces.tenured() + spaces.survivors.used() + self.eden.used()
    }

    fn capacity(&self, spaces: &Spaces) -> usize {
        spaces.policy.capacity().max(self.used(spaces))
    }

    /// Call this before any object is made.
    pub fn set_least_capacity(&self, bytes: usize) {
        let spaces = &mut *self.spaces.lock();
        spaces.policy.set_least(bytes);
        spaces.history.first = self.pools_in(spaces);
    }

    /// How long an unused soft reference is kept, for each megabyte that is free.
    pub fn set_soft_life(&self, per_mb: Duration) {
        self.spaces.lock().policy.set_soft_life(per_mb);
    }

    pub fn set_workers(&self, workers: Workers) {
        self.spaces.lock().workers = workers;
    }

    pub fn has_pending_references(&self) -> bool {
        !self.spaces.lock().pending.is_empty()
    }

    /// Some of the references whose referents have died. They are roots until they are taken.
    pub fn take_pending_references(&self) -> Vec<RawRef> {
        /// The caller makes a handle for each, and a thread has room for only so many.
        const MOST: usize = 1 << 16;
        let pending = &mut self.spaces.lock().pending;
        if pending.len() <= MOST { std::mem::take(pending) } else { pending.split_off(pending.len() - MOST) }
    }
}
