//! The heap and its precise, moving, generational collector.
//!
//! ```text
//! | survivors | eden | survivors | old ->      <- large | <- pinned |
//! ```
//!
//! The heap knows objects by their [`Shape`](crate::object::Shape) and the rest of the VM by [`Roots`].
//! Three things hold between collections, and [`Heap::verify`] checks them:
//!
//! - Promotion cannot fail: all that the nursery may come to hold fits between the old and the large objects.
//! - With eden full, the heap is within its maximum. Only what cannot wait for a collection may overdraw it.
//! - Behind the nursery, free memory is zero.

#![expect(unsafe_code)]

mod backing;
mod barrier;
mod cards;
mod census;
mod compact;
mod copies;
mod defragment;
mod eden;
mod fixed;
mod gang;
mod history;
mod live_words;
mod lookahead;
mod mark;
mod pins;
mod policy;
mod scan;
mod scavenge;
mod verify;
mod weak;

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use barrier::{Barrier, BarrierCode, StoreFacts};
pub use eden::Tlab;
pub use fixed::MirrorPrefix;
pub use gang::Gang;
pub use history::{Collection, Pools};

use crate::memory::{self, Address, GB, HUGE_PAGE, KB, Limits, MB};
use crate::object::{RawRef, ShapeSpace};
use backing::Backing;
use cards::{CARD_SIZE, Cards, ObjectStarts};
use eden::Eden;
use fixed::FixedSpace;
use history::History;
use pins::Pins;
use policy::Policy;
use weak::Soft;

/// What is left of the 32 GB that references can name, after the nursery, the pinned objects and low memory.
pub const MAX_HEAP: usize = 28 * GB;
pub const MIN_HEAP: usize = 2 * MB;
const ADDRESSES: Range<usize> = 2 * GB..32 * GB;
const MOST_PINNED: usize = GB;
/// Eden can be opened there when pinned arrays have taken its usual addresses.
const SPARE_EDEN: usize = 128 * MB;
/// If they have taken all, a collection looks for room again after so many bytes.
const MOST_WITHOUT_EDEN: usize = 256 * KB;

/// The references into the heap from outside it. Each must be shown exactly once; null is allowed.
pub trait Roots {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut RawRef));
    /// Those that keep nothing alive, and are cleared with phantom references.
    fn weak(&mut self, visit: &mut dyn FnMut(&mut RawRef));
    /// The arrays of primitives that must not move. Each is a strong root too, and may be listed more than once.
    fn pinned(&mut self) -> Vec<RawRef> {
        Vec::new()
    }
    /// The time in milliseconds with which a soft reference is stamped when it is used.
    fn soft_clock(&mut self) -> i64 {
        0
    }
    /// Those that classes hold. A young collection takes them as strong, and a full one as weak.
    fn of_classes(&mut self, _visit: &mut dyn FnMut(&mut RawRef)) {}
    /// A marking begins.
    fn mark_running_classes(&mut self) {}
    /// What is held by the classes that the marking has newly shown to be alive, their mirrors included.
    fn held_by_live_classes(&mut self, _is_reached: &dyn Fn(RawRef) -> bool) -> Vec<RawRef> {
        Vec::new()
    }
    /// The marking is over, and the other classes are dead.
    fn unload_classes(&mut self) {}
}

/// Why the collector runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// As little work as makes room for an object of this size.
    Room(usize),
    /// A full collection that clears soft references.
    LastResort,
    Young,
    Full,
}

/// How often one kind of collection has run, and for how long in all.
#[derive(Clone, Copy, Default, Debug)]
pub struct Tally {
    pub count: u64,
    pub time: Duration,
}

/// Sizes in bytes, and the collector's work so far.
#[derive(Clone, Copy, Debug)]
pub struct HeapUsage {
    pub used: usize,
    /// How much may be used before the next collection.
    pub capacity: usize,
    pub max: usize,
    pub young: Tally,
    pub full: Tally,
}

/// A space that is filled from its start.
struct Space {
    start: Address,
    top: Address,
}

