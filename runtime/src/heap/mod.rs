//! The heap and its precise, moving, generational collector.
//!
//! ```text
//! | survivors | eden | survivors | old ->      <- fixed |
//! ```
//!
//! The heap knows objects by their [`Shape`](crate::object::Shape) and the rest of the VM by [`Roots`].
//! The old space has far more addresses than the heap has room, so that promotion cannot fail.

#![expect(unsafe_code)]

mod cards;
mod census;
mod compact;
mod copies;
mod fixed;
mod gang;
mod history;
mod live_words;
mod lookahead;
mod mark;
mod policy;
mod scan;
mod scavenge;
mod verify;
mod weak;

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use cards::{CARD_SHIFT, Cards};
pub use fixed::MirrorPrefix;
pub use gang::Gang;
pub use history::{Collection, Pools};

use crate::memory::{self, Address, GB, HUGE_PAGE, KB, MB, Reservation};
use crate::object::{RawRef, ShapeSpace};
use cards::ObjectStarts;
use fixed::FixedSpace;
use history::History;
use policy::Policy;

/// What is left of the 32 GB that references can name, after the young spaces and low memory.
pub const MAX_HEAP: usize = 28 * GB;
pub const MIN_HEAP: usize = 2 * MB;
const ADDRESSES: Range<usize> = 2 * GB..32 * GB;

/// The references into the heap from outside it. Each must be shown exactly once; null is allowed.
pub trait Roots {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut RawRef));
    /// Those that keep nothing alive, and are cleared with phantom references.
    fn weak(&mut self, visit: &mut dyn FnMut(&mut RawRef));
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

/// A thread's own zeroed part of eden.
#[derive(Default)]
#[repr(C)]
pub struct Buffer {
    pub top: Cell<Address>,
    pub end: Cell<Address>,
    /// Doubles with each refill, so that a thread that hardly allocates takes little.
    last_size: Cell<usize>,
    /// The bytes that the thread has ever been given, with what is left here.
    given: Cell<u64>,
}

impl Buffer {
    #[inline(always)]
    pub fn take(&self, bytes: usize) -> Option<Address> {
        let at = self.top.get();
        (bytes <= self.end.get() - at).then(|| {
            self.top.set(at + bytes);
            at
        })
    }

    /// The size of all the objects that the thread has made.
    pub fn allocated(&self) -> u64 {
        self.given.get() - (self.end.get() - self.top.get()) as u64
    }

    fn count(&self, bytes: usize) {
        self.given.update(|given| given + bytes as u64);
    }

    /// Every buffer must be given up before a collection.
    pub fn retire(&self) {
        self.given.set(self.allocated());
        self.top.set(Address::NULL);
        self.end.set(Address::NULL);
        self.last_size.set(self.last_size.get() / 4);
    }
}

/// Why the collector runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// As little work as makes room for an object of this size.
    Room(usize),
    /// All that can be done to make room for an object of this size.
    LastResort(usize),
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
    eden: Range<Address>,
    survivors: Space,
    spare: Space,
    old: Space,
    fixed: FixedSpace,
    cards: Cards,
    starts: ObjectStarts,
    /// References whose referent has died, until the class library takes them.
    pending: Vec<RawRef>,
    policy: Policy,
    gang: Gang,
    young_tally: Tally,
    full_tally: Tally,
    history: History,
}

impl Spaces {
    fn tenured(&self) -> usize {
        self.old.used() + self.fixed.used()
    }
}

pub struct Heap {
    eden_top: AtomicUsize,
    eden_limit: AtomicUsize,
    /// Objects of this size go to the fixed space.
    large: AtomicUsize,
    collections: AtomicU64,
    cards: Cards,
    /// No buffers are handed out, so that every allocation is a chance to collect.
    stress: bool,
    spaces: Mutex<Spaces>,
    _memory: [Reservation; 2],
}

