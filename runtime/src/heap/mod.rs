//! The heap and its precise, moving, generational, mostly concurrent collector.
//!
//! ```text
//! | survivors | eden | survivors | old ->      <- large-object | <- non-moving |
//! |          the nursery         |              the tenured spaces             |
//! ```
//!
//! | job | modules |
//! |---|---|
//! | the spaces and their memory | `layout`, `spaces`, `backing`, `eden` (with TLABs), `old`, `mark_sweep`, `prefix` |
//! | the tables beside them | `tables`, `cards`, `starts`, `bitmap` |
//! | what the program does | `allocate`, `barrier`, `handles` |
//! | which collection runs, and how large the spaces are | `collect`, `policy` |
//! | the young collection | `scavenge`, `plab` |
//! | collecting the tenured spaces beside the program | `cycle` |
//! | the full collection | `compact`, `defragment` |
//! | what they share | `roots`, `scan`, `mark`, `weak`, `pins`, `workers` |
//! | adding fields to live objects | `grow` |
//! | looking at the heap | `usage`, `history`, `cause`, `walk`, `verify` |
//!
//! The heap knows objects by their [`Shape`](crate::object::Shape) and the rest of the VM by [`Roots`]. Objects move
//! only in pauses. Three things hold between those, and [`Heap::verify`] checks them:
//!
//! - Promotion cannot fail: all that the nursery may come to hold fits between the old and the large objects.
//! - With eden full, the heap is within its maximum. Only what cannot wait for a collection may overdraw it.
//! - The free memory of the mark-sweep spaces is zero, and so is what they can grow into behind the old space's peak.

#![expect(unsafe_code)]

mod allocate;
mod backing;
mod barrier;
mod bitmap;
mod cards;
mod cause;
mod collect;
mod compact;
mod cycle;
mod defragment;
mod eden;
mod grow;
mod handles;
mod history;
mod layout;
mod mark;
mod mark_sweep;
mod old;
mod pins;
mod plab;
mod policy;
mod prefetch_queue;
mod prefix;
mod roots;
mod scan;
mod scavenge;
mod spaces;
mod starts;
pub mod tables;
mod usage;
mod verify;
mod walk;
mod weak;
mod workers;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{self, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

pub use barrier::{Barrier, StoreFacts};
pub use bitmap::Bitmap;
pub use cause::Cause;
pub use collect::Goal;
pub use cycle::{Effort, HeldByLiveClasses, Phase, Progress, Ticket};
pub use eden::Tlab;
pub use grow::{Growth, NoRoom};
pub use handles::{HandleTable, Handles};
pub use history::{Collection, CycleReport, Kind, Pause, Tally, Total};
pub use layout::{Addresses, MAX_HEAP, ROOMY_HEAP, largest_heap, share as address_share};
pub use policy::{DEFAULT_GOAL, Restless};
pub use prefix::MirrorPrefix;
pub use roots::{Roots, Watch};
pub use tables::Tables;
pub use usage::{HeapUsage, Pools, Survey};
pub(crate) use walk::Worklist;
pub use workers::Workers;

use crate::memory::MB;
use crate::object::{RawRef, ShapeSpace};
use cycle::Pacer;
use eden::Eden;
use spaces::Spaces;

/// Once the program has dirtied so many cards since a pause, it dirties only those that the next one needs.
const LENIENT_CARDS: usize = 4096;
/// The tables take at most one part in this many of the heap's memory.
pub const TABLE_SHARE: isize = 14;
/// A heap with no more memory than this has nothing to give back.
const LEAST_TO_SHRINK: usize = 16 * MB;

pub const MIN_HEAP: usize = 2 * MB;

pub struct Heap {
    eden: Eden,
    /// From this size on, objects go to the large-object space. It is zero while pinned arrays leave no room for eden.
    large: AtomicUsize,
    collections: AtomicU64,
    /// These two are in `spaces` too, and here so that the program takes no lock.
    tables: Tables,
    handles: Arc<Handles>,
    /// The cards that threads have reported since the last pause, and the number at which the next is due.
    dirtied: AtomicUsize,
    most_dirtied: AtomicUsize,
    pacer: Pacer,
    /// No TLABs are handed out, so that every allocation is a chance to collect.
    stress: bool,
    spaces: Mutex<Spaces>,
}

impl Heap {
    pub fn new(max: usize, addresses: Addresses, stress: bool) -> io::Result<Heap> {
        assert!((MIN_HEAP..=MAX_HEAP).contains(&max), "the heap's size is checked by the caller");
        let spaces = Spaces::new(max, addresses)?;
        let heap = Heap {
            eden: Eden::at(spaces.eden.start),
            large: AtomicUsize::new(0),
            collections: AtomicU64::new(0),
            tables: spaces.tables,
            handles: spaces.handles.clone(),
            dirtied: AtomicUsize::new(0),
            most_dirtied: spaces.policy.most_cards().into(),
            pacer: Pacer::default(),
            stress,
            spaces: Mutex::new(spaces),
        };
        heap.open_eden(&mut heap.spaces.lock());
        Ok(heap)
    }

    /// A new one, for one thread.
    pub fn barrier(&self) -> Barrier {
        Barrier::new(self.tables)
    }

    #[inline]
    pub fn tables(&self) -> Tables {
        self.tables
    }