impl Space {
    fn at(start: Address) -> Space {
        Space { start, top: start }
    }

    fn used(&self) -> usize {
        self.top - self.start
    }
}

/// What only the collector and the allocation of fixed objects touch.
struct Spaces {
    backing: Backing,
    eden: Range<Address>,
    survivors: Space,
    spare: Space,
    old: Space,
    /// How far the old space has ever reached.
    old_peak: Address,
    fixed: FixedSpace,
    cards: Cards,
    starts: ObjectStarts,
    pins: Pins,
    /// References whose referent has died, until the class library takes them.
    pending: Vec<RawRef>,
    /// The bytes that were taken with no room for them, since the last collection.
    overdraft: usize,
    /// The bytes that were made large since then, because there was no eden.
    made_without_eden: usize,
    policy: Policy,
    gang: Gang,
    young_tally: Tally,
    full_tally: Tally,
    history: History,
}

impl Spaces {
    fn tenured(&self) -> usize {
        self.old.used() - self.pins.gaps + self.fixed.used() + self.pins.island_bytes()
    }

    /// Shows every root, of whatever strength.
    fn update_roots(&mut self, roots: &mut dyn Roots, update: &mut dyn FnMut(&mut RawRef)) {
        self.pending.iter_mut().for_each(&mut *update);
        roots.strong(update);
        roots.weak(update);
        roots.of_classes(update);
    }

    /// The old space may grow up to here. It shares no card with a large object.
    fn old_limit(&self) -> Address {
        self.fixed.large.bottom().align_down(CARD_SIZE)
    }

    /// The most that eden may hold, if `added` more bytes are in use and the large objects reach down to `bottom`.
    fn eden_room_with(&self, added: usize, bottom: Address) -> Option<usize> {
        let survivors = self.survivors.used();
        let bytes = self.policy.usable().checked_sub(self.tenured() + survivors + added)?;
        let addresses = self.pins.promotion_room(self.old.top..bottom.align_down(CARD_SIZE))?;
        Some(bytes.min(addresses.checked_sub(survivors)?))
    }

    fn eden_room(&self) -> Option<usize> {
        self.eden_room_with(0, self.fixed.large.bottom())
    }

    /// The most that eden may hold beside a new large object.
    fn eden_room_beside(&self, bytes: usize) -> Option<usize> {
        self.eden_room_with(fixed::cell_size(bytes), self.fixed.large.bottom_with(bytes)?)
    }

    /// Where eden is opened next, and from which size on an object is large then. Eden shrinks as the heap fills.
    /// While pinned arrays fill it, every object is large.
    fn next_eden(&self) -> (Range<Address>, usize) {
        let size = self.policy.eden().min(self.eden_room().unwrap_or(0));
        match self.pins.place_eden(self.eden.clone(), size) {
            Some(eden) => (eden.clone(), Policy::large_object(eden.end - eden.start)),
            None => (self.eden.start..self.eden.start, 0),
        }
    }

    /// Whether an object of this size can be made once eden is opened, with enough left to go on.
    fn has_room(&self, bytes: usize) -> bool {
        let (_, large) = self.next_eden();
        let is_large = bytes >= large;
        self.eden_room_beside(bytes).is_some_and(|room| room >= self.policy.slack())
            && !(is_large && self.policy.wants_full(self.tenured() + bytes))
    }

    /// The part of a full collection that follows the emptying of the nursery. `large` is `request`, if that is large.
    /// Says whether there is room for the request.
    ///
    /// # Safety
    /// As for [`Heap::collect`].
    unsafe fn collect_tenured(
        &mut self,
        roots: &mut dyn Roots,
        soft: Soft,
        request: usize,
        large: usize,
    ) -> bool {
        let fixed = self.fixed.used();
        // SAFETY: the caller's promise.
        unsafe {
            compact::run(self, roots, soft);
            let has_bytes = self.policy.has_room(self.tenured(), request);
            self.policy.after_large_garbage(fixed - self.fixed.used(), large);
            self.policy.after_full(self.tenured(), if has_bytes { request } else { 0 });
            let addresses = self.pins.promotion_room(self.old.top..self.old_limit());
            if addresses < Some(self.policy.growth_until_full()) {
                defragment::run(self, roots);
            }
            pins::remember_young_islands(self);
            // Pinned arrays can keep the free addresses apart.
            self.pins.are_in_the_way = has_bytes && !self.pins.arrays().is_empty() && !self.has_room(request);
            has_bytes && !self.pins.are_in_the_way
        }
    }
}