impl Heap {
    pub fn new(max: usize, stress: bool) -> io::Result<Heap> {
        assert!((MIN_HEAP..=MAX_HEAP).contains(&max), "the heap's size is checked by the caller");
        let policy = Policy::new(max);
        let eden_size = policy.largest_eden().next_multiple_of(HUGE_PAGE);
        let survivor_size = Policy::survivor_share(eden_size).next_multiple_of(HUGE_PAGE);
        let young_size = eden_size + 2 * survivor_size;
        // The fixed space has holes, and the old space may overshoot by one nursery.
        let size = (2 * young_size + 3 * max + 64 * MB).min(ADDRESSES.len()).next_multiple_of(HUGE_PAGE);
        let memory = Reservation::within(ADDRESSES, size)?;
        let table = Reservation::within(256 * MB..2 * GB, memory.end().0 >> CARD_SHIFT)?;
        let cards = Cards::at(table.start());

        let eden = memory.start() + survivor_size..memory.start() + survivor_size + eden_size;
        let old = memory.start() + young_size;
        // The first mirrors lie at the very end, and a small program should not pay a huge page for them.
        memory.prefer_huge_pages(memory.start()..memory.end() - HUGE_PAGE);
        let spaces = Spaces {
            survivors: Space::at(memory.start()),
            spare: Space::at(eden.end),
            old: Space::at(old),
            fixed: FixedSpace::below(memory.end()),
            cards,
            starts: ObjectStarts::new(old..memory.end())?,
            pending: Vec::new(),
            policy,
            gang: Gang::ALONE,
            young_tally: Tally::default(),
            full_tally: Tally::default(),
            history: History::default(),
            eden,
        };
        let heap = Heap {
            eden_top: AtomicUsize::new(0),
            eden_limit: AtomicUsize::new(0),
            large: AtomicUsize::new(0),
            collections: AtomicU64::new(0),
            cards,
            stress,
            spaces: Mutex::new(spaces),
            _memory: [memory, table],
        };
        heap.open_eden(&heap.spaces.lock());
        Ok(heap)
    }

    #[inline(always)]
    pub fn cards(&self) -> Cards {
        self.cards
    }

    pub fn collections(&self) -> u64 {
        self.collections.load(Relaxed)
    }

    /// Zeroed memory for an object that `buffer` has no room for, or `None` if it is time to collect.
    /// The memory may be outside the nursery.
    pub fn allocate(&self, buffer: &Buffer, bytes: usize) -> Option<Address> {
        if bytes >= self.large.load(Relaxed) {
            let spaces = &mut *self.spaces.lock();
            let at = spaces.has_room_for_large(bytes).then(|| spaces.allocate_fixed(bytes))?;
            return at.inspect(|_| buffer.count(bytes));
        }
        self.allocate_young(buffer, bytes)
    }

    /// As [`Heap::allocate`], for a caller that can neither collect nor take memory outside the nursery.
    #[cold]
    pub fn try_allocate_young(&self, buffer: &Buffer, bytes: usize) -> Option<Address> {
        (!self.stress && bytes < self.large.load(Relaxed)).then(|| self.allocate_young(buffer, bytes))?
    }

    fn allocate_young(&self, buffer: &Buffer, bytes: usize) -> Option<Address> {
        let size = (2 * buffer.last_size.get()).clamp(2 * KB, 64 * KB);
        if !self.stress
            && bytes <= size / 2
            && let Some(at) = self.take_from_eden(size)
        {
            buffer.last_size.set(size);
            buffer.given.set(buffer.allocated() + size as u64);
            buffer.top.set(at + bytes);
            buffer.end.set(at + size);
            return Some(at);
        }
        buffer.last_size.set(size);
        self.take_from_eden(bytes).inspect(|_| buffer.count(bytes))
    }

    fn take_from_eden(&self, bytes: usize) -> Option<Address> {
        let limit = self.eden_limit.load(Relaxed);
        let bump = |top: usize| (top + bytes <= limit).then_some(top + bytes);
        let at = Address(self.eden_top.fetch_update(Relaxed, Relaxed, bump).ok()?);
        // SAFETY: these bytes of eden were just taken.
        unsafe { at.fill(0, bytes) };
        Some(at)
    }

    /// Zeroed memory outside the nursery, however full the heap is. It starts no collection.
    pub fn allocate_beyond_limit(&self, bytes: usize) -> Option<Address> {
        self.spaces.lock().allocate_fixed(bytes)
    }

    /// Zeroed memory for a mirror, which never moves. It starts no collection.
    pub fn allocate_mirror(&self, bytes: usize, prefix: MirrorPrefix) -> Option<Address> {
        let at = self.spaces.lock().allocate_fixed(bytes)?;
        // SAFETY: the cell was just made.
        unsafe { MirrorPrefix::address(RawRef::at(at)).write(prefix) };
        Some(at)
    }