    #[inline]
    pub fn handles(&self) -> &Handles {
        &self.handles
    }

    /// Counts what a barrier [has dirtied](Barrier::take_dirtied), and says whether a young collection is due for that.
    pub fn report_dirtied(&self, cards: usize) -> bool {
        let dirtied = self.dirtied.fetch_add(cards, Relaxed) + cards;
        if dirtied >= LENIENT_CARDS && self.tables.mode() == 0 {
            self.tables.control().mode.store(tables::mode::STRICT, Relaxed);
        }
        dirtied >= self.most_dirtied.load(Relaxed)
    }

    /// How many pauses there have been. Objects may have moved in each.
    pub fn collections(&self) -> u64 {
        self.collections.load(Relaxed)
    }

    /// Every reference below this is to the nursery.
    pub(crate) fn first_tenured(&self) -> RawRef {
        self.tables.first_tenured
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
        let spaces = &mut *self.spaces.lock();
        // SAFETY: the caller's promise.
        unsafe {
            spaces.adopt_fresh();
            verify::run(spaces, &self.eden, roots, shapes)
        }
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
        spaces.policy.capacity(spaces.occupied()).max(self.used(spaces))
    }

    /// Call this before any object is made.
    pub fn set_least_capacity(&self, bytes: usize) {
        let spaces = &mut *self.spaces.lock();
        spaces.policy.set_least(bytes);
        spaces.peaks.first = self.pools_in(spaces);
    }

    /// How long an unused soft reference is kept, for each megabyte that is free.
    pub fn set_soft_life(&self, per_mb: Duration) {
        self.spaces.lock().policy.set_soft_life(per_mb);
    }

    /// Call this before any object is made.
    pub fn set_pause_goal(&self, goal: Duration) {
        let spaces = &mut *self.spaces.lock();
        spaces.policy.set_goal(goal);
        self.open_eden(spaces);
    }

    pub fn pause_goal(&self) -> Duration {
        self.spaces.lock().policy.goal()
    }

    pub fn set_restless(&self, restless: Restless) {
        self.spaces.lock().policy.set_restless(restless);
    }

    pub fn is_restless(&self) -> bool {
        self.spaces.lock().policy.is_restless()
    }

    pub fn set_workers(&self, workers: Workers) {
        self.spaces.lock().crew.workers = workers;
    }

    pub fn workers(&self) -> Workers {
        self.spaces.lock().crew.workers
    }

    /// Whether a full collection would take about as long as a pause may.
    pub fn is_small(&self) -> bool {
        let spaces = &*self.spaces.lock();
        spaces.policy.is_small(spaces.old.used() + spaces.survivors.used(), spaces.swept.used())
    }

    /// Lets the heap grow by no more than `room`, which may be negative, until the next call. It keeps what it holds.
    /// A collection must follow at once, to size eden by this.
    pub(crate) fn fit_into(&self, room: isize) {
        let spaces = &mut *self.spaces.lock();
        // Eden is left out, since its objects take memory twice while they are copied.
        let outside_eden = spaces.occupied() + spaces.survivors.used();
        let allowed =
            (outside_eden + spaces.old.spare()).saturating_add_signed(room - room.max(0) / TABLE_SHARE);
        // A pause that comes early must not take away the least eden that the program can go on with.
        let eden = self.eden.capacity().min(2 * spaces.policy.least_free()).max(self.eden.used());
        spaces.policy.limit_to(allowed.max(outside_eden + eden));
    }

    /// Gives back the free memory that the old space has kept for later.
    pub(crate) fn release_spare(&self) {
        let spaces = &mut *self.spaces.lock();
        spaces.policy.keep_nothing_spare();
        while spaces.release(usize::MAX) {}
    }

    /// Whether an object of this size would fit if nothing else lived.
    pub fn could_hold(&self, bytes: usize) -> bool {
        self.spaces.lock().policy.has_room(0, bytes)
    }

    /// Whether it may have memory that is worth giving back.
    pub fn may_shrink(&self) -> bool {
        let spaces = &*self.spaces.lock();
        spaces.policy.has_grown_eden()
            || spaces.eden_peak > spaces.eden.start + LEAST_TO_SHRINK
            || spaces.occupied() + spaces.old.spare() > LEAST_TO_SHRINK
    }

    /// Whether a further [shrinking](Effort::Shrinking) cycle would find regions to evacuate.
    pub fn is_sparse(&self) -> bool {
        let spaces = &*self.spaces.lock();
        spaces.policy.is_sparse(spaces.old.used(), spaces.old.occupied())
    }

    /// The memory that objects take or keep from use, outside the nursery.
    pub fn occupied(&self) -> usize {
        self.spaces.lock().occupied()
    }

    /// All bytes that have been taken for objects.
    pub fn allocated(&self) -> u64 {
        let spaces = &*self.spaces.lock();
        spaces.allocated + self.eden.used() as u64
    }

    pub fn has_pending_references(&self) -> bool {
        !self.spaces.lock().pending.is_null()
    }

    /// The first of the references whose referents have died, or null. The others follow it through their field
    /// `discovered`. It is a root until it is taken.
    pub fn take_pending_references(&self) -> RawRef {
        std::mem::take(&mut self.spaces.lock().pending)
    }
}