pub struct Heap {
    eden: Eden,
    /// Objects of this size go to the fixed space.
    large: AtomicUsize,
    collections: AtomicU64,
    cards: Cards,
    /// No buffers are handed out, so that every allocation is a chance to collect.
    stress: bool,
    spaces: Mutex<Spaces>,
}

impl Heap {
    pub fn new(max: usize, stress: bool) -> io::Result<Heap> {
        // With addresses to spare, large objects seldom have to move.
        Heap::with_spare_addresses(max, max + 32 * MB, stress)
    }

    /// The old and the large objects get up to `spare` more addresses than the heap has bytes. Eden gets some too.
    pub fn with_spare_addresses(max: usize, spare: usize, stress: bool) -> io::Result<Heap> {
        assert!((MIN_HEAP..=MAX_HEAP).contains(&max), "the heap's size is checked by the caller");
        let policy = Policy::new(max);
        let eden_size = policy.largest_eden().next_multiple_of(HUGE_PAGE);
        let survivor_size = Policy::survivor_share(eden_size).next_multiple_of(HUGE_PAGE);
        let limits = Limits::current();
        let eden_size = eden_size + limits.share(spare.min(SPARE_EDEN), 64) / HUGE_PAGE * HUGE_PAGE;
        let young_size = eden_size + 2 * survivor_size;
        let pinned_size = limits.share((max + 32 * MB).min(MOST_PINNED), 32).next_multiple_of(HUGE_PAGE);
        let needed = young_size + max + pinned_size;
        let spare = spare.min((limits.addresses / 2).saturating_sub(needed));
        let size = (needed + spare).next_multiple_of(HUGE_PAGE).min(ADDRESSES.len());
        assert!(needed <= size, "the largest heap fits");
        let backing = Backing::within(ADDRESSES, size)?;
        let (memory, cards) = (backing.addresses(), backing.cards());

        let eden = memory.start + survivor_size..memory.start + survivor_size + eden_size;
        let old = memory.start + young_size;
        let spaces = Spaces {
            backing,
            survivors: Space::at(memory.start),
            spare: Space::at(eden.end),
            old: Space::at(old),
            old_peak: old,
            fixed: FixedSpace::over(old..memory.end, pinned_size),
            cards,
            starts: ObjectStarts::new(old..memory.end)?,
            pins: Pins::new(Policy::large_object(policy.largest_eden())),
            pending: Vec::new(),
            overdraft: 0,
            made_without_eden: 0,
            policy,
            gang: Gang::ALONE,
            young_tally: Tally::default(),
            full_tally: Tally::default(),
            history: History::default(),
            eden,
        };
        let heap = Heap {
            eden: Eden::at(spaces.eden.start),
            large: AtomicUsize::new(0),
            collections: AtomicU64::new(0),
            cards,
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

    /// Zeroed memory for an object that `buffer` has no room for, or `None` if it is time to collect.
    /// The memory may be outside the nursery.
    pub fn allocate(&self, tlab: &Tlab, bytes: usize) -> Option<Address> {
        if bytes >= self.large.load(Relaxed) {
            self.allocate_large(bytes).inspect(|_| tlab.count(bytes))
        } else if self.stress {
            self.eden.take(bytes).inspect(|_| tlab.count(bytes))
        } else {
            self.eden.refill_and_take(tlab, bytes)
        }
    }

    /// As [`Heap::allocate`], for a caller that can neither collect nor take memory outside the nursery.
    #[cold]
    pub fn try_allocate_young(&self, tlab: &Tlab, bytes: usize) -> Option<Address> {
        if self.stress || bytes >= self.large.load(Relaxed) {
            return None;
        }
        self.eden.refill_and_take(tlab, bytes)
    }

    fn allocate_large(&self, bytes: usize) -> Option<Address> {
        let spaces = &mut *self.spaces.lock();
        if spaces.made_without_eden > MOST_WITHOUT_EDEN
            || spaces.policy.wants_full(spaces.tenured() + bytes)
            || !self.eden.shrink_to(spaces.eden_room_beside(bytes)?)
        {
            return None;
        }
        if self.large.load(Relaxed) == 0 {
            spaces.made_without_eden += fixed::cell_size(bytes);
        }
        spaces.fixed.large.allocate(bytes).inspect(|&at| spaces.commit_cell(at, bytes))
    }

    /// Zeroed memory outside the nursery, for a caller that [`Heap::allocate`] has refused and that cannot collect
    /// now. It must do so soon if the heap [is overdrawn](Heap::is_overdrawn) then.
    pub fn allocate_beyond_limit(&self, bytes: usize) -> Option<Address> {
        self.eden.close();
        self.allocate_pinned(bytes)
    }

    /// Zeroed memory for a mirror, which never moves. As with [`Heap::allocate_beyond_limit`], it may overdraw the heap.
    pub fn allocate_mirror(&self, bytes: usize, prefix: MirrorPrefix) -> Option<Address> {
        // A definition can fail and a deoptimisation cannot, so the last room is for that.
        if !self.spaces.lock().fixed.pinned.admits(bytes) {
            return None;
        }
        let at = self.allocate_pinned(bytes)?;
        // SAFETY: the cell was just made.
        unsafe { MirrorPrefix::address(RawRef::at(at)).write(prefix) };
        Some(at)
    }

    fn allocate_pinned(&self, bytes: usize) -> Option<Address> {
        let spaces = &mut *self.spaces.lock();
        let at = spaces.fixed.pinned.allocate(bytes)?;
        spaces.commit_cell(at, bytes);
        if !spaces.eden_room().is_some_and(|room| self.eden.shrink_to(room)) {
            self.eden.close();
        }
        if self.eden.used() == self.eden.capacity() {
            spaces.overdraft += fixed::cell_size(bytes);
        }
        Some(at)
    }

    /// Whether so much was made without room for it that a collection cannot wait for the next allocation.
    pub fn is_overdrawn(&self) -> bool {
        let spaces = &*self.spaces.lock();
        spaces.policy.is_overdrawn(spaces.overdraft, self.used(spaces)) || spaces.fixed.pinned.is_crowded()
    }

    /// Whether it cannot wait for the next poll either.
    pub fn is_far_overdrawn(&self) -> bool {
        self.spaces.lock().overdraft >= MB
    }

    /// How much the last collection has left beyond the maximum, or beyond the room for pinned objects. Only an
    /// overdraft can bring that about.
    pub fn excess(&self) -> usize {
        let spaces = &*self.spaces.lock();
        let excess = self.used(spaces).saturating_sub(spaces.policy.max()).max(spaces.fixed.pinned.excess());
        excess.saturating_sub(spaces.overdraft)
    }

    /// Whether the last full collection would have made room, but for pinned arrays.
    pub fn are_pins_in_the_way(&self) -> bool {
        self.spaces.lock().pins.are_in_the_way
    }

    /// Collects, and says whether there is room to go on. If so, the object of a [`Goal::Room`] can be made.
    /// If not, soft references have been cleared.
    ///
    /// # Safety
    /// No other thread may use the heap, every [`Tlab`] must be retired, and `roots` must be complete.
    pub unsafe fn collect(&self, roots: &mut dyn Roots, goal: Goal) -> bool {
        let spaces = &mut *self.spaces.lock();
        let (start, before) = (Instant::now(), self.used(spaces));
        let pools = self.pools_in(spaces);
        let request = if let Goal::Room(bytes) = goal { bytes } else { 0 };
        let large = if request >= self.large.load(Relaxed) { request } else { 0 };

        let mut full = matches!(goal, Goal::Full | Goal::LastResort)
            || spaces.policy.wants_full(spaces.tenured() + large)
            // In a large heap, that area's own addresses run out first.
            || spaces.fixed.pinned.wants_sweep();
        let mut reached = true;
        let by_age = spaces.policy.soft_by_age(roots.soft_clock(), before - self.eden.used());
        // SAFETY: the caller's promise.
        unsafe {
            spaces.pins.gather(roots);
            if !full {
                let old_top = spaces.old.top;
                spaces.commit_for_copies(self.eden.used());
                scavenge::run(spaces, self.eden.used(), roots, scavenge::Tenure::ByAge(by_age));
                let survivors = spaces.survivors.used();
                spaces.policy.after_young(start, spaces.old.top - old_top + survivors, survivors);
                full = !spaces.has_room(request);
            }
            if full {
                spaces.commit_for_copies(self.eden.used());
                scavenge::run(spaces, self.eden.used(), roots, scavenge::Tenure::All);
                let is_last = goal == Goal::LastResort || !spaces.policy.has_room(0, request);
                let soft = if is_last || spaces.policy.is_nearly_full() { Soft::Clear } else { by_age };
                reached = spaces.collect_tenured(roots, soft, request, large);
                if !reached && soft != Soft::Clear {
                    reached = spaces.collect_tenured(roots, Soft::Clear, request, large);
                }
            }
            (spaces.overdraft, spaces.made_without_eden) = (0, 0);
            let filled = self.eden.filled();
            self.open_eden(spaces);
            let limit = self.eden.addresses().end.align_up(HUGE_PAGE);
            for part in spaces.pins.around(filled) {
                if self.stress {
                    // A stale reference then has no shape.
                    part.start.fill(0xfe, part.end - part.start);
                } else if limit < part.end {
                    memory::release(limit.max(part.start)..part.end);
                }
            }
        }
        self.collections.fetch_add(1, Relaxed);

        let time = start.elapsed();
        let tally = if full { &mut spaces.full_tally } else { &mut spaces.young_tally };
        *tally = Tally { count: tally.count + 1, time: tally.time + time };
        let (number, after) = (tally.count, self.pools_in(spaces));
        spaces.history.record(Collection { goal, full, number, start, time, before: pools, after });
        tracing::info!(
            target: "gc",
            "GC({}) Pause {} {}M->{}M({}M) {:.3}ms",
            self.collections() - 1,
            if full { "Full" } else { "Young" },
            before / MB,
            self.used(spaces) / MB,
            self.capacity(spaces) / MB,
            time.as_secs_f64() * 1e3
        );
        reached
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

    pub fn set_least_capacity(&self, bytes: usize) {
        self.spaces.lock().policy.set_least(bytes);
    }

    /// How long an unused soft reference is kept, for each megabyte that is free.
    pub fn set_soft_life(&self, per_mb: Duration) {
        self.spaces.lock().policy.set_soft_life(per_mb);
    }

    pub fn set_gang(&self, gang: Gang) {
        self.spaces.lock().gang = gang;
    }

    pub fn usage(&self) -> HeapUsage {
        let spaces = &*self.spaces.lock();
        HeapUsage {
            used: self.used(spaces),
            capacity: self.capacity(spaces),
            max: spaces.policy.max(),
            young: spaces.young_tally,
            full: spaces.full_tally,
        }
    }

    pub fn has_pending_references(&self) -> bool {
        !self.spaces.lock().pending.is_empty()
    }

    /// Some of the references whose referents have died: no more than a thread can have handles for. They are roots until they are taken.
    pub fn take_pending_references(&self) -> Vec<RawRef> {
        const MOST: usize = 1 << 16;
        let pending = &mut self.spaces.lock().pending;
        if pending.len() <= MOST { std::mem::take(pending) } else { pending.split_off(pending.len() - MOST) }
    }
}