    /// Collects, and says whether the goal was reached.
    ///
    /// # Safety
    /// No other thread may use the heap, every [`Buffer`] must be retired, and `roots` must be complete.
    pub unsafe fn collect(&self, roots: &mut dyn Roots, goal: Goal) -> bool {
        let spaces = &mut *self.spaces.lock();
        let (start, before) = (Instant::now(), self.used(spaces));
        let pools = self.pools_in(spaces);
        let request = if let Goal::Room(bytes) | Goal::LastResort(bytes) = goal { bytes } else { 0 };
        let large = if request >= self.large.load(Relaxed) { request } else { 0 };
        if request > spaces.policy.max() {
            return false;
        }

        let mut full = matches!(goal, Goal::Full | Goal::LastResort(_))
            || spaces.policy.wants_full(spaces.tenured() + large);
        let mut reached = true;
        // SAFETY: the caller's promise.
        unsafe {
            if !full {
                let old_top = spaces.old.top;
                scavenge::run(spaces, roots, scavenge::Tenure::ByAge);
                let survivors = spaces.survivors.used();
                spaces.policy.after_young(start, spaces.old.top - old_top + survivors, survivors);
                full = !spaces.policy.has_room(spaces.tenured() + spaces.survivors.used(), request);
            }
            if full {
                let fixed = spaces.fixed.used();
                scavenge::run(spaces, roots, scavenge::Tenure::All);
                let last = matches!(goal, Goal::LastResort(_));
                let soft = if last { weak::Soft::Clear } else { spaces.policy.soft_references() };
                compact::run(spaces, roots, soft);
                if soft == weak::Soft::Keep && !spaces.policy.has_room(spaces.tenured(), request) {
                    compact::run(spaces, roots, weak::Soft::Clear);
                }
                reached = spaces.policy.has_room(spaces.tenured(), request);
                spaces.policy.after_large_garbage(fixed - spaces.fixed.used(), large);
                spaces.policy.after_full(spaces.tenured(), if reached { request } else { 0 });
            }
            let eden_top = Address(self.eden_top.load(Relaxed));
            self.open_eden(spaces);
            let limit = Address(self.eden_limit.load(Relaxed)).align_up(HUGE_PAGE);
            if self.stress {
                // A stale reference then has no shape.
                spaces.eden.start.fill(0xfe, eden_top - spaces.eden.start);
            } else if limit < eden_top {
                memory::release(limit..eden_top);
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

    /// Checks every reachable object, and that the cards cover every reference from old to young.
    ///
    /// # Safety
    /// No other thread may use the heap.
    pub unsafe fn verify(&self, roots: &mut dyn Roots, shapes: &ShapeSpace) -> Result<(), String> {
        // SAFETY: the caller's promise.
        unsafe { verify::run(&self.spaces.lock(), Address(self.eden_top.load(Relaxed)), roots, shapes) }
    }

    fn open_eden(&self, spaces: &Spaces) {
        let size = spaces.policy.eden(spaces.tenured() + spaces.survivors.used());
        self.eden_top.store(spaces.eden.start.0, Relaxed);
        self.eden_limit.store(spaces.eden.start.0 + size, Relaxed);
        self.large.store(Policy::large_object(size), Relaxed);
    }

    fn used(&self, spaces: &Spaces) -> usize {
        spaces.tenured() + spaces.survivors.used() + (self.eden_top.load(Relaxed) - spaces.eden.start.0)
    }

    fn capacity(&self, spaces: &Spaces) -> usize {
        spaces.policy.capacity().max(self.used(spaces))
    }

    pub fn set_least_capacity(&self, bytes: usize) {
        self.spaces.lock().policy.set_least(bytes);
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
        const MOST: usize = 1 << 20;
        let pending = &mut self.spaces.lock().pending;
        if pending.len() <= MOST { std::mem::take(pending) } else { pending.split_off(pending.len() - MOST) }
    }
}

impl Spaces {
    fn has_room_for_large(&self, bytes: usize) -> bool {
        !self.policy.wants_full(self.tenured() + bytes)
    }

    fn allocate_fixed(&mut self, bytes: usize) -> Option<Address> {
        let nursery = self.old.start - self.survivors.start.min(self.spare.start);
        let floor = self.old.start + self.policy.max().saturating_sub(self.fixed.used() + bytes) + nursery;
        self.fixed.allocate(bytes, floor.max(self.old.top + nursery))
    }
}
